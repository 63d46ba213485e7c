"""Between the saved model and `BetaProcessClassifier`."""

import numpy as np

from bnp_apps.classify.records import Classifier
from bnp_apps.common.io.documents import split_words
from bnp_core.models.beta_classifier.estimator import BetaProcessClassifier

# Stands for a word in a model that was fitted to a matrix without feature names.
_COLUMN_PREFIX = "column "


def build_estimator(model: Classifier, rule: str) -> BetaProcessClassifier:
    estimator = BetaProcessClassifier(calibrated=rule == "calibrated")
    estimator.classes_, estimator.rates_ = np.array(model.classes), model.rates
    if all(word.startswith(_COLUMN_PREFIX) for word in model.vocabulary):
        estimator.vocabulary_ = []
        estimator.seen_ = np.array([int(word.split()[1]) for word in model.vocabulary])
    else:
        estimator.vocabulary_, estimator.tokenizer_ = model.vocabulary, split_words
        estimator.seen_ = np.arange(len(model.vocabulary))
    return estimator


def build_model(estimator: BetaProcessClassifier) -> Classifier:
    names = estimator.vocabulary_ or list(getattr(estimator, "feature_names_in_", ()))
    words = [
        str(names[index]) if names else f"{_COLUMN_PREFIX}{index}" for index in estimator.seen_
    ]
    return Classifier(words, estimator.classes_.tolist(), estimator.rates_)
