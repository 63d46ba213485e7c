"""Periodic bicubic B-splines on the torus. A grid of n points has its first at -π."""

import math
from functools import cache

import numpy as np

from bnp_core.arrays import Floats, Ints

TURN = math.tau


def get_grid_axis(points: int) -> Floats:
    """Return the angles of a grid of `points` knots."""
    return np.linspace(-math.pi, math.pi, points, endpoint=False)


def _compute_grid_distances(angles: Floats, points: int) -> Floats:
    """Return angles × grid points distances on the circle, in grid steps."""
    steps = (angles[:, None] - get_grid_axis(points)) * (points / TURN)
    distances: Floats = np.abs((steps + points / 2) % points - points / 2)
    return distances


@cache
def _compute_basis(points: int, new_points: int, shift: float) -> Floats:
    distances = _compute_grid_distances(
        get_grid_axis(new_points) + shift * TURN / new_points, points
    )
    return _evaluate_b_spline(distances).astype(np.float32)


def _evaluate_b_spline(distances: Floats) -> Floats:
    outer, inner = np.maximum(2 - distances, 0), np.maximum(1 - distances, 0)
    return np.asarray((outer * outer * outer - 4 * inner * inner * inner) / 6)


def evaluate_at_points(tables: Floats, table_indices: Ints, angles: Floats) -> Floats:
    """Evaluate row i of `angles` in the spline `tables[table_indices[i]]`."""
    points = tables.shape[-1]
    positions = np.ascontiguousarray(angles.T + math.pi) * (points / TURN)
    knots = np.floor(positions).astype(np.int64) + np.arange(-1, 3)[:, None, None]
    weights = _evaluate_b_spline(np.abs(knots - positions))
    knots %= points
    coefficients = tables.take((table_indices * points + knots[:, None, 0]) * points + knots[:, 1])
    return np.asarray(((coefficients * weights[:, 1]).sum(axis=1) * weights[:, 0]).sum(axis=0))


def _apply_on_both_axes(matrix: Floats, tables: Floats) -> Floats:
    return matrix @ tables @ matrix.T


def fit_coefficients(values: Floats) -> Floats:
    """Return the coefficients of the splines that interpolate `values` on the last two axes."""
    points = values.shape[-1]
    inverse = np.linalg.inv(_compute_basis(points, points, 0.0).astype(np.float64))
    return _apply_on_both_axes(inverse, values).astype(np.float32)


def evaluate_on_grid(coefficients: Floats, points: int, shift: float = 0.0) -> Floats:
    """Evaluate the splines on a `points` × `points` grid, offset by `shift` grid steps."""
    return _apply_on_both_axes(_compute_basis(coefficients.shape[-1], points, shift), coefficients)


def coarsen_masses(masses: Floats, points: int) -> Floats:
    """Share each grid point's mass among the four nearest points of a coarser grid."""
    weights = np.maximum(1 - _compute_grid_distances(get_grid_axis(masses.shape[-1]), points), 0)
    return _apply_on_both_axes(weights.T.astype(np.float32), masses)


def find_corners(angles: Floats, points: int) -> tuple[Ints, Floats]:
    """Each point's four nearest grid points, as 4 × rows flat indices and bilinear weights."""
    positions = np.ascontiguousarray(angles.T + math.pi) * (points / TURN)
    lower = np.floor(positions)
    weights = np.array([lower + 1 - positions, positions - lower])
    knots = np.arange(points).take(np.array([lower, lower + 1], np.int64), mode="wrap")
    indices = knots[:, None, 0] * points + knots[:, 1]
    return indices.reshape(4, -1), (weights[:, None, 0] * weights[:, 1]).reshape(4, -1)


def bin_angles(angles: Floats, groups: Ints, group_count: int, points: int) -> Floats:
    """Return groups × points × points counts, by linear binning."""
    indices, weights = find_corners(angles, points)
    flat = (groups * points**2 + indices).ravel()
    counts = np.bincount(flat, weights.ravel(), group_count * points**2)
    return counts.astype(np.float32).reshape(group_count, points, points)


def interpolate_bilinear(
    tables: Floats, table_indices: Ints, corners: tuple[Ints, Floats]
) -> Floats:
    """Interpolate row i in `tables[table_indices[i]]`; `corners` comes from `find_corners`."""
    indices, weights = corners
    at_corners = tables.take(table_indices * tables[0].size + indices)
    values: Floats = np.einsum("cr,cr->r", at_corners, weights)
    return values


def smooth_grids(tables: Floats, width: float) -> Floats:
    """The grids convolved with a von Mises kernel of concentration 1 / `width`²."""
    axis = get_grid_axis(tables.shape[-1])
    # The floor avoids slow subnormal products.
    weights = np.exp(np.maximum((np.cos(axis[:, None] - axis) - 1) / width**2, -30))
    return _apply_on_both_axes((weights / weights.sum(axis=0)).astype(np.float32), tables)
