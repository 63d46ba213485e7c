"""Which restaurant and which prior each outcome of a backbone belongs to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bnp_core.arrays import Floats, Ints
from bnp_core.inference.forest import NO_CHILD
from bnp_core.models.hdp_pcfg.spelling import WORD_CACHE_SIZE, compute_word_shape
from bnp_core.models.hdp_pcfg.treebank import Backbone

# A spelling class is a word shape with the longest suffix that this many words share.
_MIN_CLASS_SIZE = 40
# An outcome's base weight is this power of its count.
_RULE_POWER, _WORD_POWER = 0.7, 0.5


class Layout(NamedTuple):
    """A context is a parent symbol, a child symbol and a side; a group is a class of outcomes."""

    # For each outcome.
    symbol: Ints
    group: Ints
    base: Floats
    # Rules × 2: the left and right child's contexts, or NO_CHILD.
    contexts: Ints
    context_child: Ints
    group_symbol: Ints
    group_mass: Floats


@dataclass(frozen=True)
class GrammarStructure:
    """What all grammars of one binarization share. If `mirrored`, it reads from right to left."""

    backbone: Backbone
    layout: Layout
    # The spelling class of each group of words; groups of rules have none.
    group_classes: list[str | None]
    mirrored: bool


def build_structure(backbone: Backbone, mirrored: bool = False) -> GrammarStructure:
    """Assign spelling classes to the words of `backbone`, and build its layout."""
    word_classes = assign_spelling_classes(backbone.words)
    layout = build_layout(backbone, word_classes)
    groups = layout.group[len(backbone.rules) :].tolist()
    class_by_group = {
        group: word_classes[word] for group, word in zip(groups, backbone.entries[:, 1])
    }
    classes = [class_by_group.get(group) for group in range(len(layout.group_symbol))]
    return GrammarStructure(backbone, layout, classes, mirrored)


@lru_cache(WORD_CACHE_SIZE)
def list_spelling_classes(word: str) -> list[str]:
    """List the candidate classes of `word`, most specific first."""
    word_shape = compute_word_shape(word)
    suffix_classes = [
        f"{word_shape}|{word[-length:].lower()}" for length in (3, 2, 1) if len(word) > length + 1
    ]
    return [*suffix_classes, f"{word_shape}|", word_shape[:2], ""]


def assign_spelling_classes(words: Sequence[str]) -> list[str]:
    """Assign each word its most specific class that has enough members."""
    candidates = [list_spelling_classes(word) for word in words]
    sizes = Counter(name for names in candidates for name in names)
    return [
        next((name for name in names if sizes[name] >= _MIN_CLASS_SIZE), "") for names in candidates
    ]


def build_layout(backbone: Backbone, word_classes: Sequence[str]) -> Layout:
    """Index the contexts and groups. `word_classes` has an entry for each backbone word."""
    rules, symbol = backbone.rules.astype(np.int64), backbone.outcome_symbols
    num_symbols = len(backbone.labels)
    # Sides are left, right and only.
    sides = np.where(rules[:, 2:] == NO_CHILD, 2, [0, 1])
    keys = (3 * rules[:, :1] + sides) * num_symbols + rules[:, 1:]
    has_child = rules[:, 1:] != NO_CHILD
    contexts = np.full(keys.shape, NO_CHILD, np.int32)
    unique_keys, contexts[has_child] = np.unique(keys[has_child], return_inverse=True)
    classes = np.unique(word_classes, return_inverse=True)[1][backbone.entries[:, 1]]
    classes = np.concatenate([np.zeros(len(rules), np.int64), classes])
    groups, group = np.unique(classes * num_symbols + symbol, return_inverse=True)
    powers = np.where(np.arange(len(symbol)) < len(rules), _RULE_POWER, _WORD_POWER)
    weights = backbone.outcome_counts**powers
    base = weights / np.bincount(symbol, weights)[symbol]
    return Layout(
        symbol.astype(np.int32),
        group.astype(np.int32),
        base.astype(np.float32),
        contexts,
        (unique_keys % num_symbols).astype(np.int32),
        (groups % num_symbols).astype(np.int32),
        np.bincount(group, base).astype(float),
    )
