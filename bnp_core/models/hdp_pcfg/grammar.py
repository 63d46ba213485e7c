"""A fitted HDP-PCFG: counts averaged over a chain's draws, and the probabilities they predict."""

import operator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.compilation.simd import allocate_aligned_zeros
from bnp_core.inference.forest import NO_CHILD
from bnp_core.inference.inside_outside import RefinedRules
from bnp_core.models.hdp_pcfg.layout import GrammarStructure, Layout
from bnp_core.models.hdp_pcfg.span_network import SpanNetwork
from bnp_core.models.hdp_pcfg.spelling import SpellingModel
from bnp_core.models.hdp_pcfg.treebank import Backbone


@dataclass(frozen=True)
class SparseArray:
    """Sorted flat indices (`cells`) and values of the nonzero elements of an array."""

    cells: Ints
    values: Floats

    @staticmethod
    def from_dense(array: Floats) -> "SparseArray":
        """Extract the nonzero elements of `array`."""
        cells = np.flatnonzero(array != 0)
        return SparseArray(cells, array.ravel()[cells])

    def __add__(self, other: "SparseArray") -> "SparseArray":
        indices = np.searchsorted(self.cells, other.cells)
        is_new = np.append(self.cells, -1)[indices] != other.cells
        values = self.values.copy()
        values[indices[~is_new]] += other.values[~is_new]
        return SparseArray(
            np.insert(self.cells, indices[is_new], other.cells[is_new]),
            np.insert(values, indices[is_new], other.values[is_new]),
        )

    def __truediv__(self, divisor: int) -> "SparseArray":
        return SparseArray(self.cells, self.values / divisor)

    def to_dense(self, *shape: int) -> Floats:
        """Return a float32 array of the given `shape`."""
        array = np.zeros(shape, np.float32)
        array.ravel()[self.cells] = self.values
        return array


class Grammar(NamedTuple):
    """The last axis of every array is the parent's subsymbol, as wide as `weights`."""

    sizes: Ints
    # β, and m · g for each group of outcomes, and m alone for spellings that a tag never had.
    weights: Floats
    pseudo_counts: Floats
    strengths: Floats
    # α_child and α_pair.
    concentrations: Floats
    # Outcomes × x, contexts × y × x, and rules × y × z × x.
    outcomes: SparseArray
    children: SparseArray
    pairs: SparseArray


class GrammarSum(NamedTuple):
    """The sum of a chain's kept draws."""

    draws: int
    sums: Grammar

    def add_draw(self, draw: Grammar) -> "GrammarSum":
        """Return the sum with one more draw."""
        sums = map(operator.add, self.sums[1:], draw[1:])
        return GrammarSum(self.draws + 1, Grammar(draw.sizes, *sums))

    def compute_mean(self) -> Grammar:
        """Return the mean of the draws."""
        means: list[Any] = [field / self.draws for field in self.sums[1:]]
        return Grammar(self.sums.sizes, *means)


class GrammarSet(NamedTuple):
    """Grammars that share a binarization, and an optional small grammar for pruning."""

    structure: GrammarStructure
    grammars: list[Grammar]
    pruning: Grammar | None = None


@dataclass(frozen=True)
class ParsingModel:
    """The first set reads from left to right."""

    spelling: SpellingModel
    sets: list[GrammarSet]
    network: SpanNetwork | None = None

    def limit_grammars(self, count: int | None) -> "ParsingModel":
        """Keep the first `count` grammars, round-robin over the sets; None keeps all."""
        if count is None:
            return self
        set_count = len(self.sets)
        sets = [
            grammar_set._replace(
                grammars=grammar_set.grammars[: len(range(index, count, set_count))]
            )
            for index, grammar_set in enumerate(self.sets[:count])
        ]
        return replace(self, sets=sets)


class RefinedGrammar(NamedTuple):
    """A grammar as the parser uses it.

    `emissions` is P(word | subsymbol) / P(word | tag). It has a row for each outcome, then one for
    new words in each group, then one for any other word of each symbol.
    """

    rules: RefinedRules
    emissions: Floats


def sum_rows(groups: Ints, rows: Floats, num_groups: int) -> Floats:
    """The sum of the rows in each group, in double precision."""
    sums = np.zeros((num_groups, rows.shape[1]))
    _add_rows(groups.astype(np.int64, copy=False), rows, sums)
    return sums


@kernel
def _add_rows(groups: Ints, rows: Floats, sums: Floats) -> None:
    for index in range(len(rows)):
        row, group_sum = rows[index], sums[groups[index]]
        for column in range(len(row)):
            group_sum[column] += row[column]


def _normalize_emissions(layout: Layout, likelihoods: Floats, node_counts: Floats) -> Floats:
    """Scale the rows of `RefinedGrammar.emissions`, given how often each subsymbol is used."""
    row_symbols = np.concatenate([layout.symbol, layout.group_symbol, np.arange(len(node_counts))])
    shares = (node_counts / node_counts.sum(axis=1, keepdims=True)).astype(np.float32)
    means = np.einsum("rx,rx->r", likelihoods, shares[row_symbols])
    emissions: Floats = (likelihoods / np.maximum(means, 1e-30)[:, None]).astype(np.float32)
    return emissions


def build_refined_grammar(
    backbone: Backbone, layout: Layout, grammar: Grammar, min_pair_count: float
) -> RefinedGrammar:
    """The predictive probabilities of the restaurants, at their average counts.

    A child pair with a count below `min_pair_count` is moved to the factorized term.
    """
    width, num_rules = grammar.weights.shape[1], len(backbone.rules)
    alpha_child, alpha_pair = grammar.concentrations.tolist()
    counts = grammar.outcomes.to_dense(len(layout.symbol), width)
    node_counts = sum_rows(layout.symbol, counts, len(grammar.sizes))
    group_masses = grammar.pseudo_counts * layout.group_mass[:, None]
    totals = (
        node_counts + sum_rows(layout.group_symbol, group_masses, len(node_counts)) + 1e-30
    ).astype(np.float32)
    pseudo_counts = grammar.pseudo_counts[layout.group] * layout.base[:, None]
    probabilities = (counts + pseudo_counts) / totals[layout.symbol]
    unseen = (grammar.pseudo_counts / totals[layout.group_symbol], grammar.strengths / totals)
    emissions = _normalize_emissions(layout, np.concatenate([probabilities, *unseen]), node_counts)

    children = grammar.children.to_dense(len(layout.context_child), width, width)
    children += alpha_child * grammar.weights[layout.context_child][:, :, None]
    children /= children.sum(axis=1, keepdims=True)

    rows, row_ids = np.unique(grammar.pairs.cells // width, return_inverse=True)
    pairs = np.zeros((len(rows), width), np.float32)
    pairs[row_ids, grammar.pairs.cells % width] = grammar.pairs.values
    is_frequent = pairs.sum(axis=1) >= min_pair_count
    rows, pairs, kept = rows[is_frequent], pairs[is_frequent], is_frequent[row_ids]
    cells = grammar.pairs.cells[kept]
    cells = cells // width**3 * width + cells % width
    seated = np.bincount(cells, grammar.pairs.values[kept], num_rules * width).reshape(-1, width)
    # Unary rules have no pairs, so all of their probability is in the factorized term.
    per_customer = probabilities[:num_rules] / (counts[:num_rules] + alpha_pair)
    smooth = per_customer * (np.maximum(counts[:num_rules] - seated, 0) + alpha_pair)
    pairs *= per_customer[rows // width**2]

    return RefinedGrammar(
        assemble_rules(layout, grammar.sizes, smooth, children, rows, pairs), emissions
    )


def assemble_rules(
    layout: Layout, sizes: Ints, smooth: Floats, children: Floats, rows: Ints, pairs: Floats
) -> RefinedRules:
    """Pack the weights. `rows` has the sorted index in rules × y × z of each row of `pairs`."""
    (num_rules, width), child_sizes = smooth.shape, sizes[layout.context_child]
    is_active = np.arange(width) < child_sizes[:, None]
    weights = allocate_aligned_zeros(num_rules + child_sizes.sum() + len(rows), width)
    np.concatenate([smooth, children[is_active], pairs], out=weights)
    first_rows = num_rules + np.cumsum(child_sizes) - child_sizes
    first_pair = len(weights) - len(rows) + np.searchsorted(rows // width**2, range(num_rules + 1))
    left, right = layout.contexts.T
    right_size = np.where(right == NO_CHILD, 0, child_sizes[right])
    spans = [first_rows[left], child_sizes[left], first_rows[right], right_size, first_pair[:-1]]
    pair_children = np.zeros((len(weights), 2), np.uint8)
    pair_children[first_pair[0] :] = np.stack([rows // width % width, rows % width], axis=1)
    row_ranges = np.stack([*spans, np.diff(first_pair)], axis=1).astype(np.int64)
    return RefinedRules(sizes, row_ranges, pair_children, weights)
