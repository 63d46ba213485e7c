"""The keys of the saved model. They are the file format: rename an attribute, never its key."""

from bnp_apps.common.io.serialization import SavedFields, map_fields
from bnp_apps.ramachandran.model import Model
from bnp_core.models.hdp_mixture.maps import NeighbourMaps

_FIELDS: SavedFields = {
    Model: map_fields("maps class_percentiles subset"),
    NeighbourMaps: map_fields(
        "labels neighbours log_normalisers counts", own="label_splines", sides="side_splines"
    ),
}
MODEL_TYPE = Model, _FIELDS
