"""Fitted densities given a label and both neighbours: values, gradients, percentiles and draws."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Array, Floats, Ints
from bnp_core.models.hdp_mixture import splines
from bnp_core.models.hdp_mixture.splines import TURN

# Log densities within this of each other share a percentile.
_LEVEL_STEP = 0.01
# Inside a cell the log density stays below its highest corner plus this.
_ENVELOPE_MARGIN = 0.5
_POINTS_PER_CELL = 3
# For fewer rows, NumPy finishes before compiled code could be loaded.
_MIN_COMPILED_ROWS = 300_000


@dataclass(frozen=True)
class NeighbourMaps:
    """log density = label spline + left spline + right spline − log normaliser.

    The terms are splines, so the density is smooth and its gradient exact. Angles are in radians,
    as rows × 2. A context is three codes from `encode`; the last code of each kind stands for a
    label that is unknown or was never seen.
    """

    labels: list[str]
    neighbours: list[str]
    label_splines: Floats
    # Sides × labels × neighbours × knots × knots.
    side_splines: Floats
    # These two are labels × left × right; `counts` are of the training data.
    log_normalisers: Floats
    counts: Ints

    @property
    def points(self) -> int:
        """The size of the finest grid."""
        return len(self.label_splines[0])

    def encode(self, contexts: Any) -> Ints:
        """Codes for rows of (label, left neighbour, right neighbour)."""
        return encode_contexts(contexts, self.labels, self.neighbours)

    def log_density(self, angles: Any, codes: Ints) -> Floats:
        """In nats, per square radian. One context may serve all the rows."""
        if len(angles) >= _MIN_COMPILED_ROWS:
            return self.log_density_and_gradient(angles, codes)[0]
        angles = validate_angles(angles)
        label, left, right = self._validate_codes(codes, len(angles)).T
        values = splines.evaluate_at_points(self.label_splines, label, angles)
        for tables, neighbour in zip(self.side_splines, (left, right)):
            stack, indices = (
                tables.reshape(-1, *tables.shape[2:]),
                label * self.shape[1] + neighbour,
            )
            values += splines.evaluate_at_points(stack, indices, angles)
        return np.asarray(values - self.log_normalisers[label, left, right])

    def log_density_and_gradient(self, angles: Any, codes: Ints) -> tuple[Floats, Floats]:
        """The log densities, and their rows × 2 derivatives, per radian."""
        angles, kernels = validate_angles(angles), _import_kernels()
        codes = self._validate_codes(codes, len(angles), kernels.are_codes_in_range)
        values, gradients = np.empty(len(angles)), np.empty(angles.shape)
        sides = self.side_splines.reshape(-1, *self.side_splines.shape[3:])
        kernels.evaluate_points(
            self.label_splines, sides, self.log_normalisers, angles, codes, values, gradients
        )
        return values, gradients

    def evaluate_grid(self, codes: Ints, points: int | None = None, shift: float = 0.0) -> Floats:
        """Contexts × points × points log densities; see `splines.evaluate_on_grid`."""
        label, left, right = self._validate_codes(codes, len(codes)).T
        points = points or self.points
        distinct, position = np.unique(label, return_inverse=True)
        side_terms = self.side_splines[0, label, left] + self.side_splines[1, label, right]
        side_terms -= self.log_normalisers[label, left, right, None, None]
        label_terms = splines.evaluate_on_grid(self.label_splines[distinct], points, shift)
        return splines.evaluate_on_grid(side_terms, points, shift) + label_terms[position]

    def compute_cell_probabilities(self, codes: Ints, cells: int) -> Floats:
        """Contexts × cells × cells masses, for cells centred on `splines.get_grid_axis(cells)`."""
        masses = np.empty((len(codes), cells, cells), np.float32)
        for rows, log_map in self._iterate_contexts(codes, _POINTS_PER_CELL * cells, -1.0):
            fine = np.exp(log_map).reshape(cells, _POINTS_PER_CELL, -1).sum(axis=1)
            summed = sum(fine[:, offset::_POINTS_PER_CELL] for offset in range(_POINTS_PER_CELL))
            masses[rows] = summed / fine.sum()
        return masses

    def compute_percentiles(self, angles: Any, codes: Ints) -> Floats:
        """The percentage of each context's mass that lies at a lower density than its point."""
        values = self.log_density(angles, codes)
        for rows, log_map in self._iterate_contexts(
            self._validate_codes(codes, len(values)), self.points
        ):
            values[rows] = compute_percentiles(log_map, np.exp(log_map), values[rows])
        return values

    def draw(self, codes: Ints, rng: Generator) -> Floats:
        """One pair of angles for each row of `codes`, by rejection from a stepped envelope."""
        angles = np.empty((len(codes), 2))
        for rows, log_map in self._iterate_contexts(codes, self.points):
            for axis in (0, 1):
                log_map = np.maximum(log_map, np.roll(log_map, -1, axis))
            envelope = log_map.ravel().astype(np.float64) + _ENVELOPE_MARGIN
            cumulative = np.exp(envelope).cumsum()
            while len(rows):
                cells = np.searchsorted(cumulative, rng.random(len(rows)) * cumulative[-1])
                steps = np.column_stack(np.divmod(cells, self.points)) + rng.random((len(rows), 2))
                angles[rows] = TURN * (steps / self.points - 0.5)
                log_ratio = (
                    envelope[cells] - self.log_density_and_gradient(angles[rows], codes[rows])[0]
                )
                rows = rows[rng.standard_exponential(len(rows)) < log_ratio]
        return angles

    def compute_pooled_density(self, weights: Floats) -> Floats:
        """The density, on the finest grid, of a mixture with labels × left × right `weights`."""
        total = np.zeros(self.points**2, np.float32)
        scaled = (weights / weights.sum() * np.exp(-self.log_normalisers)).astype(np.float32)
        for label in np.flatnonzero(weights.any(axis=(1, 2))):
            label_factor, (left, right) = compute_factors(
                self.label_splines[label], self.side_splines[:, label], self.points
            )
            total += label_factor * (left * (scaled[label] @ right)).sum(axis=0)
        return total.reshape(self.points, self.points)

    def _validate_codes(self, codes: Ints, rows: int, is_in_range: Any = None) -> Ints:
        codes = np.asarray(codes)
        if codes.dtype.kind not in "iu" or codes.shape not in ((rows, 3), (1, 3)):
            raise ValueError(
                f"codes must be integers of shape ({rows}, 3) or (1, 3); got {codes.shape}."
            )
        codes = np.ascontiguousarray(codes, np.int64)
        if not (is_in_range or _are_codes_in_range)(codes, *self.shape[:2]):
            raise ValueError(f"codes must lie in [0, {self.shape}); obtain them from encode.")
        return codes if len(codes) == rows else np.repeat(codes, rows, axis=0)

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of codes for the label, the left and the right neighbour."""
        return self.counts.shape

    def _iterate_contexts(
        self, codes: Ints, points: int, shift: float = 0.0
    ) -> Iterator[tuple[Ints, Floats]]:
        """Each distinct context's rows, and its log density on a grid."""
        codes = self._validate_codes(codes, len(codes))
        keys = np.ravel_multi_index(tuple(codes.T), self.shape)
        order = np.argsort(keys, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []
        for start in range(0, len(groups), 16):
            batch = groups[start : start + 16]
            yield from zip(
                batch, self.evaluate_grid(codes[[rows[0] for rows in batch]], points, shift)
            )


@cache
def _import_kernels() -> Any:
    from bnp_core.models.hdp_mixture import evaluation

    return evaluation


def _are_codes_in_range(codes: Ints, label_count: int, neighbour_count: int) -> bool:
    return bool(((codes >= 0) & (codes < [label_count, neighbour_count, neighbour_count])).all())


def validate_angles(angles: Any) -> Floats:
    values = np.ascontiguousarray(angles, np.float64)
    if values.ndim != 2 or values.shape[1] != 2:
        raise ValueError(f"angles must be rows × 2; got shape {values.shape}.")
    if not np.isfinite(values).all():
        raise ValueError(f"angles must be finite; got {values[~np.isfinite(values)][0]}.")
    return values


def validate_contexts(contexts: Any) -> Array:
    """Rows × 3 labels as text, in which None, for an unknown label, is empty."""
    cells = np.asarray(contexts)
    if cells.ndim != 2 or cells.shape[1] != 3:
        raise ValueError(f"contexts must be rows × 3 (label, left, right); got {cells.shape}.")
    if cells.dtype == object:
        cells = np.where(
            [[cell is None or cell != cell for cell in row] for row in cells], "", cells
        )
    return cells.astype(str)


def encode_contexts(contexts: Any, labels: list[str], neighbours: list[str]) -> Ints:
    columns = []
    for column, names in zip(validate_contexts(contexts).T, (labels, neighbours, neighbours)):
        code_by_name = defaultdict(names.__len__, zip(names, range(len(names))))
        columns.append(np.fromiter(map(code_by_name.__getitem__, column.tolist()), np.int64))
    return np.array(columns, np.int64).T.copy()


def compute_factors(label_splines: Floats, sides: Floats, points: int) -> tuple[Floats, Floats]:
    """One label's factors on a flattened grid: the label's, and sides × neighbours × grid."""
    on_grid = np.exp(splines.evaluate_on_grid(sides, points))
    return np.exp(splines.evaluate_on_grid(label_splines, points)).ravel(), on_grid.reshape(
        2, -1, points**2
    )


def compute_log_normalisers(label_spline: Floats, sides: Floats) -> Floats:
    """One label's left × right integrals, on a grid twice as fine as its spline's."""
    points = 2 * len(label_spline)
    density, (left, right) = compute_factors(label_spline, sides, points)
    logs: Floats = np.log((left * density @ right.T).astype(float) * (TURN / points) ** 2)
    return logs


def compute_percentiles(log_map: Floats, masses: Floats, values: Floats) -> Floats:
    """The percentage of `masses` that lies where `log_map` is below each of `values`."""
    lowest = log_map.min()
    levels = ((log_map - lowest) / _LEVEL_STEP).astype(np.intp).ravel()
    totals = np.bincount(levels, masses.ravel())
    occupied = np.flatnonzero(totals)
    # Near a mode each level holds much mass, so interpolate between the levels' midpoints.
    midpoints = (totals.cumsum() - totals / 2)[occupied] * (100 / totals.sum())
    percentages: Floats = np.interp(
        values, lowest + _LEVEL_STEP * (occupied + 0.5), midpoints, left=0
    )
    return percentages
