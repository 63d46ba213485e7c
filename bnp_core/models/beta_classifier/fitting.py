"""From labelled documents to counts, and from the chains' draws to word rates and their weights."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import log_softmax

from bnp_core.arrays import Array, Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.corpus import Corpus
from bnp_core.models.beta_classifier.sampler import BetaProcessSampler, Concentrations
from bnp_core.models.beta_classifier.scoring import WordRates
from bnp_core.parallel import parallel_map

# With few documents the weights stay near these.
_PRIOR_WEIGHTS = np.array([0.1, 3.0, 0.5])
# Three weights need no more documents than this.
_MAX_CALIBRATION_DOCUMENTS = 5000


def count_by_class(corpus: Corpus, labels: Ints) -> tuple[Ints, Ints]:
    """Words × classes of document counts, and each class's size."""
    sizes = np.bincount(labels)
    counts = np.zeros((corpus.vocabulary_size, len(sizes)), np.int32)
    _accumulate_counts(corpus.words, corpus.starts, labels, counts)
    return counts, sizes


@kernel
def _accumulate_counts(words: Ints, starts: Ints, labels: Ints, counts: Ints) -> None:
    for document in range(len(labels)):
        previous = -1
        for token in range(starts[document], starts[document + 1]):
            counts[words[token], labels[document]] += words[token] != previous
            previous = words[token]


@kernel
def _hash_documents(words: Ints, starts: Ints, hash_keys: Ints) -> Array:
    """For each document, the sum of the `hash_keys` of its distinct words."""
    sums = np.zeros(len(starts) - 1, np.int64)
    for document in range(len(sums)):
        previous = -1
        for token in range(starts[document], starts[document + 1]):
            sums[document] += hash_keys[words[token]] * (words[token] != previous)
            previous = words[token]
    return sums


def fit_rates(
    corpus: Corpus, labels: Ints, draws: Sequence[Concentrations], threads: int = 1
) -> WordRates:
    """Rates at the concentrations' posterior mean, which is sharply determined."""
    counts, sizes = count_by_class(corpus, labels)
    mean = Concentrations(*np.mean(draws, axis=0).tolist())
    jobs: list[Callable[[], Any]] = [
        lambda: BetaProcessSampler(counts, sizes).compute_overall_rates(mean),
        lambda: _select_calibration_documents(corpus, labels),
    ]
    overall, (present, true_labels) = parallel_map(operator.call, jobs, threads)
    rates = WordRates(counts, sizes, overall, mean.within_class, _PRIOR_WEIGHTS)
    return replace(
        rates, weights=_fit_weights(rates.compute_scores(present, true_labels), true_labels)
    )


def _select_calibration_documents(corpus: Corpus, labels: Ints) -> tuple[Any, Ints]:
    """The presence of words in some documents, and their classes."""
    # A class's only document cannot be recognised, and one with a copy is never truly left out.
    rng = np.random.default_rng(0)
    hash_keys = rng.integers(2**40, size=corpus.vocabulary_size)
    hashes = _hash_documents(corpus.words, corpus.starts, hash_keys)
    _, hash_indices, copy_counts = np.unique(hashes, return_inverse=True, return_counts=True)
    eligible = np.flatnonzero((np.bincount(labels)[labels] > 1) & (copy_counts[hash_indices] == 1))
    selected = np.sort(rng.permutation(eligible)[:_MAX_CALIBRATION_DOCUMENTS])
    documents = [
        corpus.words[corpus.starts[index] : corpus.starts[index + 1]] for index in selected
    ]
    return Corpus.from_ids(documents, corpus.vocabulary_size).to_presence(), labels[selected]


def _fit_weights(scores: Floats, true_labels: Ints) -> Floats:
    from scipy.optimize import minimize  # slow to import

    observed_scores = scores[np.arange(len(true_labels)), true_labels].sum(axis=0)

    def compute_loss(weights: Floats) -> tuple[float, Floats]:
        log_probabilities, shift = log_softmax(scores @ weights, axis=1), weights - _PRIOR_WEIGHTS
        gradient = (
            shift / 4
            + np.exp(log_probabilities).ravel() @ scores.reshape(-1, len(weights))
            - observed_scores
        )
        return float(
            shift @ shift / 8 - log_probabilities[np.arange(len(true_labels)), true_labels].sum()
        ), gradient

    return np.asarray(minimize(compute_loss, _PRIOR_WEIGHTS, jac=True, bounds=[(0, None)] * 3).x)
