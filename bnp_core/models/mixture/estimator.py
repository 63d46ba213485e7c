"""The mixture as scikit-learn estimators."""

from numbers import Integral
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from bnp_core.arrays import Floats, Ints
from bnp_core.families.base import Family
from bnp_core.families.gaussian import Covariance
from bnp_core.inference.mixture.family_selection import FamilyOptions
from bnp_core.inference.mixture.posterior import MixturePosterior, compute_co_clustering
from bnp_core.inference.model_checks import ModelCheck, warn_of_failed_checks
from bnp_core.models.estimator import ChainEstimator, RandomState
from bnp_core.models.mixture import DEFAULT_SCHEDULE
from bnp_core.models.mixture.definition import MixtureDefinition
from bnp_core.processes.partitions import PartitionPrior

PriorName = Literal["dirichlet_process", "pitman_yor", "finite"]


class InfiniteMixture(ClusterMixin, ChainEstimator):  # type: ignore[misc]
    """Clusters and a density for the rows of a table, with the number of clusters inferred.

    Parameters
    ----------
    family : str or Family
        The components' likelihood: a name in `bnp_core.families.registry`, an instance, or
        "auto" to select it from the data.
    prior : {"dirichlet_process", "pitman_yor", "finite"}
        The prior on partitions.
    components : int
        Number of components under the `finite` prior.
    chains, burn_in, sweeps, thin, threads, progress, random_state, extra_sweeps
        See `ChainEstimator`.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each row's cluster, a group of overlapping components; cluster 0 is the largest.
    label_draws_ : ndarray of shape (n_draws, n_samples)
        Each draw's partition.
    n_clusters_ : int
        Number of clusters in `labels_`.
    cluster_count_probabilities_ : ndarray of shape (max_count + 1,)
        Entry k is the posterior probability of k clusters.
    family_ : Family
        The family that was used, with its prior adapted to the training data.
    model_checks_ : dict of str to ModelCheck
        Whether the clusters' tails and skew are those of single components of the family.
    levels_ : dict of str to list of str
        The distinct values of each text column.
    posterior_ : MixturePosterior
        The retained draws.
    """

    def __init__(
        self,
        family: str | Family[Any] = "auto",
        prior: PriorName = "dirichlet_process",
        components: int = 10,
        chains: int = DEFAULT_SCHEDULE.chains,
        burn_in: int = DEFAULT_SCHEDULE.burn_in,
        sweeps: int = DEFAULT_SCHEDULE.sweeps,
        thin: int = DEFAULT_SCHEDULE.thin,
        threads: int = 1,
        progress: bool = False,
        random_state: RandomState = None,
        extra_sweeps: int = DEFAULT_SCHEDULE.extra_sweeps,
    ) -> None:
        self.family, self.prior, self.components = family, prior, components
        self.chains, self.burn_in, self.sweeps, self.thin = chains, burn_in, sweeps, thin
        self.threads, self.progress, self.random_state = threads, progress, random_state
        self.extra_sweeps = extra_sweeps

    def _get_family_options(self) -> FamilyOptions:
        return FamilyOptions(self.family)

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Sample the posterior.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            NaN marks a missing value. A DataFrame may have text columns, which are categorical.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        if self.prior not in get_args(PriorName):
            raise ValueError(f"prior must be one of {get_args(PriorName)}; got {self.prior!r}.")
        if not isinstance(self.components, Integral) or self.components < 1:
            raise ValueError(f"components must be an integer >= 1; got {self.components!r}.")
        self.levels_: dict[str, list[str]] = _find_levels(X)
        data = self._encode_rows(X, reset=True)
        text_columns = list(map(list(getattr(X, "columns", [])).index, self.levels_))
        options = self._get_family_options()._replace(categorical_columns=text_columns)
        prior = PartitionPrior(self.prior, self.components)
        summary = self._fit_definition(MixtureDefinition(options, prior), data)
        self.labels_: Ints = summary.labels
        self.label_draws_: Ints = summary.label_draws
        self.model_checks_: dict[str, ModelCheck] = summary.model_checks
        warn_of_failed_checks(self.model_checks_, f"{summary.posterior.cluster_count} clusters")
        return self.set_posterior(summary.posterior)

    def set_posterior(self, posterior: MixturePosterior) -> Self:
        """Set the fitted attributes that do not describe the training rows, and return self."""
        self.posterior_, self.family_ = posterior, posterior.family
        self.n_clusters_ = posterior.cluster_count
        self.cluster_count_probabilities_ = posterior.compute_count_probabilities()
        return self

    def predict(self, X: ArrayLike) -> Ints:
        """Return each row's most probable cluster.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return np.asarray(self.predict_proba(X).argmax(axis=1))

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return membership probabilities, given that a row is in one of the fitted clusters.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_clusters_)
        """
        data = self._validate_rows(X)
        memberships = self.posterior_.evaluate_rows(data, self.threads)[0]
        return np.asarray(memberships / memberships.sum(axis=1, keepdims=True))

    def score_samples(self, X: ArrayLike) -> Floats:
        """Return the log posterior predictive density of each row's observed values.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        data = self._validate_rows(X)
        return self.posterior_.evaluate_rows(data, self.threads)[1]

    def score(self, X: ArrayLike, y: None = None) -> float:
        """Return the mean of `score_samples` over `X`, of shape (n_samples, n_features)."""
        return float(self.score_samples(X).mean())

    def density_band(self, X: ArrayLike, level: float = 0.95) -> Floats:
        """Return the density with pointwise credible limits.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        level : float
            Posterior probability between the limits.

        Returns
        -------
        ndarray of shape (n_samples, 3)
            The posterior mean, the lower limit and the upper limit.
        """
        data = self._validate_rows(X)
        return self.posterior_.compute_density_band(data, level)

    def co_clustering(self, rows: ArrayLike) -> Floats:
        """Return the posterior probability that each two training rows share a cluster.

        Parameters
        ----------
        rows : array-like of int, of shape (n_rows,)
            Indices into the training data.

        Returns
        -------
        ndarray of shape (n_rows, n_rows)
        """
        check_is_fitted(self, "label_draws_", msg="%(name)s has no label_draws_; call fit first.")
        return compute_co_clustering(self.label_draws_[:, np.asarray(rows)])

    def _validate_rows(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self._encode_rows(X, reset=False)

    def _encode_rows(self, X: Any, reset: bool) -> Floats:
        """Replace text by its index in `levels_` (the next index if it is unseen), and validate."""
        X = X.copy() if self.levels_ else X
        for name in self.levels_.keys() & set(getattr(X, "columns", [])):
            codes = {level: index for index, level in enumerate(self.levels_[name])}
            X[name] = X[name].astype(object).map(codes).fillna(len(codes)).where(X[name].notna())
        data: Floats = validate_data(
            self, X, reset=reset, dtype=float, ensure_all_finite="allow-nan"
        )
        return data

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _find_levels(X: Any) -> dict[str, list[str]]:
    """Return the distinct values of each column of a DataFrame that holds only strings."""
    levels = {}
    for name, column in (
        X.select_dtypes(exclude="number").items() if hasattr(X, "select_dtypes") else ()
    ):
        distinct = column.dropna().unique().tolist()
        if distinct and all(isinstance(value, str) for value in distinct):
            levels[name] = sorted(distinct)
    return levels


class InfiniteGaussianMixture(InfiniteMixture):
    """`InfiniteMixture` with Gaussian components.

    Parameters
    ----------
    covariance : {"auto", "full", "diagonal", "tied", "low_rank"}
        See `GaussianFamily`.
    prior, components, chains, burn_in, sweeps, thin, threads, progress, random_state, extra_sweeps
        See `InfiniteMixture`, which also lists the attributes.
    """

    def __init__(
        self,
        prior: PriorName = "dirichlet_process",
        covariance: Covariance = "auto",
        components: int = 10,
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
        super().__init__("gaussian", prior, components, *schedule)
        del self.family  # scikit-learn allows only the parameters as attributes
        self.covariance = covariance

    def _get_family_options(self) -> FamilyOptions:
        return FamilyOptions("gaussian", self.covariance)
