"""Linear interpolation of back-off models into one back-off model.

No back-off model equals a mixture of several. As in SRILM (Stolcke 2002), every n-gram of any model
is listed with its probability under the mixture, and back-off weights normalise each context.
"""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from bnp_core.arrays import Floats, Ints
from bnp_core.models.pitman_yor_lm.backoff import Layer, compute_backoffs, exp10, get_levels
from bnp_core.models.pitman_yor_lm.language_model import LanguageModel
from bnp_core.models.pitman_yor_lm.ngrams import ABSENT, Level, find_rows, find_suffixes
from bnp_core.models.pitman_yor_lm.vocabulary import START, UNKNOWN

_MAX_EM_STEPS, _WEIGHT_TOLERANCE = 1000, 1e-6


def interpolate_models(models: Sequence[LanguageModel], weights: Floats) -> LanguageModel:
    """The mixture over all the models' words. A model gives probability 0 to a word it lacks."""
    words = list(dict.fromkeys(chain.from_iterable(model.words for model in models)))
    ids = dict(zip(words, range(len(words))))
    id_maps = [np.array([ids[word] for word in model.words], np.int32) for model in models]
    order = max(len(model.layers) for model in models)
    components = [_extend_order(model.layers, order) for model in models]
    levels, _ = merge_tries([*map(get_levels, components)], id_maps)
    suffixes = find_suffixes(levels)
    mixtures = [np.zeros(len(level.words)) for level in levels]
    for layers, id_map, weight in zip(components, id_maps, weights):
        # In a context, a word that the model lacks is its <unk>.
        model_ids, is_known = np.full(len(words), UNKNOWN, np.int32), np.zeros(len(words), bool)
        model_ids[id_map], is_known[id_map] = np.arange(len(id_map)), True
        queries = [Level(starts, model_ids[last_words]) for starts, last_words in levels]
        for mixture, level, probabilities in zip(
            mixtures, levels, iterate_probabilities(layers, queries, suffixes)
        ):
            mixture += weight * is_known[level.words] * probabilities
    mixtures[0][START] = 0
    mixtures[0] /= mixtures[0].sum()
    backoffs = [np.ones(1)] + [
        compute_backoffs(level, mixture, shorter[rows])
        for level, mixture, shorter, rows in zip(levels[1:], mixtures[1:], mixtures, suffixes[1:])
    ]
    return LanguageModel(
        words,
        list(map(Layer.from_probabilities, levels, mixtures, backoffs)),
        any(model.unknown_is_word for model in models),
        models[int(np.argmax(weights))].cache_gate,
    )


def fit_weights(models: Sequence[LanguageModel], text: str) -> Floats:
    """The maximum-likelihood weights, by EM on the tokens of `text` that any model knows."""
    columns = [
        (exp10(scores.log10_probabilities.astype(float)) * ~scores.unknown)[scores.tokens != START]
        for scores in (model.score_text(text) for model in models)
    ]
    probabilities = np.column_stack(columns)
    probabilities = probabilities[probabilities.any(axis=1)]
    weights = np.full(len(models), 1 / len(models))
    for _ in range(_MAX_EM_STEPS):
        previous = weights
        weights = weights * ((1 / (probabilities @ weights)) @ probabilities) / len(probabilities)
        if np.abs(weights - previous).max() < _WEIGHT_TOLERANCE:
            break
    return weights


def iterate_probabilities(
    layers: Sequence[Layer], levels: Sequence[Level], suffixes: Sequence[Ints]
) -> Iterator[Floats]:
    """The model's probability of each n-gram of another trie, level by level."""
    rows: Ints = np.zeros(1, np.int32)
    logs = np.zeros(1)
    for layer, level, suffix_rows in zip(layers, levels, suffixes):
        contexts = rows[level.compute_context_rows()]
        rows, logs = find_rows(*layer.level, contexts, level.words), logs[suffix_rows]
        logs[contexts != ABSENT] += layer.log_backoffs[contexts[contexts != ABSENT]]
        logs[rows != ABSENT] = layer.log_probabilities[rows[rows != ABSENT]]
        yield exp10(logs)


def merge_tries(
    tries: Sequence[Sequence[Level]], id_maps: Sequence[Ints]
) -> tuple[list[Level], list[Ints]]:
    """The union of `tries`, whose word ids pass through `id_maps`.

    Also returns the last trie's rows in the union, for the empty context and then each level.
    """
    union, size = [], 1
    rows: list[Ints] = [np.zeros(1, np.int64)] * len(tries)
    last_rows = [rows[-1]]
    for levels in zip(*tries):
        parts = [
            context_rows[level.compute_context_rows()] << 32 | id_map[level.words]
            for context_rows, level, id_map in zip(rows, levels, id_maps)
        ]
        keys, inverse = np.unique(np.concatenate(parts), return_inverse=True)
        union.append(Level.from_keys(keys, size))
        rows, size = np.split(inverse, np.cumsum([*map(len, parts[:-1])], dtype=int)), len(keys)
        last_rows.append(rows[-1])
    return union, last_rows


def _extend_order(layers: Sequence[Layer], order: int) -> list[Layer]:
    """The same model with empty layers up to `order`."""
    extended = list(layers)
    while len(extended) < order:
        size = len(extended[-1].log_probabilities)
        level = Level.from_keys(np.empty(0, np.int64), size)
        extended.append(Layer(level, np.empty(0, np.float32), np.zeros(size, np.float32)))
    return extended
