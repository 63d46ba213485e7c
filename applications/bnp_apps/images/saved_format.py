"""The keys of the saved model. They are the file format: rename an attribute, never its key."""

from bnp_apps.common.io.serialization import SavedFields, map_fields
from bnp_core.models.spatial_layers.sampler import Library

_FIELDS: SavedFields = {
    Library: map_fields("weights pseudo_counts"),
}
MODEL_TYPE = Library, _FIELDS
