"""One HDP mixture for each side."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.families.torus import TURN
from bnp_core.inference.chains import Sampler
from bnp_core.inference.mixture.weak_limit import WeakLimitState
from bnp_core.models.hdp_mixture.maps import (
    NeighbourMaps,
    encode_contexts,
    validate_angles,
    validate_contexts,
)
from bnp_core.models.hdp_mixture.sampler import Draw, TorusMixtureSampler
from bnp_core.models.hdp_mixture.splines import bin_angles
from bnp_core.processes.dirichlet import GammaPrior
from bnp_core.processes.dirichlet_tree import Level, Tree

SIDES = ("left", "right")
MAX_LABELS = 64
ROOT_PRIOR = GammaPrior(1.0, 0.1)
NODE_PRIOR = GammaPrior(1.0, 0.002)


@dataclass(frozen=True)
class Observations:
    """Angles with coded contexts; see `NeighbourMaps`."""

    angles: Floats
    codes: Ints
    labels: list[str]
    neighbours: list[str]

    @staticmethod
    def encode(angles: Any, contexts: Any, prior: NeighbourMaps | None = None) -> "Observations":
        """Validate the rows. The labels and neighbours of `prior` get codes too."""
        angles, text = validate_angles(angles), validate_contexts(contexts)
        if len(angles) != len(text) or not len(text):
            raise ValueError(f"contexts must match angles, with at least one row; got {len(text)}.")
        if np.abs(angles).max() > 2 * TURN:
            raise ValueError(f"angles must be in radians, within ±4π; got {np.abs(angles).max()}.")
        labels, neighbours = (
            sorted(set(columns.ravel().tolist()) - {""}) for columns in (text[:, 0], text[:, 1:])
        )
        if prior is not None:
            labels = sorted({*labels, *prior.labels})
            neighbours = sorted({*neighbours, *prior.neighbours})
        if max(len(labels), len(neighbours)) > MAX_LABELS:
            raise ValueError(f"contexts has more than {MAX_LABELS} distinct labels or neighbours.")
        return Observations(angles, encode_contexts(text, labels, neighbours), labels, neighbours)

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.labels) + 1, len(self.neighbours) + 1, len(self.neighbours) + 1

    def get_pair_indices(self, side: int) -> Ints:
        """Each row's (label, neighbour) pair, as one number."""
        pairs: Ints = self.codes[:, 0] * self.shape[1] + self.codes[:, 1 + side]
        return pairs

    def bin_by_pair(self, points: int) -> Floats:
        """Sides × (label, neighbour) pairs × points × points counts."""
        pair_count = self.shape[0] * self.shape[1]
        pairs = map(self.get_pair_indices, (0, 1))
        return np.array([bin_angles(self.angles, side, pair_count, points) for side in pairs])

    def count_contexts(self) -> Ints:
        counts = np.zeros(self.shape, np.int64)
        np.add.at(counts, tuple(self.codes.T), 1)
        return counts


class NeighbourSampler(Sampler[list[WeakLimitState], list[list[Draw]]]):
    """Two independent models of the same angles, grouped by the left and by the right neighbour."""

    def __init__(
        self, data: Observations, max_components: int, prior: NeighbourMaps | None = None
    ) -> None:
        rows = data.angles
        if prior is not None:
            codes = prior.encode([[name, "", ""] for name in [*data.labels, ""]])
            log_densities = prior.log_density(rows, codes[data.codes[:, 0]])
            rows = np.column_stack([rows, np.exp(log_densities) * TURN**2])
        label_count, self.neighbour_count, _ = data.shape
        label_level = Level(np.zeros(label_count, np.int64), np.arange(label_count))
        self.sides, self.pairs = [], []
        for side in range(len(SIDES)):
            # Pairs without data integrate out, so only the observed ones are leaves.
            pairs, leaves = np.unique(data.get_pair_indices(side), return_inverse=True)
            levels = [label_level, Level(*np.divmod(pairs, self.neighbour_count))]
            tree = Tree(levels, ROOT_PRIOR, NODE_PRIOR)
            self.sides.append(TorusMixtureSampler(rows, leaves, tree, max_components))
            self.pairs.append(pairs)

    def start(self, rng: Generator) -> list[WeakLimitState]:
        return [side.start(rng) for side in self.sides]

    def step(self, state: list[WeakLimitState], rng: Generator) -> list[WeakLimitState]:
        return [side.step(side_state, rng) for side, side_state in zip(self.sides, state)]

    def warm_up(
        self, state: list[WeakLimitState], rng: Generator, fraction: float
    ) -> list[WeakLimitState]:
        return [
            side.warm_up(side_state, rng, fraction) for side, side_state in zip(self.sides, state)
        ]

    def trace(self, state: list[WeakLimitState]) -> dict[str, float]:
        return {
            f"{quantity} ({name})": value
            for name, side, side_state in zip(SIDES, self.sides, state)
            for quantity, value in side.trace(side_state).items()
        }

    def keep(self, state: list[WeakLimitState], kept: list[list[Draw]] | None) -> list[list[Draw]]:
        draws = []
        for pairs, side_state in zip(self.pairs, state):
            *_, label_weights, leaf_weights = side_state.tree.expected_weights
            weights = label_weights.repeat(self.neighbour_count, axis=0)
            weights[pairs] = leaf_weights
            # The floor avoids slow float32 subnormals.
            draws.append(Draw(side_state.parameters, np.maximum(weights, 1e-10).astype(np.float32)))
        return [[*earlier, draw] for earlier, draw in zip(kept or [[], []], draws)]
