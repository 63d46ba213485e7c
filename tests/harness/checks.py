"""Exact enumeration, with thresholds that come from Monte Carlo error."""

from collections import Counter

import numpy as np
from scipy.special import softmax

from bnp_core.testing.geweke import WrongDistribution, check_z_scores

BATCHES = 40
MIN_EXPECTED_COUNT = 100


def check_enumeration(log_weights, draw, draws=20_000, seed=0):
    """Compare a chain's visits with an exact posterior.

    `log_weights` maps every possible outcome to its unnormalised log probability. `draw(rng)`
    advances the chain and returns the outcome it is at. Errors come from batch means.
    """
    rng = np.random.default_rng(seed)
    exact = dict(zip(log_weights, softmax(list(log_weights.values()))))
    size = draws // BATCHES
    cells = _pool_rare_outcomes(exact, MIN_EXPECTED_COUNT / draws)
    assert len(cells) > 1, "the posterior is all on one outcome, so the check has no power"
    for _ in range(size):
        draw(rng)
    batches = [Counter(draw(rng) for _ in range(size)) for _ in range(BATCHES)]
    if impossible := {seen for batch in batches for seen in batch if not exact.get(seen)}:
        raise WrongDistribution(f"visited impossible outcomes: {impossible}")
    scores = {}
    for cell in cells:
        expected = sum(exact[outcome] for outcome in cell)
        shares = np.array([sum(batch[outcome] for outcome in cell) / size for batch in batches])
        variance = max(shares.var(ddof=1), expected * (1 - expected) / size) / BATCHES
        scores[f"{cell[0]} (exactly {expected:.4f})"] = (shares.mean() - expected) / variance**0.5
    check_z_scores(scores, BATCHES - 1)


def _pool_rare_outcomes(exact, min_probability):
    """Group outcomes so that each group is common enough for a normal approximation."""
    cells, mass = [[]], 0.0
    for outcome in sorted(exact, key=exact.get):
        if mass >= min_probability:
            cells.append([])
            mass = 0.0
        cells[-1].append(outcome)
        mass += exact[outcome]
    if mass < min_probability and len(cells) > 1:
        remainder = cells.pop()
        cells[-1] += remainder
    return cells
