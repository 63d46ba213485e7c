"""Themes: groups of documents, coarser than topics. This is a heuristic, not a posterior.

1. Communities in a nearest-neighbour graph of the documents give the first themes and their number.
2. EM refines them as a mixture of word distributions, each shrunk towards the corpus's. A document
   is scored with its own words left out, under a likelihood tempered by its length.
3. Themes that share their documents are merged, and negligible ones are dropped.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.corpus import Corpus
from bnp_core.inference.communities import build_neighbour_graph, find_communities

_NEIGHBOUR_COUNT, _MAX_GRAPH_SIZE = 15, 5000
_ITERATIONS, _MAX_OVERLAP = 12, 0.5
# The likelihood of a document of n distinct words has the exponent min(1, this / √n).
_TEMPERING_SCALE = 3.0
# A theme must have this many documents, or this fraction of them if that is fewer.
_MIN_SIZE, _MIN_FRACTION = 5, 0.05


class Themes(NamedTuple):
    """In decreasing order of weight."""

    # Each theme's share of the documents.
    weights: Floats
    # Themes × words; a word counts once in a document.
    word_probabilities: Floats
    # Themes × topics: each theme's share of a topic's tokens.
    topic_shares: Floats

    def compute_probabilities(self, corpus: Corpus) -> Floats:
        """Documents × themes."""
        presence = corpus.to_presence()
        log_likelihoods = presence @ np.log(self.word_probabilities.T)
        return _compute_responsibilities(log_likelihoods, presence.sum(axis=1), self.weights)

    def compute_word_scores(self) -> Floats:
        """Themes × words: each word's term in the KL divergence from the corpus's distribution."""
        if len(self.weights) == 1:
            return self.word_probabilities
        ratios = self.word_probabilities / (self.weights @ self.word_probabilities)
        return np.asarray(self.word_probabilities * np.log(ratios))

    def compute_common_word_scores(self) -> Floats:
        """Each word's probability in the theme that uses it least."""
        return np.asarray(self.word_probabilities.min(axis=0))


class Overview(NamedTuple):
    """What describes the topics as a whole."""

    themes: Themes
    # The 5%, 50% and 95% posterior quantiles of the number of topics, over all chains.
    topic_count_quantiles: list[int]
    # NPMI in the training documents.
    topic_coherences: Floats
    theme_coherences: Floats


def fit_themes(corpus: Corpus, proportions: Floats) -> tuple[Themes, Floats]:
    """The themes, and their documents × themes probabilities, from the topic `proportions`."""
    presence = corpus.to_presence()
    lengths, frequencies = presence.sum(axis=1), presence.sum(axis=0) + 1e-3
    responsibilities = _initialize_responsibilities(corpus, proportions)
    min_size = min(_MIN_SIZE, _MIN_FRACTION * np.count_nonzero(lengths))
    while True:
        theme_count = responsibilities.shape[1]
        for _ in range(_ITERATIONS):
            sizes = responsibilities[lengths > 0].sum(axis=0) + 1e-9
            counts = presence.T @ responsibilities
            # The prior has the weight of an average theme.
            counts += (frequencies * counts.sum() / (theme_count * frequencies.sum()))[:, None]
            log_likelihoods = _score_held_out(
                presence.indptr, presence.indices, responsibilities, counts, np.log(counts)
            )
            responsibilities = _compute_responsibilities(log_likelihoods, lengths, sizes)
        reduced = _merge_themes(responsibilities * (lengths > 0)[:, None], min_size)
        if reduced.shape[1] == theme_count:
            break
        responsibilities = reduced
    sizes = responsibilities.sum(axis=0)
    order = np.argsort(-sizes, kind="stable")
    responsibilities, counts = responsibilities[:, order], counts[:, order]
    topic_counts = (responsibilities.T * corpus.lengths) @ proportions + 1e-300
    themes = Themes(
        sizes[order] / sizes.sum(),
        (counts / counts.sum(axis=0)).T,
        topic_counts / topic_counts.sum(axis=0),
    )
    return themes, responsibilities


def _initialize_responsibilities(corpus: Corpus, proportions: Floats) -> Floats:
    """One-hot communities of a sample of documents; the other rows are zero."""
    rng = np.random.default_rng(0)
    sample = np.sort(rng.permutation(np.flatnonzero(corpus.lengths))[:_MAX_GRAPH_SIZE])
    neighbour_count = max(1, min(_NEIGHBOUR_COUNT, len(sample) // 4))
    # Neighbours by Hellinger distance between topic proportions, and by tf-idf cosine.
    graph = build_neighbour_graph(np.sqrt(proportions[sample], dtype=np.float32), neighbour_count)
    graph += build_neighbour_graph(_compute_tf_idf(corpus.to_counts()[sample]), neighbour_count)
    labels = find_communities(rng, graph)
    responsibilities = np.zeros((len(proportions), labels.max() + 1))
    responsibilities[sample, labels] = 1
    return responsibilities


def _compute_tf_idf(counts: Any) -> Any:
    """Rows of unit length."""
    document_frequencies = np.bincount(counts.indices)[counts.indices]
    counts.data = (1 + np.log(counts.data)) * np.log((counts.shape[0] + 1) / document_frequencies)
    return sparse.csr_array(
        counts / np.sqrt(counts.power(2).sum(axis=1))[:, None], dtype=np.float32
    )


def _compute_responsibilities(log_likelihoods: Floats, lengths: Floats, weights: Floats) -> Floats:
    exponents = _TEMPERING_SCALE / np.sqrt(np.maximum(lengths, _TEMPERING_SCALE**2))
    return np.asarray(softmax(log_likelihoods * exponents[:, None] + np.log(weights), axis=1))


def _merge_themes(responsibilities: Floats, min_size: float) -> Floats:
    """Drop small themes, and merge disjoint pairs whose responsibilities have a high cosine."""
    sizes = np.bincount(responsibilities.argmax(axis=1), responsibilities.max(axis=1) > 0)
    responsibilities = responsibilities[:, np.flatnonzero(sizes >= min(min_size, sizes.max()))]
    products = responsibilities.T @ responsibilities
    overlaps = np.triu(products / np.sqrt(np.outer(*[products.diagonal()] * 2)), 1)
    absorbed = []
    while overlaps.max() > _MAX_OVERLAP:
        pair = list(np.unravel_index(overlaps.argmax(), overlaps.shape))
        responsibilities[:, pair[0]] += responsibilities[:, pair[1]]
        overlaps[pair, :] = overlaps[:, pair] = 0
        absorbed.append(pair[1])
    return np.ascontiguousarray(np.delete(responsibilities, np.array(absorbed, int), axis=1))


@kernel
def _score_held_out(
    starts: Ints, words: Ints, responsibilities: Floats, counts: Floats, log_counts: Floats
) -> Floats:
    """Documents × themes of log likelihoods, with each document's own share of `counts` removed."""
    scores, totals = np.zeros(responsibilities.shape), counts.sum(axis=0)
    for document in range(len(scores)):
        document_words = words[starts[document] : starts[document + 1]]
        for word in document_words:
            for theme in range(len(totals)):
                scores[document, theme] += log_counts[word, theme]
        for theme, share in enumerate(responsibilities[document]):
            if share > 1e-4:  # smaller shares change the score negligibly
                for word in document_words:
                    scores[document, theme] += math.log1p(-share / counts[word, theme])
            length = len(document_words)
            scores[document, theme] -= length * math.log(totals[theme] - share * length)
    return scores
