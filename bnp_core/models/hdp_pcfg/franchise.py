"""The counts that remain when π, λ and φ are integrated out, and the seating of nodes.

A binary node is a customer of φ's restaurant, where each table sends one customer to the left
child's λ and one to the right's. A unary node goes straight to λ. Counts are float32, with the
parent's subsymbol last, so that they load as lanes.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.compilation.simd import allocate_aligned_zeros
from bnp_core.inference.forest import NO_CHILD
from bnp_core.models.hdp_pcfg.layout import Layout
from bnp_core.models.hdp_pcfg.treebank import Nodes

UNSEATED = -1
_END_OF_LIST, _UNLISTED = -1, -2


class Prior(NamedTuple):
    """The variables above the restaurants. Arrays are zero past a symbol's size."""

    # Each symbol's truncation.
    sizes: Ints
    # β, symbols × subsymbols.
    weights: Floats
    # m · g, groups × subsymbols, and each subsymbol's sum of pseudo-counts over its outcomes.
    pseudo_counts: Floats
    pseudo_totals: Floats
    child_concentration: float
    pair_concentration: float


class Counts(NamedTuple):
    """Sufficient statistics and seating of all restaurants."""

    outcomes: Floats
    subsymbols: Floats
    # Contexts × child's subsymbol × parent's, and the sum over the child's.
    children: Floats
    child_totals: Floats
    # Each rule has a row of `pairs` for each pair of children's subsymbols that it has used.
    pairs: Floats
    pair_children: Ints
    first_row: Ints
    num_rows: Ints
    row_of: Ints
    # Each cell of `pairs` has a linked list of tables, whose rows are customers and the next.
    first_table: Ints
    tables: Ints
    num_tables: Ints


def allocate_counts(layout: Layout, nodes: Nodes, width: int) -> Counts:
    """Allocate for one sweep, in which each node can open one more row and one more table."""
    num_rules, num_contexts = len(layout.contexts), len(layout.context_child)
    rule_counts = np.bincount(nodes.outcome[nodes.right != NO_CHILD], minlength=num_rules)
    first_row = np.append(0, np.cumsum(np.minimum(2 * rule_counts, width**2))).astype(np.int32)
    return Counts(
        outcomes=allocate_aligned_zeros(len(layout.symbol), width),
        subsymbols=allocate_aligned_zeros(layout.symbol.max() + 1, width),
        children=allocate_aligned_zeros(num_contexts, width, width),
        child_totals=allocate_aligned_zeros(num_contexts, width),
        pairs=allocate_aligned_zeros(first_row[-1], width),
        pair_children=np.zeros((first_row[-1], 2), np.uint8),
        first_row=first_row,
        num_rows=np.zeros(num_rules, np.int32),
        row_of=np.zeros((num_rules, width, width), np.uint16),
        first_table=np.empty((first_row[-1], width), np.int32),
        tables=np.empty((2 * rule_counts.sum() + 1, 2), np.int32),
        num_tables=np.zeros(1, np.int32),
    )


def clear_counts(counts: Counts, seats: Ints) -> None:
    """Empty the restaurants, reserving the table indices in `seats`."""
    for array in (counts.outcomes, counts.subsymbols, counts.children, counts.child_totals):
        array.fill(0)
    counts.num_rows.fill(0)
    counts.tables[:, 0], counts.tables[:, 1] = 0, _UNLISTED
    counts.num_tables[0] = seats.max() + 1


def renumber_seats(counts: Counts, seats: Ints) -> Ints:
    """Return `seats` with consecutive indices for the occupied tables."""
    new_indices = np.cumsum(counts.tables[:, 0] > 0, dtype=np.int32) - 1
    new_indices[UNSEATED] = UNSEATED  # the last table is never used
    return new_indices[seats]


@kernel(fastmath=True)
def count_nodes(
    rng: Generator,
    layout: Layout,
    nodes: Nodes,
    prior: Prior,
    counts: Counts,
    labels: Ints,
    seats: Ints,
    start: int,
    end: int,
    change: int | np.int64,
) -> float:
    """Add nodes to the counts (`change` 1), remove them (-1), or only evaluate them (0).

    Returns the sum of each node's log predictive probability, given the counts without it. An
    unseated node that is added draws its table.
    """
    children, totals, pairs = counts.children, counts.child_totals, counts.pairs
    tables, first_table = counts.tables, counts.first_table
    alpha_child, alpha_pair = prior.child_concentration, prior.pair_concentration
    log_probability, probability = 0.0, 1.0
    for position in range(end - start):
        node = end - 1 - position if change < 0 else start + position
        outcome, x = np.uint32(nodes.outcome[node]), labels[node]
        symbol = np.uint32(layout.symbol[outcome])
        if change < 0:
            counts.outcomes[outcome, x] -= 1
            counts.subsymbols[symbol, x] -= 1
        outcome_count = counts.outcomes[outcome, x]
        pseudo_count = prior.pseudo_counts[layout.group[outcome], x] * layout.base[outcome]
        total = counts.subsymbols[symbol, x] + prior.pseudo_totals[symbol, x]
        probability *= (outcome_count + pseudo_count) / total
        if change > 0:
            counts.outcomes[outcome, x] += 1
            counts.subsymbols[symbol, x] += 1
        if nodes.left[node] != NO_CHILD:
            is_binary = nodes.right[node] != NO_CHILD
            left, y = np.uint32(layout.contexts[outcome, 0]), labels[nodes.left[node]]
            right, z, row, table = left, y, -1, seats[node]
            if is_binary:
                right, z = np.uint32(layout.contexts[outcome, 1]), labels[nodes.right[node]]
                row = counts.first_row[outcome] + counts.row_of[outcome, y, z]
                # `row_of` is never cleared, so it counts only if the row points back.
                if (
                    counts.row_of[outcome, y, z] >= counts.num_rows[outcome]
                    or counts.pair_children[row, 0] != y
                    or counts.pair_children[row, 1] != z
                ):
                    row = -1
            if change < 0:
                if is_binary:
                    pairs[row, x] -= 1
                    tables[table, 0] -= 1
                if not is_binary or tables[table, 0] == 0:
                    children[left, y, x] -= 1
                    totals[left, x] -= 1
                    children[right, z, x] -= is_binary
                    totals[right, x] -= is_binary
            weight = prior.weights[layout.context_child[left], y]
            new_table_weight = children[left, y, x] + alpha_child * weight
            new_table_weight /= totals[left, x] + alpha_child
            seated_count = 0.0 if row < 0 else pairs[row, x]
            if is_binary:
                weight = prior.weights[layout.context_child[right], z]
                new_table_weight *= alpha_pair * (children[right, z, x] + alpha_child * weight)
                new_table_weight /= totals[right, x] + alpha_child
                probability /= outcome_count + alpha_pair
            probability *= seated_count + new_table_weight
            if change > 0:
                if is_binary:
                    if row < 0:
                        counts.row_of[outcome, y, z] = counts.num_rows[outcome]
                        row = counts.first_row[outcome] + counts.num_rows[outcome]
                        counts.num_rows[outcome] += 1
                        counts.pair_children[row, 0], counts.pair_children[row, 1] = y, z
                        for column in range(pairs.shape[1]):
                            pairs[row, column], first_table[row, column] = 0.0, _END_OF_LIST
                    if table == UNSEATED:
                        table = first_table[row, x]
                        remainder = rng.random() * (seated_count + new_table_weight)
                        while table != _END_OF_LIST and remainder >= tables[table, 0]:
                            remainder -= tables[table, 0]
                            table = tables[table, 1]
                        if table == _END_OF_LIST:
                            table = counts.num_tables[0]
                            counts.num_tables[0] += 1
                        seats[node] = table
                    if tables[table, 1] == _UNLISTED:
                        tables[table, 1], first_table[row, x] = first_table[row, x], table
                    pairs[row, x] += 1
                    tables[table, 0] += 1
                if not is_binary or tables[table, 0] == 1:
                    children[left, y, x] += 1
                    totals[left, x] += 1
                    children[right, z, x] += is_binary
                    totals[right, x] += is_binary
        if probability < 1e-100:
            log_probability, probability = log_probability + math.log(probability), 1.0
    return log_probability + math.log(probability)
