"""Agglomerative clustering by BIC, in the manner of ICSI's system (Wooters and Huijbregts 2008).

Each cluster is a Gaussian mixture over MFCC frames. Realignment with a minimum turn duration
alternates with merging. A merged model has as many parameters as its two parts had, so BIC needs
no penalty term.
"""

from itertools import combinations

import numpy as np

from bnp_apps.diarization.features import list_step_frames, whiten_rows
from bnp_apps.diarization.mixture import (
    DiagonalMixture,
    compute_responsibilities,
    expand_quadratic,
    fit_mixture,
    initialize_mixture,
)
from bnp_apps.diarization.recording import Steps
from bnp_core.arrays import Floats, Ints
from bnp_core.inference.segments import find_best_segmentation

_MAX_CLUSTERS = 16
_STEPS_PER_CLUSTER = 60
_COMPONENT_COUNT = 5
_MIN_TURN_STEPS = 10
_EM_ITERATIONS = 4
# Longer recordings are subsampled at a constant stride.
_MAX_FRAMES, _MAX_STRIDE = 45_000, 8


def cluster_by_bic(steps: Steps, cepstra: Floats, min_count: int, max_count: int) -> Ints:
    """A label for each step; the steps are in order of time."""
    frames, step_indices = list_step_frames(steps, len(cepstra))
    stride = min(1 + len(frames) // _MAX_FRAMES, _MAX_STRIDE)
    rows, step_indices, step_count = (
        whiten_rows(cepstra[frames[::stride]]),
        step_indices[::stride],
        len(steps.start),
    )
    terms = expand_quadratic(rows)
    cluster_count = max(min_count, min(_MAX_CLUSTERS, 1 + step_count // _STEPS_PER_CLUSTER))
    labels: Ints = np.arange(step_count) * cluster_count // step_count
    models = {
        label: initialize_mixture(rows[labels[step_indices] == label], _COMPONENT_COUNT)
        for label in np.unique(labels)
    }
    while True:
        for _ in range(2):
            models = _refit_clusters(terms, labels[step_indices], models)[1]
            densities = (compute_responsibilities(terms, model)[1] for model in models.values())
            scores = np.column_stack(
                [np.bincount(step_indices, density, step_count) for density in densities]
            )
            path, _ = find_best_segmentation(scores.astype(float), 0.0, _MIN_TURN_STEPS)
            labels = np.array(list(models))[path]
        cluster_terms, models = _refit_clusters(terms, labels[step_indices], models)
        if len(cluster_terms) <= min_count:
            return labels
        separate = {
            label: compute_responsibilities(cluster_terms[label], models[label])[1].sum()
            for label in cluster_terms
        }
        merges = {
            (a, b): _fit_merged_mixture(cluster_terms[a], cluster_terms[b], models[a], models[b])
            for a, b in combinations(cluster_terms, 2)
        }
        gains = {
            (a, b): log_likelihood - separate[a] - separate[b]
            for (a, b), (log_likelihood, _) in merges.items()
        }
        kept, removed = max(gains, key=gains.__getitem__)
        if gains[kept, removed] <= 0 and len(cluster_terms) <= max_count:
            return labels
        labels[labels == removed], models[kept] = kept, merges[kept, removed][1]


def _refit_clusters(
    terms: Floats, labels: Ints, models: dict[int, DiagonalMixture]
) -> tuple[dict[int, Floats], dict[int, DiagonalMixture]]:
    """Each cluster's frames, and its model after `_EM_ITERATIONS` more iterations."""
    cluster_terms = {
        label: terms.compress(labels == label, axis=1) for label in np.unique(labels).tolist()
    }
    return cluster_terms, {
        label: fit_mixture(cluster_terms[label], models[label], _EM_ITERATIONS)
        for label in cluster_terms
    }


def _fit_merged_mixture(
    first: Floats, second: Floats, first_model: DiagonalMixture, second_model: DiagonalMixture
) -> tuple[float, DiagonalMixture]:
    """The log likelihood under one mixture of all the components, and that mixture."""
    terms = np.hstack([first, second])
    weights = (
        np.r_[first_model.weights * first.shape[1], second_model.weights * second.shape[1]]
        / terms.shape[1]
    )
    model = DiagonalMixture(
        weights, *(np.vstack(pair) for pair in zip(first_model[1:], second_model[1:]))
    )
    model = fit_mixture(terms, model, _EM_ITERATIONS)
    return float(compute_responsibilities(terms, model)[1].sum()), model
