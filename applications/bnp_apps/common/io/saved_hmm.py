"""A saved `StickyHDPHMM`. No pipeline applies one, so only `load_model` opens it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bnp_apps.common.io.saved_families import FAMILY_FIELDS, check_family_is_savable
from bnp_apps.common.io.saved_model import SavedModel
from bnp_apps.common.io.serialization import map_fields
from bnp_core.families.autoregressive import AutoregressivePrior
from bnp_core.families.autoregressive_family import AutoregressiveFamily
from bnp_core.families.offsets import OffsetFamily
from bnp_core.inference.model_checks import ModelCheck
from bnp_core.models.hdp_hmm.correlated_noise import CorrelatedNoiseFamily
from bnp_core.models.hdp_hmm.estimator import StickyHDPHMM
from bnp_core.models.hdp_hmm.posterior import HmmDraw, HmmPosterior


@dataclass(frozen=True)
class SavedHmm:
    """`columns` is empty if the training data had no names; `is_list` if they were a list."""

    posterior: HmmPosterior
    column_count: int
    columns: list[str]
    is_list: bool


# Never rename a key or a tag.
_FIELDS = {
    **FAMILY_FIELDS,
    AutoregressiveFamily: {"$type": "autoregressive", **map_fields("order prior standardizer")},
    AutoregressivePrior: map_fields("scatter degrees dimension log_normaliser"),
    CorrelatedNoiseFamily: {"$type": "correlated", **map_fields("base autocorrelations restarts")},
    OffsetFamily: {"$type": "offsets", **map_fields("variances groups")},
    ModelCheck: map_fields("z_score p_value"),
    HmmDraw: map_fields("initial transitions parameters mapping"),
    HmmPosterior: map_fields(
        "family draws bounds labels label_probabilities count_probabilities best_draw_index "
        "state_parameters model_checks"
    ),
    SavedHmm: map_fields("posterior column_count columns is_list"),
}


class HmmFormat:
    """The part of a `Pipeline` that reading and writing a model needs."""

    name, format_version, model_type = "hmm", 1, (SavedHmm, _FIELDS)


def convert_from_estimator(estimator: StickyHDPHMM) -> SavedModel:
    """The model, with the parameters as its settings. A family instance is in the model."""
    if type(family := estimator.posterior_.family) not in _FIELDS:
        check_family_is_savable(family)
    columns = list(getattr(estimator, "feature_names_in_", ()))
    is_list = isinstance(estimator.labels_, list)
    settings = {
        name: np.asarray(value).tolist()
        for name, value in estimator.get_params(deep=False).items()
        if np.asarray(value).dtype != object
    }
    model = SavedHmm(estimator.posterior_, estimator.n_features_in_, columns, is_list)
    return SavedModel(model, settings)


def convert_to_estimator(model: SavedHmm, settings: dict[str, Any]) -> StickyHDPHMM:
    """The inverse of `convert_from_estimator`."""
    estimator = StickyHDPHMM(**{"emissions": model.posterior.family, **settings})
    estimator.n_features_in_ = model.column_count
    if model.columns:
        estimator.feature_names_in_ = np.array(model.columns, object)
    return estimator._set_posterior(model.posterior, model.is_list)
