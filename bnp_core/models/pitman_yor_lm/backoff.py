"""A back-off model, as an ARPA file holds it: scores, next-word distributions and generation.

P(w | u) is listed if the n-gram uw is, and is otherwise u's back-off weight times P(w | u').
The context and the suffix of every listed n-gram are listed too.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.models.pitman_yor_lm.ngrams import ABSENT, Level, match_ngrams
from bnp_core.models.pitman_yor_lm.vocabulary import END, START
from bnp_core.parallel import parallel_map

# ARPA's stand-in for the logarithm of zero.
LOG_ZERO = -99.0
# Tokens per chunk, so that the work arrays fit the CPU cache.
_CHUNK_SIZE = 2**15


class Layer(NamedTuple):
    """One level, with a probability for each n-gram and a weight for each context, as log10."""

    level: Level
    log_probabilities: Floats
    log_backoffs: Floats

    @staticmethod
    def from_probabilities(level: Level, probabilities: Floats, backoffs: Floats) -> "Layer":
        """Convert to log10 in place: `probabilities` and `backoffs` are overwritten."""
        for values in (probabilities, backoffs):
            with np.errstate(divide="ignore"):
                np.log(values, out=values)  # vectorised, unlike log10
            values *= 1 / math.log(10)
        np.clip(probabilities, LOG_ZERO, 0.0, out=probabilities)
        logs = (values.astype(np.float32, copy=False) for values in (probabilities, backoffs))
        return Layer(level, *logs)


def exp10(logs: Floats) -> Floats:
    """10 to the power of `logs`, in their own precision."""
    return np.asarray(np.exp(logs * math.log(10)))


def get_levels(layers: Sequence[Layer]) -> list[Level]:
    return [layer.level for layer in layers]


def score_tokens(layers: Sequence[Layer], tokens: Ints, threads: int = 1) -> Floats:
    """The log10 probability of each token given those before it in its sentence; 0 for START."""
    scores = np.empty(len(tokens), np.float32)

    def score_chunk(first: int) -> None:
        history = min(first, len(layers) - 1)
        chunk = tokens[first - history : first + _CHUNK_SIZE]
        logs = np.zeros(len(chunk), np.float32)
        longer: Ints = np.full(len(chunk), ABSENT, np.int32)
        for layer, (contexts, rows) in zip(
            layers[::-1], match_ngrams(get_levels(layers), chunk)[::-1]
        ):
            _add_terms(layer.log_probabilities, layer.log_backoffs, contexts, rows, longer, logs)
            longer = rows
        logs[chunk == START] = 0
        scores[first : first + _CHUNK_SIZE] = logs[history:]

    parallel_map(score_chunk, range(0, len(tokens), _CHUNK_SIZE), threads)
    return scores


@kernel
def _add_terms(
    log_probabilities: Floats,
    log_backoffs: Floats,
    contexts: Ints,
    rows: Ints,
    longer: Ints,
    logs: Floats,
) -> None:
    """Add a token's probability if this is its longest listed n-gram, else the back-off weight.

    The token indices are compacted first, which avoids unused reads and mispredicted branches.
    """
    hits, misses = np.empty(len(logs), np.uint32), np.empty(len(logs), np.uint32)
    hit_count, miss_count = 0, 0
    for index in range(len(logs)):
        hits[np.uint32(hit_count)], misses[np.uint32(miss_count)] = index, index
        hit_count += (rows[index] != ABSENT) & (longer[index] == ABSENT)
        miss_count += (rows[index] == ABSENT) & (contexts[index] != ABSENT)
    for token in hits[:hit_count]:
        logs[token] += log_probabilities[np.uint32(rows[token])]
    for token in misses[:miss_count]:
        logs[token] += log_backoffs[np.uint32(contexts[token])]


def compute_next_word_probabilities(layers: Sequence[Layer], history: Ints) -> Floats:
    """The probability of every word after `history`, which opens with START."""
    tokens = np.append(history[-len(layers) :], END).astype(np.int32)
    logs = np.zeros(len(layers[0].log_probabilities))
    for layer, (contexts, _) in zip(layers, match_ngrams(get_levels(layers), tokens)):
        if (context := contexts[-1]) != ABSENT:
            rows = slice(*layer.level.starts[context : context + 2])
            logs += layer.log_backoffs[context]
            logs[layer.level.words[rows]] = layer.log_probabilities[rows]
    logs[START] = -np.inf
    return exp10(logs)


def continue_sentence(
    layers: Sequence[Layer], rng: Generator, history: Ints, max_words: int
) -> list[int]:
    """Draw words after `history` until END, which is left out, or until there are `max_words`."""
    tokens = history.tolist()
    for _ in range(max_words):
        cumulative = np.cumsum(
            compute_next_word_probabilities(layers, np.array(tokens[-len(layers) :]))
        )
        word = int(np.searchsorted(cumulative, rng.random() * cumulative[-1], "right"))
        if word == END:
            break
        tokens.append(word)
    return list(tokens[len(history) :])


def compute_backoffs(level: Level, probabilities: Floats, lower: Floats) -> Floats:
    """The back-off weights with which every context's distribution sums to one."""
    contexts, size = level.compute_context_rows(), len(level.starts) - 1
    # A remainder below 1e-7 is rounding error.
    remainder, lower_remainder = (
        np.maximum(1 - np.bincount(contexts, listed, size), 1e-7)
        for listed in (probabilities, lower)
    )
    return remainder / lower_remainder
