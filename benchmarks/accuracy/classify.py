"""The classifier on unbalanced 20 Newsgroups: `python -m benchmarks.accuracy.classify`.

Class sizes fall evenly from 100 to 2, and 60% of each class trains.
"""

from collections import defaultdict

import numpy as np

from bnp_apps.classify.baselines import predict_with_baselines
from bnp_apps.common.io.documents import read_document_table, split_words
from bnp_apps.common.io.table_settings import TableSettings
from bnp_apps.datasets.obtain import obtain
from bnp_core.corpus import Corpus
from bnp_core.models.beta_classifier.estimator import BetaProcessClassifier

path = obtain("topics/20news_subset.jsonl.gz")
texts, names = map(read_document_table(path, TableSettings(), ["text"]).get_text, ["text", "label"])
documents, labels = list(map(split_words, texts)), np.unique(names, return_inverse=True)[1]
accuracies = defaultdict(list)
for seed in range(10):
    rng, train, test = np.random.default_rng(seed), [], []
    for label, size in zip(rng.permutation(20), np.linspace(100, 2, 20).round().astype(int)):
        selected = rng.permutation(np.flatnonzero(labels == label))[:size].tolist()
        train += selected[: round(0.6 * size)]
        test += selected[round(0.6 * size) :]
    train_documents, test_documents = (
        [documents[index] for index in part] for part in (train, test)
    )
    model = BetaProcessClassifier(random_state=seed).fit(train_documents, labels[train])
    counts = [
        Corpus.from_words(part, model.vocabulary_).to_counts()
        for part in (train_documents, test_documents)
    ]
    predictions = {
        "beta process, calibrated": model.predict(test_documents),
        "beta process, plain posterior": model.set_params(calibrated=False).predict(test_documents),
        **predict_with_baselines(counts[0], labels[train], counts[1]),
    }
    for name, predicted in predictions.items():
        accuracies[name].append(100 * np.mean(predicted == labels[test]))
for name, values in accuracies.items():
    print(f"{name}: {np.mean(values):.1f}% ± {np.std(values, ddof=1):.1f}")
