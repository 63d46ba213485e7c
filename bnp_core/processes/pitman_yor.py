"""The Pitman-Yor process: the probability of a seating, and moves for its two parameters.

With discount d and strength θ, a customer joins a table of size s with weight s - d, and opens
table number T + 1 with weight θ + dT (Pitman and Yor 1997).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.processes.dirichlet import GammaPrior
from bnp_core.random.slice import slice_sample, slice_sample_positive


class Seating(NamedTuple):
    """The sufficient statistics of restaurants that share d and θ, as compressed histograms."""

    customers: Ints  # in each restaurant
    tables: Ints  # in each restaurant
    table_sizes: Ints


def compress_histogram(frequencies: Ints) -> Ints:
    """Rows of (value, frequency). Values 0 and 1 do not affect the likelihood, and are omitted."""
    values = np.flatnonzero(frequencies[2:]) + 2
    return np.column_stack((values, frequencies[values]))


@kernel
def _sum_log_rising(start: float, histogram: Ints) -> float:
    """The sum over the histogram's values n of log (start + 1)(start + 2) … (start + n - 1)."""
    total, first = 0.0, math.lgamma(start + 1.0)
    for row in range(len(histogram)):
        total += histogram[row, 1] * (math.lgamma(start + histogram[row, 0]) - first)
    return total


def compute_log_seating_probability(seating: Seating, discount: float, strength: float) -> float:
    """The log probability that the customers are partitioned as they are."""
    later_tables = _count_later_tables(seating.tables)
    return (
        later_tables * math.log(discount)
        + _sum_log_rising(strength / discount, seating.tables)
        + _sum_log_rising(-discount, seating.table_sizes)
        - _sum_log_rising(strength, seating.customers)
    )


def _count_later_tables(histogram: Ints) -> int:
    return int((histogram[:, 0] - 1) @ histogram[:, 1])


def resample_parameters(
    rng: Generator, seating: Seating, discount: float, strength: float, prior: GammaPrior
) -> tuple[float, float]:
    """Move the discount under a uniform prior, and then the strength under `prior`."""

    def compute_discount_log_density(value: float) -> float:
        inside = 0.0 < value < 1.0
        return compute_log_seating_probability(seating, value, strength) if inside else -math.inf

    def compute_strength_log_density(value: float) -> float:
        return compute_log_seating_probability(seating, discount, value) + prior.log_density(value)

    discount = slice_sample(rng, compute_discount_log_density, discount, width=0.1)
    return discount, slice_sample_positive(rng, compute_strength_log_density, strength)
