"""Gaussians of known covariance, whose means are offset from zero.

    offset[d] ~ N(0, variances[d])
    a row's mean[d] ~ N(offset[d], 1 / weights[groups[d]])

A row holds its weights and `sums`, which is weight × mean, so rows add up to statistics. A weight
below 1 tempers a row, and 0 leaves a group of dimensions unobserved. Whitened embeddings have this
form, and so do frames aligned with a background mixture (one group for each component).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.families.base import ConjugateFamily


class OffsetStatistics(NamedTuple):
    """Rows × groups, and rows × dimensions. A row is one observation, or all of one label's."""

    weights: Floats
    sums: Floats

    def stack_rows(self) -> Floats:
        """The sums and then the weights, side by side, as `OffsetFamily` takes its data."""
        return np.hstack([self.sums, self.weights], dtype=np.float64)


@dataclass(frozen=True)
class OffsetFamily(ConjugateFamily[Floats]):
    """For each dimension, the offset's prior variance and which column of weights applies.

    The parameters are components × dimensions. Likelihoods are relative to a zero offset.
    """

    variances: Floats
    groups: Ints

    def compute_statistics(self, rows: Floats, labels: Ints, component_count: int) -> Floats:
        return sum_by_label(rows, labels, component_count)

    def compute_posterior_means(self, statistics: Floats) -> Floats:
        """Components × dimensions."""
        return statistics[:, : len(self.groups)] / self._compute_precisions(statistics)

    def compute_log_evidence(self, statistics: Floats) -> Floats:
        sums, precisions = statistics[:, : len(self.groups)], self._compute_precisions(statistics)
        terms = sums**2 / precisions - np.log(precisions * self.variances)
        return np.asarray(terms.sum(axis=1) / 2)

    def draw_parameters(
        self,
        rng: Generator,
        rows: Floats,
        labels: Ints,
        component_count: int,
        previous: Floats | None,
    ) -> Floats:
        statistics = sum_by_label(rows, labels, component_count)
        precisions = self._compute_precisions(statistics)
        noise = rng.standard_normal(precisions.shape) * np.sqrt(precisions)
        return np.asarray((statistics[:, : len(self.groups)] + noise) / precisions)

    def compute_log_likelihoods(self, rows: Floats, parameters: Floats) -> Floats:
        return _compute_log_likelihoods(self.groups, rows, parameters)

    def compute_proposal_log_likelihoods(self, rows: Floats, statistics: Floats) -> Floats:
        return self.compute_log_likelihoods(rows, self.compute_posterior_means(statistics))

    def draw_observations(self, rng: Generator, parameters: Floats, labels: Ints) -> Floats:
        """Rows with weights of 1."""
        weights = np.ones((len(labels), self.groups.max() + 1))
        return OffsetStatistics(weights, rng.normal(parameters[labels])).stack_rows()

    def _compute_precisions(self, statistics: Floats) -> Floats:
        weights = statistics[:, len(self.groups) :].take(self.groups, axis=1)
        return np.asarray(1 / self.variances + weights)


@kernel(fastmath=True)
def sum_by_label(values: Floats, labels: Ints, label_count: int) -> Floats:
    """Add row i of `values` to the total of `labels[i]`."""
    totals = np.zeros((label_count, values.shape[1]))
    for row, label in enumerate(labels):
        for column in range(values.shape[1]):
            totals[label, column] += values[row, column]
    return totals


@kernel(fastmath=True)
def _compute_log_likelihoods(groups: Ints, rows: Floats, offsets: Floats) -> Floats:
    label_count = len(offsets)
    # Four labels at a time share each load of the row.
    slopes = np.zeros((label_count + 3, rows.shape[1]))
    for label in range(label_count):
        for column in range(len(groups)):
            slopes[label, column] = offsets[label, column]
            slopes[label, len(groups) + groups[column]] -= offsets[label, column] ** 2 / 2
    scores = np.empty((len(rows), label_count))
    for row in range(len(rows)):
        for first in range(0, label_count, 4):
            a = b = c = d = 0.0
            for column in range(rows.shape[1]):
                a += rows[row, column] * slopes[first, column]
                b += rows[row, column] * slopes[first + 1, column]
                c += rows[row, column] * slopes[first + 2, column]
                d += rows[row, column] * slopes[first + 3, column]
            for label in range(first, min(first + 4, label_count)):
                scores[row, label] = (a, b, c, d)[label - first]
    return scores
