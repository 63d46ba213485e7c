"""Bernoulli naive Bayes and a linear SVM on tf-idf, each tuned by cross-validation."""

import warnings
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from bnp_apps.classify.prepare import read_test
from bnp_apps.classify.records import Examples
from bnp_apps.classify.settings import LabelSettings
from bnp_apps.common.io.word_ids import encode_corpus
from bnp_apps.common.results import Sources
from bnp_core.arrays import Ints

_FOLD_COUNT, _MIN_TUNING_SIZE, _MAX_TUNING_SIZE = 3, 30, 10_000


def run_baselines(
    data: Examples, sources: Sources, settings: LabelSettings, threads: int
) -> dict[str, Ints]:
    documents = read_test(sources.test, settings)[0]
    if not documents:
        return {}
    _, test_data = encode_corpus(documents, data.vocabulary, threads)
    return predict_with_baselines(data.corpus.to_counts(), data.labels, test_data.to_counts())


def predict_with_baselines(counts: Any, labels: Ints, test_data: Any) -> dict[str, Ints]:
    svm = make_pipeline(TfidfTransformer(sublinear_tf=True), LinearSVC(random_state=0))
    methods = {
        "Bernoulli naive Bayes": (BernoulliNB(), {"alpha": [1e-4, 1e-3, 0.01, 0.03, 0.1, 1]}),
        "tf-idf SVM": (svm, {"linearsvc__C": [0.3, 1, 10]}),
    }
    predictions, subset = (
        {},
        np.sort(np.random.default_rng(0).permutation(len(labels))[:_MAX_TUNING_SIZE]),
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a fold may lack a small class
        for name, (model, grid) in methods.items():
            if len(labels) >= _MIN_TUNING_SIZE:
                folds = KFold(_FOLD_COUNT, shuffle=True, random_state=0)
                search = GridSearchCV(model, grid, cv=folds, refit=False)
                model.set_params(**search.fit(counts[subset], labels[subset]).best_params_)
            predictions[name] = model.fit(counts, labels).predict(test_data)
    return predictions
