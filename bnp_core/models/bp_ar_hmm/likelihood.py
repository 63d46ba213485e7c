"""The emission likelihood: a product of tempered autoregressions."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.families import autoregressive
from bnp_core.families.autoregressive import (
    AutoregressivePrior,
    add_log_likelihoods,
    compute_log_evidences,
    compute_mean_whiteners,
    transfer_rows,
)


@dataclass(frozen=True)
class PostureModel:
    """A Gaussian on a step's value: an autoregression on the `columns` that are not lags.

    Its exponent is `weight` times that of the dynamics.
    """

    prior: AutoregressivePrior
    columns: Ints
    weight: float


class Factor(NamedTuple):
    """An autoregression on `columns` of the rows, which are `entries` of the statistics."""

    prior: AutoregressivePrior
    columns: Ints
    entries: Ints
    weight: float

    @staticmethod
    def from_columns(prior: AutoregressivePrior, columns: Ints, weight: float) -> "Factor":
        """Derive `entries` from `columns`."""
        first, second = (columns[indices] for indices in np.tril_indices(len(columns)))
        return Factor(prior, columns, np.append(first * (first + 1) // 2 + second, -1), weight)


class PackedLikelihood(NamedTuple):
    """A `Likelihood` in the form that kernels take. An absent factor has weight 0."""

    factors: tuple[Factor, Factor]
    power: float


@dataclass(frozen=True)
class Likelihood:
    """The dynamics' likelihood to the `power`, times the posture's if there is one.

    Statistics are those of whole rows, each counting as `power`. Parameters are a list of
    whiteners: the dynamics', then the posture's.
    """

    prior: AutoregressivePrior
    power: float
    posture: PostureModel | None = None

    @cached_property
    def packed(self) -> PackedLikelihood:
        """The kernels' form of this likelihood."""
        columns = np.arange(autoregressive.get_row_width(self.prior))
        posture = self.posture or PostureModel(self.prior, columns, 0.0)
        second = Factor.from_columns(posture.prior, posture.columns, posture.weight)
        return PackedLikelihood((Factor.from_columns(self.prior, columns, 1.0), second), self.power)

    def compute_statistics(self, rows: Floats, labels: Ints, label_count: int) -> Floats:
        """Labels × statistics. Rows with label -1 are ignored."""
        return autoregressive.compute_statistics(rows, labels, label_count, self.power)

    def transfer_rows(self, statistics: Floats, rows: Floats, old: Ints, new: Ints) -> None:
        """Update `statistics` in place for the rows whose label changes."""
        transfer_rows(statistics, rows, old, new, self.power)

    def compute_log_evidences(self, statistics: Floats) -> Floats:
        """Each behaviour's log marginal likelihood."""
        return compute_joint_log_evidences(self.packed, statistics)

    def compute_log_evidence(self, statistics: Floats) -> float:
        """The sum of `compute_log_evidences`."""
        return float(self.compute_log_evidences(statistics).sum())

    def compute_means(self, statistics: Floats) -> list[Floats]:
        """Each factor's posterior mean parameters."""
        return [compute_mean_whiteners(*pair) for pair in self._list_factor_statistics(statistics)]

    def draw_parameters(self, rng: Generator, statistics: Floats) -> list[Floats]:
        """A posterior draw of each factor's parameters."""
        return [
            autoregressive.draw_whiteners(rng, *pair)
            for pair in self._list_factor_statistics(statistics)
        ]

    def compute_log_likelihoods(self, rows: Floats, parameters: list[Floats]) -> Floats:
        """Rows × behaviours log likelihoods."""
        return compute_joint_log_likelihoods(self.packed, rows, (parameters[0], parameters[-1]))

    def compute_proposal_scores(self, rows: Floats, statistics: Floats) -> Floats:
        """Rows × behaviours log likelihoods at the posterior means."""
        return compute_mean_log_likelihoods(self.packed, rows, statistics)

    def _list_factor_statistics(
        self, statistics: Floats
    ) -> list[tuple[AutoregressivePrior, Floats]]:
        used = [factor for factor in self.packed.factors if factor.weight]
        return [
            (factor.prior, _select_statistics(statistics, factor.entries, factor.weight))
            for factor in used
        ]


@kernel
def _select_statistics(statistics: Floats, entries: Ints, weight: float) -> Floats:
    """One factor's weighted `entries` of the full statistics."""
    if len(entries) == statistics.shape[1] and weight == 1.0:
        return statistics
    selected = np.empty((len(statistics), len(entries)))
    for label in range(len(selected)):
        for index in range(len(entries)):
            selected[label, index] = weight * statistics[label, entries[index]]
    return selected


@kernel
def compute_joint_log_evidences(packed: PackedLikelihood, statistics: Floats) -> Floats:
    totals = np.zeros(len(statistics))
    for prior, _, entries, weight in packed.factors:
        if weight:
            evidences = compute_log_evidences(
                prior, _select_statistics(statistics, entries, weight)
            )
            for label in range(len(totals)):
                totals[label] += evidences[label]
    return totals


@kernel
def compute_joint_log_likelihoods(
    packed: PackedLikelihood, rows: Floats, whiteners: tuple[Floats, Floats]
) -> Floats:
    scores = np.zeros((len(rows), len(whiteners[0])))
    for factor_index in range(2):
        _, columns, _, weight = packed.factors[factor_index]
        if weight:
            add_log_likelihoods(
                rows, columns, whiteners[factor_index], weight * packed.power, scores
            )
    return scores


@kernel
def compute_mean_log_likelihoods(
    packed: PackedLikelihood, rows: Floats, statistics: Floats
) -> Floats:
    """Rows × behaviours log likelihoods at the posterior means given `statistics`."""
    scores = np.zeros((len(rows), len(statistics)))
    for prior, columns, entries, weight in packed.factors:
        if weight:
            whiteners = compute_mean_whiteners(
                prior, _select_statistics(statistics, entries, weight)
            )
            add_log_likelihoods(rows, columns, whiteners, weight * packed.power, scores)
    return scores


@kernel
def set_label_statistics(
    packed: PackedLikelihood, rows: Floats, statistics: Floats, label: int
) -> None:
    """Replace the statistics of `label` with those of `rows`."""
    for entry in range(statistics.shape[1]):
        statistics[label, entry] = 0.0
    old, new = np.full(len(rows), -1), np.full(len(rows), label)
    transfer_rows(statistics, rows, old, new, packed.power)
