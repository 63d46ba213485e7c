"""Topics averaged over a chain's draws. A topic keeps its serial number, so draws align."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bnp_core.arrays import Floats, Ints
from bnp_core.corpus import Corpus
from bnp_core.inference.chains import Chain

LOG_LIKELIHOOD_TRACE = "log likelihood per token"
_SHIFT = 32
# A topic with less than one token in the average draw is transient.
_MIN_MEAN_TOKEN_COUNT = 1.0


class SparseSum(NamedTuple):
    """Totals under sorted keys. A key holds a topic's serial in its high bits, a row in its low."""

    keys: Ints
    totals: Floats

    def add_values(self, keys: Ints, values: Floats) -> "SparseSum":
        all_keys = np.concatenate([self.keys, keys])
        order = np.argsort(all_keys, kind="stable")  # merges two sorted runs in linear time
        all_keys = all_keys[order]
        group_starts = np.flatnonzero(np.diff(all_keys, prepend=-1))
        totals = np.add.reduceat(np.concatenate([self.totals, values])[order], group_starts)
        return SparseSum(all_keys[group_starts], totals)

    def add_tokens(self, serials: Ints, rows: Ints) -> "SparseSum":
        keys, counts = np.unique(serials << _SHIFT | rows, return_counts=True)
        return self.add_values(keys, counts.astype(float))

    def to_dense(self, index_of_serial: Ints, shape: tuple[int, int]) -> Floats:
        """A topics × rows array, without the topics whose index is -1."""
        indices = index_of_serial[self.keys >> _SHIFT]
        is_kept = indices >= 0
        dense = np.zeros(shape)
        dense[indices[is_kept], self.keys[is_kept] & (2**_SHIFT - 1)] = self.totals[is_kept]
        return dense


@dataclass
class TopicTotals:
    """Sums over the kept draws."""

    words: SparseSum
    documents: SparseSum
    weights: SparseSum
    draws: int = 0
    concentration: float = 0.0
    smoothing: float = 0.0


class Topics(NamedTuple):
    """The heaviest topic comes first. `weights` and each row of `word_probabilities` sum to 1."""

    word_probabilities: Floats
    weights: Floats
    concentration: float


def add_draw(
    totals: TopicTotals | None,
    corpus: Corpus,
    token_serials: Ints,
    serials: Ints,
    weights: Floats,
    concentration: float,
    smoothing: float,
) -> TopicTotals:
    """Add one draw to `totals`. `token_serials` holds the serial of each token's topic."""
    empty = SparseSum(np.zeros(0, np.int64), np.zeros(0))
    totals = totals or TopicTotals(empty, empty, empty)
    return TopicTotals(
        totals.words.add_tokens(token_serials, corpus.words),
        totals.documents.add_tokens(token_serials, corpus.get_document_indices()),
        totals.weights.add_values(serials << _SHIFT, weights),
        totals.draws + 1,
        totals.concentration + concentration,
        totals.smoothing + smoothing,
    )


def select_best_chain(chains: Sequence[Chain[Any, TopicTotals]]) -> TopicTotals:
    """Topics are not aligned between chains, so use the chain of highest mean likelihood."""
    return max(
        chains, key=lambda chain: chain.get_traces_after_burn_in()[LOG_LIKELIHOOD_TRACE].mean()
    ).draws


def average_topics(totals: TopicTotals, corpus: Corpus) -> tuple[Topics, Floats]:
    """The topics from the mean counts, and each document's proportions of them."""
    sizes = np.bincount(totals.words.keys >> _SHIFT, totals.words.totals) / totals.draws
    serials = totals.weights.keys >> _SHIFT
    sizes = np.pad(sizes, (0, serials.max() + 1 - len(sizes)))
    order = np.lexsort((-sizes[serials], -totals.weights.totals))
    serials, weights = serials[order], totals.weights.totals[order]
    is_persistent = sizes[serials] >= min(_MIN_MEAN_TOKEN_COUNT, sizes.max())
    serials, weights = serials[is_persistent], weights[is_persistent] / weights[is_persistent].sum()
    indices = np.full(len(sizes), -1)
    indices[serials] = np.arange(len(serials))

    words = totals.words.to_dense(indices, (len(serials), corpus.vocabulary_size))
    words += totals.smoothing
    words /= words.sum(axis=1, keepdims=True)
    documents = totals.documents.to_dense(indices, (len(serials), len(corpus.lengths))).T
    documents += totals.concentration * weights
    documents /= documents.sum(axis=1, keepdims=True)
    return Topics(words, weights, totals.concentration / totals.draws), documents
