"""The keys of the saved model. They are the file format: rename an attribute, never its key."""

from typing import Any

import numpy as np

from bnp_apps.common.io.saved_families import FAMILY_FIELDS
from bnp_apps.common.io.serialization import (
    SavedFields,
    deserialize_value,
    map_fields,
    serialize_value,
)
from bnp_apps.mixture.records import GroupWeights, Mixture
from bnp_core.arrays import Array
from bnp_core.families.gaussian import GaussianFamily, GaussianParameters, build_block_prior
from bnp_core.families.normal_wishart import compute_precision_factors
from bnp_core.families.standardizer import Standardizer
from bnp_core.inference.mixture.posterior import MixtureDraw, MixturePosterior
from bnp_core.inference.model_checks import ModelCheck

_FIELDS: SavedFields = {
    Mixture: map_fields("columns posterior groups levels model_checks"),
    ModelCheck: map_fields("z_score p_value"),
    GroupWeights: map_fields("labels draws"),
    MixturePosterior: map_fields(
        "family draws cluster_count_draws representative component_clusters",
        renamings="label_mappings",
        num_clusters="cluster_count",
    ),
    MixtureDraw: map_fields("weights parameters"),
    **FAMILY_FIELDS,
}
MODEL_TYPE = Mixture, _FIELDS


def migrate_format_1(description: dict[str, Any], arrays: dict[str, Array]) -> None:
    """Format 1 is Gaussian, with arrays of means and covariances that have blocks on axis 0."""
    model = deserialize_value(description["model"], arrays)
    posterior, draws = model["posterior"], []
    for draw in posterior["draws"]:
        means = draw["means"].swapaxes(0, 1).reshape(-1, len(model["columns"]))
        factors = compute_precision_factors(draw["covariances"].swapaxes(0, 1))
        prior = build_block_prior(draw["base"]["shrinkage"], draw["base"]["scales"])
        draws.append(MixtureDraw(draw["weights"], GaussianParameters(means, factors, prior)))
    standardizer = Standardizer(posterior["units"]["centres"], posterior["units"]["spreads"])
    family = GaussianFamily(description["settings"]["covariance"], None, standardizer)
    mappings, cluster_count = posterior["renamings"], posterior["num_clusters"]
    # Each component was a cluster, so a row's component is the counterpart in one draw.
    index = int(np.argmax([np.sum(mapping >= 0) for mapping in mappings]))
    counts = np.array(list(map(len, mappings)))
    migrated = MixturePosterior(
        family, draws, mappings, cluster_count, counts, draws[index], mappings[index]
    )
    description["settings"]["family"] = "gaussian"
    arrays.clear()
    description["model"] = serialize_value(Mixture(model["columns"], migrated), arrays, _FIELDS)
