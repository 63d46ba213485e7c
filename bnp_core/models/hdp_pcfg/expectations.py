"""Learning from expected counts, which mean-field inference and EM share.

They differ only in how counts become weights. Both start with one subsymbol and divide it.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.simd import allocate_aligned_zeros, pad_to_lanes
from bnp_core.inference.chains import Sampler
from bnp_core.inference.forest import LEAF, NO_CHILD, Forest
from bnp_core.inference.inside_outside import add_expected_counts, run_inside_outside
from bnp_core.models.hdp_pcfg.grammar import (
    Grammar,
    GrammarSum,
    SparseArray,
    assemble_rules,
    sum_rows,
)
from bnp_core.models.hdp_pcfg.layout import GrammarStructure, Layout
from bnp_core.models.hdp_pcfg.treebank import Nodes

_TREES_PER_BATCH = 200
# A pair of subsymbols with a smaller expected count is pruned permanently.
_MIN_COUNT = 1e-4
_SPLIT_NOISE = 0.3


class Batch(NamedTuple):
    """Several sentences in one forest, with the outcome of each edge."""

    forest: Forest
    roots: Ints
    outcomes: Ints


def build_batches(layout: Layout, nodes: Nodes) -> list[Batch]:
    """Each tree is a forest with one edge for each item."""
    batches = []
    for start, end in pairwise([*nodes.offsets[:-1:_TREES_PER_BATCH], nodes.offsets[-1]]):
        outcomes = nodes.outcome[start:end]
        left, right = (np.maximum(child[start:end] - start, NO_CHILD) for child in nodes[2:])
        rules, symbols = np.where(left == NO_CHILD, LEAF, outcomes), layout.symbol[outcomes]
        edges = np.arange(end - start + 1, dtype=np.int32)
        forest = Forest(edges, symbols, edges, edges, rules, left, right)  # spans are not needed
        batches.append(Batch(forest, np.flatnonzero(symbols == 0), outcomes))
    return batches


class Tables(NamedTuple):
    """Counts or weights, with the parent's subsymbol last. `children` is for unary rules."""

    outcomes: Floats
    children: Floats
    pairs: Floats


@dataclass
class LearnerState:
    """`rows` indexes each row of the pair counts in rules × y × z. `weights` is β."""

    size: int
    counts: Tables
    rows: Ints
    weights: Floats
    log_normalizer: float = 0.0


class ExpectationLearner(Sampler[LearnerState, GrammarSum]):
    """An optimiser run as a chain: only the splits are random, and the last step is kept."""

    def __init__(
        self, structure: GrammarStructure, batches: Sequence[Batch], truncation: int
    ) -> None:
        self.structure, self.backbone, self.layout = structure, structure.backbone, structure.layout
        self.batches, self.truncation, self.width = batches, truncation, pad_to_lanes(truncation)
        self.num_rules = len(self.backbone.rules)

    @abstractmethod
    def compute_weights(self, state: LearnerState) -> Tables:
        """Return the weights of outcomes given a subsymbol, and of children given an outcome."""

    @abstractmethod
    def build_grammar(self, state: LearnerState) -> Grammar:
        """Return the grammar to parse with."""

    def get_sizes(self, state: LearnerState) -> Ints:
        """Return the subsymbol count of each symbol."""
        return np.array([1] + [state.size] * (len(self.backbone.labels) - 1), np.int32)

    def get_active_mask(self, state: LearnerState) -> Floats:
        """Return symbols × subsymbols: 1 within the current size, and 0 in the padding."""
        return (np.arange(self.width) < self.get_sizes(state)[:, None]).astype(np.float32)

    def to_sparse(
        self, state: LearnerState, counts: Tables
    ) -> tuple[SparseArray, SparseArray, SparseArray]:
        """Convert `counts` to the sparse arrays of `Grammar`."""
        tables = (np.where(table > _MIN_COUNT**2, table, 0).astype(np.float32) for table in counts)
        outcomes, children, pairs = map(SparseArray.from_dense, tables)
        cells = state.rows[pairs.cells // self.width] * self.width + pairs.cells % self.width
        return outcomes, children, SparseArray(cells, pairs.values)

    def start(self, rng: Generator) -> LearnerState:
        one_hot = np.eye(1, self.width, dtype=np.float32)
        outcomes = self.backbone.outcome_counts[:, None].astype(np.float32) * one_hot
        is_unary = self.layout.contexts[:, 1] == NO_CHILD
        children = np.zeros((len(self.layout.context_child), self.width, self.width), np.float32)
        np.add.at(
            children[:, 0], self.layout.contexts[is_unary, 0], outcomes[: self.num_rules][is_unary]
        )
        binary_rules = np.flatnonzero(~is_unary)
        weights = np.tile(one_hot, (len(self.backbone.labels), 1))
        counts = Tables(outcomes, children, outcomes[binary_rules])
        return LearnerState(1, counts, binary_rules * self.width**2, weights)

    def step(self, state: LearnerState, rng: Generator) -> LearnerState:
        return self.compute_expectations(state, self.compute_weights(state))

    def compute_expectations(self, state: LearnerState, weights: Tables) -> LearnerState:
        """The E step: return the state with the expected counts under `weights`."""
        layout = self.layout
        outcome_weights = weights.outcomes.astype(np.float32)
        rule_weights, sizes = outcome_weights[: self.num_rules], self.get_sizes(state)
        unary = rule_weights * (layout.contexts[:, 1:] == NO_CHILD)
        pairs = weights.pairs * rule_weights[state.rows // self.width**2]
        rules = assemble_rules(layout, sizes, unary, weights.children, state.rows, pairs)
        outcomes = allocate_aligned_zeros(*outcome_weights.shape)
        by_row = allocate_aligned_zeros(*rules.weights.shape)
        log_normalizer = 0.0
        for forest, roots, edge_outcomes in self.batches:
            leaves = outcome_weights[edge_outcomes[forest.rule == LEAF]]
            messages = run_inside_outside(forest, rules, leaves, roots)
            add_expected_counts(forest, rules, messages, edge_outcomes, outcomes, by_row)
            log_normalizer += messages.log_scales[roots].clip(-1e6).sum()
        first_pair = len(by_row) - len(state.rows)
        children = np.zeros_like(state.counts.children)
        children[:, : state.size] = by_row[self.num_rules : first_pair].reshape(
            len(children), state.size, self.width
        )
        is_kept = by_row[first_pair:].sum(axis=1) > _MIN_COUNT
        counts = Tables(outcomes, children, by_row[first_pair:][is_kept])
        return LearnerState(state.size, counts, state.rows[is_kept], state.weights, log_normalizer)

    def warm_up(self, state: LearnerState, rng: Generator, fraction: float) -> LearnerState:
        rounds = (self.truncation - 1).bit_length()
        while state.size < min(2 ** (1 + int(fraction * rounds)), self.truncation):
            state = self.double_subsymbols(state, rng)
        return self.step(state, rng)

    def double_subsymbols(self, state: LearnerState, rng: Generator) -> LearnerState:
        """Split every subsymbol in two, up to the truncation."""
        return self.split_subsymbols(state, rng, min(2 * state.size, self.truncation))

    def split_subsymbols(self, state: LearnerState, rng: Generator, new_size: int) -> LearnerState:
        """Split to `new_size` subsymbols; x takes a noisy equal share of x mod the old size."""
        width, old_size = self.width, state.size
        split_matrix = np.zeros((width, width), np.float32)
        split_matrix[np.arange(new_size) % old_size, np.arange(new_size)] = 1
        split_matrix /= np.maximum(split_matrix.sum(axis=1, keepdims=True), 1)

        def split_counts(table: Floats) -> Floats:
            noise = 2 * rng.random(table.shape, np.float32) - 1
            return (table @ split_matrix) * (1 + _SPLIT_NOISE * noise)

        rows, pairs = state.rows, state.counts.pairs
        for stride in (width, 1):
            shares = split_matrix[rows // stride % width]
            source, target = np.nonzero(shares)
            rows = rows[source] + (target - target % old_size) * stride
            pairs = pairs[source] * shares[source, target, None]
        order = np.argsort(rows)
        outcomes, children = state.counts.outcomes, split_matrix.T @ state.counts.children
        counts = Tables(split_counts(outcomes), split_counts(children), split_counts(pairs[order]))
        # The root is never split.
        counts.outcomes[self.layout.symbol == 0] = outcomes[self.layout.symbol == 0]
        return LearnerState(new_size, counts, rows[order], state.weights @ split_matrix)

    def sum_pairs_by_rule(self, state: LearnerState, pairs: Floats) -> Floats:
        """For each row of `pairs`, the sum over its rule's rows."""
        rules = state.rows // self.width**2
        return sum_rows(rules, pairs, self.num_rules).astype(np.float32)[rules]

    def trace(self, state: LearnerState) -> dict[str, float]:
        return {"log weight a node": state.log_normalizer / self.backbone.outcome_counts.sum()}

    def keep(self, state: LearnerState, kept: GrammarSum | None) -> GrammarSum:
        return GrammarSum(1, self.build_grammar(state))
