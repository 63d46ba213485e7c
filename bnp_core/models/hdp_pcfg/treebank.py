"""Binarized trees as numbered symbols, rules and nodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bnp_core.arrays import Array, Floats, Ints
from bnp_core.inference.forest import NO_CHILD
from bnp_core.models.hdp_pcfg.binarization import (
    OUTERMOST,
    PARTIAL,
    PHRASE,
    TAG,
    TreeShape,
    binarize_trees,
    flatten_trees,
    mirror_trees,
)
from bnp_core.models.hdp_pcfg.trees import ROOT, Tree, escape_word


@dataclass(frozen=True)
class Backbone:
    """The unrefined grammar. Symbols are phrases (0 is the root), then tags, then partial phrases.

    An outcome is a node's expansion: rule r is outcome r, and entry e is outcome `len(rules) + e`.
    """

    labels: list[str]
    num_phrases: int
    num_tags: int
    # Rows of parent, left and right, which is NO_CHILD in a unary rule.
    rules: Ints
    # For each rule, the labels between its parent and its child, upwards, joined by spaces.
    between: list[str]
    words: list[str]
    # Rows of tag (as a symbol) and word, sorted by word.
    entries: Ints
    outcome_counts: Ints

    @property
    def outcome_symbols(self) -> Ints:
        """The parent symbol of each outcome."""
        return np.concatenate([self.rules[:, 0], self.entries[:, 0]])

    @property
    def symbol_counts(self) -> Floats:
        """The node count of each symbol."""
        return np.bincount(self.outcome_symbols, self.outcome_counts).astype(float)

    @property
    def outcome_probabilities(self) -> Floats:
        """Relative frequencies, given the symbol."""
        return self.outcome_counts / self.symbol_counts[self.outcome_symbols]

    def format_symbol_names(self) -> list[str]:
        """The labels, with @ before a partial phrase's, and ° after a tag's if a phrase has it."""
        first_partial = self.num_phrases + self.num_tags
        phrases = self.labels[: self.num_phrases]
        tags = [
            tag + "°" * (tag in phrases) for tag in self.labels[self.num_phrases : first_partial]
        ]
        return phrases + tags + [f"@{label}" for label in self.labels[first_partial:]]

    def get_chain_labels(self, rule: int) -> list[str]:
        """Return the labels of the unary chain that `rule` collapses, from the bottom up."""
        return self.between[rule].split(" ") if self.between[rule] else []


class Nodes(NamedTuple):
    """All trees' nodes, parents before children; tree t is `offsets[t]:offsets[t + 1]`."""

    offsets: Ints
    outcome: Ints
    left: Ints
    right: Ints


def encode_trees(
    trees: Sequence[Tree], mirror: bool = False, history: int = 0, parents: bool = False
) -> tuple[Backbone, Nodes]:
    """Binarize and index `trees`.

    `history` is the horizontal Markov order of partial phrases; `parents` adds parent annotation.
    """
    flat = flatten_trees(trees[::-1])  # the nodes are reversed at the end, to put parents first
    flat = mirror_trees(flat) if mirror else flat
    shape, brackets = binarize_trees(flat), [*flat.labels, ROOT]  # indexed by OUTERMOST
    names, symbols, node_types = _assign_symbols(shape, flat.tags, brackets, history, parents)
    symbols = np.append(symbols, NO_CHILD)  # so that NO_CHILD maps to itself
    words, word_ids = _index_items(list(map(escape_word, flat.words)))
    inner, leaves = np.flatnonzero(shape.node_type != TAG), np.flatnonzero(shape.node_type == TAG)

    between = [""] * len(shape.node_type)
    for node in np.flatnonzero(shape.first_between < shape.end_between).tolist():
        between[node] = " ".join(brackets[shape.first_between[node] : shape.end_between[node]])
    rules = symbols[np.column_stack([inner, shape.left[inner], shape.right[inner]])]
    first_uses, rule_ids = _index_rows(*rules.T, _index_items(between)[1][inner])
    first_uses, rule_ids = np.unique(first_uses[rule_ids], return_inverse=True)  # in order of use
    entries = np.column_stack([symbols[leaves], word_ids])
    first_entries, entry_ids = _index_rows(*entries.T[::-1])
    outcome = np.empty(len(shape.node_type), np.int64)
    outcome[inner], outcome[leaves] = rule_ids, len(first_uses) + entry_ids

    backbone = Backbone(
        labels=names,
        num_phrases=node_types.count(PHRASE),
        num_tags=node_types.count(TAG),
        rules=rules[first_uses].astype(np.int32),
        between=[between[node] for node in inner[first_uses]],
        words=words,
        entries=entries[first_entries].astype(np.int32),
        outcome_counts=np.bincount(outcome),
    )
    left, right = (
        np.where(child == NO_CHILD, child, len(outcome) - 1 - child)
        for child in (shape.left, shape.right)
    )
    columns = (len(outcome) - shape.offsets, outcome, left, right)
    return backbone, Nodes(*(column[::-1].astype(np.int32) for column in columns))


def _assign_symbols(
    shape: TreeShape, tags: Array, brackets: list[str], history: int, parents: bool
) -> tuple[list[str], Ints, list[int]]:
    """Each symbol's label, each node's symbol, and each symbol's node type."""
    names, label_ids = _index_items([*tags, *brackets])
    bracket_labels, is_leaf = label_ids[len(tags) :], shape.node_type == TAG
    labels = np.empty(len(is_leaf), np.int64)
    labels[~is_leaf] = bracket_labels[shape.source[~is_leaf]]
    labels[is_leaf] = label_ids[: len(tags)]
    is_root = (shape.node_type == PHRASE) & (shape.source == OUTERMOST)
    contexts = _encode_annotations(shape, labels, bracket_labels, history, parents)
    examples, symbols = _index_rows(~is_root, shape.node_type, labels, contexts)
    return [names[label] for label in labels[examples]], symbols, shape.node_type[examples].tolist()


def _index_items(items: Sequence[Any]) -> tuple[list[Any], Ints]:
    """Return the sorted unique items, and each item's index among them."""
    unique_items = sorted(set(items))
    indices = dict(zip(unique_items, range(len(unique_items))))
    return unique_items, np.fromiter(map(indices.__getitem__, items), np.int64, len(items))


def _index_rows(*columns: Array) -> tuple[Ints, Ints]:
    """Return the first occurrence of each unique row, in sorted order, and the inverse indices."""
    keys = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        if keys.max() > np.iinfo(np.int32).max:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * (int(column.max()) + 2) + column + 1
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def _encode_annotations(
    shape: TreeShape, labels: Ints, bracket_labels: Ints, history: int, parents: bool
) -> Ints:
    """Return for each node an id of its parent and sibling annotations."""
    parent_ids = np.zeros(len(labels), np.int64)
    history_ids: Ints = np.zeros(len(labels), np.int64)
    if parents:
        phrases = np.flatnonzero((shape.node_type != TAG) & (shape.source != OUTERMOST))
        parent_ids[phrases] = 1 + bracket_labels[shape.enclosing[shape.source[phrases]]]
    if history:
        histories: list[tuple[int, ...]] = [()] * len(labels)
        has_partial_child = (shape.left != NO_CHILD) & (shape.node_type[shape.left] == PARTIAL)
        for node in np.flatnonzero(has_partial_child)[::-1].tolist():
            siblings = int(labels[shape.right[node]]), *histories[node]
            histories[shape.left[node]] = siblings[:history]
        history_ids = _index_items(histories)[1]
    contexts: Ints = parent_ids * (history_ids.max() + 1) + history_ids
    return contexts
