"""A search, for burn-in only, that merges duplicate topics.

Under single-token moves, two copies of a topic can persist for thousands of sweeps. This is a
heuristic, not a valid move: it merges where the joint density gains more than the entropy of
the split, which it estimates by pseudo-likelihood.
"""

import math

import numpy as np
from scipy import sparse

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.corpus import Corpus

_MIN_TOKEN_COUNT = 20


def find_merges(corpus: Corpus, assignments: Ints, prior: Floats, smoothing: float) -> Ints:
    """For each topic, the topic that it should become. `prior` is αβ."""
    topic_count, words, documents = (
        len(prior),
        corpus.words.astype(np.int64),
        corpus.get_document_indices(),
    )
    sizes = np.bincount(assignments, minlength=topic_count)
    tokens_by_topic = np.split(np.argsort(assignments, kind="stable"), np.cumsum(sizes)[:-1])
    # Duplicate topics share their words or their documents.
    candidates = {
        (min(topic, other), max(topic, other))
        for rows in (words, documents)
        for topic, other in enumerate(_find_nearest_topics(assignments, rows, topic_count).tolist())
        if topic != other and min(sizes[topic], sizes[other]) >= _MIN_TOKEN_COUNT
    }
    gains, pseudo_size = {}, corpus.vocabulary_size * smoothing
    counts = np.zeros((max(corpus.vocabulary_size, len(corpus.lengths)), 2), np.int64)
    for pair in sorted(candidates):
        tokens, pair_prior = (tokens_by_topic[pair[0]], tokens_by_topic[pair[1]]), prior[list(pair)]
        gains[pair] = _compute_merge_gain(
            words, documents, tokens, pair_prior, smoothing, pseudo_size, counts
        )
    targets = np.arange(topic_count)
    merged_topics: set[int] = set()
    for pair in sorted(gains, key=gains.__getitem__, reverse=True):
        if gains[pair] > 0 and merged_topics.isdisjoint(pair):
            merged_topics.update(pair)
            targets[pair[1]] = pair[0]
    return targets


def _find_nearest_topics(assignments: Ints, rows: Ints, topic_count: int) -> Ints:
    """Each topic's closest other topic, by the Hellinger distance of their counts over `rows`."""
    shape = (topic_count, int(rows.max()) + 1)
    counts = sparse.csr_array((np.ones(len(rows)), (assignments, rows)), shape)
    roots = counts.sqrt()
    affinities = (roots @ roots.T).toarray() / np.sqrt(np.maximum(counts.sum(axis=1), 1))
    np.fill_diagonal(affinities, 0)
    return np.asarray(affinities.argmax(axis=1))


@kernel
def _compute_merge_gain(
    words: Ints,
    documents: Ints,
    tokens: tuple[Ints, Ints],
    prior: Floats,
    smoothing: float,
    pseudo_size: float,
    counts: Ints,
) -> float:
    """The log gain of merging two topics, given `tokens` and αβ. `counts` is zeroed scratch."""
    odds = np.ones((2, max(len(tokens[0]), len(tokens[1]))))
    gain = _compute_pooling_gain(words, tokens, (smoothing, smoothing), smoothing, counts, odds)
    gain += _compute_pooling_gain(
        documents, tokens, (prior[0], prior[1]), prior[0] + prior[1], counts, odds
    )
    gain -= math.lgamma(len(tokens[0]) + len(tokens[1]) + pseudo_size) + math.lgamma(pseudo_size)
    for side in range(2):
        side_count, other_count = (
            len(tokens[side]) + pseudo_size,
            len(tokens[1 - side]) + pseudo_size,
        )
        gain += math.lgamma(side_count)
        for index in range(len(tokens[side])):
            gain -= math.log1p(odds[side, index] * (side_count - 1) / other_count)
    return gain


@kernel
def _compute_pooling_gain(
    rows: Ints,
    tokens: tuple[Ints, Ints],
    separate_priors: tuple[float, float],
    pooled_prior: float,
    counts: Ints,
    odds: Floats,
) -> float:
    """What pooling two sides' counts adds to a sum of log rising factorials.

    The priors are pseudo-counts. Each token's `odds` for the other side are multiplied by those
    of its row.
    """
    gain = 0.0
    for side in range(2):
        for token in tokens[side]:
            row = rows[token]
            pooled = counts[row, 0] + counts[row, 1] + pooled_prior
            gain += math.log(pooled / (counts[row, side] + separate_priors[side]))
            counts[row, side] += 1
    for side in range(2):
        for index, token in enumerate(tokens[side]):
            side_count, other_count = counts[rows[token], side] - 1, counts[rows[token], 1 - side]
            odds[side, index] *= (other_count + separate_priors[1 - side]) / (
                side_count + separate_priors[side]
            )
    for side in range(2):
        for token in tokens[side]:
            counts[rows[token], side] = 0
    return gain
