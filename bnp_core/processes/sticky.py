"""The sticky HDP prior on a Markov chain (Fox, Sudderth, Jordan and Willsky 2011), weak limit.

    β ~ Dirichlet(γ/L, …, γ/L)                 how popular each of the L states is
    π_j ~ Dirichlet(c (1 − ρ) β + c ρ δ_j)     the row of transitions out of state j
    each sequence starts in a state drawn from β

The paper's α + κ is `concentration` (c), κ / (α + κ) is `stickiness` (ρ), γ is
`top_concentration`, and β is `weights`.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.processes.dirichlet import GammaPrior, resample_concentration, resample_top_level
from bnp_core.random.draws import draw_dirichlet, draw_dirichlet_rows
from bnp_core.random.tables import draw_table_count

_MAX_STICKINESS = 1 - 1e-12
# Moves in a sweep, and the largest spread of their steps; each draws its own.
_METROPOLIS_STEPS, _MAX_STEP_SCALE = 16, 3.0


class StickyPrior(NamedTuple):
    """`stickiness` holds the two shapes of ρ's beta prior; None gives the plain HDP-HMM."""

    concentration: GammaPrior = GammaPrior(1.0, 0.01)
    top_concentration: GammaPrior = GammaPrior(2.0, 1.0)
    stickiness: tuple[float, float] | None = (10.0, 1.0)


class Dynamics(NamedTuple):
    """One draw of everything that governs the path."""

    concentration: float
    top_concentration: float
    stickiness: float
    weights: Floats
    transitions: Floats


class PathCounts(NamedTuple):
    """How many sequences start in each state, and how often each state follows each."""

    starts: Ints
    moves: Ints


@kernel
def count_transitions(labels: Ints, bounds: Ints, state_count: int) -> PathCounts:
    """Sequence i is `labels[bounds[i]:bounds[i + 1]]`, and is not empty."""
    starts = np.zeros(state_count, np.int64)
    moves = np.zeros((state_count, state_count), np.int64)
    for sequence in range(len(bounds) - 1):
        starts[labels[bounds[sequence]]] += 1
        for step in range(bounds[sequence] + 1, bounds[sequence + 1]):
            moves[labels[step - 1], labels[step]] += 1
    return PathCounts(starts, moves)


def compute_prior_mean_dynamics(prior: StickyPrior, state_count: int) -> Dynamics:
    """The prior mean, as an initial value."""
    stickiness = prior.stickiness[0] / sum(prior.stickiness) if prior.stickiness else 0.0
    weights = np.full(state_count, 1 / state_count)
    return Dynamics(
        prior.concentration.shape / prior.concentration.rate,
        prior.top_concentration.shape / prior.top_concentration.rate,
        stickiness,
        weights,
        (1 - stickiness) * weights + stickiness * np.eye(state_count),
    )


def resample_dynamics(
    rng: Generator,
    dynamics: Dynamics,
    labels: Ints,
    bounds: Ints,
    prior: StickyPrior,
    use_metropolis: bool,
) -> Dynamics:
    """Move all of `dynamics` given a path. The old transitions are integrated out, and unused.

    With `use_metropolis`, α + κ and ρ move much further.
    """
    # One array, because a kernel is slow to take named tuples. Shapes of 0 mean no stickiness.
    priors = (prior.concentration, prior.top_concentration, prior.stickiness or (0, 0))
    return Dynamics(
        *_resample_dynamics(
            rng, *dynamics[:4], labels, bounds, np.array(priors, float), use_metropolis
        )
    )


@kernel
def _resample_dynamics(
    rng: Generator,
    concentration: float,
    top_concentration: float,
    stickiness: float,
    weights: Floats,
    labels: Ints,
    bounds: Ints,
    priors: Floats,
    use_metropolis: bool,
) -> tuple[float, float, float, Floats, Floats]:
    size = len(weights)
    counts = count_transitions(labels, bounds, size)
    if use_metropolis:
        concentration, stickiness = _update_hyperparameters(
            rng, counts, concentration, stickiness, weights, priors
        )

    considered, leaving = counts.starts.copy(), np.zeros(size, np.int64)
    table_count = overrides = 0
    for state in range(size):
        for following in range(size):
            kept = stickiness * (state == following)
            share = (1 - stickiness) * weights[following] + kept
            tables = draw_table_count(rng, counts.moves[state, following], concentration * share)
            table_count += tables
            leaving[state] += counts.moves[state, following]
            for _ in range(tables):
                # A table that stickiness served says nothing about β: the override correction.
                overridden = rng.random() * share < kept
                overrides += overridden
                considered[following] += not overridden

    if priors[2, 0]:
        sticking = rng.standard_gamma(priors[2, 0] + overrides)
        moving = rng.standard_gamma(priors[2, 1] + table_count - overrides)
        stickiness = min(sticking / (sticking + moving), _MAX_STICKINESS)
    concentration = resample_concentration(
        rng, concentration, leaving, table_count, GammaPrior(priors[0, 0], priors[0, 1])
    )
    top_concentration, weights = resample_top_level(
        rng, top_concentration, considered, GammaPrior(priors[1, 0], priors[1, 1])
    )
    rows = np.empty((size, size))
    for state in range(size):
        for following in range(size):
            share = (1 - stickiness) * weights[following] + stickiness * (state == following)
            rows[state, following] = concentration * share + counts.moves[state, following]
    return concentration, top_concentration, stickiness, weights, draw_dirichlet_rows(rng, rows)


@kernel
def _update_hyperparameters(
    rng: Generator,
    counts: PathCounts,
    concentration: float,
    stickiness: float,
    weights: Floats,
    priors: Floats,
) -> tuple[float, float]:
    """Metropolis moves on log(α + κ) and on ρ's log odds, with the tables summed out.

    Given the tables, the two move slowly.
    """
    current = compute_log_path_probability(counts, concentration, stickiness, weights)
    for move in range(_METROPOLIS_STEPS):
        factor = math.exp(rng.standard_normal() * _MAX_STEP_SCALE * rng.random() ** 2)
        total, share = concentration, stickiness
        if move % 2 and priors[2, 0]:
            share = share * factor / (1 - share + share * factor)
            log_odds = priors[2, 0] * math.log(share / stickiness)
            log_odds += priors[2, 1] * math.log((1 - share) / (1 - stickiness))
        else:
            total *= factor
            log_odds = priors[0, 0] * math.log(factor) - priors[0, 1] * (total - concentration)
        proposed = compute_log_path_probability(counts, total, share, weights)
        if share < _MAX_STICKINESS and log_odds + proposed - current > -rng.standard_exponential():
            concentration, stickiness, current = total, share, proposed
    return concentration, stickiness


def add_empty_states(rng: Generator, dynamics: Dynamics, state_count: int) -> Dynamics:
    """Raise the truncation. The new states get weights, but no transitions until the next move."""
    old = len(dynamics.weights)
    shapes = np.full(state_count, dynamics.top_concentration / state_count)
    shapes[:old] += old * dynamics.weights
    return dynamics._replace(weights=draw_dirichlet(rng, shapes))


@kernel
def compute_log_path_probability(
    counts: PathCounts, concentration: float, stickiness: float, weights: Floats
) -> float:
    """The probability of a path given β, with the transitions integrated out."""
    total = 0.0
    for state in range(len(weights)):
        total += counts.starts[state] * math.log(weights[state])
        leaving = 0
        for following in range(len(weights)):
            count = counts.moves[state, following]
            if count > 0:
                share = (1 - stickiness) * weights[following] + stickiness * (state == following)
                shape = concentration * share
                total += math.lgamma(shape + count) - math.lgamma(shape)
                leaving += count
        if leaving:
            total += math.lgamma(concentration) - math.lgamma(concentration + leaving)
    return total
