"""Geweke's (2004) joint distribution test, with thresholds that come from Monte Carlo error."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.random import Generator
from scipy.special import stdtrit

from bnp_core.arrays import Floats

JointSample = TypeVar("JointSample")
# The probability that one check fails a correct sampler, over all of its statistics.
FALSE_POSITIVE_RATE = 1e-4


class WrongDistribution(AssertionError):
    """A sampler's draws differ from their target by more than Monte Carlo error allows."""


def check_geweke(
    draw_joint: Callable[[Generator], JointSample],
    advance: Callable[[JointSample, Generator], JointSample],
    statistics: Callable[[JointSample], Mapping[str, Any]],
    chains: int = 300,
    steps: int = 20,
    seed: int = 0,
) -> None:
    """Raise `WrongDistribution` unless a sampler preserves the law of parameters and data.

    `draw_joint(rng)` simulates hyperparameters, parameters and data. `advance(sample, rng)` runs
    the sampler's sweep and redraws the data. `statistics(sample)` returns a dict of numbers, whose
    location and spread are compared.

    Each short chain starts from an exact draw, so chains are independent replicates and the
    standard errors hold however slowly the sampler mixes.
    """
    rng = np.random.default_rng(seed)
    forward = [statistics(draw_joint(rng)) for _ in range(10 * chains)]
    visited = []
    for _ in range(chains):
        sample = draw_joint(rng)
        for _ in range(steps):
            sample = advance(sample, rng)
            visited.append(statistics(sample))
    z_scores = {}
    for name in forward[0]:
        exact = np.array([row[name] for row in forward], float)
        sampled = np.array([row[name] for row in visited], float).reshape(chains, steps)
        assert np.isfinite(exact).all() and np.isfinite(sampled).all(), f"{name} is not finite"
        assert np.ptp(sampled, axis=1).any(), f"the sampler never moves {name}"
        # Ranks are bounded, so heavy tails cannot distort the standard errors.
        exact_ranks, sampled_ranks = (_compute_ranks(values, exact) for values in (exact, sampled))
        for aspect, power in (("location", 1), ("spread", 2)):
            first, second = exact_ranks**power, (sampled_ranks**power).mean(axis=1)
            variance = first.var(ddof=1) / len(first) + second.var(ddof=1) / chains + 1e-18
            z_scores[f"{aspect} of {name}"] = (second.mean() - first.mean()) / variance**0.5
    check_z_scores(z_scores, chains - 1)


def check_z_scores(z_scores: Mapping[str, float], degrees_of_freedom: int) -> None:
    """Raise `WrongDistribution` if any score exceeds the Bonferroni-corrected t threshold."""
    limit = stdtrit(degrees_of_freedom, 1 - FALSE_POSITIVE_RATE / (2 * len(z_scores)))
    if failures := {name: round(float(z), 1) for name, z in z_scores.items() if abs(z) > limit}:
        raise WrongDistribution(f"more than {limit:.1f} standard errors off: {failures}")


def _compute_ranks(values: Floats, reference: Floats) -> Floats:
    """Return mid-ranks within `reference`, scaled to [-0.5, 0.5]."""
    ordered = np.sort(reference)
    lower, upper = np.searchsorted(ordered, values), np.searchsorted(ordered, values, "right")
    return (lower + upper) / (2 * len(ordered)) - 0.5
