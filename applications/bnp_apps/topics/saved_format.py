"""The keys of the saved model. They are the file format: rename an attribute, never its key."""

from bnp_apps.common.io.serialization import SavedFields, map_fields
from bnp_apps.topics.records import Encoding, TopicModel
from bnp_core.models.hdp_topics.posterior import Topics
from bnp_core.models.hdp_topics.themes import Overview, Themes

_FIELDS: SavedFields = {
    TopicModel: map_fields("topics exemplars overview", coding="encoding"),
    Encoding: map_fields("vocabulary", document="document_unit", given_ids="is_ldac"),
    Topics: map_fields("word_probabilities weights concentration"),
    Overview: map_fields("themes topic_count_quantiles topic_coherences theme_coherences"),
    Themes: map_fields("weights word_probabilities topic_shares"),
}
MODEL_TYPE = TopicModel, _FIELDS
