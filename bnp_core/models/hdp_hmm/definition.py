"""How sequences become a sampler, and the chains a posterior."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.families.base import Family
from bnp_core.families.offsets import OffsetFamily
from bnp_core.inference.chains import Chain
from bnp_core.inference.consensus import find_consensus
from bnp_core.inference.model_checks import LABEL_DRAWS, run_model_checks
from bnp_core.models.definition import ModelDefinition
from bnp_core.models.hdp_hmm.posterior import HmmDraw, HmmPosterior
from bnp_core.models.hdp_hmm.sampler import HdpHmmSampler, count_used_states
from bnp_core.models.hdp_hmm.search import search_labels, search_offset_labels
from bnp_core.processes.sticky import StickyPrior

_REFIT_SWEEPS, _REFIT_BURN_IN = 30, 6


def compute_sequence_bounds(sequences: Sequence[Floats]) -> Ints:
    """The index of each sequence's first step, and then the total length."""
    return np.cumsum([0, *(len(sequence) for sequence in sequences if len(sequence))])


@dataclass(frozen=True)
class HdpHmmDefinition(ModelDefinition[Sequence[Floats], HmmPosterior]):
    """The data are sequences of shape (n_steps, n_columns), to which `family` is adapted.

    Chains start from a search, which with `OffsetFamily` begins with at least 2 `min_states`.
    With `group_states`, the summary's states are groups of components; see `grouping.py`.
    """

    family: Family[Any]
    prior: StickyPrior = field(default_factory=StickyPrior)
    truncation: int = 12
    max_states: int = 100
    proposals: int = 2
    min_states: int = 1
    group_states: bool = False

    def build_sampler(self, data: Sequence[Floats], threads: int = 1) -> HdpHmmSampler:
        rows = np.concatenate(list(map(self.family.prepare_training_rows, data)))
        limits = min(self.truncation, self.max_states), self.max_states, self.proposals
        bounds = compute_sequence_bounds(data)
        sampler = HdpHmmSampler(self.family, rows, bounds, self.prior, *limits)
        sampler.group_states = self.group_states
        if isinstance(self.family, OffsetFamily):
            search = partial(search_offset_labels, sampler, self.min_states)
        else:
            search = partial(search_labels, sampler, np.concatenate(data))
        return replace(sampler, initialize_labels=search) if len(rows) else sampler

    def summarize_chains(
        self, data: Sequence[Floats], chains: Sequence[Chain[Any, Any]], threads: int = 1
    ) -> HmmPosterior:
        states = [state for chain in chains for state in chain.draws]
        sampler, rng = self.build_sampler(data), np.random.default_rng(0)
        groupings = [
            np.arange(len(state.dynamics.weights)) if state.groups is None else state.groups
            for state in states
        ]
        label_draws = [groups[state.labels] for state, groups in zip(states, groupings)]
        labels, votes, mappings = find_consensus(label_draws, threads)
        draws = []
        for state, groups, mapping in zip(states, groupings, mappings):
            mapping = np.append(mapping, -1).take(groups, mode="clip")
            mapping[np.bincount(state.labels, minlength=len(groups)) == 0] = -1
            draws.append(
                HmmDraw(
                    state.dynamics.weights, state.dynamics.transitions, state.parameters, mapping
                )
            )
        counts = list(map(count_used_states, label_draws))
        ranks = [
            (len(set(draw.mapping) - {-1}), state.log_likelihood)
            for draw, state in zip(draws, states)
        ]
        checks = {}
        if not isinstance(self.family, OffsetFamily):  # its rows are statistics, not observations
            checked_states = states[:: math.ceil(len(states) / LABEL_DRAWS)]
            grouped = [sampler.find_groups(state)[state.labels] for state in checked_states]
            checks = run_model_checks(
                rng, self.family, np.concatenate(data), grouped, sampler.bounds
            )
        aligned = [draw.mapping[state.labels] for draw, state in zip(draws, states)]
        return HmmPosterior(
            self.family,
            draws,
            sampler.bounds,
            labels,
            votes[np.arange(len(labels)), labels],
            np.bincount(counts) / len(counts),
            ranks.index(max(ranks)),
            _estimate_state_parameters(rng, sampler, aligned, labels),
            checks,
        )


def _estimate_state_parameters(
    rng: Generator, sampler: HdpHmmSampler, label_draws: list[Ints], consensus: Ints
) -> dict[str, Floats]:
    """The mean parameters of one component for each state, over draws numbered as the consensus."""
    family, parameters, descriptions = sampler.family, None, []
    for sweep in range(_REFIT_SWEEPS):
        labels = label_draws[sweep * len(label_draws) // _REFIT_SWEEPS]
        # A draw that lacks a state says nothing about it.
        is_complete = count_used_states(labels + 1) - (labels < 0).any() > consensus.max()
        labels = np.where((labels >= 0) & is_complete, labels, consensus).astype(np.int64)
        parameters = family.draw_parameters(
            rng, sampler.rows, labels, consensus.max() + 1, parameters
        )
        descriptions.append(family.describe_components(parameters))
    kept = descriptions[_REFIT_BURN_IN:]
    return {name: np.mean([arrays[name] for arrays in kept], axis=0) for name in kept[0]}
