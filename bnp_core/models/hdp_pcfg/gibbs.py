"""Blocked Gibbs sampling of each tree's subsymbols: an inside pass, then a draw from the top down.

The proposal uses the counts of all other trees. It ignores that a tree's own nodes depend on each
other, which a Metropolis-Hastings test corrects (Johnson, Griffiths and Goldwater 2007).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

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
from bnp_core.inference.forest import NO_CHILD
from bnp_core.models.hdp_pcfg.franchise import UNSEATED, Counts, Prior, count_nodes
from bnp_core.models.hdp_pcfg.layout import Layout
from bnp_core.models.hdp_pcfg.treebank import Nodes


class TreeBuffers(NamedTuple):
    """Work arrays for one tree. `masses` has the left, right and seated terms of each inside."""

    inside: Floats
    masses: Floats
    products: Floats
    labels: Ints
    seats: Ints
    # For every tree: its log probability given the others, with its subsymbols summed out.
    log_predictives: Floats


def allocate_buffers(nodes: Nodes, width: int) -> TreeBuffers:
    """Allocate work arrays for the largest tree in `nodes`."""
    max_node_count = int(np.diff(nodes.offsets).max())
    return TreeBuffers(
        allocate_aligned_zeros(max_node_count, width),
        allocate_aligned_zeros(max_node_count, 3, width),
        allocate_aligned_zeros(width * width),
        np.empty(max_node_count, np.uint8),
        np.empty(max_node_count, np.int32),
        np.empty(len(nodes.offsets) - 1),
    )


@kernel
def resample_trees(
    rng: Generator,
    layout: Layout,
    nodes: Nodes,
    prior: Prior,
    counts: Counts,
    labels: Ints,
    seats: Ints,
    buffers: TreeBuffers,
    exact: bool,
) -> None:
    """Redraw every tree's `labels` and `seats`; unless `exact`, all proposals are accepted."""
    # Integer literals would each trigger a separate specialization of `count_nodes`.
    remove, evaluate, add = np.int64(-1), np.int64(0), np.int64(1)
    for tree in range(len(nodes.offsets) - 1):
        start, end = nodes.offsets[tree] + 0, nodes.offsets[tree + 1] + 0  # widened to int64
        arguments = rng, layout, nodes, prior, counts, labels, seats, start, end
        old_log_ratio = count_nodes(*arguments, remove)
        if exact:
            old_log_ratio -= count_nodes(*arguments, evaluate)
        for node in range(start, end):
            buffers.labels[node - start], buffers.seats[node - start] = labels[node], seats[node]
            seats[node] = UNSEATED
        log_predictive = _compute_inside(layout, nodes, prior, counts, buffers, start, end)
        buffers.log_predictives[tree] = log_predictive
        _draw_labels(rng, layout, nodes, prior, counts, buffers, labels, start, end)
        new_log_ratio = 0.0
        if exact:
            new_log_ratio -= count_nodes(*arguments, evaluate)
        new_log_ratio += count_nodes(*arguments, add)
        if not exact or new_log_ratio - old_log_ratio > -rng.standard_exponential():
            continue
        count_nodes(*arguments, remove)
        for node in range(start, end):
            labels[node], seats[node] = buffers.labels[node - start], buffers.seats[node - start]
        count_nodes(*arguments, add)


@kernel(fastmath=True)
def _compute_inside(
    layout: Layout,
    nodes: Nodes,
    prior: Prior,
    counts: Counts,
    buffers: TreeBuffers,
    start: int,
    end: int,
) -> float:
    """Fill `buffers` with normalized inside vectors, and return the tree's log probability."""
    log_probability, probability = 0.0, 1.0
    inside, masses, products = buffers.inside, buffers.masses, buffers.products
    width = inside.shape[1]
    alpha_child = broadcast_float32(prior.child_concentration)
    alpha_pair = broadcast_float32(prior.pair_concentration)
    for node in range(end - 1, start - 1, -1):
        outcome, local_node = nodes.outcome[node], node - start
        symbol, left, right = layout.symbol[outcome], nodes.left[node], nodes.right[node]
        first_row = num_rows = 0
        if right != NO_CHILD:
            first_row, num_rows = counts.first_row[outcome], counts.num_rows[outcome]
            left_row, right_row = np.uint32(left - start), np.uint32(right - start)
            for offset in range(np.uint32(num_rows)):
                row = np.uint32(first_row + offset)
                y, z = counts.pair_children[row, 0], counts.pair_children[row, 1]
                products[offset] = inside[left_row, y] * inside[right_row, z]
        mass = broadcast_float32(0.0)
        for block in range(0, prior.sizes[symbol], LANES):
            outcome_counts = load_vector(counts.outcomes, outcome * width + block)
            pseudo_counts = load_vector(prior.pseudo_counts, layout.group[outcome] * width + block)
            index = symbol * width + block
            numerator = outcome_counts + pseudo_counts * broadcast_float32(layout.base[outcome])
            denominator = load_vector(counts.subsymbols, index)
            denominator += load_vector(prior.pseudo_totals, index)
            new_table_weight = broadcast_float32(1.0)
            for side in range(0 if left == NO_CHILD else 1 + (right != NO_CHILD)):
                context = layout.contexts[outcome, side]
                child = ((right if side else left) - start) * width
                child_symbol = layout.context_child[context]
                prior_mass = broadcast_float32(0.0)
                for lane in range(0, prior.sizes[child_symbol], LANES):
                    weights = load_vector(prior.weights, child_symbol * width + lane)
                    prior_mass += load_vector(inside, child + lane) * weights
                row_start = context * width * width + block
                child_mass = sum_weighted_rows(
                    counts.children, row_start, width, prior.sizes[child_symbol], inside, child
                )
                child_mass += alpha_child * broadcast_float32(sum_lanes(prior_mass))
                store_vector(masses, (3 * local_node + side) * width + block, child_mass)
                totals = load_vector(counts.child_totals, context * width + block)
                new_table_weight = new_table_weight * child_mass / (totals + alpha_child)
            if right != NO_CHILD:
                row_start = first_row * width + block
                seated = sum_weighted_rows(counts.pairs, row_start, width, num_rows, products, 0)
                new_table_weight = seated + alpha_pair * new_table_weight
                store_vector(masses, (3 * local_node + 2) * width + block, seated)
                denominator = denominator * (outcome_counts + alpha_pair)
            value = numerator * new_table_weight / denominator
            store_vector(inside, local_node * width + block, value)
            mass += value
        scale = broadcast_float32(1.0 / sum_lanes(mass))
        for block in range(local_node * width, local_node * width + prior.sizes[symbol], LANES):
            store_vector(inside, block, load_vector(inside, block) * scale)
        probability *= sum_lanes(mass)
        if probability < 1e-100:
            log_probability, probability = log_probability + math.log(probability), 1.0
    return log_probability + math.log(probability)


@kernel(fastmath=True)
def _draw_labels(
    rng: Generator,
    layout: Layout,
    nodes: Nodes,
    prior: Prior,
    counts: Counts,
    buffers: TreeBuffers,
    labels: Ints,
    start: int,
    end: int,
) -> None:
    """Children copy a seated pair, or else each is drawn from its λ."""
    inside, masses, alpha = buffers.inside, buffers.masses, prior.child_concentration
    for node in range(start, end):
        left, right = nodes.left[node], nodes.right[node]
        if left == NO_CHILD:
            continue
        outcome, x, local_node = nodes.outcome[node], labels[node], node - start
        if right != NO_CHILD:
            new_table_weight = prior.pair_concentration
            for side in range(2):
                new_table_weight *= masses[local_node, side, x]
                new_table_weight /= counts.child_totals[layout.contexts[outcome, side], x] + alpha
            remainder = rng.random() * (masses[local_node, 2, x] + new_table_weight)
            if remainder < masses[local_node, 2, x]:
                left_row, right_row = np.uint32(left - start), np.uint32(right - start)
                for offset in range(counts.num_rows[outcome]):
                    row = np.uint32(counts.first_row[outcome] + offset)
                    y, z = counts.pair_children[row, 0], counts.pair_children[row, 1]
                    remainder -= counts.pairs[row, x] * inside[left_row, y] * inside[right_row, z]
                    if remainder < 0:
                        labels[left], labels[right] = y, z
                        break
                if remainder < 0:
                    continue
        for side in range(1 + (right != NO_CHILD)):
            context, child = layout.contexts[outcome, side], right if side else left
            child_symbol = layout.context_child[context]
            remainder = rng.random() * masses[local_node, side, x]
            for y in range(prior.sizes[child_symbol]):
                weight = counts.children[context, y, x] + alpha * prior.weights[child_symbol, y]
                remainder -= weight * inside[child - start, y]
                labels[child] = y
                if remainder < 0:
                    break
