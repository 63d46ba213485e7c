"""The keys of the saved model. They are the file format: rename an attribute, never its key."""

from bnp_apps.classify.records import Classifier
from bnp_apps.common.io.serialization import SavedFields, map_fields
from bnp_core.models.beta_classifier.scoring import WordRates

_FIELDS: SavedFields = {
    Classifier: map_fields("vocabulary classes rates"),
    WordRates: map_fields("counts sizes overall concentration weights"),
}
MODEL_TYPE = Classifier, _FIELDS
