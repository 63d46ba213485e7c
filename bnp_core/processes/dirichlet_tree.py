"""A tree of Dirichlet processes in the weak limit (Teh, Jordan, Beal and Blei 2006).

    root ~ Dirichlet(γ/L, …, γ/L)
    node ~ Dirichlet(α · its parent's weights), level by level

Data choose components from the leaves' weights. Nodes of one level may share a concentration α.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.processes.dirichlet import GammaPrior, resample_top_level
from bnp_core.random.draws import MIN_WEIGHT, draw_dirichlet_rows
from bnp_core.random.tables import draw_table_counts

# A concentration's proposal takes one of these deviations, on the log scale.
_STEP_SIZES = (0.1, 0.3, 1.0)


class Level(NamedTuple):
    """For each node: its parent in the level above, and which concentration it uses."""

    parents: Ints
    sharing: Ints


class Tree(NamedTuple):
    """`levels` are those below the root, from the top down."""

    levels: Sequence[Level]
    root_prior: GammaPrior
    node_prior: GammaPrior


class TreeState(NamedTuple):
    """Each list has an entry for the root, and then one for each level."""

    concentrations: list[Floats]
    # Nodes × components: a draw, and the mean of the conditional that it came from.
    weights: list[Floats]
    expected_weights: list[Floats]


def initialize_tree(tree: Tree, component_count: int, concentration: float) -> TreeState:
    """Equal weights everywhere."""
    sizes = [1, *(len(level.parents) for level in tree.levels)]
    shared = [1, *(level.sharing.max() + 1 for level in tree.levels)]
    weights = [np.full((size, component_count), 1 / component_count) for size in sizes]
    return TreeState([np.full(size, concentration) for size in shared], weights, weights)


def resample_tree(rng: Generator, tree: Tree, state: TreeState, leaf_counts: Ints) -> TreeState:
    """Move every concentration and redraw all weights, given leaves × components counts."""
    # Upwards, with the weights below integrated out: a node's tables are its parent's customers.
    counts = [leaf_counts]
    concentrations: list[Floats] = []
    for depth in range(len(tree.levels), 0, -1):
        parents, sharing = tree.levels[depth - 1]
        above = state.weights[depth - 1]
        moved = _move_concentrations(
            rng, state.concentrations[depth], sharing, counts[0], above[parents], tree.node_prior
        )
        tables = draw_table_counts(rng, counts[0], moved[sharing, None] * above[parents])
        concentrations.insert(0, moved)
        counts.insert(0, np.zeros(above.shape, np.int64))
        np.add.at(counts[0], parents, tables)

    # Downwards: each node given its parent and its customers.
    top, root = resample_top_level(rng, state.concentrations[0][0], counts[0][0], tree.root_prior)
    weights, expected = [root[None]], [_normalize_rows(counts[0] + top / len(root))]
    for (parents, sharing), level_concentrations, node_counts in zip(
        tree.levels, concentrations, counts[1:]
    ):
        strength = level_concentrations[sharing, None]
        weights.append(draw_dirichlet_rows(rng, strength * weights[-1][parents] + node_counts))
        expected.append(_normalize_rows(strength * expected[-1][parents] + node_counts))
    return TreeState([np.array([top]), *concentrations], weights, expected)


def _move_concentrations(
    rng: Generator, current: Floats, sharing: Ints, counts: Ints, bases: Floats, prior: GammaPrior
) -> Floats:
    """A Metropolis step for each, with its nodes' weights and tables integrated out.

    The usual move given the tables mixes slowly when most customers have a table to themselves.
    """

    def compute_log_posterior(values: Floats) -> Floats:
        evidence = np.bincount(sharing, _compute_log_evidence(counts, bases, values[sharing]))
        # The power is the shape, not one less, because the step is on the log scale.
        logs: Floats = evidence + prior.shape * np.log(values) - prior.rate * values
        return logs

    steps = rng.choice(_STEP_SIZES, len(current)) * rng.standard_normal(len(current))
    proposed = current * np.exp(steps)
    accepted = compute_log_posterior(current) - compute_log_posterior(proposed) < rng.exponential(
        size=len(current)
    )
    return np.where(accepted, proposed, current)


@kernel
def _compute_log_evidence(counts: Ints, bases: Floats, concentrations: Floats) -> Floats:
    """For each node, the Dirichlet-multinomial log probability of its customers' choices."""
    logs = np.zeros(len(counts))
    for node, concentration in enumerate(concentrations):
        total = 0
        for component in range(counts.shape[1]):
            count = counts[node, component]
            if count > 0:
                share = concentration * bases[node, component]
                logs[node] += math.lgamma(share + count) - math.lgamma(share)
                total += count
        logs[node] += math.lgamma(concentration) - math.lgamma(concentration + total)
    return logs


def add_empty_components(state: TreeState, extra: int) -> TreeState:
    """A higher truncation, whose new components are empty. For burn-in only."""

    def pad_levels(levels: list[Floats]) -> list[Floats]:
        return [
            np.pad(weights, ((0, 0), (0, extra)), constant_values=MIN_WEIGHT) for weights in levels
        ]

    return TreeState(
        state.concentrations, pad_levels(state.weights), pad_levels(state.expected_weights)
    )


def _normalize_rows(rows: Floats) -> Floats:
    shares: Floats = rows / rows.sum(axis=1, keepdims=True)
    return shares
