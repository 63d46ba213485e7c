"""Conversion between the saved mixture and its estimators."""

import numpy as np

from bnp_apps.common.io.saved_families import check_family_is_savable
from bnp_apps.common.pipeline import Values
from bnp_apps.mixture.records import GroupWeights, Mixture
from bnp_core.families.gaussian import GaussianFamily
from bnp_core.models.grouped_mixture.estimator import HDPGaussianMixture, HDPMixture
from bnp_core.models.mixture.estimator import InfiniteGaussianMixture, InfiniteMixture


def convert_to_estimator(model: Mixture, values: Values) -> InfiniteMixture | HDPMixture:
    family = model.posterior.family
    estimator: InfiniteMixture | HDPMixture
    is_gaussian = type(family) is GaussianFamily and values["family"] == "gaussian"
    options = (
        {"covariance": values["covariance"]}
        if is_gaussian
        else {"family": "auto" if values["family"] == values["covariance"] == "auto" else family}
    )
    if model.groups is None:
        options |= {"prior": values["prior"], "components": values["components"]}
        estimator = (InfiniteGaussianMixture if is_gaussian else InfiniteMixture)(**options)
        estimator.set_posterior(model.posterior)
    else:
        estimator = (HDPGaussianMixture if is_gaussian else HDPMixture)(**options)
        estimator.set_posterior(model.posterior, np.array(model.groups.labels), model.groups.draws)
    estimator.levels_, estimator.model_checks_ = model.levels, model.model_checks
    estimator.n_features_in_ = len(model.columns)
    if model.columns != _create_default_names(len(model.columns)):
        estimator.feature_names_in_ = np.array(model.columns, object)
    return estimator


def convert_from_estimator(estimator: InfiniteMixture | HDPMixture) -> tuple[Mixture, Values]:
    family = estimator.posterior_.family
    check_family_is_savable(family)
    default_names = _create_default_names(estimator.n_features_in_)
    columns = list(getattr(estimator, "feature_names_in_", default_names))
    values: Values = {"covariance": getattr(family, "covariance", "auto")}
    if not hasattr(estimator, "family"):
        values["family"] = "gaussian"
    elif isinstance(estimator.family, str):
        values = {"family": estimator.family}
    levels = getattr(estimator, "levels_", {})
    if isinstance(estimator, HDPMixture):
        groups = GroupWeights(estimator.groups_.tolist(), estimator.group_weight_draws_)
        return Mixture(
            columns, estimator.posterior_, groups, levels, estimator.model_checks_
        ), values
    values |= {"prior": estimator.prior, "components": int(estimator.components)}
    return Mixture(columns, estimator.posterior_, None, levels, estimator.model_checks_), values


def _create_default_names(column_count: int) -> list[str]:
    """Return the names that the table reader gives the columns of a file with no header."""
    return [str(number) for number in range(1, column_count + 1)]
