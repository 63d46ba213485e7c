"""Searches for a good start. They are heuristics: only the later sweeps sample the posterior."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.families.offsets import OffsetFamily
from bnp_core.inference.consensus import relabel_by_first_occurrence
from bnp_core.inference.kmeans import cluster_directions, cluster_points
from bnp_core.models.hdp_hmm.sampler import HdpHmmSampler, HmmState, count_used_states
from bnp_core.models.hdp_hmm.split_merge import SplitMerge
from bnp_core.processes.sticky import count_transitions, resample_dynamics

_SWEEPS_BETWEEN_MERGES = 2
# k-means clusters blocks of this many steps, into one cluster for every few blocks.
_BLOCK_STEPS, _BLOCKS_PER_CLUSTER, _CLUSTER_COUNT_RANGE = 4, 12, (8, 24)
_SEARCH_ROUNDS, _SWEEPS_PER_ROUND, _MAX_CLUSTERS, _MIN_CLUSTER_STEPS = 6, 3, 24, 10
_SHARED_PARAMETERS = ("autocorrelations", "degrees_of_freedom", "dispersions")


def cluster_steps(rng: Generator, data: Floats, max_clusters: int) -> tuple[Ints, Floats]:
    """Too many k-means clusters of the steps' values, and those values standardized."""
    centred = np.nan_to_num(data - np.nansum(data, 0) / (~np.isnan(data)).sum(0).clip(1))
    points = centred / (centred.std(axis=0) + 1e-300)
    return cluster_points(rng, points, min(max_clusters, len(data) // _MIN_CLUSTER_STEPS)), points


def search_labels(sampler: HdpHmmSampler, data: Floats, rng: Generator) -> Ints:
    """The better result of two starts: intervals of time, and clusters of the values in `data`.

    Intervals find persistent states of any kind; clusters find separated ones, however brief.
    """
    clusters, _ = cluster_steps(rng, data, min(_MAX_CLUSTERS, sampler.max_states))
    starts = sampler.start(rng), sampler.create_state(rng, clusters)
    results = [run_greedy_search(sampler, state, rng, _SEARCH_ROUNDS) for state in starts]
    return max(results, key=lambda result: result[1])[0]


def run_greedy_search(
    sampler: HdpHmmSampler, state: HmmState, rng: Generator, round_count: int
) -> tuple[Ints, float]:
    """Alternate sweeps with every merge that raises the posterior; return labels and a score.

    The score is the log likelihood less the penalty of the Bayesian information criterion.
    """
    for round_index in range(round_count):
        if round_index:
            state = _merge_greedily(sampler, state, rng)
        scores = []
        for _ in range(_SWEEPS_PER_ROUND):
            penalty = _compute_penalty(sampler, state) if round_index == round_count - 1 else 0.0
            state = sampler.warm_up(state, rng, 1.0)
            scores.append(state.log_likelihood - penalty)
    return relabel_by_first_occurrence(state.labels), max(scores)


def _merge_greedily(sampler: HdpHmmSampler, state: HmmState, rng: Generator) -> HmmState:
    labels, dynamics = state.labels, state.dynamics
    if not (conjugate := sampler.family.condition(rng, sampler.rows, labels, state.parameters)):
        return state
    (family, rows), moves = conjugate, SplitMerge(*conjugate, sampler.bounds)
    # At most half are merged before the sweeps adjust the rest.
    for _ in range(count_used_states(labels) // 2):
        gain, merged = moves.find_best_merge(rng, labels, dynamics)
        if gain <= 0:
            break
        labels = merged
    dynamics = resample_dynamics(rng, dynamics, labels, sampler.bounds, sampler.prior, True)
    parameters = family.draw_parameters(rng, rows, labels, len(dynamics.weights), None)
    return HmmState(labels, dynamics, parameters)


def _compute_penalty(sampler: HdpHmmSampler, state: HmmState) -> float:
    """Half the log of the number of steps behind each parameter, summed over the parameters."""
    sizes, penalty = np.bincount(state.labels), 0.0
    for name, values in sampler.family.describe_components(state.parameters).items():
        count = values[0].size if values.ndim < 3 else values[0].size / 2 + values.shape[1] / 2
        step_counts = sizes.sum() if name in _SHARED_PARAMETERS else sizes
        penalty += count * np.log1p(step_counts).sum() / 2
    transitions = count_transitions(state.labels, sampler.bounds, len(sizes)).moves
    return float(penalty + (transitions > 0).sum(axis=1) @ np.log1p(sizes) / 2)


def search_offset_labels(sampler: HdpHmmSampler, min_states: int, rng: Generator) -> Ints:
    """Too many states by k-means; then Gibbs sweeps in alternation with the best merge.

    Stops when no merge raises the posterior and at most `sampler.max_states` states remain.
    """
    family, rows = sampler.family, sampler.rows
    assert isinstance(family, OffsetFamily)
    blocks = np.arange(len(rows)) // _BLOCK_STEPS
    means = family.compute_posterior_means(family.compute_statistics(rows, blocks, blocks[-1] + 1))
    cluster_count = int(np.clip(len(means) // _BLOCKS_PER_CLUSTER, *_CLUSTER_COUNT_RANGE))
    directions = means / np.sqrt(family.variances)
    labels = cluster_directions(rng, directions, max(cluster_count, 2 * min_states))[blocks]

    sampler = replace(sampler, truncation=int(labels.max()) + 1, proposals=0)
    moves = SplitMerge(family, rows, sampler.bounds)
    for _ in range(2 * sampler.truncation):
        state = sampler.create_state(rng, labels)
        for _ in range(_SWEEPS_BETWEEN_MERGES):
            state = sampler.step(state, rng)
        gain, labels = moves.find_best_merge(rng, state.labels, state.dynamics)
        if gain <= 0 and count_used_states(state.labels) <= sampler.max_states:
            return relabel_by_first_occurrence(state.labels)
    # The sweeps keep repopulating merged states, so merge without them.
    while count_used_states(labels) > sampler.max_states:
        _, labels = moves.find_best_merge(rng, labels, state.dynamics)
    return relabel_by_first_occurrence(labels)
