"""The vector autoregression of `autoregressive.py` as a `Family`, for the HDP-AR-HMM."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.families import autoregressive
from bnp_core.families.autoregressive import AutoregressivePrior
from bnp_core.families.base import ConjugateFamily
from bnp_core.families.standardizer import Standardizer


@dataclass(frozen=True)
class AutoregressiveFamily(ConjugateFamily[Floats]):
    """Each component regresses a step on those before it. The parameters are whiteners.

    A step contributes no likelihood if it or any of its lags has a missing value.

    Parameters
    ----------
    order : int
        The number of lags. The steps before a sequence's first are taken to equal the first.
    prior : AutoregressivePrior, optional
        In standardized units. By default it is centred on one autoregression for all the data,
        and has the weight of about one step.
    standardizer : Standardizer, optional
        By default, the training data's means and standard deviations.
    """

    order: int = 1
    prior: AutoregressivePrior | None = None
    standardizer: Standardizer | None = None

    def adapt_to_data(self, data: Floats, sequence_bounds: Ints | None = None) -> Self:
        family = replace(self, standardizer=self.standardizer or Standardizer.from_data(data))
        if self.prior is not None:
            return family
        sequences = [data] if sequence_bounds is None else np.split(data, sequence_bounds[1:-1])
        rows, size = np.concatenate(list(map(family.prepare_rows, sequences))), data.shape[1]
        if not len(rows := rows[~np.isnan(rows).any(axis=1)]):
            raise ValueError(f"X has no {self.order + 1} consecutive steps without a NaN.")
        regressors, values = rows[:, :-size], rows[:, -size:]
        precision = regressors.T @ regressors / len(rows) + 1e-6 * np.eye(regressors.shape[1])
        mean = np.linalg.solve(precision, regressors.T @ values / len(rows))
        residuals = values - regressors @ mean
        scale = 0.75 * residuals.T @ residuals / len(rows) + 1e-6 * np.eye(size)
        prior = autoregressive.build_autoregressive_prior(mean.T, precision, size + 2.0, scale)
        return replace(family, prior=prior)

    def prepare_rows(self, data: Floats) -> Floats:
        assert self.standardizer is not None
        padded = np.pad(self.standardizer.standardize(data), ((self.order, 0), (0, 0)), "edge")
        return autoregressive.build_lagged_rows(padded, self.order, True)

    def draw_parameters(
        self,
        rng: Generator,
        rows: Floats,
        labels: Ints,
        component_count: int,
        previous: Floats | None,
    ) -> Floats:
        assert self.prior is not None
        statistics = self.compute_statistics(rows, labels, component_count)
        return autoregressive.draw_whiteners(rng, self.prior, statistics)

    def compute_statistics(self, rows: Floats, labels: Ints, component_count: int) -> Floats:
        labels = np.where(np.isnan(rows @ np.ones(rows.shape[1])), -1, labels)
        return autoregressive.compute_statistics(rows, labels, component_count)

    def compute_log_evidence(self, statistics: Floats) -> Floats:
        assert self.prior is not None
        return autoregressive.compute_log_evidences(self.prior, statistics)

    def compute_proposal_log_likelihoods(self, rows: Floats, statistics: Floats) -> Floats:
        assert self.prior is not None
        whiteners = autoregressive.compute_mean_whiteners(self.prior, statistics)
        return self.compute_log_likelihoods(rows, whiteners)

    def compute_log_likelihoods(self, rows: Floats, parameters: Floats) -> Floats:
        assert self.standardizer is not None
        log_likelihoods = autoregressive.compute_log_likelihoods(rows, parameters)
        log_likelihoods -= np.log(self.standardizer.scales).sum()
        log_likelihoods[np.isnan(log_likelihoods[:, 0])] = 0.0
        return log_likelihoods

    def draw_observations(self, rng: Generator, parameters: Floats, labels: Ints) -> Floats:
        assert self.standardizer is not None
        history = self.standardizer.means[None]
        return np.asarray(
            self.draw_continuations(rng, parameters, np.append(0, labels)[None], history)[0]
        )

    def draw_continuations(
        self, rng: Generator, parameters: Floats, paths: Ints, history: Floats
    ) -> Floats:
        """Continue `history`, whose last state is `paths[:, 0]`; (n_paths, n_steps, n_columns)."""
        assert self.standardizer is not None
        (means, scales), size = self.standardizer[:2], parameters.shape[1]
        # The extended history's last row has the regressors, with the last observed values for NaN.
        indices = np.maximum.accumulate(~np.isnan(history) * np.arange(len(history))[:, None])
        history = np.take_along_axis(history, indices, axis=0)
        last_row = np.nan_to_num(self.prepare_rows(np.vstack([history, history[-1]]))[-1])
        regressors = np.tile(last_row[:-size], (len(paths), 1))
        roots = np.linalg.inv(parameters[:, :, -size:])
        values = rng.standard_normal((*paths[:, 1:].shape, size))
        for step, labels in enumerate(paths.T[1:]):
            whitened = (
                values[:, step, :, None] - parameters[labels, :, :-size] @ regressors[..., None]
            )
            values[:, step] = (roots[labels] @ whitened)[..., 0]
            regressors[:, 1:] = np.hstack([values[:, step], regressors[:, 1:-size]])
        return np.asarray(values * scales + means)

    def describe_components(self, parameters: Floats) -> dict[str, Floats]:
        """Return `intercepts`, `coefficients` (lag 1's columns first) and noise `covariances`."""
        assert self.standardizer is not None
        means, scales = self.standardizer[:2]
        slopes, covariances = autoregressive.compute_coefficients_and_covariances(parameters)
        coefficients = slopes[:, :, 1:] * scales[:, None] / np.tile(scales, self.order)
        intercepts = means + scales * slopes[:, :, 0] - coefficients @ np.tile(means, self.order)
        covariances = covariances * np.outer(scales, scales)
        return {"intercepts": intercepts, "coefficients": coefficients, "covariances": covariances}
