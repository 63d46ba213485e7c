"""The shape of binarized trees, before their labels are turned into symbols.

Phrases are binarized from the left through partial phrases, and a chain of unary brackets becomes
one node.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnp_core.arrays import Array, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.inference.forest import NO_CHILD
from bnp_core.models.hdp_pcfg.trees import Tree

PHRASE, TAG, PARTIAL = range(3)
# Sentinel bracket index of the root.
OUTERMOST = -1


class FlatTrees(NamedTuple):
    """Concatenated trees. `sizes` has the word count and the bracket count of each tree."""

    sizes: Ints
    words: Array
    tags: Array
    labels: Array
    starts: Ints
    ends: Ints


class TreeShape(NamedTuple):
    """Nodes, children before their parents. Words and brackets are numbered through all trees."""

    # Tree t is `offsets[t]:offsets[t + 1]`.
    offsets: Ints
    # The parent of each bracket.
    enclosing: Ints
    node_type: Ints
    # A tag's word; otherwise the node's bracket.
    source: Ints
    left: Ints
    right: Ints
    # The brackets that lie between a unary node and its child, as a range.
    first_between: Ints
    end_between: Ints


def flatten_trees(trees: Sequence[Tree]) -> FlatTrees:
    """Concatenate the words, tags and brackets of `trees` into arrays."""
    brackets = [bracket for tree in trees for bracket in tree.brackets]
    return FlatTrees(
        np.array([(len(tree.words), len(tree.brackets)) for tree in trees]),
        np.array([word for tree in trees for word in tree.words], object),
        np.array([tag for tree in trees for tag in tree.tags], object),
        np.array([bracket.label for bracket in brackets], object),
        np.array([bracket.start for bracket in brackets], np.int64),
        np.array([bracket.end for bracket in brackets], np.int64),
    )


def mirror_trees(trees: FlatTrees) -> FlatTrees:
    """Reverse the word order of each tree."""
    word_trees, bracket_trees = (np.arange(len(column)).repeat(column) for column in trees.sizes.T)
    starts, ends = (
        trees.sizes[bracket_trees, 0] - boundary for boundary in (trees.ends, trees.starts)
    )
    words = np.lexsort((-np.arange(len(word_trees)), word_trees))
    order = np.lexsort((-starts, ends, bracket_trees))
    brackets = (column[order] for column in (trees.labels, starts, ends))
    return FlatTrees(trees.sizes, trees.words[words], trees.tags[words], *brackets)


def binarize_trees(trees: FlatTrees) -> TreeShape:
    """Binarize `trees` from the left."""
    sizes, _, _, _, starts, ends = trees
    offsets, enclosing = np.zeros(len(sizes) + 1, np.int64), np.full(len(starts), OUTERMOST)
    rows = np.zeros((2 * sizes[:, 0].sum() + len(starts), 6), np.int64)
    _fill_binary_nodes(sizes, starts, ends, offsets, enclosing, rows)
    return TreeShape(offsets, enclosing, *rows[: offsets[-1]].T)


@kernel
def _fill_binary_nodes(
    sizes: Ints, starts: Ints, ends: Ints, offsets: Ints, enclosing: Ints, rows: Ints
) -> None:
    """Shift-reduce: shift words onto a stack, and reduce at each bracket and at the root."""
    # A stack slot has a node and a first word. Brackets `chain_start` to `chain_end` are pending.
    node, word = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
    chain_start, chain_end = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
    row = first_word = first_bracket = 0
    for tree in range(len(sizes)):
        depth = shifted_count = 0
        last_bracket = first_bracket + sizes[tree, 1]
        for index in range(first_bracket, last_bracket + 1):
            bracket, start, end = OUTERMOST, 0, sizes[tree, 0]
            if index < last_bracket:
                bracket, start, end = index, starts[index], ends[index]
            while shifted_count < end:
                rows[row, 0], rows[row, 1] = TAG, first_word + shifted_count
                rows[row, 2] = rows[row, 3] = NO_CHILD
                node[depth], word[depth] = row, shifted_count
                chain_start[depth], chain_end[depth] = index, -1
                row, depth, shifted_count = row + 1, depth + 1, shifted_count + 1
            first_child = depth - 1
            while word[first_child] > start:
                first_child -= 1
            is_unary = first_child == depth - 1
            for slot in range(first_child, depth):
                if chain_end[slot] >= 0:
                    enclosing[chain_end[slot]] = bracket
                if (bracket == OUTERMOST) if is_unary else (chain_start[slot] <= chain_end[slot]):
                    rows[row, 0], rows[row, 1] = PHRASE, OUTERMOST if is_unary else chain_end[slot]
                    rows[row, 2], rows[row, 3] = node[slot], NO_CHILD
                    rows[row, 4], rows[row, 5] = chain_start[slot], chain_end[slot] + is_unary
                    node[slot], row = row, row + 1
            for slot in range(first_child + 1, depth):
                rows[row, 0], rows[row, 1] = PARTIAL if slot < depth - 1 else PHRASE, bracket
                rows[row, 2], rows[row, 3] = node[first_child], node[slot]
                node[first_child], chain_start[first_child], row = row, index + 1, row + 1
            chain_end[first_child], depth = index, first_child + 1
        first_word, first_bracket, offsets[tree + 1] = first_word + shifted_count, last_bracket, row
