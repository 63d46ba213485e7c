"""Between the saved model and `HDPTopicModel`."""

from bnp_apps.common.io.documents import split_words
from bnp_apps.topics.finish import find_exemplars
from bnp_apps.topics.records import Encoding, TopicModel
from bnp_core.models.hdp_topics.estimator import HDPTopicModel


def build_estimator(model: TopicModel, smoothing: float | None) -> HDPTopicModel:
    estimator = HDPTopicModel(smoothing=smoothing)
    estimator.word_probabilities_, estimator.weights_, estimator.concentration_ = model.topics
    estimator.vocabulary_, estimator.tokenizer_ = model.encoding.vocabulary, split_words
    if model.overview:
        estimator.overview_ = model.overview
    # Kept so that saving again loses nothing.
    estimator._saved_model = model
    return estimator


def build_model(estimator: HDPTopicModel) -> TopicModel:
    if not hasattr(estimator, "proportions_"):
        saved_model: TopicModel = estimator._saved_model
        return saved_model
    # The column indices of a matrix are LDA-C word ids.
    names = getattr(estimator, "feature_names_in_", range(estimator.word_probabilities_.shape[1]))
    vocabulary = list(map(str, estimator.vocabulary_ or names))
    encoding = Encoding(vocabulary, "line", is_ldac=not estimator.vocabulary_)
    exemplars = find_exemplars(estimator.proportions_)
    return TopicModel(encoding, estimator.topics_, exemplars, estimator.overview_)
