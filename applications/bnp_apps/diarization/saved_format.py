"""The keys of the saved model. They are the file format: rename an attribute, never its key."""

from bnp_apps.common.io.serialization import SavedFields, map_fields
from bnp_apps.diarization.recording import DiarizationModel, RecordingSummary, Speaker

_FIELDS: SavedFields = {
    DiarizationModel: map_fields("speakers recordings"),
    Speaker: map_fields("space seconds name narrowband_centroid", voice="centroid"),
    RecordingSummary: map_fields("name speakers count_probabilities"),
}
MODEL_TYPE = DiarizationModel, _FIELDS
