"""The beta process classifier beside scikit-learn's naive Bayes and linear SVM."""

import csv
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.speed.text import generate_documents
from benchmarks.workload import KernelCost, Workload, measure_cpu_seconds
from bnp_apps.common.io.tables import read_table
from bnp_apps.common.io.word_ids import encode_corpus
from bnp_core.models.beta_classifier.estimator import BetaProcessClassifier
from bnp_core.models.beta_classifier.fitting import count_by_class
from bnp_core.models.beta_classifier.sampler import RATES, BetaProcessSampler

_CLASS_COUNT, _DOCUMENT_LENGTH = 20, 100


def _write_inputs(directory: Path, count: int) -> dict[str, Any]:
    """Each class leans to a part of the addresses, and the classes' sizes follow Zipf's law."""
    rng, shares = np.random.default_rng(0), 1 / np.arange(1, _CLASS_COUNT + 1)
    for name, size in (("train", count), ("test", max(count // 10, 10))):
        labels = rng.choice(_CLASS_COUNT, size, p=shares / shares.sum())
        texts = generate_documents(
            rng, (labels + rng.random(size)) / _CLASS_COUNT, _DOCUMENT_LENGTH
        )
        with (directory / f"{name}.csv").open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows(
                [("text", "label"), *zip(texts, map("era {}".format, labels))]
            )
    return {"inputs": [directory / "train.csv"], "test": [directory / "test.csv"]}


def _read_counts(experiment: dict[str, Any]) -> tuple[Any, Any]:
    texts, labels = map(read_table(Path(experiment["inputs"][0])).get_text, ["text", "label"])
    return encode_corpus(texts)[1].to_counts(), np.array(labels)


def _build_estimator_task(experiment: dict[str, Any], threads: int) -> Callable[[], object]:
    data = _read_counts(experiment)
    return lambda: BetaProcessClassifier(threads=threads, random_state=0).fit(*data)


def _build_peer_tasks(experiment: dict[str, Any]) -> dict[str, Callable[[], object]]:
    counts, labels = _read_counts(experiment)
    svm = make_pipeline(TfidfTransformer(sublinear_tf=True), LinearSVC(random_state=0))
    return {
        "scikit-learn's BernoulliNB, one setting": lambda: BernoulliNB().fit(counts, labels),
        "scikit-learn's LinearSVC, one setting": lambda: svm.fit(counts, labels),
    }


def _measure_kernels() -> Iterator[KernelCost]:
    rng = np.random.default_rng(0)
    labels = rng.integers(_CLASS_COUNT, size=20_000)
    texts = generate_documents(
        rng, (labels + rng.random(len(labels))) / _CLASS_COUNT, _DOCUMENT_LENGTH
    )
    counts, sizes = count_by_class(encode_corpus(list(texts))[1], labels)
    sampler = BetaProcessSampler(counts, sizes)
    patterns = counts[np.unique(sampler.pattern_of_word, return_index=True)[1]]
    # At each node: an addition for each class that has the pattern, and an exponential counted as
    # 20 operations, whose result is written. The log-gamma functions are not counted.
    operations = len(RATES) * (np.count_nonzero(patterns) + 20 * len(patterns))
    seconds = measure_cpu_seconds(lambda: sampler.compute_likelihoods(1000.0))
    yield KernelCost(
        "the words' likelihoods", seconds, operations, 64, 8 * len(RATES) * len(patterns)
    )


WORKLOAD = Workload(
    unit="documents",
    tiny=50,
    usual=6_000,
    write=_write_inputs,
    estimator=_build_estimator_task,
    peers=_build_peer_tasks,
    kernels=_measure_kernels,
)
