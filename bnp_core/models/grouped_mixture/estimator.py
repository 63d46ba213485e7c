"""The HDP mixture for grouped data as scikit-learn estimators."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from bnp_core.arrays import Array, Floats, Ints
from bnp_core.families.base import Family
from bnp_core.families.gaussian import Covariance
from bnp_core.inference.mixture.family_selection import FamilyOptions
from bnp_core.inference.mixture.posterior import MixturePosterior
from bnp_core.inference.model_checks import ModelCheck, warn_of_failed_checks
from bnp_core.models.estimator import ChainEstimator, RandomState
from bnp_core.models.grouped_mixture import DEFAULT_SCHEDULE
from bnp_core.models.grouped_mixture.definition import GroupedData, GroupedMixtureDefinition


class HDPMixture(ChainEstimator):
    """Clusters that groups of rows share, each group in its own proportions.

    Parameters
    ----------
    family : str or Family
        The components' likelihood: a name in `bnp_core.families.registry`, an instance, or
        "auto" to select it from the data.
    chains, burn_in, sweeps, thin, threads, progress, random_state, extra_sweeps
        See `ChainEstimator`.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each row's cluster, a group of overlapping components; cluster 0 is the largest.
    n_clusters_ : int
        Number of clusters in `labels_`.
    model_checks_ : dict of str to ModelCheck
        Whether the clusters' tails and skew are those of single components of the family.
    groups_ : ndarray of shape (n_groups,)
        The distinct group labels, sorted.
    weights_ : ndarray of shape (n_groups, n_clusters_)
        Each group's posterior mean proportions.
    """

    def __init__(
        self,
        family: str | Family[Any] = "auto",
        chains: int = DEFAULT_SCHEDULE.chains,
        burn_in: int = DEFAULT_SCHEDULE.burn_in,
        sweeps: int = DEFAULT_SCHEDULE.sweeps,
        thin: int = DEFAULT_SCHEDULE.thin,
        threads: int = 1,
        progress: bool = False,
        random_state: RandomState = None,
        extra_sweeps: int = DEFAULT_SCHEDULE.extra_sweeps,
    ) -> None:
        self.family, self.extra_sweeps = family, extra_sweeps
        self.chains, self.burn_in, self.sweeps, self.thin = chains, burn_in, sweeps, thin
        self.threads, self.progress, self.random_state = threads, progress, random_state

    def _get_family_options(self) -> FamilyOptions:
        return FamilyOptions(self.family)

    def fit(self, X: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Sample the posterior.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            NaN marks a missing value.
        groups : array-like of shape (n_samples,), optional
            Each row's group label. By default all rows form one group.

        Returns
        -------
        self
        """
        values = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan")
        row_groups = np.zeros(len(values), int) if groups is None else np.ravel(np.asarray(groups))
        check_consistent_length(values, row_groups)
        group_labels, group_indices = np.unique(row_groups, return_inverse=True)
        definition = GroupedMixtureDefinition(self._get_family_options())
        summary = self._fit_definition(definition, GroupedData(values, group_indices))
        self.labels_ = summary.labels
        self.model_checks_: dict[str, ModelCheck] = summary.model_checks
        warn_of_failed_checks(self.model_checks_, f"{summary.posterior.cluster_count} clusters")
        return self.set_posterior(summary.posterior, group_labels, summary.group_weight_draws)

    def set_posterior(
        self, posterior: MixturePosterior, groups: Array, group_weight_draws: list[Floats]
    ) -> Self:
        """Set the fitted attributes that do not describe the training rows, and return self."""
        self.posterior_, self.groups_ = posterior, groups
        self.group_weight_draws_, self.n_clusters_ = group_weight_draws, posterior.cluster_count
        self.weights_ = np.mean(
            [
                weights[:, :-1] @ (mapping[:, None] == np.arange(self.n_clusters_))
                for weights, mapping in zip(group_weight_draws, posterior.label_mappings)
            ],
            axis=0,
        )
        return self

    def predict(self, X: ArrayLike, groups: ArrayLike | None = None) -> Ints:
        """Return each row's most probable cluster.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        groups : array-like of shape (n_samples,), optional
            Rows of a group that was not fitted, or of none, get the shared weights.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return np.asarray(self._evaluate_rows(X, groups)[0].argmax(axis=1))

    def score_samples(self, X: ArrayLike, groups: ArrayLike | None = None) -> Floats:
        """Return each row's log posterior predictive density in its group.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        groups : array-like of shape (n_samples,), optional
            As in `predict`.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return self._evaluate_rows(X, groups)[1]

    def score(self, X: ArrayLike, y: ArrayLike | None = None) -> float:
        """Return the mean of `score_samples(X, groups=y)`; scikit-learn requires the name `y`."""
        return float(self.score_samples(X, y).mean())

    def _evaluate_rows(self, X: ArrayLike, groups: ArrayLike | None) -> tuple[Floats, Floats]:
        check_is_fitted(self)
        data = validate_data(self, X, reset=False, dtype=float, ensure_all_finite="allow-nan")
        if groups is None:
            return self.posterior_.evaluate_rows(data, self.threads)
        check_consistent_length(data, row_groups := np.ravel(np.asarray(groups)))
        group_indices = {label: index for index, label in enumerate(self.groups_)}
        memberships, log_densities = np.empty((len(data), self.n_clusters_)), np.empty(len(data))
        for label in np.unique(row_groups):
            posterior, is_member = self.posterior_, row_groups == label
            if label in group_indices:
                draws = [
                    draw._replace(weights=weights[group_indices[label]])
                    for draw, weights in zip(posterior.draws, self.group_weight_draws_)
                ]
                posterior = replace(posterior, draws=draws)
            results = posterior.evaluate_rows(data[is_member], self.threads)
            memberships[is_member], log_densities[is_member] = results
        return memberships, log_densities

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class HDPGaussianMixture(HDPMixture):
    """`HDPMixture` with Gaussian components.

    Parameters
    ----------
    covariance : {"auto", "full", "diagonal", "tied", "low_rank"}
        See `GaussianFamily`.
    chains, burn_in, sweeps, thin, threads, progress, random_state, extra_sweeps
        See `HDPMixture`, which also lists the attributes.
    """

    def __init__(
        self,
        covariance: Covariance = "auto",
        chains: int = DEFAULT_SCHEDULE.chains,
        burn_in: int = DEFAULT_SCHEDULE.burn_in,
        sweeps: int = DEFAULT_SCHEDULE.sweeps,
        thin: int = DEFAULT_SCHEDULE.thin,
        threads: int = 1,
        progress: bool = False,
        random_state: RandomState = None,
        extra_sweeps: int = DEFAULT_SCHEDULE.extra_sweeps,
    ) -> None:
        schedule = chains, burn_in, sweeps, thin, threads, progress, random_state, extra_sweeps
        super().__init__("gaussian", *schedule)
        del self.family  # scikit-learn allows only the parameters as attributes
        self.covariance = covariance

    def _get_family_options(self) -> FamilyOptions:
        return FamilyOptions("gaussian", self.covariance)
