"""Slice sampling of one number (Neal 2003), for hyperparameters with no conjugate move.

It is plain Python because a kernel that takes a function cannot be cached. Compile the density.
"""

import math
from collections.abc import Callable

from numpy.random import Generator

_MAX_STEP_OUT_COUNT = 32


def slice_sample(
    rng: Generator, log_density: Callable[[float], float], current: float, width: float = 1.0
) -> float:
    """One move that leaves `log_density` invariant. It is -inf outside the support."""
    level = log_density(current) - rng.standard_exponential()
    if not math.isfinite(level):
        raise FloatingPointError(f"the log density at the current value {current} is {level}")
    left = current - width * rng.random()
    right = left + width
    # Sharing the steps at random between the two sides keeps the move reversible.
    steps_left = int(_MAX_STEP_OUT_COUNT * rng.random())
    for _ in range(steps_left):
        if log_density(left) < level:
            break
        left -= width
    for _ in range(_MAX_STEP_OUT_COUNT - 1 - steps_left):
        if log_density(right) < level:
            break
        right += width
    while True:
        proposal = left + (right - left) * rng.random()
        if log_density(proposal) >= level:
            return proposal
        if proposal < current:
            left = proposal
        else:
            right = proposal


def slice_sample_positive(
    rng: Generator, log_density: Callable[[float], float], current: float, width: float = 1.0
) -> float:
    """The same for a positive number, moving on the log scale."""

    def compute_log_scale_density(log_value: float) -> float:
        return log_density(math.exp(log_value)) + log_value

    return math.exp(slice_sample(rng, compute_log_scale_density, math.log(current), width))
