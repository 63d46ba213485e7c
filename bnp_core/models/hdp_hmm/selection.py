"""Choosing the family from the data. This is a heuristic that precedes sampling.

The columns' values determine the candidates. Each gets a short pilot chain, and the one with the
best Bayesian information criterion is taken.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.families.autoregressive_family import AutoregressiveFamily
from bnp_core.families.base import Family
from bnp_core.families.gaussian import GaussianFamily
from bnp_core.families.offsets import sum_by_label
from bnp_core.families.registry import FAMILY_CLASS_NAMES, resolve_family
from bnp_core.models.hdp_hmm.correlated_noise import CorrelatedNoiseFamily
from bnp_core.models.hdp_hmm.definition import HdpHmmDefinition, compute_sequence_bounds
from bnp_core.models.hdp_hmm.sampler import count_major_states
from bnp_core.models.hdp_hmm.search import cluster_steps, run_greedy_search

_PILOT_ROUNDS, _REESTIMATIONS = 2, 2
_MAX_PILOT_STEPS, _PILOT_CHUNKS, _MAX_SYMBOLS, _MAX_MATRIX_SIZE = 4000, 16, 64, 200
_MAX_CONTINUOUS_ZEROS = 0.05
_MIN_PHI, _MIN_HALVED_PHI, _PHI_RANGE = 0.07, 0.4, (-0.9, 0.99)
# The default prior's variance is at most this multiple of the variance within this many clusters.
_MAX_VARIANCE_RATIO, _PRIOR_CLUSTERS = 30.0, 32


def get_family_name(family: Family[Any]) -> str:
    """A built-in family's name, with "correlated_" before it if so; or else the class name."""
    if isinstance(family, CorrelatedNoiseFamily):
        return f"correlated_{get_family_name(family.base)}"
    names = {class_name: name for name, class_name in FAMILY_CLASS_NAMES.items()}
    return names.get(type(family).__name__, type(family).__name__)


def adapt_family(family: str | Family[Any], sequences: Sequence[Floats]) -> Family[Any]:
    """`adapt_to_data`, with a narrower default Gaussian prior if the values form tight clusters.

    That prior comes from adjacent steps' differences, which overstate the noise of brief states.
    """
    family, data = resolve_family(family, "emissions"), np.concatenate(sequences)
    if isinstance(family, CorrelatedNoiseFamily):
        family = replace(family, base=cast(Any, adapt_family(family.base, sequences)))
    if isinstance(family, GaussianFamily | AutoregressiveFamily):
        is_diagonal = getattr(family, "covariance", "full") == "diagonal"
        blocks = 0 if is_diagonal else 1 + getattr(family, "order", 0)
        if reason := _get_skip_reason(data, blocks * data.shape[1]):
            raise ValueError(reason)
    adapted = family.adapt_to_data(data, compute_sequence_bounds(sequences))
    if not isinstance(adapted, GaussianFamily) or family.prior is not None:  # type: ignore[attr-defined]
        return adapted
    if (prior := adapted.prior) is None:  # it is sampled
        return adapted
    data = data[:: math.ceil(len(data) / _MAX_PILOT_STEPS)]
    # Rounded values form clusters of no width.
    if min(len(np.unique(column)) for column in data.T) < len(data) / 2:
        return adapted
    labels, points = cluster_steps(np.random.default_rng(0), data, _PRIOR_CLUSTERS)
    centres = sum_by_label(points, labels, labels.max() + 1) / np.bincount(labels)[:, None]
    variance = prior.scale.diagonal(axis1=1, axis2=2).mean()
    factor = min(1.0, _MAX_VARIANCE_RATIO * np.mean((points - centres[labels]) ** 2) / variance)
    prior = prior._replace(
        scale=prior.scale * factor, strength=min(prior.strength, variance * factor)
    )
    return replace(adapted, prior=prior)


def _get_skip_reason(data: Floats, matrix_size: int) -> str | None:
    """Why a continuous family with covariance matrices of this size cannot model `data`."""
    if len(data) == 1:
        return "X has only 1 sample; at least 2 steps are required."
    if matrix_size > _MAX_MATRIX_SIZE:
        return f"n_features × (1 + lags) must be <= {_MAX_MATRIX_SIZE}; got {matrix_size}."
    if (is_constant := ~(np.fmax.reduce(data) > np.fmin.reduce(data))).any():
        return f"Column {is_constant.argmax()} of X is constant or all NaN; remove it."
    return None


def select_family(
    rng: Generator, definition: HdpHmmDefinition, sequences: Sequence[Floats]
) -> Family[Any]:
    """The best candidate for `sequences`, adapted to them. `definition.family` is ignored."""
    pilot_data, data = _subsample_sequences(sequences), np.concatenate(sequences)
    values = data[~np.isnan(data)]
    if (is_empty := np.isnan(data).all(axis=0)).any():
        raise ValueError(f"Column {is_empty.argmax()} of X is all NaN; remove it.")
    if np.isin(values, (0, 1)).all():
        return adapt_family("bernoulli", sequences)

    def run_pilot(family: Family[Any], labels: Ints | None = None) -> _Pilot:
        is_continuous = isinstance(family, GaussianFamily | CorrelatedNoiseFamily)
        sampler = replace(definition, family=family).build_sampler(
            jittered if is_continuous else pilot_data
        )
        state = sampler.start(rng) if labels is None else sampler.create_state(rng, labels)
        return _Pilot(family, *run_greedy_search(sampler, state, rng, _PILOT_ROUNDS))

    names, jittered = [], pilot_data
    if (np.rint(values) == values).all():
        if values.min() >= 0 and values.max() < 1e9:
            names += ["negative_binomial", "poisson"]
        if max(len(np.unique(column)) for column in data.T) <= min(_MAX_SYMBOLS, len(data) // 5):
            names.append("categorical")
        # With uniform jitter, a density is comparable with a probability mass.
        jittered = [steps + rng.uniform(-0.5, 0.5, steps.shape) for steps in pilot_data]
    # Counts that are often 0 are bounded in a way that no continuous family describes.
    is_bounded = values.min() == 0 and np.mean(values == 0) > _MAX_CONTINUOUS_ZEROS
    if not names or not (is_bounded or _get_skip_reason(data, data.shape[1])):
        names += ["student_t", "gaussian"]
    families = {name: adapt_family(name, sequences) for name in names}

    searches = [run_pilot(families[name]) for name in names if name not in ("poisson", "gaussian")]
    # Correlated noise needs a covariance matrix for each state, which has a fixed prior.
    can_correlate = getattr(families.get("student_t"), "prior", None) is not None
    if can_correlate and np.abs(phi := _estimate_autocorrelations(jittered)).max() > _MIN_PHI:
        # Frequent changes of state inflate the estimate, and too high a φ hides those changes.
        for estimate in (phi, phi / 2) if phi.max() > _MIN_HALVED_PHI else (phi,):
            searches.append(run_pilot(_add_correlation(families["student_t"], estimate, True)))
    # All candidates continue from the same labels, so that luck in the search does not decide.
    labels = max(searches, key=attrgetter("score")).labels
    pilots = [run_pilot(family, labels) for family in families.values()]

    def run_correlated_pilots(restarts: bool) -> list[_Pilot]:
        results, current_labels = [], labels
        for _ in range(_REESTIMATIONS if can_correlate else 0):
            phi = _regress_residuals(np.concatenate(jittered), current_labels)
            if np.abs(phi).max() <= _MIN_PHI:
                break
            family = _add_correlation(families["student_t"], phi, restarts)
            results.append(run_pilot(family, current_labels))
            current_labels = results[-1].labels
        return results

    best = max(pilots + run_correlated_pilots(restarts=True), key=attrgetter("score"))
    # Without restarts, a jump can be imitated by an extra state for each transition.
    gradual, limit = run_correlated_pilots(restarts=False), count_major_states(best.labels)
    gradual = [pilot for pilot in gradual if count_major_states(pilot.labels) <= limit]
    return max([best, *gradual], key=attrgetter("score")).family


class _Pilot(NamedTuple):
    family: Family[Any]
    labels: Ints
    score: float


def _add_correlation(base: Any, phi: Floats, restarts: bool) -> CorrelatedNoiseFamily:
    """Widen the prior of `base` to the long-run variance, keeping that of the means."""
    family = CorrelatedNoiseFamily(base, phi, restarts)
    factor, prior = family.entry_precision, base.prior
    prior = prior._replace(scale=prior.scale * factor, strength=prior.strength * factor)
    return replace(family, base=replace(base, prior=prior))


def _subsample_sequences(sequences: Sequence[Floats]) -> Sequence[Floats]:
    """Evenly spaced intervals of at most `_MAX_PILOT_STEPS` steps in all."""
    data, bounds = np.concatenate(sequences), compute_sequence_bounds(sequences)
    if len(data) <= _MAX_PILOT_STEPS:
        return sequences
    length = _MAX_PILOT_STEPS // _PILOT_CHUNKS
    intervals = []
    for start in np.linspace(0, len(data) - length, _PILOT_CHUNKS).astype(int):
        inner_bounds = bounds[(start < bounds) & (bounds < start + length)]
        intervals += np.split(data[start : start + length], inner_bounds - start)
    return intervals


def _estimate_autocorrelations(sequences: Sequence[Floats]) -> Floats:
    """Differences two steps apart have 1 + φ times the variance of adjacent ones.

    Quantiles of them are insensitive to occasional changes of state.
    """
    spreads = []
    for lag in (1, 2):
        differences = np.abs(np.concatenate([steps[lag:] - steps[:-lag] for steps in sequences]))
        columns = [column[~np.isnan(column)] for column in differences.T]
        spreads.append([np.median(column) if len(column) else 0.0 for column in columns])
    adjacent, apart = np.array(spreads) + 1e-300
    return np.asarray(np.clip(np.minimum(apart / adjacent, 2) ** 2 - 1, *_PHI_RANGE))


def _regress_residuals(data: Floats, labels: Ints) -> Floats:
    """Each column's slope on its previous value, over the steps that keep their state."""
    slopes = np.zeros(data.shape[1])
    for column, values in enumerate(data.T):
        is_paired = (labels[1:] == labels[:-1]) & ~np.isnan(np.diff(values))
        states = labels[1:][is_paired]
        sizes = np.bincount(states).clip(1)
        previous, current = (
            part[is_paired] - (np.bincount(states, part[is_paired]) / sizes)[states]
            for part in (values[:-1], values[1:])
        )
        slopes[column] = previous @ current / (previous @ previous + 1e-300)
    return np.clip(slopes, *_PHI_RANGE)
