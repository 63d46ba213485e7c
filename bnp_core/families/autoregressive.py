"""Vector autoregression with a matrix-normal inverse-Wishart prior.

    Σ ~ InverseWishart(ν, S₀)      A | Σ ~ MatrixNormal(M, Σ, K⁻¹)      y | x ~ N(Ax, Σ)

A *row* is a step's regressors x (an optional intercept, then lags) followed by its value y. The
prior is stored as the scatter matrix of pseudo-observations, so a posterior is a sum, and one
Cholesky factor of that sum gives the evidence, the mean and a draw.

*Statistics* are the lower triangle of Σ row·rowᵀ, then the count. Parameters are kept as a
*whitener* W = Σ^(−1/2) [−A, I], lower triangular in y: W·row is standard normal.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.compilation.simd import (
    LANES,
    allocate_aligned,
    broadcast_float64,
    load_vector,
    store_vector,
)

# A pivot below this fraction of its diagonal entry is rounding error, as with noiseless data.
_MIN_RELATIVE_PIVOT = 1e-13


class AutoregressivePrior(NamedTuple):
    """Built by `build_autoregressive_prior`. `log_normaliser` sets log p(no data) to 0."""

    scatter: Floats
    degrees: float
    dimension: int
    log_normaliser: float


def build_autoregressive_prior(
    mean: Floats, precision: Floats, degrees: float, scale: Floats
) -> AutoregressivePrior:
    """The prior with the paper's M (`mean`), K (`precision`), ν (`degrees`) and S₀ (`scale`)."""
    cross = mean @ precision
    scatter = np.block([[precision, cross.T], [cross, scale + cross @ mean.T]])
    prior = AutoregressivePrior(scatter[np.tril_indices_from(scatter)], degrees, len(scale), 0.0)
    return prior._replace(
        log_normaliser=float(compute_log_evidences(prior, allocate_statistics(prior, 1))[0])
    )


def build_lagged_rows(values: Floats, order: int, intercept: bool) -> Floats:
    """The rows of one recording: one for each step that has `order` steps before it."""
    count = max(0, len(values) - order)
    lags = [values[order - lag : order - lag + count] for lag in (*range(1, order + 1), 0)]
    return np.hstack([np.ones((count, int(intercept))), *lags])


def allocate_statistics(prior: AutoregressivePrior, label_count: int) -> Floats:
    """Zero statistics for `label_count` labels."""
    return np.zeros((label_count, len(prior.scatter) + 1))


def compute_statistics(rows: Floats, labels: Ints, label_count: int, weight: float = 1.0) -> Floats:
    """Each label's statistics, with every row counting as `weight` rows. Label -1 is ignored."""
    width = rows.shape[1]
    statistics = np.zeros((label_count, width * (width + 1) // 2 + 1))
    transfer_rows(statistics, rows, np.full(len(rows), -1), labels, weight)
    return statistics


@kernel(fastmath=True)
def transfer_rows(
    statistics: Floats, rows: Floats, old_labels: Ints, new_labels: Ints, weight: float
) -> None:
    """Update `statistics` for the rows whose label changes from `old_labels` to `new_labels`."""
    for step in range(len(rows)):
        if old_labels[step] != new_labels[step]:
            for label, signed_weight in ((old_labels[step], -weight), (new_labels[step], weight)):
                if label >= 0:
                    # Unsigned indices skip the negative-index check, so the loop vectorises.
                    offset = np.uint64(0)
                    for row in range(rows.shape[1]):
                        scaled = signed_weight * rows[step, row]
                        for column in range(np.uint64(row + 1)):
                            statistics[label, offset + column] += scaled * rows[step, column]
                        offset += np.uint64(row + 1)
                    statistics[label, offset] += signed_weight


@kernel(inline=True)
def _get_packed_index(row: int, column: int) -> int:
    return row * (row + 1) // 2 + column


@kernel(inline=True)
def get_row_width(prior: AutoregressivePrior) -> int:
    """The number of regressors plus the dimension of y."""
    return int(math.sqrt(2.0 * len(prior.scatter)))


@kernel
def _allocate_vectors(count: int) -> Floats:
    return allocate_aligned(count * LANES, np.float64).reshape(count, LANES)


@kernel
def _factorise_posteriors(
    prior: AutoregressivePrior, statistics: Floats, first_label: int, factors: Floats
) -> None:
    """Packed Cholesky factors of the posterior scatters: one lane per label from `first_label`."""
    width, count = get_row_width(prior), min(LANES, len(statistics) - first_label)
    for entry_index in range(len(factors)):
        store_vector(factors, entry_index * LANES, broadcast_float64(prior.scatter[entry_index]))
        for lane in range(count):
            factors[entry_index, lane] += statistics[first_label + lane, entry_index]
    inverse = broadcast_float64(1.0)
    for column in range(width):
        for row in range(column, width):
            entry_index = _get_packed_index(row, column)
            row_offset, column_offset = (
                _get_packed_index(row, 0) * LANES,
                _get_packed_index(column, 0) * LANES,
            )
            total = load_vector(factors, entry_index * LANES)
            for inner in range(0, column * LANES, LANES):
                total = total - load_vector(factors, row_offset + inner) * load_vector(
                    factors, column_offset + inner
                )
            if row > column:
                store_vector(factors, entry_index * LANES, total * inverse)
                continue
            store_vector(factors, entry_index * LANES, total)
            for lane in range(LANES):
                data_diagonal = (
                    abs(statistics[first_label + lane, entry_index]) if lane < count else 0.0
                )
                min_pivot = _MIN_RELATIVE_PIVOT * (prior.scatter[entry_index] + data_diagonal)
                factors[entry_index, lane] = math.sqrt(max(factors[entry_index, lane], min_pivot))
            inverse = broadcast_float64(1.0) / load_vector(factors, entry_index * LANES)


@kernel
def compute_log_evidences(prior: AutoregressivePrior, statistics: Floats) -> Floats:
    """The log marginal likelihood of each set of statistics."""
    width, dimension = get_row_width(prior), prior.dimension
    factors = _allocate_vectors(len(prior.scatter))
    evidences = np.empty(len(statistics))
    for label in range(len(statistics)):
        if label % LANES == 0:
            _factorise_posteriors(prior, statistics, label, factors)
        count = statistics[label, -1]
        degrees = prior.degrees + count
        total = -0.5 * count * dimension * math.log(math.pi) - prior.log_normaliser
        for column in range(width):
            power = dimension if column < width - dimension else degrees
            total -= power * math.log(factors[_get_packed_index(column, column), label % LANES])
        for column in range(dimension):
            total += math.lgamma(0.5 * (degrees - column))
        evidences[label] = total
    return evidences


@kernel
def _solve_whiteners(prior: AutoregressivePrior, statistics: Floats, whiteners: Floats) -> None:
    """Multiply each whitener on the right by the inverse of its posterior's Cholesky factor."""
    label_count, dimension, width = whiteners.shape
    factors, solved = _allocate_vectors(len(prior.scatter)), _allocate_vectors(width)
    for first_label in range(0, label_count, LANES):
        _factorise_posteriors(prior, statistics, first_label, factors)
        for row in range(dimension):
            end = width - dimension + row + 1
            for column in range(end):
                for lane in range(LANES):
                    solved[column, lane] = whiteners[
                        min(first_label + lane, label_count - 1), row, column
                    ]
            for column in range(end - 1, -1, -1):
                start, diagonal_offset = _get_packed_index(column, 0) * LANES, column * LANES
                value = load_vector(solved, diagonal_offset) / load_vector(
                    factors, start + diagonal_offset
                )
                store_vector(solved, diagonal_offset, value)
                for offset in range(0, diagonal_offset, LANES):
                    store_vector(
                        solved,
                        offset,
                        load_vector(solved, offset) - value * load_vector(factors, start + offset),
                    )
            for lane in range(min(LANES, label_count - first_label)):
                for column in range(end):
                    whiteners[first_label + lane, row, column] = solved[column, lane]


@kernel
def compute_mean_whiteners(prior: AutoregressivePrior, statistics: Floats) -> Floats:
    """Labels × D × row width: the parameters at the posterior means of A and Σ⁻¹."""
    width, dimension = get_row_width(prior), prior.dimension
    whiteners = np.zeros((len(statistics), dimension, width))
    for label in range(len(statistics)):
        for row in range(dimension):
            root = math.sqrt(prior.degrees + statistics[label, -1])
            whiteners[label, row, width - dimension + row] = root
    _solve_whiteners(prior, statistics, whiteners)
    return whiteners


@kernel
def draw_whiteners(rng: Generator, prior: AutoregressivePrior, statistics: Floats) -> Floats:
    """A draw of each label's parameters from their posterior, by Bartlett's decomposition."""
    width, dimension = get_row_width(prior), prior.dimension
    whiteners = np.zeros((len(statistics), dimension, width))
    for label in range(len(statistics)):
        for row in range(dimension):
            diagonal = width - dimension + row
            for column in range(diagonal):
                whiteners[label, row, column] = rng.standard_normal()
            degrees = prior.degrees + statistics[label, -1] - (dimension - 1 - row)
            whiteners[label, row, diagonal] = math.sqrt(2.0 * rng.standard_gamma(0.5 * degrees))
    _solve_whiteners(prior, statistics, whiteners)
    return whiteners


def compute_log_likelihoods(rows: Floats, whiteners: Floats, weight: float = 1.0) -> Floats:
    """Rows × labels: the log density of y given x, times `weight`."""
    result = np.zeros((len(rows), len(whiteners)))
    add_log_likelihoods(rows, np.arange(rows.shape[1]), whiteners, weight, result)
    return result


@kernel
def add_log_likelihoods(
    rows: Floats, columns: Ints, whiteners: Floats, weight: float, out: Floats
) -> None:
    """Add the log likelihoods of `columns` to `out`. One step per lane, four labels per pass."""
    label_count, dimension, width = whiteners.shape
    log_normalisers, last_label = np.empty(label_count), label_count - 1
    for label in range(label_count):
        log_normalisers[label] = -0.5 * dimension * math.log(2.0 * math.pi)
        for row in range(dimension):
            log_normalisers[label] += math.log(whiteners[label, row, width - dimension + row])
    block, squares = _allocate_vectors(width), _allocate_vectors(label_count)
    zero = broadcast_float64(0.0)
    for first_step in range(0, len(rows), LANES):
        for column in range(width):
            for lane in range(LANES):
                block[column, lane] = rows[min(first_step + lane, len(rows) - 1), columns[column]]
        for a in range(0, label_count, 4):
            b, c, d = min(a + 1, last_label), min(a + 2, last_label), min(a + 3, last_label)
            sum_a = sum_b = sum_c = sum_d = zero
            for row in range(dimension):
                dot_a = dot_b = dot_c = dot_d = zero
                for column in range(width - dimension + row + 1):
                    values = load_vector(block, column * LANES)
                    dot_a = dot_a + values * broadcast_float64(whiteners[a, row, column])
                    dot_b = dot_b + values * broadcast_float64(whiteners[b, row, column])
                    dot_c = dot_c + values * broadcast_float64(whiteners[c, row, column])
                    dot_d = dot_d + values * broadcast_float64(whiteners[d, row, column])
                sum_a, sum_b = sum_a + dot_a * dot_a, sum_b + dot_b * dot_b
                sum_c, sum_d = sum_c + dot_c * dot_c, sum_d + dot_d * dot_d
            store_vector(squares, a * LANES, sum_a)
            store_vector(squares, b * LANES, sum_b)
            store_vector(squares, c * LANES, sum_c)
            store_vector(squares, d * LANES, sum_d)
        for lane in range(min(LANES, len(rows) - first_step)):
            for label in range(label_count):
                out[first_step + lane, label] += weight * (
                    log_normalisers[label] - 0.5 * squares[label, lane]
                )


def compute_coefficients_and_covariances(whiteners: Floats) -> tuple[Floats, Floats]:
    """Each label's A and Σ."""
    dimension = whiteners.shape[1]
    roots = np.linalg.inv(whiteners[:, :, -dimension:])
    return -roots @ whiteners[:, :, :-dimension], roots @ roots.transpose(0, 2, 1)
