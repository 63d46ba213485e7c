"""Pruning to a size, by how much each n-gram's removal would change the model (Stolcke 1998)."""

from collections.abc import Sequence

import numpy as np

from bnp_core.arrays import Floats, Ints
from bnp_core.models.pitman_yor_lm.backoff import Layer, compute_backoffs, exp10, get_levels
from bnp_core.models.pitman_yor_lm.ngrams import Counts, Level, find_rows, find_suffixes
from bnp_core.models.pitman_yor_lm.vocabulary import END, START

# A context recurs in new text less often than it was counted, by about this much.
_DISCOUNT = 0.9


def prune_layers(
    layers: Sequence[Layer], max_ngrams: int, trie: Sequence[Counts] | None
) -> list[Layer]:
    """Keep every word, and at most `max_ngrams` n-grams in all.

    Contexts are weighted by `trie`, or if it is None by their probability under the model.
    """
    budget = max_ngrams - len(layers[0].log_probabilities)
    if budget < 0:
        raise ValueError(f"max_ngrams={max_ngrams}, but there are {max_ngrams - budget} words")
    if budget >= sum(len(layer.log_probabilities) for layer in layers[1:]):
        return list(layers)
    suffixes = find_suffixes(get_levels(layers))
    losses = _compute_losses(layers, suffixes, trie)
    # An n-gram is needed as much as any longer one whose context or suffix it is.
    for depth in range(len(layers) - 1, 1, -1):
        for shorter in (layers[depth].level.compute_context_rows(), suffixes[depth]):
            np.maximum.at(losses[depth - 1], shorter, losses[depth])
    threshold = np.partition(np.concatenate(losses[1:]), -budget - 1)[-budget - 1]

    pruned, kept_contexts = [layers[0]], np.ones(len(losses[0]), bool)
    for depth, layer in enumerate(layers[1:], 1):
        kept = losses[depth] > threshold
        offsets = np.concatenate(([0], np.cumsum(kept)))
        starts = offsets[layer.level.starts[np.append(kept_contexts, True)]].astype(np.int32)
        level = Level(starts, layer.level.words[kept])
        probabilities = _exponentiate_float64(layer.log_probabilities[kept])
        lower = _exponentiate_float64(layers[depth - 1].log_probabilities[suffixes[depth][kept]])
        pruned.append(
            Layer.from_probabilities(
                level, probabilities, compute_backoffs(level, probabilities, lower)
            )
        )
        kept_contexts = kept
    return pruned


def _exponentiate_float64(logs: Floats) -> Floats:
    return exp10(logs.astype(np.float64))


def _compute_losses(
    layers: Sequence[Layer], suffixes: Sequence[Ints], trie: Sequence[Counts] | None
) -> list[Floats]:
    """The relative entropy that the model gains when each n-gram alone is removed."""
    expected = _exponentiate_float64(layers[0].log_probabilities)
    expected[START] = expected[END]
    losses: list[Floats] = [np.full(len(expected), np.inf)]
    rows: Ints = np.zeros(1, np.int32)
    for depth, layer in enumerate(layers[1:], 1):
        frequencies = expected
        if trie:
            shorter, counts = layers[depth - 1].level, trie[depth - 1]
            rows = find_rows(*counts.level, rows[shorter.compute_context_rows()], shorter.words)
            frequencies = np.append(np.maximum(counts.occurrences - _DISCOUNT, 0), 0)[rows]
            if depth == 1:
                frequencies[START] = frequencies[END]
        contexts, probabilities = (
            layer.level.compute_context_rows(),
            _exponentiate_float64(layer.log_probabilities),
        )
        lower = _exponentiate_float64(layers[depth - 1].log_probabilities)[suffixes[depth]]
        backoffs = _exponentiate_float64(layer.log_backoffs)[contexts]
        remainder = np.maximum(1 - np.bincount(contexts, probabilities)[contexts], 1e-12)
        new_backoffs = (remainder + probabilities) / (remainder / backoffs + lower)
        change = probabilities * np.log(
            probabilities / (new_backoffs * lower)
        ) + remainder * np.log(backoffs / new_backoffs)
        losses.append((frequencies[contexts] * change).astype(np.float32))
        expected = expected[contexts] * probabilities
    return losses
