"""Blocked Gibbs sampling of a hierarchical Dirichlet process mixture, in the weak limit.

leaf weights ~ `bnp_core.processes.dirichlet_tree`, over a fixed number of components
label_i ~ the weights of row i's group
row_i ~ the family's likelihood
"""

from dataclasses import dataclass
from typing import Any, Generic

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.families.base import Family, LabelDraw, Parameters
from bnp_core.inference.chains import Kept, Sampler
from bnp_core.processes.dirichlet_tree import Tree, TreeState, resample_tree


def resample_components(
    rng: Generator,
    family: Family[Parameters],
    rows: Floats,
    groups: Ints,
    log_weights: Floats,
    parameters: Parameters,
) -> tuple[LabelDraw, Parameters]:
    """Draw the labels given (n_groups, n_components) `log_weights`, and then the parameters."""
    draw = family.draw_labels(rng, rows, parameters, log_weights, groups)
    count = log_weights.shape[1]
    return draw, family.draw_parameters(rng, rows, draw.labels, count, parameters)


@dataclass
class WeakLimitState:
    """`draw` holds the labels that `parameters` and `tree` were drawn from; None at the start."""

    parameters: Any
    tree: TreeState
    draw: LabelDraw | None = None

    def count_occupied(self) -> int:
        """Return the number of components that have rows."""
        return 0 if self.draw is None else int(self.draw.counts.any(axis=0).sum())


class WeakLimitSampler(Sampler[WeakLimitState, Kept], Generic[Kept]):
    """`groups` holds each row's leaf of `tree`. Subclasses add `start`, `trace` and `keep`."""

    def __init__(self, family: Family[Any], rows: Floats, groups: Ints, tree: Tree) -> None:
        self.family, self.rows, self.groups, self.tree = family, rows, groups, tree

    def step(self, state: WeakLimitState, rng: Generator) -> WeakLimitState:
        log_weights = np.log(state.tree.weights[-1])
        draw, parameters = resample_components(
            rng, self.family, self.rows, self.groups, log_weights, state.parameters
        )
        return WeakLimitState(
            parameters, resample_tree(rng, self.tree, state.tree, draw.counts), draw
        )
