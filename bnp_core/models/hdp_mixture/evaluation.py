"""Compiled evaluation of the maps' splines and their gradients, for energies and many points."""

from math import tau as TURN

import numpy as np

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel

_Quadruple = tuple[float, float, float, float]


@kernel
def are_codes_in_range(codes: Ints, label_count: int, neighbour_count: int) -> bool:
    for row in range(len(codes)):
        label, left, right = codes[row, 0], codes[row, 1], codes[row, 2]
        if (
            min(label, left, right) < 0
            or label >= label_count
            or max(left, right) >= neighbour_count
        ):
            return False
    return True


@kernel(fastmath=True)
def evaluate_points(
    label_splines: Floats,
    sides: Floats,
    log_normalisers: Floats,
    angles: Floats,
    codes: Ints,
    values: Floats,
    gradients: Floats,
) -> None:
    """`sides` is one stack: the left splines, then the right."""
    width = log_normalisers.shape[1]
    for row in range(len(angles)):
        label, left, right = codes[row, 0], codes[row, 1], codes[row, 2]
        point = angles[row, 0], angles[row, 1]
        fine = _evaluate_with_gradient(label_splines, label, -1, point)
        coarse = _evaluate_with_gradient(
            sides, label * width + left, (len(label_splines) + label) * width + right, point
        )
        values[row] = fine[0] + coarse[0] - log_normalisers[label, left, right]
        gradients[row, 0], gradients[row, 1] = fine[1] + coarse[1], fine[2] + coarse[2]


@kernel(inline=True)
def _find_knots(angle: float, points: int) -> tuple[tuple[np.uint64, ...], _Quadruple, _Quadruple]:
    """Return the four knots that support `angle`, their weights, and the weights' derivatives."""
    turns = angle * (1 / TURN) + 0.5
    position = (turns - np.floor(turns)) * points
    index = min(int(position), points - 1)
    fraction = position - index
    complement = 1 - fraction
    before, after = index - 1 if index > 0 else points - 1, index + 1 if index + 1 < points else 0
    last = after + 1 if after + 1 < points else 0
    rate = points / TURN
    # Unsigned indices avoid numba's wraparound check.
    return (
        (np.uint64(before), np.uint64(index), np.uint64(after), np.uint64(last)),
        (
            complement**3 / 6,
            2 / 3 - fraction * fraction * (1 - fraction / 2),
            2 / 3 - complement * complement * (1 - complement / 2),
            fraction**3 / 6,
        ),
        (
            -rate * complement * complement / 2,
            rate * fraction * (1.5 * fraction - 2),
            rate * complement * (2 - 1.5 * complement),
            rate * fraction * fraction / 2,
        ),
    )


@kernel(inline=True)
def _evaluate_with_gradient(
    tables: Floats, table: int, second_table: int, angles: tuple[float, float]
) -> tuple[float, float, float]:
    """Evaluate the sum of two splines of a stack; only the first if `second_table` is negative."""
    rows, row_weights, row_slopes = _find_knots(angles[0], tables.shape[1])
    columns, weights, slopes = _find_knots(angles[1], tables.shape[1])
    value = first = second = 0.0
    for i in range(4):
        row_value = slope = 0.0
        for j in range(4):
            coefficient = tables[np.uint64(table), rows[i], columns[j]]
            if second_table >= 0:
                coefficient += tables[np.uint64(second_table), rows[i], columns[j]]
            row_value += weights[j] * coefficient
            slope += slopes[j] * coefficient
        value += row_weights[i] * row_value
        first += row_slopes[i] * row_value
        second += row_weights[i] * slope
    return value, first, second
