"""Categorical and Dirichlet draws, which numba's `Generator` lacks."""

import math

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats
from bnp_core.compilation.kernel import kernel

# Dirichlet weights stay above this, so that their logarithms and products with a concentration
# remain finite and positive.
MIN_WEIGHT = 1e-200


@kernel
def search_cumulative_weights(weights: Floats, threshold: float) -> int:
    """The first index at which the running sum of `weights` passes `threshold`."""
    selected_index = 0
    for index in range(len(weights)):
        if weights[index] > 0.0:  # so that rounding never selects an impossible outcome
            selected_index = index
            threshold -= weights[index]
            if threshold < 0.0:
                break
    return selected_index


@kernel
def softmax_in_place(values: Floats) -> float:
    """Turn log weights into probabilities; return the log of their former total."""
    largest = -math.inf
    for value in values:
        largest = max(largest, value)
    total = 0.0
    for index in range(len(values)):
        values[index] = math.exp(values[index] - largest)
        total += values[index]
    for index in range(len(values)):
        values[index] /= total
    return largest + math.log(total)


@kernel
def draw_log_gamma(rng: Generator, shape: float) -> float:
    """The log of a Gamma(shape, 1) draw, finite even where the draw itself would underflow."""
    if shape >= 1.0:
        return math.log(rng.standard_gamma(shape))
    return math.log(rng.standard_gamma(shape + 1.0)) - rng.standard_exponential() / shape


@kernel
def draw_dirichlet(rng: Generator, concentrations: Floats) -> Floats:
    """A probability vector. A concentration of zero gives a weight of exactly zero."""
    weights = np.empty(len(concentrations))
    for index in range(len(weights)):
        shape = concentrations[index]
        weights[index] = draw_log_gamma(rng, shape) if shape > 0.0 else -math.inf
    softmax_in_place(weights)
    for index in range(len(weights)):
        if concentrations[index] > 0.0:
            weights[index] = max(weights[index], MIN_WEIGHT)
    return weights


@kernel
def draw_dirichlet_rows(rng: Generator, concentrations: Floats) -> Floats:
    """One Dirichlet draw for each row of a matrix."""
    weights = np.empty(concentrations.shape)
    for row in range(len(weights)):
        row_weights = draw_dirichlet(rng, concentrations[row])
        for column in range(len(row_weights)):
            weights[row, column] = row_weights[column]
    return weights
