"""Themes against the 20 Newsgroups labels: `python -m benchmarks.accuracy.themes [SPLIT...]`.

The defaults were chosen on the `train` posts; the `test` posts were set aside.
"""

import sys

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

from bnp_apps.common.io.documents import read_document_table
from bnp_apps.common.io.inputs import Input
from bnp_apps.datasets.obtain import obtain
from bnp_apps.topics.prepare import prepare_documents
from bnp_apps.topics.settings import PrepareSettings
from bnp_core import HDPTopicModel

path, settings = obtain("topics/20news_subset.jsonl.gz"), PrepareSettings()
table = read_document_table(path, settings, ["text"])
labels, splits = (np.array(table.get_text(column)) for column in ("label", "split"))
is_fitted = np.isin(splits, sys.argv[1:] or ["train", "test"])
counts = prepare_documents([Input("posts", path)], settings).corpus.to_counts()
model = HDPTopicModel(random_state=0).fit(counts[is_fitted])
overview = model.overview_
npmi = overview.themes.weights @ overview.theme_coherences
print(f"{len(overview.themes.weights)} themes, NPMI {npmi:.2f}, {model.n_topics_} topics")
probabilities = np.zeros((len(labels), len(overview.themes.weights)))
probabilities[is_fitted] = model.theme_probabilities_
if not is_fitted.all():
    probabilities[~is_fitted] = model.predict_theme_proba(counts[~is_fitted])
for name, is_scored in {
    "all": splits != "",
    "train": splits == "train",
    "test": splits == "test",
}.items():
    nmi = normalized_mutual_info_score(labels[is_scored], probabilities[is_scored].argmax(axis=1))
    print(f"NMI on {name} posts: {nmi:.3f}")
