"""The direct-assignment sweep, with π and φ integrated out and sparse counts.

A token takes topic k with weight (n_dk + αβ_k)(n_kw + η) / (n_k + Vη), or a new topic with weight
αβ_rest / V. Most of that mass lies with the few topics in which its word occurs, so only those are
visited (Yao, Mimno and McCallum 2009). The draw is exact.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.corpus import Corpus
from bnp_core.random.draws import search_cumulative_weights
from bnp_core.random.tables import draw_table_count

# Unsigned indices avoid the negative-index check, so that loops vectorise.
_ONE, _BLOCK_SIZE = np.uint64(1), np.uint64(32)


class WordTopics(NamedTuple):
    """Word w has `lengths[w]` topics, listed from `starts[w]` on, in no particular order."""

    topics: Ints
    counts: Ints
    starts: Ints
    lengths: Ints


@kernel(inline=True)
def _find_topic_index(
    topics: Ints, start: np.uint64, end: np.uint64, topic: np.uint32
) -> np.uint64:
    """The index of `topic` in `topics[start:end]`, or `end`."""
    index = start
    while index < end and topics[index] != topic:
        index += _ONE
    return index


def count_word_topics(corpus: Corpus, assignments: Ints) -> WordTopics:
    """The sparse word-topic counts of `assignments`."""
    # A word can never have more topics than tokens, so its list never has to move.
    frequencies = np.bincount(corpus.words, minlength=corpus.vocabulary_size)
    word_topics = WordTopics(
        np.zeros(len(assignments), np.uint32),
        np.zeros(len(assignments), np.int32),
        np.cumsum(frequencies) - frequencies,
        np.zeros(corpus.vocabulary_size, np.int64),
    )
    _fill_word_topics(word_topics, corpus.words, assignments)
    return word_topics


@kernel
def _fill_word_topics(word_topics: WordTopics, words: Ints, assignments: Ints) -> None:
    topics, counts, starts, lengths = word_topics
    for token, word in enumerate(words):
        start, end = np.uint64(starts[word]), np.uint64(starts[word] + lengths[word])
        index = _find_topic_index(topics, start, end, assignments[token])
        topics[index] = assignments[token]
        counts[index] += 1
        lengths[word] += index == end


@kernel
def relabel_topics(word_topics: WordTopics, assignments: Ints, new_labels: Ints) -> None:
    """Give topic k the label `new_labels[k]`, in place."""
    for token in range(len(assignments)):
        assignments[token] = new_labels[assignments[token]]
    topics, _, starts, lengths = word_topics
    for word in range(len(lengths)):
        for index in range(np.uint64(starts[word]), np.uint64(starts[word] + lengths[word])):
            topics[index] = new_labels[topics[index]]


@kernel
def compute_count_histogram(word_topics: WordTopics, max_count: int) -> Ints:
    """How many pairs of a word and a topic have each count."""
    frequencies = np.zeros(max_count + 1, np.int64)
    for word in range(len(word_topics.lengths)):
        for index in range(
            word_topics.starts[word], word_topics.starts[word] + word_topics.lengths[word]
        ):
            frequencies[word_topics.counts[index]] += 1
    return frequencies


@kernel
def compute_log_word_evidence(
    counts: Ints, frequencies: Ints, sizes: Ints, vocabulary_size: int, smoothing: float
) -> float:
    """log p(words | assignments, η), where `frequencies[i]` pairs have count `counts[i]`."""
    total = 0.0
    for count, frequency in zip(counts, frequencies):
        total += frequency * (math.lgamma(count + smoothing) - math.lgamma(smoothing))
    for size in sizes:
        total -= math.lgamma(size + vocabulary_size * smoothing)
    return total + len(sizes) * math.lgamma(vocabulary_size * smoothing)


@kernel(fastmath=True)
def _search_by_blocks(weights: Floats, size: int, threshold: float) -> np.int64:
    """`search_cumulative_weights` on the first `size` weights, skipping whole blocks."""
    start = np.uint64(0)
    while start + _BLOCK_SIZE < size:
        mass = 0.0
        for offset in range(_BLOCK_SIZE):
            mass += weights[start + offset]
        if threshold < mass:
            break
        start, threshold = start + _BLOCK_SIZE, threshold - mass
    return np.int64(start) + search_cumulative_weights(weights[start:size], threshold)


@kernel(fastmath=True)
def resample_assignments(
    rng: Generator,
    corpus: Corpus,
    assignments: Ints,
    word_topics: WordTopics,
    old_sizes: Ints,
    weights: Floats,
    concentration: float,
    top_concentration: float,
    smoothing: float,
) -> tuple[Ints, Ints]:
    """Redraw every token's topic, then the tables. Returns each topic's tokens and tables.

    The last of `weights` is the rest of the stick, from which new topics are broken.
    """
    words, document_starts, vocabulary_size = corpus
    topics, counts, starts, lengths = word_topics
    topic_count = len(old_sizes)
    # At most one new topic per token; untouched pages are never allocated.
    capacity = topic_count + len(words)
    sizes, tables = np.empty(capacity, np.int64), np.empty(capacity, np.int64)
    document_counts = np.empty(capacity, np.int64)
    prior, factors, cumulative_masses = np.empty(capacity), np.empty(capacity), np.empty(capacity)
    prior_remainder = concentration * weights[topic_count]
    pseudo_size = vocabulary_size * smoothing

    def update_factor(topic: int) -> float:
        """Recompute the word-independent factor of a topic's weight; return its change."""
        previous_factor = factors[topic]
        factors[topic] = (document_counts[topic] + prior[topic]) / (sizes[topic] + pseudo_size)
        return float(factors[topic] - previous_factor)

    factor_total = 0.0
    for topic in range(topic_count):
        sizes[topic], tables[topic], document_counts[topic], factors[topic] = (
            old_sizes[topic],
            0,
            0,
            0.0,
        )
        prior[topic] = concentration * weights[topic]
        factor_total += update_factor(topic)

    for document in range(len(document_starts) - 1):
        first_token, end_token = document_starts[document], document_starts[document + 1]
        tokens = range(np.uint64(first_token), np.uint64(end_token))
        for token in tokens:
            document_counts[assignments[token]] += 1
            factor_total += update_factor(assignments[token])

        for token in tokens:
            uniform, word, old_topic = rng.random(), words[token], assignments[token]
            start, end = np.uint64(starts[word]), np.uint64(starts[word] + lengths[word])
            # Most tokens keep their topic, so test it first, before updating any count.
            old_factor, factors[old_topic] = factors[old_topic], 0.0
            sparse_mass, source = 0.0, start
            for index in range(start, end):
                sparse_mass += factors[topics[index]] * counts[index]
                cumulative_masses[index - start] = sparse_mass
                source = np.uint64(index) if topics[index] == old_topic else source
            current_factor = (document_counts[old_topic] - 1 + prior[old_topic]) / (
                sizes[old_topic] - 1 + pseudo_size
            )
            current_mass = current_factor * (counts[source] - 1 + smoothing)
            existing_mass = sparse_mass + smoothing * (factor_total - old_factor)
            draw = (
                uniform * (current_mass + existing_mass + prior_remainder / vocabulary_size)
                - current_mass
            )
            if draw < 0.0:
                factors[old_topic] = old_factor
                continue

            if draw < sparse_mass:
                target = start
                while cumulative_masses[target - start] <= draw:
                    target += _ONE
                new_topic = topics[target]
            elif draw < existing_mass or prior_remainder == 0.0:
                threshold = (draw - sparse_mass) / smoothing
                new_topic = np.uint32(_search_by_blocks(factors, topic_count, threshold))
                target = _find_topic_index(topics, start, end, new_topic)
            else:
                new_topic, target = np.uint32(topic_count), end
                topic_count += 1
                stick_fraction = -math.expm1(
                    -rng.standard_exponential() / top_concentration
                )  # Beta(1, γ)
                prior[new_topic] = stick_fraction * prior_remainder
                prior_remainder -= prior[new_topic]
                (
                    sizes[new_topic],
                    tables[new_topic],
                    document_counts[new_topic],
                    factors[new_topic],
                ) = 0, 0, 0, 0.0

            assignments[token], factors[old_topic] = new_topic, current_factor
            document_counts[old_topic], sizes[old_topic] = (
                document_counts[old_topic] - 1,
                sizes[old_topic] - 1,
            )
            document_counts[new_topic], sizes[new_topic] = (
                document_counts[new_topic] + 1,
                sizes[new_topic] + 1,
            )
            factor_total += current_factor - old_factor + update_factor(new_topic)
            counts[source] -= 1
            if target < end:
                counts[target] += 1
                if not counts[source]:
                    topics[source], counts[source] = topics[end - _ONE], counts[end - _ONE]
                    lengths[word] -= 1
            elif counts[source]:
                topics[end], counts[end] = new_topic, 1
                lengths[word] += 1
            else:
                topics[source], counts[source] = new_topic, 1

        for token in tokens:
            token_topic = assignments[token]
            if document_counts[token_topic]:
                tables[token_topic] += draw_table_count(
                    rng, document_counts[token_topic], prior[token_topic]
                )
                document_counts[token_topic] = 0
                factor_total += update_factor(token_topic)
    return sizes[:topic_count].copy(), tables[:topic_count].copy()
