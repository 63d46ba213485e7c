"""Row-by-row Gibbs sampling of binary features (Doshi-Velez and Ghahramani 2009).

Given the other rows, the loadings are normal with mean `means` and covariance σ² `inverse`. Adding
or removing a row is a rank-one update of both.
"""

import math

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Bools, Floats, Ints
from bnp_core.compilation.kernel import kernel


@kernel(fastmath=True)
def _project_row(
    inverse: Floats, means: Floats, code: Floats, row: Floats, projection: Floats, residual: Floats
) -> float:
    """Fill in `inverse @ code` and the row's residual; return `code @ inverse @ code`."""
    for column in range(len(row)):
        residual[column] = row[column]
    for feature in range(len(code)):
        projection[feature] = 0.0
    for feature in range(len(code)):
        if code[feature]:
            for other in range(len(code)):
                projection[other] += inverse[feature, other]
            for column in range(len(row)):
                residual[column] -= means[feature, column]
    leverage = 0.0
    for feature in range(len(code)):
        leverage += code[feature] * projection[feature]
    return leverage


@kernel(fastmath=True)
def _apply_rank_one_update(
    inverse: Floats, means: Floats, projection: Floats, residual: Floats, factor: float
) -> None:
    for feature in range(len(projection)):
        step = factor * projection[feature]
        for other in range(len(projection)):
            inverse[feature, other] -= step * projection[other]
        for column in range(len(residual)):
            means[feature, column] += step * residual[column]


@kernel
def _compute_log_likelihood(squares: float, cell_count: float, variance: float) -> float:
    return -0.5 * (cell_count * math.log(variance) + squares / variance)


@kernel(fastmath=True)
def resample_rows(
    rng: Generator,
    data: Floats,
    observed: Bools,
    codes: Floats,
    inverse: Floats,
    means: Floats,
    births: Ints,
    noise_variance: float,
    loading_variance: float,
) -> None:
    """Redraw each row's features and missing cells.

    `births[row]` singleton features are proposed for it; the last `births.sum()` columns are empty.
    """
    row_count, feature_count = codes.shape
    projection, residual = np.empty(feature_count), np.empty(data.shape[1])
    owner_counts, order = np.zeros(feature_count), np.arange(feature_count)
    for row in range(row_count):
        for feature in range(feature_count):
            owner_counts[feature] += codes[row, feature]
    next_empty = feature_count - births.sum()
    for row in range(row_count):
        code, is_observed = codes[row], observed[row]
        leverage = _project_row(inverse, means, code, data[row], projection, residual)
        _apply_rank_one_update(inverse, means, projection, residual, -1.0 / (1.0 - leverage))
        leverage = _project_row(inverse, means, code, data[row], projection, residual)
        squares, cell_count, singleton_count = 0.0, 0.0, 0
        for column in range(len(residual)):
            squares += is_observed[column] * residual[column] ** 2
            cell_count += is_observed[column]
        log_likelihood = _compute_log_likelihood(
            squares, cell_count, noise_variance * (1.0 + leverage)
        )

        # New features are added last, so a fixed order would depend on their history.
        for position in range(feature_count):
            swap_index = position + int(rng.random() * (feature_count - position))
            feature = order[swap_index]
            order[swap_index], order[position] = order[position], feature
            owner_counts[feature] -= code[feature]
            if owner_counts[feature] == 0.0:
                singleton_count += int(code[feature])
                continue
            sign = 1.0 - 2.0 * code[feature]
            new_leverage = leverage + 2.0 * sign * projection[feature] + inverse[feature, feature]
            new_squares = 0.0
            for column in range(len(residual)):
                new_squares += (
                    is_observed[column] * (residual[column] - sign * means[feature, column]) ** 2
                )
            new_log_likelihood = _compute_log_likelihood(
                new_squares, cell_count, noise_variance * (1.0 + new_leverage)
            )
            log_odds = (
                new_log_likelihood
                - log_likelihood
                + sign * math.log(owner_counts[feature] / (row_count - owner_counts[feature]))
            )
            if rng.random() * (1.0 + np.exp(-log_odds)) < 1.0:
                code[feature] += sign
                leverage, squares, log_likelihood = new_leverage, new_squares, new_log_likelihood
                for other in range(feature_count):
                    projection[other] += sign * inverse[feature, other]
                for column in range(len(residual)):
                    residual[column] -= sign * means[feature, column]

        # Features that no other row has add only variance; the proposal is their prior.
        variance = noise_variance * (1.0 + leverage)
        if singleton_count or births[row]:
            proposed = variance + (births[row] - singleton_count) * loading_variance
            if (
                _compute_log_likelihood(squares, cell_count, proposed) - log_likelihood
                > -rng.standard_exponential()
            ):
                variance = proposed
                for feature in range(feature_count):
                    if owner_counts[feature] == 0.0:
                        code[feature] = next_empty <= feature < next_empty + births[row]
                next_empty += births[row]

        for column in range(len(residual)):
            if not is_observed[column]:
                data[row, column] += math.sqrt(variance) * rng.standard_normal() - residual[column]
        leverage = _project_row(inverse, means, code, data[row], projection, residual)
        _apply_rank_one_update(inverse, means, projection, residual, 1.0 / (1.0 + leverage))
        for feature in range(feature_count):
            owner_counts[feature] += code[feature]
