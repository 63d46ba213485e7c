"""Detection and unwrapping of periodic channels."""

import math

import numpy as np

from bnp_core.arrays import Floats


def detect_wrapping_period(column: Floats) -> float:
    """360 or 2π if `column` is smooth apart from jumps of that size; otherwise 0."""
    finite = column[np.isfinite(column)]
    differences = np.abs(np.diff(finite))
    for period in (360.0, 2 * math.pi):
        jumps = differences > period / 2
        if jumps.any() and not jumps.all():
            lower_bound = 0.0 if finite.min() >= 0 else -period / 2
            is_within_period = np.abs(finite - lower_bound - period / 2).max() <= 0.501 * period
            typical_difference = np.quantile(differences[~jumps], 0.99)
            is_smooth = typical_difference < period / (4 if is_within_period else 20)
            if (
                is_smooth
                and np.median(np.abs(differences[jumps] - period)) <= 1.5 * typical_difference
            ):
                return period
    return 0.0


def unwrap_angles(column: Floats, period: float, anchor: float) -> None:
    """Remove jumps in place, and shift by whole periods to bring the mean nearest `anchor`."""
    finite = np.isfinite(column)
    if period and finite.any():
        unwrapped = np.unwrap(column[finite], period=period)
        column[finite] = unwrapped - period * round((unwrapped.mean() - anchor) / period)
