"""Schedules for an exponent on a likelihood or on a Hastings factor.

An exponent other than 1 changes the target distribution. Annealing therefore belongs in burn-in,
and a model that keeps a fixed exponent reports it.
"""

from collections.abc import Callable

from bnp_core.compilation.kernel import kernel

_GROWTH_FACTOR, _MAX_GROWTH_STEPS = 1.25, 16


def anneal_linearly(fraction: float, end_fraction: float) -> float:
    """The exponent at `fraction` of burn-in: 0 at the start, and 1 from `end_fraction` on."""
    return min(1.0, fraction / end_fraction)


@kernel(inline=True)
def anneal_geometrically(fraction: float, end_fraction: float, initial_exponent: float) -> float:
    """The same, rising by a constant factor per sweep from `initial_exponent`."""
    exponent: float = initial_exponent ** (1.0 - fraction / end_fraction)
    return min(1.0, exponent)


def find_min_exponent(is_sufficient: Callable[[float], bool]) -> float:
    """The first of 1, 1.25, 1.25², … that `is_sufficient`, or else the last, which is about 28."""
    exponents = [_GROWTH_FACTOR**step for step in range(_MAX_GROWTH_STEPS)]
    return next(filter(is_sufficient, exponents[:-1]), exponents[-1])
