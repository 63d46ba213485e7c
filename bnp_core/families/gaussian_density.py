"""Gaussian and Student-t log densities of many rows under many components; NaN is missing.

`means` has shape (n_components, n_columns). A precision matrix is `factor @ factor.T`. Block
factors have shape (n_components, 1, n_columns, n_columns), or (n_components, n_columns, 1, 1).
A first axis of length 1 is shared by the components.
"""

import math

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.compilation.simd import allocate_aligned
from bnp_core.missing import group_rows_by_missing_pattern

LOG_TWO_PI = math.log(2 * math.pi)
# The quadratic terms of this many rows fit in the processor's cache.
_TILE_ROWS = 128


def compute_gaussian_log_densities(
    rows: Floats, means: Floats, factors: Floats, offset: float = 0.0
) -> Floats:
    """Return (n_rows, n_components) log densities plus `offset`, for rows with no NaN.

    It is one matrix product with the rows' quadratic terms, so centre the rows first.
    """
    size = rows.shape[1]
    # A log density is a quadratic form in the row with a 1 prepended.
    whiteners = np.concatenate([-means[:, None] @ factors, factors], axis=1)
    forms = -0.5 * whiteners @ whiteners.mT
    forms[:, 0, 0] += np.linalg.slogdet(factors)[1] - size / 2 * LOG_TWO_PI + offset
    first, second = np.tril_indices(size + 1)
    # `_multiply_tile` needs zero padding to multiples of two components and ten terms.
    coefficients = np.zeros((len(means) + len(means) % 2, len(first) + -len(first) % 10))
    coefficients[: len(means), : len(first)] = forms[:, first, second] * (2 - (first == second))
    log_likelihoods = np.empty((len(rows), len(means)))
    _evaluate_forms(rows, coefficients, log_likelihoods)
    return log_likelihoods


def compute_precisions(factors: Floats, component_count: int) -> Floats:
    """Return (n_components, n_columns, n_columns) precision matrices from block factors."""
    if factors.shape[1] == 1:
        return (factors[:, 0] @ factors[:, 0].mT).repeat(component_count // len(factors), axis=0)
    return factors[:, :, 0] ** 2 * np.eye(factors.shape[1])


def compute_distances(rows: Floats, means: Floats, factors: Floats) -> tuple[Floats, Floats]:
    """Return the observed values' squared Mahalanobis distances and Gaussian log normalizers.

    The distances have shape (n_rows, n_components), to which the normalizers broadcast.
    """
    is_observed = ~np.isnan(rows)
    log_determinants = np.linalg.slogdet(factors)[1]
    log_normalizers = log_determinants - factors.shape[2] / 2 * LOG_TWO_PI
    if factors.shape[2] == 1:
        values = np.where(is_observed, rows, 0.0)
        precisions = np.broadcast_to(factors[:, :, 0, 0], means.shape).T ** 2
        distances = values**2 @ precisions - 2 * values @ (precisions * means.T)
        return distances + is_observed @ (precisions * means.T**2), is_observed @ log_normalizers.T
    if len(factors) == 1 and is_observed.all():
        points, centres = rows @ factors[0, 0], means @ factors[0, 0]
        distances = np.einsum("ij,ij->i", points, points)[:, None] - 2 * points @ centres.T
        return distances + (centres**2).sum(axis=1), log_normalizers.T
    if is_observed.all():
        distances = compute_gaussian_log_densities(rows, means, factors[:, 0])
        distances -= log_normalizers.T
        distances *= -2
        return distances, log_normalizers.T
    order = np.concatenate(group_rows_by_missing_pattern(rows))
    distances, corrections = compute_marginal_distances(
        rows, order, means, compute_precisions(factors, len(means))
    )
    log_volumes = is_observed.sum(axis=1, keepdims=True) / 2 * LOG_TWO_PI
    return distances, log_determinants.T - corrections - log_volumes


def compute_member_distances(rows: Floats, labels: Ints, means: Floats, factors: Floats) -> Floats:
    """Return each row's squared Mahalanobis distance from its own component; shape (n_rows,)."""
    if factors.shape[1] > 1:
        return np.asarray(np.nansum(((rows - means[labels]) * factors[labels, :, 0, 0]) ** 2, 1))
    return _compute_member_distances(rows, labels, means, compute_precisions(factors, len(means)))


def compute_student_log_densities(
    rows: Floats, means: Floats, factors: Floats, degrees_of_freedom: float
) -> Floats:
    """Return (n_rows, n_components) multivariate Student-t log densities, in standardized units."""
    distances, log_normalizers = compute_distances(rows, means, factors)
    sizes = np.count_nonzero(~np.isnan(rows), axis=1)[:, None]
    return log_normalizers + compute_student_log_kernels(distances, sizes, degrees_of_freedom)


def compute_student_log_kernels(
    distances: Floats, sizes: Ints, degrees_of_freedom: float
) -> Floats:
    """Return what replaces a Gaussian's -distance / 2, for rows of `sizes` observed values."""
    half = degrees_of_freedom / 2
    constants = [
        math.lgamma(half + size / 2) - math.lgamma(half) - size / 2 * math.log(half)
        for size in range(sizes.max(initial=0) + 1)
    ]
    kernels: Floats = np.log1p(distances / degrees_of_freedom)
    kernels *= -(half + sizes / 2)
    kernels += np.take(constants, sizes)
    return kernels


@kernel(fastmath=True)
def _evaluate_forms(data: Floats, coefficients: Floats, log_likelihoods: Floats) -> None:
    size = data.shape[1] + 1
    columns = np.ones((size, _TILE_ROWS))
    terms, tile = (
        allocate_aligned(coefficients.shape[1] * _TILE_ROWS, np.float64),
        allocate_aligned(len(coefficients) * _TILE_ROWS, np.float64),
    )
    for start in range(0, len(data), _TILE_ROWS):
        rows, output = data[start : start + _TILE_ROWS], log_likelihoods[start : start + _TILE_ROWS]
        for column in range(size - 1):
            for row in range(len(rows)):
                columns[column + 1, row] = rows[row, column]
        for first in range(size):
            for second in range(first + 1):
                term = terms[(first * (first + 1) // 2 + second) * _TILE_ROWS :]
                for row in range(_TILE_ROWS):
                    term[row] = columns[first, row] * columns[second, row]
        _multiply_tile(coefficients, terms, tile)
        for component in range(log_likelihoods.shape[1]):
            for row in range(len(rows)):
                output[row, component] = tile[component * _TILE_ROWS + row]


@kernel(fastmath=True)
def _multiply_tile(coefficients: Floats, terms: Floats, tile: Floats) -> None:
    """tile = coefficients @ terms, both flat. Twenty coefficients at a time stay in registers."""
    for index in range(len(tile)):
        tile[index] = 0.0
    for block in range(coefficients.shape[1] // 10):
        for pair in range(len(coefficients) // 2):
            upper, lower = (
                _load_ten_values(coefficients, 2 * pair, block),
                _load_ten_values(coefficients, 2 * pair + 1, block),
            )
            source, target = terms[10 * block * _TILE_ROWS :], tile[2 * pair * _TILE_ROWS :]
            for row in range(_TILE_ROWS):
                upper_sum, lower_sum = target[row], target[_TILE_ROWS + row]
                for term in range(10):
                    upper_sum += upper[term] * source[term * _TILE_ROWS + row]
                    lower_sum += lower[term] * source[term * _TILE_ROWS + row]
                target[row], target[_TILE_ROWS + row] = upper_sum, lower_sum


@kernel(inline=True)
def _load_ten_values(matrix: Floats, row: int, block: int) -> tuple[float, ...]:
    values = matrix[row, 10 * block :]
    first_half = values[0], values[1], values[2], values[3], values[4]
    return first_half + (values[5], values[6], values[7], values[8], values[9])  # noqa: RUF005


@kernel(fastmath=True)
def _factorize_missing_block(precision: Floats, missing: Ints, cholesky: Floats) -> float:
    """Write the Cholesky factor of `precision[missing][:, missing]`; return its log determinant."""
    log_determinant = 0.0
    for first in range(len(missing)):
        for second in range(first + 1):
            total = precision[missing[first], missing[second]]
            for inner in range(second):
                total -= cholesky[first, inner] * cholesky[second, inner]
            if second < first:
                cholesky[first, second] = total / cholesky[second, second]
            else:
                cholesky[first, first] = math.sqrt(max(total, 1e-300))
        log_determinant += math.log(cholesky[first, first])
    return log_determinant


@kernel(fastmath=True)
def _marginalize_row(
    row: Floats, mean: Floats, precision: Floats, cholesky: Floats, scratch: Floats
) -> float:
    """Return the squared Mahalanobis distance of the observed values.

    Leaves L⁻¹ P_mo (x_o - μ_o) in `scratch[1]`, where L L' = P_mm.
    """
    distance = 0.0
    for column in range(len(row)):
        scratch[0, column] = 0.0 if math.isnan(row[column]) else row[column] - mean[column]
    index = 0
    for column in range(len(row)):
        total = 0.0
        for inner in range(len(row)):
            total += precision[column, inner] * scratch[0, inner]
        distance += total * scratch[0, column]
        if math.isnan(row[column]):
            for inner in range(index):
                total -= cholesky[index, inner] * scratch[1, inner]
            scratch[1, index] = total / cholesky[index, index]
            distance -= scratch[1, index] ** 2
            index += 1
    return max(distance, 0.0)


@kernel
def _find_missing_columns(row: Floats, missing: Ints) -> tuple[int, bool]:
    """Overwrite `missing`, padded with -1; return their count and whether they changed."""
    count, has_changed = 0, False
    for column in range(len(row)):
        if math.isnan(row[column]):
            has_changed |= missing[count] != column
            missing[count] = column
            count += 1
    has_changed |= missing[count] != -1
    missing[count] = -1
    return count, has_changed


@kernel
def compute_marginal_distances(
    rows: Floats, order: Ints, means: Floats, precisions: Floats
) -> tuple[Floats, Floats]:
    """Return squared distances over the observed values, and ½ log |P_mm| of the missing ones.

    Both have shape (n_rows, n_components). `order` should keep equal NaN patterns adjacent.
    """
    size = rows.shape[1]
    distances, corrections = np.empty((len(rows), len(means))), np.empty((len(rows), len(means)))
    cholesky, scratch = np.empty((size, size)), np.empty((2, size))
    for component in range(len(means)):
        missing, correction = np.full(size + 1, -1), 0.0
        mean, precision = means[component], precisions[component]
        for row in order:
            count, has_changed = _find_missing_columns(rows[row], missing)
            if has_changed:
                correction = _factorize_missing_block(precision, missing[:count], cholesky)
            corrections[row, component] = correction
            distances[row, component] = _marginalize_row(
                rows[row], mean, precision, cholesky, scratch
            )
    return distances, corrections


@kernel
def _compute_member_distances(
    rows: Floats, labels: Ints, means: Floats, precisions: Floats
) -> Floats:
    size, distances = rows.shape[1], np.empty(len(rows))
    cholesky, scratch, missing = np.empty((size, size)), np.empty((2, size)), np.full(size + 1, -1)
    for row, label in enumerate(labels):
        count = _find_missing_columns(rows[row], missing)[0]
        if count:
            _factorize_missing_block(precisions[label], missing[:count], cholesky)
        distances[row] = _marginalize_row(
            rows[row], means[label], precisions[label], cholesky, scratch
        )
    return distances


@kernel
def impute_missing_values(
    rng: Generator, rows: Floats, labels: Ints, means: Floats, precisions: Floats, weights: Floats
) -> None:
    """Replace each NaN by a draw given its row, whose precision is scaled by `weights[row]`."""
    size = rows.shape[1]
    cholesky, scratch, missing = np.empty((size, size)), np.empty((2, size)), np.full(size + 1, -1)
    for row, label in enumerate(labels):
        count = _find_missing_columns(rows[row], missing)[0]
        if count == 0:
            continue
        mean, precision = means[label], precisions[label]
        _factorize_missing_block(precision, missing[:count], cholesky)
        _marginalize_row(rows[row], mean, precision, cholesky, scratch)
        for index in range(count - 1, -1, -1):
            total = rng.standard_normal() / math.sqrt(weights[row]) - scratch[1, index]
            for inner in range(index + 1, count):
                total -= cholesky[inner, index] * scratch[1, inner]
            scratch[1, index] = total / cholesky[index, index]
            rows[row, missing[index]] = mean[missing[index]] + scratch[1, index]
