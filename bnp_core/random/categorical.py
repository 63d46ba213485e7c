"""Categorical draws for many rows at once."""

import math

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.random.draws import search_cumulative_weights

# A log ratio below this is smaller than the rounding error of the sum.
_MIN_LOG_RATIO = -40.0


@kernel(inline=True)
def draw_row_label(
    rng: Generator, log_likelihoods: Floats, log_weights: Floats, scratch: Floats
) -> tuple[int, float]:
    """Draw an index in proportion to likelihood × weight; also return the log of their sum."""
    maximum, total = -math.inf, 0.0
    for component in range(len(scratch)):
        scratch[component] = log_likelihoods[component] + log_weights[component]
        maximum = max(maximum, scratch[component])
    for component in range(len(scratch)):
        log_ratio = scratch[component] - maximum
        scratch[component] = math.exp(log_ratio) if log_ratio > _MIN_LOG_RATIO else 0.0
        total += scratch[component]
    return search_cumulative_weights(scratch, rng.random() * total), maximum + math.log(total)


@kernel
def draw_grouped_labels(
    rng: Generator, log_likelihoods: Floats, log_weights: Floats, groups: Ints
) -> tuple[Ints, Ints, float]:
    """Return each row's label, (n_groups, n_components) counts, and the total log likelihood."""
    labels, counts = np.empty(len(groups), np.int64), np.zeros(log_weights.shape, np.int64)
    scratch, total = np.empty(log_weights.shape[1]), 0.0
    for row, group in enumerate(groups):
        label, log_density = draw_row_label(rng, log_likelihoods[row], log_weights[group], scratch)
        labels[row] = label
        counts[group, label] += 1
        total += log_density
    return labels, counts, total
