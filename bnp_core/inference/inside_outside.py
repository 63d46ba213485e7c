"""Inside-outside over a forest, for a grammar whose symbols have latent subsymbols."""

import math
from typing import NamedTuple

import numpy as np

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.compilation.simd import (
    LANES,
    allocate_aligned_zeros,
    broadcast_float32,
    load_vector,
    store_vector,
    sum_lanes,
    sum_weighted_rows,
)
from bnp_core.inference.forest import IDENTITY, LEAF, NO_CHILD, Forest

_LOG_ZERO = -1e30


class RefinedRules(NamedTuple):
    """The weight of A[x] → B[y] C[z] is smooth[x] · left[y, x] · right[z, x] + pair[(y, z), x].

    Each of those is a float32 row of `weights`, padded to whole lanes. Rule r's `smooth` is row r,
    and `row_ranges[r]` has the first row and the row count of `left`, `right` and `pair`. A
    unary rule has only `left`. For a row of `pair`, `children[row]` holds y and z.
    """

    sizes: Ints
    row_ranges: Ints
    children: Ints
    weights: Floats


class Messages(NamedTuple):
    """`inside` and `outside` are items × subsymbols, scaled so that their product is a posterior.

    An edge's part of its item's inside is its rule applied to its children's, times its `factor`.
    """

    inside: Floats
    outside: Floats
    log_scales: Floats
    factors: Floats
    posteriors: Floats
    # For each edge: the messages from its left and right child, and its unscaled inside.
    parts: Floats


def run_inside_outside(
    forest: Forest,
    rules: RefinedRules,
    leaves: Floats,
    roots: Ints,
    negligible: float = 1e-7,
    edge_log_weights: Floats | None = None,
) -> Messages:
    """Compute edge posteriors. `leaves` has a row of likelihoods for each LEAF edge, in order.

    A root has just one subsymbol, so its log scale is its log likelihood. An edge whose
    posterior is below `negligible` is skipped in the outside pass. `edge_log_weights` has a
    further factor for each edge.
    """
    num_items, num_edges, width = len(forest.symbol), len(forest.rule), rules.weights.shape[1]
    rows = allocate_aligned_zeros(2 * num_items + 3 * num_edges, width)
    messages = Messages(
        rows[:num_items],
        rows[num_items : 2 * num_items],
        np.empty(num_items),
        np.empty(num_edges, np.float32),
        np.zeros(num_edges) if edge_log_weights is None else edge_log_weights.astype(float),
        rows[2 * num_items :].reshape(num_edges, 3, width),
    )
    _compute_inside(forest, rules, leaves, messages, np.empty(width**2, np.float32))
    _compute_outside(forest, rules, messages, roots, negligible)
    return messages


@kernel(fastmath=True)
def _compute_inside(
    forest: Forest, rules: RefinedRules, leaves: Floats, messages: Messages, products: Floats
) -> None:
    inside, _, log_scales, factors, edge_scales, parts = messages  # initially log weights
    first_edge, symbols, _, _, edge_rules, lefts, rights = forest
    sizes, row_ranges, children, weights = rules
    width, leaf = inside.shape[1], len(leaves)
    for item in range(len(inside) - 1, -1, -1):
        edge_start, edge_end = first_edge[item], first_edge[item + 1]
        log_scale = _LOG_ZERO
        for edge in range(edge_start, edge_end):
            left, right = lefts[edge], rights[edge]
            left_scale = 0.0 if left == NO_CHILD else log_scales[left]
            edge_scales[edge] += left_scale if right == NO_CHILD else left_scale + log_scales[right]
            log_scale = max(log_scale, edge_scales[edge])
        mass = np.float32(0.0)
        for edge in range(edge_start, edge_end):
            rule, left, right = edge_rules[edge], lefts[edge], rights[edge]
            factors[edge] = math.exp(np.float32(edge_scales[edge] - log_scale))
            leaf -= rule == LEAF
            if right != NO_CHILD:
                left_item, right_item = np.uint32(left), np.uint32(right)
                for offset in range(np.uint32(row_ranges[rule, 5])):
                    pair = np.uint32(row_ranges[rule, 4] + offset)
                    y, z = children[pair, 0], children[pair, 1]
                    products[offset] = inside[left_item, y] * inside[right_item, z]
            for block in range(0, sizes[symbols[item]], LANES):
                part_index = 3 * edge * width + block
                if rule == LEAF:
                    edge_inside = load_vector(leaves, leaf * width + block)
                elif rule == IDENTITY:
                    edge_inside = load_vector(inside, left * width + block)
                else:
                    smooth = load_vector(weights, rule * width + block)
                    row, count = row_ranges[rule, 0] * width + block, row_ranges[rule, 1]
                    edge_inside = smooth * sum_weighted_rows(
                        weights, row, width, count, inside, left * width
                    )
                    if right != NO_CHILD:
                        row, count = row_ranges[rule, 2] * width + block, row_ranges[rule, 3]
                        right_message = sum_weighted_rows(
                            weights, row, width, count, inside, right * width
                        )
                        store_vector(parts, part_index, edge_inside)
                        store_vector(parts, part_index + width, smooth * right_message)
                        row, count = row_ranges[rule, 4] * width + block, row_ranges[rule, 5]
                        edge_inside = edge_inside * right_message
                        edge_inside += sum_weighted_rows(weights, row, width, count, products, 0)
                    else:
                        store_vector(parts, part_index + width, smooth)
                store_vector(parts, part_index + 2 * width, edge_inside)
                edge_inside = edge_inside * broadcast_float32(factors[edge])
                index = item * width + block
                store_vector(inside, index, load_vector(inside, index) + edge_inside)
                mass += sum_lanes(edge_inside)
        is_possible = mass > 1e-30
        log_scales[item] = log_scale + math.log(mass) if is_possible else _LOG_ZERO
        normalizer = 1.0 / mass if is_possible else 0.0
        for block in range(item * width, (item + 1) * width, LANES):
            store_vector(inside, block, load_vector(inside, block) * broadcast_float32(normalizer))
        for edge in range(edge_start, edge_end):
            factors[edge] *= normalizer


@kernel(fastmath=True)
def _compute_outside(
    forest: Forest, rules: RefinedRules, messages: Messages, roots: Ints, negligible: float
) -> None:
    inside, outside, _, factors, posteriors, parts = messages
    first_edge, symbols, _, _, edge_rules, lefts, rights = forest
    sizes, row_ranges, children, weights = rules
    width = inside.shape[1]
    # The extra last element is indexed by NO_CHILD.
    is_reached = np.zeros(len(inside) + 1, np.bool_)
    for root in roots:
        outside[root, 0], is_reached[root] = 1.0, True
    for edge in range(len(posteriors)):
        posteriors[edge] = 0.0
    for item in range(len(inside)):
        if not is_reached[item]:
            continue
        for edge in range(first_edge[item], first_edge[item + 1]):
            rule, left, right = edge_rules[edge], lefts[edge], rights[edge]
            factor = broadcast_float32(factors[edge])
            for block in range(0, sizes[symbols[item]], LANES):
                part_index = 3 * edge * width + block
                edge_outside = load_vector(outside, item * width + block) * factor
                share = sum_lanes(edge_outside * load_vector(parts, part_index + 2 * width))
                posteriors[edge] += share
                if rule == LEAF or share < negligible:
                    continue
                is_reached[left] = is_reached[right] = True
                if rule == IDENTITY:
                    index = left * width + block
                    store_vector(outside, index, load_vector(outside, index) + edge_outside)
                    continue
                for side in range(1 + (right != NO_CHILD)):
                    message = edge_outside * load_vector(parts, part_index + (1 - side) * width)
                    child = np.uint32(right if side else left)
                    first_row = row_ranges[rule, 2 * side]
                    for y in range(np.uint32(row_ranges[rule, 2 * side + 1])):
                        row = load_vector(weights, (first_row + y) * width + block)
                        outside[child, y] += sum_lanes(message * row)
                left_item, right_item = np.uint32(left), np.uint32(right)
                for offset in range(np.uint32(row_ranges[rule, 5])):
                    pair = np.uint32(row_ranges[rule, 4] + offset)
                    y, z = children[pair, 0], children[pair, 1]
                    value = sum_lanes(edge_outside * load_vector(weights, pair * width + block))
                    outside[left_item, y] += value * inside[right_item, z]
                    outside[right_item, z] += value * inside[left_item, y]


@kernel(fastmath=True)
def add_expected_counts(
    forest: Forest,
    rules: RefinedRules,
    messages: Messages,
    outcomes: Ints,
    by_outcome: Floats,
    by_row: Floats,
) -> None:
    """Add each edge's posterior over subsymbols to its row of `by_outcome`, and to `by_row`.

    `by_row` is shaped like the weights. Binary rules must have all their weight in pairs.
    """
    inside, outside, _, factors, _, parts = messages
    first_edge, symbols, _, _, edge_rules, lefts, rights = forest
    sizes, row_ranges, children, weights = rules
    width = inside.shape[1]
    for item in range(len(inside)):
        for edge in range(first_edge[item], first_edge[item + 1]):
            rule, left, right = edge_rules[edge], lefts[edge], rights[edge]
            factor = broadcast_float32(factors[edge])
            for block in range(0, 0 if rule == IDENTITY else sizes[symbols[item]], LANES):
                edge_outside = load_vector(outside, item * width + block) * factor
                index = outcomes[edge] * width + block
                edge_inside = load_vector(parts, (3 * edge + 2) * width + block)
                counts = edge_outside * edge_inside
                store_vector(by_outcome, index, load_vector(by_outcome, index) + counts)
                if rule == LEAF:
                    continue
                first_row, count = row_ranges[rule, 4], row_ranges[rule, 5]
                if right == NO_CHILD:
                    first_row, count = row_ranges[rule, 0], row_ranges[rule, 1]
                    edge_outside = edge_outside * load_vector(weights, rule * width + block)
                for row in range(first_row, first_row + count):
                    if right == NO_CHILD:
                        child_inside = inside[left, row - first_row]
                    else:
                        y, z = children[row, 0], children[row, 1]
                        child_inside = inside[left, y] * inside[right, z]
                    index = row * width + block
                    counts = edge_outside * load_vector(weights, index)
                    counts = counts * broadcast_float32(child_inside)
                    store_vector(by_row, index, load_vector(by_row, index) + counts)
