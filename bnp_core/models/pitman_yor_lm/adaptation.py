"""A general model adapted to a domain: each of the domain's tables may be served by either.

The posterior mixes two back-off models, which no ARPA file holds exactly. Every n-gram of either
is listed with the posterior's probability, and back-off weights make each context sum to one.
"""

from collections.abc import Sequence

import numpy as np

from bnp_core.arrays import Floats
from bnp_core.models.pitman_yor_lm.backoff import (
    LOG_ZERO,
    Layer,
    compute_backoffs,
    get_levels,
)
from bnp_core.models.pitman_yor_lm.chunks import Chunk
from bnp_core.models.pitman_yor_lm.interpolation import iterate_probabilities, merge_tries
from bnp_core.models.pitman_yor_lm.ngrams import Counts, Level, find_suffixes
from bnp_core.models.pitman_yor_lm.smoothing import (
    PosteriorMean,
    build_uniform_base,
    interpolate_weights,
)


def extend_vocabulary(general: Sequence[Layer], vocabulary_size: int) -> list[Layer]:
    """The same model over a longer vocabulary, whose added words it never predicts."""
    padding = (0, vocabulary_size - len(general[0].log_probabilities))
    unigrams = Level(
        np.array([0, vocabulary_size], np.int32), np.arange(vocabulary_size, dtype=np.int32)
    )
    logs = np.pad(general[0].log_probabilities, padding, constant_values=LOG_ZERO)
    layers = [Layer(unigrams, logs, general[0].log_backoffs), *general[1:]]
    if len(layers) > 1:
        (starts, next_words), logs, backoffs = layers[1]
        bigrams = Level(np.pad(starts, padding, "edge"), next_words)
        layers[1] = Layer(bigrams, logs, np.pad(backoffs, padding))
    return layers


def compute_general_probabilities(general: Sequence[Layer], trie: Sequence[Counts]) -> list[Floats]:
    """The general model's probability of each n-gram of the domain."""
    levels, suffixes = [counts.level for counts in trie], [counts.suffixes for counts in trie]
    return list(iterate_probabilities(general, levels, suffixes))


def build_adapted_layers(general: Sequence[Layer], posterior: PosteriorMean) -> list[Layer]:
    tries = [get_levels(general), [counts.level for counts in posterior.trie]]
    levels, domain_rows = merge_tries(tries, [tries[0][0].words] * 2)
    borrowing, layers = posterior.parameters.borrowing, []
    domain = probabilities = build_uniform_base(len(levels[0].words))
    suffix_rows = find_suffixes(levels)
    inputs = zip(levels, suffix_rows, iterate_probabilities(general, levels, suffix_rows))
    for depth, (level, suffixes, general_probabilities) in enumerate(inputs):
        base, lower = (
            (domain[suffixes], probabilities[suffixes]) if depth else (domain, probabilities)
        )
        # An n-gram absent from the domain text has weight 0, and its context backs off fully.
        weights, masses = np.zeros_like(base), np.ones(len(level.starts) - 1, np.float32)
        chunk = Chunk.from_level(posterior.trie[depth].level)
        weights[domain_rows[depth + 1]], masses[domain_rows[depth]], _ = posterior(depth)(chunk)
        base = (base + borrowing[depth] * (general_probabilities - base)).astype(np.float32)
        domain, _ = interpolate_weights(level.compute_context_rows(), weights, masses, base)
        # A listed probability is used when longer contexts are unseen, and each of those borrows.
        probabilities = general_probabilities + np.prod(1 - borrowing[depth + 1 :]) * (
            domain - general_probabilities
        )
        layers.append(
            Layer.from_probabilities(
                level, probabilities.copy(), compute_backoffs(level, probabilities, lower)
            )
        )
    return layers
