"""A packed forest: many trees of one sentence, sharing their parts."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnp_core.arrays import Bools, Floats, Ints
from bnp_core.compilation.kernel import kernel

NO_CHILD = -1
# Sentinel rule indices: the edge emits a word (LEAF), or is an identity on its one child.
LEAF, IDENTITY = -1, -2


class Forest(NamedTuple):
    """Items are symbols over spans, with parents before children, so item 0 is the root.

    The incoming edges of item i are `first_edge[i]:first_edge[i + 1]`. All arrays are int32.
    """

    first_edge: Ints
    symbol: Ints
    start: Ints
    end: Ints
    rule: Ints
    left: Ints
    right: Ints


def concatenate_forests(forests: Sequence[Forest]) -> tuple[Forest, Ints]:
    """Concatenate forests. Returns the combined forest and the index of each root item."""
    roots = np.cumsum([0] + [len(forest.symbol) for forest in forests[:-1]])
    sizes = [len(forest.rule) for forest in forests]
    degrees = np.concatenate([[0], *(np.diff(forest.first_edge) for forest in forests)])
    _, symbol, start, end, rule, left, right = map(np.concatenate, zip(*forests))
    shifts = np.repeat(roots, sizes).astype(np.int32)
    left, right = (np.where(child == NO_CHILD, child, child + shifts) for child in (left, right))
    return Forest(np.cumsum(degrees, dtype=np.int32), symbol, start, end, rule, left, right), roots


def find_leaf_items(forest: Forest) -> Ints:
    """Return the indices of the items that emit a word."""
    return np.flatnonzero(forest.rule.take(forest.first_edge[:-1]) == LEAF)


def prune_forest(forest: Forest, posteriors: Floats, threshold: float) -> tuple[Forest, Bools]:
    """Keep the reachable edges with a posterior above `threshold`, and each item's best edge.

    Returns the pruned forest and a boolean mask of the kept edges.
    """
    items, edges, kept = _prune_edges(forest, posteriors, threshold)
    return Forest(items[0], *items[1:, :-1], *edges), kept


def find_best_tree(forest: Forest, scores: Floats) -> tuple[Forest, Bools]:
    """Return the Viterbi tree under the edge `scores`, as a forest, and its edge mask."""
    return prune_forest(forest, _compute_viterbi_scores(forest, scores), math.inf)


@kernel
def _prune_edges(forest: Forest, values: Floats, threshold: float) -> tuple[Ints, Ints, Bools]:
    """Return the pruned forest's item arrays and edge arrays, and the mask of kept edges."""
    first_edge, symbol, start, end, rule, left, right = forest
    kept = np.zeros(len(values), np.bool_)
    # The extra last element is indexed by NO_CHILD.
    is_reached = np.zeros(len(first_edge), np.bool_)
    new_indices = np.empty(len(first_edge), np.int32)
    is_reached[0], new_indices[NO_CHILD] = True, NO_CHILD
    num_items = num_edges = 0
    for item in range(len(symbol)):
        if is_reached[item]:
            new_indices[item] = num_items
            num_items += 1
            best_edge = first_edge[item]
            for edge in range(best_edge, first_edge[item + 1]):
                if values[edge] > values[best_edge]:
                    best_edge = edge
            for edge in range(first_edge[item], first_edge[item + 1]):
                if edge == best_edge or values[edge] > threshold:
                    kept[edge] = is_reached[left[edge]] = is_reached[right[edge]] = True
                    num_edges += 1
    items, edges = np.empty((4, num_items + 1), np.int32), np.empty((3, num_edges), np.int32)
    items[0, num_items], num_edges = num_edges, 0
    for item in range(len(symbol)):
        if is_reached[item]:
            new_item = new_indices[item]
            items[0, new_item], items[1, new_item] = num_edges, symbol[item]
            items[2, new_item], items[3, new_item] = start[item], end[item]
            for edge in range(first_edge[item], first_edge[item + 1]):
                if kept[edge]:
                    edges[0, num_edges], edges[1, num_edges] = rule[edge], new_indices[left[edge]]
                    edges[2, num_edges] = new_indices[right[edge]]
                    num_edges += 1
    return items, edges, kept


@kernel
def _compute_viterbi_scores(forest: Forest, scores: Floats) -> Floats:
    """For each edge, the highest total score of a subtree that begins with it."""
    totals = np.empty(len(scores))
    maxima = np.zeros(len(forest.first_edge))
    for item in range(len(forest.symbol) - 1, -1, -1):
        maxima[item] = -math.inf
        for edge in range(forest.first_edge[item], forest.first_edge[item + 1]):
            totals[edge] = scores[edge] + maxima[forest.left[edge]] + maxima[forest.right[edge]]
            maxima[item] = max(maxima[item], totals[edge])
    return totals
