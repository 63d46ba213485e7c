"""Emissions whose noise is a first-order autoregression within each visit to a state.

    x_t ~ StudentT(ν, mean_k, scale_k), in state k
    y_t = (1 − φ) x_t + φ y_{t−1}             for each column, with its own φ
    y_t ~ StudentT(ν, mean_k, scale_k / c)    if y_{t−1} is missing or, with `restarts`, k changed

c = (1 + φ) / (1 − φ), as a geometric mean over the columns, gives the stationary variance.
With `restarts` the level jumps at a change of state; without, it approaches the new mean
gradually. Either way x_t = y_t + φ / (1 − φ) × (y_t − y_{t−1}) is a shift of y_t, so the base
family's moves apply. With `restarts` a step's likelihood depends on whether the state changed,
and each state has two columns: all those for staying, and then all those for entering.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Bools, Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.families.base import ConjugateFamily, Family
from bnp_core.families.student_t import StudentTFamily


def expand_chain(initial: Floats, transitions: Floats, column_count: int) -> tuple[Floats, Floats]:
    """The Markov chain over `column_count` likelihood columns; column c is state c % n_states."""
    if column_count == len(initial):
        return initial, transitions
    staying = np.diag(transitions.diagonal())
    expanded = np.hstack([staying, transitions - staying])
    return np.concatenate([0 * initial, initial]), np.vstack([expanded, expanded])


@dataclass(frozen=True)
class CorrelatedNoiseFamily(Family[Any]):
    """For the HDP-HMM only.

    A row holds y_t and its shift, standardized; the log Jacobian; and whether y_{t−1} is observed.

    Parameters
    ----------
    base : StudentTFamily
    autocorrelations : ndarray of shape (n_columns,)
        φ, which is fixed, and less than 1 in magnitude.
    restarts : bool
        Whether the noise is independent between visits.
    """

    base: StudentTFamily
    autocorrelations: Floats
    restarts: bool = True

    @cached_property
    def entry_precision(self) -> float:
        """c."""
        return float(np.exp(2 * np.arctanh(self.autocorrelations).mean()))

    def adapt_to_data(self, data: Floats, sequence_bounds: Ints | None = None) -> Self:
        if np.shape(phi := self.autocorrelations) != data.shape[1:] or np.abs(phi).max() >= 1:
            raise ValueError(f"autocorrelations must be one per column, in (-1, 1); got {phi}.")
        base = self.base.adapt_to_data(data, sequence_bounds)
        if not isinstance(base, StudentTFamily) or base.covariance not in ("full", "diagonal"):
            raise ValueError("base must be a StudentTFamily with a full or diagonal covariance.")
        return replace(self, base=base)

    def prepare_rows(self, data: Floats) -> Floats:
        return self._append_shifts(self.base.prepare_rows(data))

    def prepare_training_rows(self, data: Floats) -> Floats:
        return self._append_shifts(self.base.prepare_training_rows(data))

    def _append_shifts(self, values: Floats) -> Floats:
        differences, phi = np.diff(values, axis=0, prepend=np.nan), self.autocorrelations
        is_paired, shifts = ~np.isnan(differences), np.nan_to_num(differences) * phi / (1 - phi)
        return np.column_stack([values, shifts, is_paired @ -np.log1p(-phi), is_paired.any(axis=1)])

    def compute_log_likelihoods(self, rows: Floats, parameters: Any) -> Floats:
        (values, shifts), is_first = np.hsplit(rows[:, :-2], 2), rows[:, -1] == 0
        staying = self.base.compute_log_likelihoods(values + shifts, parameters) + rows[:, -2:-1]
        narrower = parameters._replace(factors=parameters.factors * self.entry_precision**0.5)
        if self.restarts:
            entering = self.base.compute_log_likelihoods(values.copy(), narrower)
            staying[is_first] = entering[is_first]
            return np.hstack([staying, entering])
        staying[is_first] = self.base.compute_log_likelihoods(values[is_first], narrower)
        return staying

    def condition(
        self, rng: Generator, rows: Floats, labels: Ints, parameters: Any
    ) -> "tuple[ConditionalCorrelatedNoise, Floats]":
        (values, shifts), size = np.hsplit(rows[:, :-2], 2), len(self.autocorrelations)
        continues = (self.find_continuing_steps(labels) & (rows[:, -1] > 0))[:, None]
        means = 0.0 if parameters is None else parameters.means.take(labels, axis=0)
        # An affine map gives every step the base family's distribution; it is inverted below.
        factors = np.where(continues, 1.0, self.entry_precision**0.5)
        offsets = shifts * continues + (1 - factors) * means
        base, base_rows = self.base.condition(rng, values * factors + offsets, labels, parameters)
        base_rows[:, :size] = (base_rows[:, :size] - offsets) / factors
        rows = np.column_stack([base_rows, rows[:, size:], np.arange(len(rows))])
        return ConditionalCorrelatedNoise(self, base), rows

    def draw_parameters(
        self, rng: Generator, rows: Floats, labels: Ints, component_count: int, previous: Any
    ) -> Any:
        family, rows = self.condition(rng, rows, labels, previous)
        return family.draw_parameters(rng, rows, labels, component_count, None)

    def find_continuing_steps(self, labels: Ints) -> Bools:
        """Whether the noise continues into each step, along the last axis of `labels`."""
        return np.asarray((np.diff(labels, prepend=-1) == 0) | (not self.restarts))

    def draw_observations(self, rng: Generator, parameters: Any, labels: Ints) -> Floats:
        history = np.full((1, len(self.autocorrelations)), np.nan)
        path = np.append(-1, labels)[None]
        return np.asarray(self.draw_continuations(rng, parameters, path, history)[0])

    def draw_continuations(
        self, rng: Generator, parameters: Any, paths: Ints, history: Floats
    ) -> Floats:
        """Continue `history`, whose last state is `paths[:, 0]`; (n_paths, n_steps, n_columns)."""
        values = self.base.draw_observations(rng, parameters, paths[:, 1:].ravel())
        values = values.reshape(len(paths), -1, history.shape[1])
        continues = self.find_continuing_steps(paths)[:, 1:, None]
        continues[:, 0] &= ~np.isnan(history[-1]).all()
        means = self.base.describe_components(parameters)["means"][paths[:, 1:]]
        values = np.where(continues, values, means + (values - means) / self.entry_precision**0.5)
        weights = continues * self.autocorrelations
        weights[:, 0] *= ~np.isnan(history[-1])
        _filter_in_place(values, weights, np.nan_to_num(history[-1]))
        return values

    def describe_components(self, parameters: Any) -> dict[str, Floats]:
        """The base family's arrays, with the innovations' `scales`, and `autocorrelations`."""
        arrays, factors = self.base.describe_components(parameters), 1 - self.autocorrelations
        arrays["scales"] = arrays["scales"] * np.outer(factors, factors)
        return arrays | {"autocorrelations": 0 * arrays["means"] + self.autocorrelations}


@dataclass(frozen=True)
class ConditionalCorrelatedNoise(ConjugateFamily[Any]):
    """Given the base family's auxiliary variables. Statistics of two labels do not add up.

    A row is that of `family`, completed, with a precision weight after y_t and an index last.
    """

    family: CorrelatedNoiseFamily
    base: ConjugateFamily[Any]

    def compute_statistics(self, rows: Floats, labels: Ints, component_count: int) -> Floats:
        base_rows, log_jacobians = self._shift_rows(rows, labels)
        statistics = self.base.compute_statistics(base_rows, labels, component_count)
        return np.column_stack([statistics, np.bincount(labels, log_jacobians, component_count)])

    def compute_log_evidence(self, statistics: Floats) -> Floats:
        return self.base.compute_log_evidence(statistics[:, :-1]) + statistics[:, -1]

    def compute_proposal_log_likelihoods(self, rows: Floats, statistics: Floats) -> Floats:
        base_rows, _ = self._shift_rows(rows, np.zeros(len(rows), np.int64))
        return self.base.compute_proposal_log_likelihoods(base_rows, statistics[:, :-1])

    def draw_parameters(
        self, rng: Generator, rows: Floats, labels: Ints, component_count: int, previous: Any
    ) -> Any:
        base_rows, _ = self._shift_rows(rows, labels)
        return self.base.draw_parameters(rng, base_rows, labels, component_count, None)

    def compute_log_likelihoods(self, rows: Floats, parameters: Any) -> Floats:
        """Those of steps that stay in their state."""
        base_rows, log_jacobians = self._shift_rows(rows, np.zeros(len(rows), np.int64))
        return self.base.compute_log_likelihoods(base_rows, parameters) + log_jacobians[:, None]

    def draw_observations(self, rng: Generator, parameters: Any, labels: Ints) -> Floats:
        return self.family.draw_observations(rng, parameters, labels)

    def _shift_rows(self, rows: Floats, labels: Ints) -> tuple[Floats, Floats]:
        return _shift_rows(rows, labels, self.family.restarts, self.family.entry_precision)


@kernel
def _shift_rows(
    rows: Floats, labels: Ints, restarts: bool, entry_precision: float
) -> tuple[Floats, Floats]:
    """The base family's rows under these labels, and the terms that its evidence omits."""
    size = rows.shape[1] // 2 - 2
    shifted, entry_term = np.empty((len(rows), size + 1)), size / 2 * np.log(entry_precision)
    log_jacobians = np.empty(len(rows))
    for row in range(len(rows)):
        stays = (
            row > 0 and rows[row, -1] == rows[row - 1, -1] + 1 and labels[row] == labels[row - 1]
        )
        continues = rows[row, -2] > 0 and (stays or not restarts)
        for column in range(size):
            shifted[row, column] = rows[row, column] + continues * rows[row, size + 1 + column]
        shifted[row, size] = rows[row, size] * (1.0 if continues else entry_precision)
        log_jacobians[row] = rows[row, -3] if continues else entry_term
    return shifted, log_jacobians


@kernel
def _filter_in_place(values: Floats, weights: Floats, last: Floats) -> None:
    for path in range(values.shape[0]):
        for column in range(values.shape[2]):
            previous = last[column]
            for step in range(values.shape[1]):
                value = values[path, step, column]
                previous = value + weights[path, step, column] * (previous - value)
                values[path, step, column] = previous
