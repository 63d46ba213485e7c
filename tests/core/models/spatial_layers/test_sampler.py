"""Exactness of the spatial Pitman-Yor sampler."""

import numpy as np
import pytest
from scipy.special import digamma, gammaln, ndtri

from bnp_core.models.spatial_layers import appearances, fields, sampler
from harness import check_geweke, expect_mutation_detected

PSEUDO_COUNTS = [
    np.array([[2.0, 0.5, 0.5], [0.3, 1.0, 1.0]]),
    np.array([[0.2, 0.2, 3], [1.0, 0.3, 0.2]]),
]
LIBRARY = sampler.Library(np.array([0.3, 0.7]), PSEUDO_COUNTS)
PRECISION = fields.build_precision(
    4, np.array([[0, 1], [1, 2], [2, 3]]), np.array([0.004, 0.001, 0.002])
)
MATRIX = np.diag(PRECISION.diagonal)
MATRIX[np.repeat(range(4), np.diff(PRECISION.starts)), PRECISION.columns] = PRECISION.values
COVARIANCE = np.linalg.inv(MATRIX)


def test_fields_have_unit_variance_so_each_site_follows_the_sticks():
    assert np.allclose(COVARIANCE.diagonal(), 1)
    assert COVARIANCE[0, 1] > COVARIANCE[1, 2] > COVARIANCE[0, 3] > 0


def check_sweep():
    def draw_joint(rng):
        discount, strength = rng.random(), sampler.STRENGTH_PRIOR.draw(rng)
        sticks = rng.beta(1 - discount, strength + discount * np.array([1, 2]))
        thresholds = ndtri(np.maximum(sticks, 1e-300))
        values = np.linalg.cholesky(COVARIANCE) @ rng.normal(size=(4, 2)) - thresholds
        labels = np.column_stack([values < 0, np.ones(4)]).argmax(axis=1)
        return sampler.LayerState([sampler.Layers(labels, values, thresholds)], discount, strength)

    def advance(state, rng):
        categories = rng.choice(2, 3, p=LIBRARY.weights)
        distributions = [
            np.array([rng.dirichlet(pseudo_counts[category]) for category in categories])
            for pseudo_counts in PSEUDO_COUNTS
        ]
        counts = np.hstack(
            [
                rng.multinomial(2, distribution[state.graphs[0].labels])
                for distribution in distributions
            ]
        )
        graph = sampler.Graph(appearances.compress_histograms(counts), PRECISION, None)
        return sampler.LayerSampler([graph], LIBRARY).step(state, rng)

    def compute_statistics(state):
        (layers,) = state.graphs
        return {
            "first label": layers.labels[0],
            "neighbours agree": layers.labels[0] == layers.labels[1],
            "layers": len(set(layers.labels)),
            "threshold": layers.thresholds[0],
            "field": layers.fields[2, 1],
            "discount": state.discount,
            "strength": state.strength,
        }

    check_geweke(draw_joint, advance, compute_statistics, steps=8)


def test_the_sweep_keeps_the_joint_distribution():
    check_sweep()


@pytest.mark.parametrize(
    ("function", "original", "mutated"),
    [
        (fields.resample_sites, "weights[last] = log_survival + ", "weights[last] = "),
        (fields.resample_thresholds, " - value**2 / 2", ""),
        (appearances.draw_log_likelihoods, "-= normalisers[modalities[column]]", "-= 0"),
    ],
)
def test_a_expect_mutation_detected(function, original, mutated):
    with expect_mutation_detected(function, original, mutated):
        check_sweep()


def test_appearances_on_the_used_bins_follow_their_posterior():
    counts, labels = np.array([[2, 0, 0, 0, 1, 0], [1, 0, 0, 1, 0, 0]]), np.zeros(2, int)
    posteriors = [
        prior + observed for prior, observed in zip(PSEUDO_COUNTS, np.split(counts.sum(axis=0), 2))
    ]
    probabilities = LIBRARY.weights.copy()
    for prior, posterior in zip(PSEUDO_COUNTS, posteriors):
        probabilities *= np.exp((gammaln(posterior) - gammaln(prior)).sum(axis=1))
        probabilities *= np.exp(gammaln(prior.sum(axis=1)) - gammaln(posterior.sum(axis=1)))
    logs = np.hstack(
        [
            digamma(posterior) - digamma(posterior.sum(axis=1, keepdims=True))
            for posterior in posteriors
        ]
    )
    histograms, rng = appearances.compress_histograms(counts), np.random.default_rng(0)
    arguments = histograms, appearances.restrict_library(histograms.used, *LIBRARY), labels, 1
    draws = np.hstack([appearances.draw_log_likelihoods(rng, *arguments) for _ in range(5000)])
    errors = draws.mean(axis=1) - counts @ logs.T @ probabilities / probabilities.sum()
    assert (np.abs(errors) < 4 * draws.std(axis=1) / 5000**0.5).all()
