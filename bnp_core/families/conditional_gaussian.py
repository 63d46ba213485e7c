"""Gaussian and Student-t components given their hyperparameters, where they are conjugate."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.families import collapsed_gaussian, normal_wishart
from bnp_core.families.base import CollapsedFamily, ConjugateFamily, Family
from bnp_core.families.gaussian_density import compute_distances
from bnp_core.families.normal_wishart import GaussianPrior, Gaussians
from bnp_core.families.tied_covariance import TiedCovariance


class GaussianParameters(NamedTuple):
    """In standardized units. A block's precision matrix is `factor @ factor.T`."""

    # (n_components, n_columns)
    means: Floats
    # (n_components, n_blocks, size, size); with a tied covariance, n_blocks is 0.
    factors: Floats
    prior: GaussianPrior | TiedCovariance
    # Of Student-t components; None for Gaussian ones.
    degrees_of_freedom: float | None = None

    def get_factors(self) -> Floats:
        """Return `factors`, or a tied covariance's single factor with shape (1, 1, size, size)."""
        return (
            self.prior.factor[None, None]
            if isinstance(self.prior, TiedCovariance)
            else self.factors
        )


@dataclass(frozen=True)
class _ConditionalFamily(ConjugateFamily[GaussianParameters]):
    """`family` on complete rows.

    With `degrees_of_freedom`, the last column of a row is the weight that scales its precision.
    """

    family: Family[GaussianParameters]
    degrees_of_freedom: float | None

    def _split_weights(self, rows: Floats) -> tuple[Floats, Floats | None]:
        if self.degrees_of_freedom is None:
            return rows, None
        return np.ascontiguousarray(rows[:, :-1]), rows[:, -1].copy()

    def compute_log_likelihoods(self, rows: Floats, parameters: GaussianParameters) -> Floats:
        values, weights = self._split_weights(rows)
        if weights is None:
            return self.family.compute_log_likelihoods(values, parameters)
        distances, log_normalizers = compute_distances(
            values, parameters.means, parameters.get_factors()
        )
        log_weights = values.shape[1] * np.log(weights)[:, None]
        return np.asarray(log_normalizers + (log_weights - weights[:, None] * distances) / 2)

    def draw_observations(
        self, rng: Generator, parameters: GaussianParameters, labels: Ints
    ) -> Floats:
        return self.family.draw_observations(rng, parameters, labels)


@dataclass(frozen=True)
class NormalWishartFamily(_ConditionalFamily, CollapsedFamily[GaussianParameters]):
    """Separate covariances. Statistics are a component's row count, then its flattened moments."""

    prior: GaussianPrior

    def _unpack_statistics(self, statistics: Floats) -> tuple[Floats, Floats]:
        block_count, size = self.prior.scale.shape[:2]
        return statistics[:, 1:].reshape(-1, block_count, size + 1, size + 1), statistics[:, :1]

    def _augment_rows(self, rows: Floats) -> Floats:
        values, weights = self._split_weights(rows)
        block_count, size = self.prior.scale.shape[:2]
        augmented = np.ones((len(rows), block_count, size + 1))
        augmented[:, :, 1:] = values.reshape(-1, block_count, size)
        return augmented if weights is None else augmented * np.sqrt(weights)[:, None, None]

    def compute_statistics(self, rows: Floats, labels: Ints, component_count: int) -> Floats:
        values, weights = self._split_weights(rows)
        if len(self.prior.scale) == 1:
            moments = normal_wishart.compute_moments(values, labels, component_count, weights)
        else:
            weights = np.ones(len(rows)) if weights is None else weights
            moments = normal_wishart.compute_column_moments(
                values, labels, component_count, weights
            )
        moments = moments.reshape(component_count, -1)
        counts = moments[:, 0] if weights is None else np.bincount(labels, None, component_count)
        return np.column_stack([counts, moments])

    def compute_log_evidence(self, statistics: Floats) -> Floats:
        blocks = normal_wishart.compute_log_evidence(
            self.prior, *self._unpack_statistics(statistics)
        )
        return np.asarray(blocks.sum(axis=1))

    def draw_parameters(
        self,
        rng: Generator,
        rows: Floats,
        labels: Ints,
        component_count: int,
        previous: GaussianParameters | None,
    ) -> GaussianParameters:
        return self.draw_from_statistics(
            rng, self.compute_statistics(rows, labels, component_count)
        )

    def draw_from_statistics(self, rng: Generator, statistics: Floats) -> GaussianParameters:
        moments = self._unpack_statistics(statistics)
        return self._create_parameters(normal_wishart.draw_gaussians(rng, self.prior, *moments))

    def _create_parameters(self, gaussians: Gaussians) -> GaussianParameters:
        means = gaussians.means.reshape(len(gaussians.means), -1)
        return GaussianParameters(means, gaussians.factors, self.prior, self.degrees_of_freedom)

    def compute_proposal_log_likelihoods(self, rows: Floats, statistics: Floats) -> Floats:
        estimate = normal_wishart.compute_point_estimate(
            self.prior, *self._unpack_statistics(statistics)
        )
        return self.compute_log_likelihoods(rows, self._create_parameters(estimate))

    def reseat_rows(
        self,
        rng: Generator,
        rows: Floats,
        labels: Ints,
        statistics: Floats,
        spare_count: int,
        discount: float,
        strength: float,
    ) -> int:
        moments, counts = self._unpack_statistics(statistics)
        slots = collapsed_gaussian.create_slots(self.prior, counts, moments, spare_count)
        rows = self._augment_rows(rows)
        return collapsed_gaussian.reseat_rows(rng, rows, labels, slots, discount, strength)

    def allocate_rows(self, rng: Generator, rows: Floats, sides: Ints, redraw: bool) -> float:
        moments, counts = self._unpack_statistics(np.zeros((0, 1)))
        slots = collapsed_gaussian.create_slots(self.prior, counts, moments, spare_count=2)
        return collapsed_gaussian.allocate_rows(rng, self._augment_rows(rows), sides, slots, redraw)


@dataclass(frozen=True)
class TiedGaussianFamily(_ConditionalFamily):
    """A known covariance. Statistics are a component's total weight, then its weighted sum."""

    prior: TiedCovariance

    def compute_statistics(self, rows: Floats, labels: Ints, component_count: int) -> Floats:
        values, weights = self._split_weights(rows)
        indicators = (np.arange(component_count)[:, None] == labels) * (
            1.0 if weights is None else weights
        )
        return np.column_stack([indicators.sum(axis=1), indicators @ values])

    def compute_log_evidence(self, statistics: Floats) -> Floats:
        strengths, sums = (
            self.prior.strength + statistics[:, 0],
            statistics[:, 1:] @ self.prior.factor,
        )
        log_volumes = sums.shape[1] * np.log(strengths / self.prior.strength)
        return np.asarray(((sums**2).sum(axis=1) / strengths - log_volumes) / 2)

    def draw_parameters(
        self,
        rng: Generator,
        rows: Floats,
        labels: Ints,
        component_count: int,
        previous: GaussianParameters | None,
    ) -> GaussianParameters:
        statistics = self.compute_statistics(rows, labels, component_count)
        strengths, sums = self.prior.strength + statistics[:, :1], statistics[:, 1:]
        noise = np.linalg.solve(self.prior.factor.T, rng.standard_normal(sums.T.shape)).T
        return self._create_parameters((sums + np.sqrt(strengths) * noise) / strengths)

    def compute_proposal_log_likelihoods(self, rows: Floats, statistics: Floats) -> Floats:
        (values, weights), totals = self._split_weights(rows), statistics[:, :1]
        whitened_means = statistics[:, 1:] / (self.prior.strength + totals) @ self.prior.factor
        scores = (
            values @ (self.prior.factor @ whitened_means.T) - (whitened_means**2).sum(axis=1) / 2
        )
        return np.asarray(scores if weights is None else scores * weights[:, None])

    def _create_parameters(self, means: Floats) -> GaussianParameters:
        factors = np.zeros((len(means), 0, 0, 0))
        return GaussianParameters(
            np.ascontiguousarray(means), factors, self.prior, self.degrees_of_freedom
        )
