"""Blocked Gibbs sampling of the sticky HDP-HMM, for any family."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.families.base import Family
from bnp_core.inference.chains import Sampler
from bnp_core.inference.hmm import sample_paths
from bnp_core.models.hdp_hmm.correlated_noise import expand_chain
from bnp_core.models.hdp_hmm.grouping import group_components
from bnp_core.models.hdp_hmm.split_merge import SplitMerge
from bnp_core.processes.sticky import (
    Dynamics,
    StickyPrior,
    add_empty_states,
    compute_prior_mean_dynamics,
    resample_dynamics,
)

# The truncation binds when fewer states than this are unused.
_SPARE_STATES = 2


@dataclass
class HmmState:
    """One draw. `log_likelihood` has the path summed out."""

    labels: Ints
    dynamics: Dynamics
    parameters: Any
    log_likelihood: float = math.nan
    # With `group_states`, the number of major groups in the latest kept draw.
    group_count: int = 0
    # In a kept draw with `group_states`, each component's group.
    groups: Ints | None = None


def count_used_states(labels: Ints) -> int:
    return int(np.count_nonzero(np.bincount(labels)))


def count_major_states(labels: Ints) -> int:
    """Those with at least 1% of the steps. Smaller ones appear and vanish from sweep to sweep."""
    return int(np.count_nonzero(100 * np.bincount(labels) >= len(labels)))


@dataclass(eq=False)
class HdpHmmSampler(Sampler[HmmState, list[HmmState]]):
    """Sequence i is `rows[bounds[i]:bounds[i + 1]]`, and is not empty.

    The truncation grows to at most `max_states` while it binds in warm-up. Each sweep tries
    `proposals` splits or merges, if the family is conditionally conjugate.
    """

    family: Family[Any]
    rows: Floats
    bounds: Ints
    prior: StickyPrior = field(default_factory=StickyPrior)
    truncation: int = 20
    max_states: int = 100
    proposals: int = 0
    # Returns a chain's first labels.
    initialize_labels: Callable[[Generator], Ints] | None = None
    # Whether kept draws and traces count groups of components; see `grouping.py`.
    group_states: bool = False

    def start(self, rng: Generator) -> HmmState:
        """By default, one state on each of many intervals: merging is easier than splitting."""
        if self.initialize_labels:
            return self.create_state(rng, self.initialize_labels(rng))
        step_count, state_count = len(self.rows), max(1, self.truncation - _SPARE_STATES)
        labels = np.arange(step_count) * state_count // max(1, step_count)
        return self.create_state(rng, np.roll(labels, rng.integers(step_count + 1)))

    def create_state(self, rng: Generator, labels: Ints) -> HmmState:
        """A first state with these labels; the truncation is raised if they need it."""
        state_count = max(self.truncation, int(labels.max(initial=0)) + 1)
        return self._draw_initial(rng, labels, compute_prior_mean_dynamics(self.prior, state_count))

    def step(self, state: HmmState, rng: Generator) -> HmmState:
        family, rows, dynamics = self.family, self.rows, state.dynamics
        log_likelihoods = family.compute_log_likelihoods(rows, state.parameters)
        chain = expand_chain(dynamics.weights, dynamics.transitions, log_likelihoods.shape[1])
        labels, log_likelihood = sample_paths(rng, log_likelihoods, self.bounds, *chain)
        if len(chain[0]) > (state_count := len(dynamics.weights)):
            labels %= state_count
        can_propose = self.proposals and len(rows)
        if can_propose and (conjugate := family.condition(rng, rows, labels, state.parameters)):
            # These moves integrate out π and θ, which are redrawn next.
            (family, rows), moves = conjugate, SplitMerge(*conjugate, self.bounds)
            for _ in range(self.proposals):
                labels, dynamics = moves.propose_move(rng, labels, dynamics)
        dynamics = resample_dynamics(rng, dynamics, labels, self.bounds, self.prior, True)
        parameters = family.draw_parameters(rng, rows, labels, state_count, state.parameters)
        return HmmState(labels, dynamics, parameters, log_likelihood, state.group_count)

    def warm_up(self, state: HmmState, rng: Generator, fraction: float) -> HmmState:
        truncation = len(state.dynamics.weights)
        is_binding = truncation - count_used_states(state.labels) < _SPARE_STATES
        if is_binding and truncation < self.max_states and fraction > 0.25:
            truncation = min(truncation + max(_SPARE_STATES, truncation // 2), self.max_states)
            dynamics = add_empty_states(rng, state.dynamics, truncation)
            state = self._draw_initial(rng, state.labels, dynamics)
        return self.step(state, rng)

    def trace(self, state: HmmState) -> dict[str, float]:
        if self.group_states:  # the hyperparameters then describe components, not states
            return {"log likelihood": state.log_likelihood, "states": state.group_count}
        stickiness = {"stickiness": state.dynamics.stickiness} if self.prior.stickiness else {}
        return {
            "log likelihood": state.log_likelihood,
            "states": count_major_states(state.labels),
            "concentration": state.dynamics.concentration,
            "top concentration": state.dynamics.top_concentration,
            **stickiness,
        }

    def keep(self, state: HmmState, kept: list[HmmState] | None) -> list[HmmState]:
        draw = replace(state, labels=state.labels.astype(np.int16))
        if self.group_states:
            draw.groups = self.find_groups(state)
            state.group_count = count_major_states(draw.groups[state.labels])
        return [*(kept or []), draw]

    def find_groups(self, state: HmmState) -> Ints:
        """Each component's group, by the heuristic of `grouping.py`."""
        log_likelihoods = self.family.compute_log_likelihoods(self.rows, state.parameters)
        return group_components(state.labels, log_likelihoods[:, : len(state.dynamics.weights)])

    def _draw_initial(self, rng: Generator, labels: Ints, dynamics: Dynamics) -> HmmState:
        # No Metropolis moves: on arbitrary first labels they would drive the stickiness to 0.
        dynamics = resample_dynamics(rng, dynamics, labels, self.bounds, self.prior, False)
        state_count = len(dynamics.weights)
        parameters = self.family.draw_parameters(rng, self.rows, labels, state_count, None)
        return HmmState(labels, dynamics, parameters)
