"""New documents' topic proportions, with the topics held fixed."""

import math

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.corpus import Corpus
from bnp_core.models.hdp_topics.posterior import Topics
from bnp_core.parallel import parallel_map

BURN_IN, SWEEPS = 10, 40
_DOCUMENTS_PER_TASK = 64
_BLOCK_SIZE = 32


@kernel(fastmath=True)
def fold_in_document(
    rng: Generator, words: Ints, topics_by_word: Floats, prior: Floats, burn_in: int, sweeps: int
) -> Floats:
    """The mean proportions over a Gibbs chain on one document's assignments."""
    topic_count = len(prior)
    counts, totals = np.zeros(topic_count), np.zeros(topic_count)
    assignments = np.full(len(words), -1)
    # Summing in blocks lets both the sum and most of the search run on vectors.
    block_masses = np.empty(math.ceil(topic_count / _BLOCK_SIZE))
    for sweep in range(burn_in + sweeps):
        for token, word in enumerate(words):
            if sweep:
                counts[assignments[token]] -= 1.0
            likelihoods, mass = topics_by_word[word], 0.0
            for block in range(len(block_masses)):
                block_mass = 0.0
                for topic in range(
                    np.uint64(block * _BLOCK_SIZE),
                    np.uint64(min((block + 1) * _BLOCK_SIZE, topic_count)),
                ):
                    block_mass += (counts[topic] + prior[topic]) * likelihoods[topic]
                block_masses[block] = block_mass
                mass += block_mass
            draw, block = rng.random() * mass, 0
            while draw >= block_masses[block] and block + 1 < len(block_masses):
                draw -= block_masses[block]
                block += 1
            for selected in range(block * _BLOCK_SIZE, topic_count):
                draw -= (counts[selected] + prior[selected]) * likelihoods[selected]
                if draw < 0.0:
                    break
            assignments[token] = selected
            counts[selected] += 1.0
        if sweep >= burn_in:
            for index in range(topic_count):
                totals[index] += counts[index] + prior[index]
    totals /= totals.sum()
    return totals


def fold_in(topics: Topics, corpus: Corpus, seed: int = 0, threads: int = 1) -> Floats:
    """Documents × topics. A document's result does not depend on the others."""
    topics_by_word = np.ascontiguousarray(topics.word_probabilities.T, np.float32)
    prior = topics.concentration * topics.weights
    proportions = np.empty((len(corpus.lengths), len(prior)))

    def fill_block(start: int) -> None:
        for document in range(start, min(start + _DOCUMENTS_PER_TASK, len(proportions))):
            words = corpus.words[corpus.starts[document] : corpus.starts[document + 1]]
            rng = np.random.default_rng(seed)
            proportions[document] = fold_in_document(
                rng, words, topics_by_word, prior, BURN_IN, SWEEPS
            )

    parallel_map(fill_block, range(0, len(proportions), _DOCUMENTS_PER_TASK), threads)
    return proportions


def compute_log_probabilities(topics: Topics, proportions: Floats, corpus: Corpus) -> Floats:
    """Each document's log probability under its given proportions."""
    documents = np.split(corpus.words, corpus.starts[1:-1])
    by_word = np.ascontiguousarray(topics.word_probabilities.T)
    return np.array(
        [np.log(by_word[words] @ mixture).sum() for words, mixture in zip(documents, proportions)]
    )


def split_in_halves(corpus: Corpus, order_invariant: bool = False) -> tuple[Corpus, Corpus]:
    """Split each document's tokens at random into an observed half and a scored half.

    With `order_invariant`, a document's split does not depend on the other documents.
    """
    documents = corpus.get_document_indices()
    positions = np.arange(len(documents)) - corpus.starts[documents]
    keys = np.random.default_rng(0).random(len(documents))
    observed = np.empty(len(documents), bool)
    observed[np.lexsort((keys[positions] if order_invariant else keys, documents))] = positions % 2
    return corpus.select_tokens(observed), corpus.select_tokens(~observed)


def compute_completion_perplexity(
    topics: Topics, observed: Corpus, scored: Corpus, threads: int = 1
) -> float:
    """Fold in the observed half of each document, and take the perplexity of the other."""
    proportions = fold_in(topics, observed, threads=threads)
    return math.exp(
        -compute_log_probabilities(topics, proportions, scored).sum() / len(scored.words)
    )
