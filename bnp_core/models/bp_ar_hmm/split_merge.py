"""Splitting one behaviour in two, or merging two, in all recordings at once.

As in Fox et al. (2014), dynamics and transition weights are integrated out, and a split is
allocated one recording after another (Dahl 2005). Here only the steps of the behaviours concerned
change label, so a merge is deterministic, and the anchors are two steps, which may lie in one
recording.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Bools, Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.families.autoregressive import allocate_statistics, transfer_rows
from bnp_core.models.bp_ar_hmm.likelihood import (
    PackedLikelihood,
    compute_mean_log_likelihoods,
    set_label_statistics,
)
from bnp_core.models.bp_ar_hmm.state import Problem, State
from bnp_core.models.bp_ar_hmm.transitions import (
    TransitionPrior,
    compute_paths_log_prior,
    propose_path,
)
from bnp_core.processes.beta import compute_feature_log_weight
from bnp_core.random.draws import search_cumulative_weights, softmax_in_place

_SPLIT_PROBABILITY = 0.5


@dataclass
class _Split:
    """A behaviour's steps, each step's side (0 or 1), and the sides that each recording owns."""

    steps: Ints
    sides: Ints
    owned: Bools
    statistics: Floats


def propose_split_or_merge(
    rng: Generator, problem: Problem, state: State, hastings_exponent: float = 1.0
) -> None:
    """One Metropolis-Hastings move. The Hastings factor is raised to `hastings_exponent`.

    No column may be empty.
    """
    anchor = int(rng.integers(len(state.labels)))
    if rng.random() < _SPLIT_PROBABILITY:
        _propose_split(rng, problem, state, anchor, hastings_exponent)
    else:
        _propose_merge(rng, problem, state, anchor, hastings_exponent)


def _propose_split(
    rng: Generator, problem: Problem, state: State, anchor: int, hastings_exponent: float
) -> None:
    first, second = int(state.labels[anchor]), len(state.owners)
    steps = np.flatnonzero(state.labels == first)
    anchors = np.array([anchor, rng.choice(steps)])
    if anchors[0] == anchors[1]:
        return
    owned = state.owned.take([first, first], axis=1)
    split = _Split(steps, np.empty_like(steps), owned, np.empty(0))
    log_allocation = _allocate_split(rng, problem, state, split, anchors, draw=True)
    split.statistics = problem.likelihood.compute_statistics(problem.rows[steps], split.sides, 2)

    labels = state.labels.copy()
    labels[steps[split.sides == 1]] = second
    statistics = np.vstack([state.statistics, split.statistics[1]])
    statistics[first] = split.statistics[0]
    log_partner = math.log(
        _compute_partner_probabilities(problem, statistics, labels, first)[second]
    )
    log_hastings = _compute_log_selection_ratio(split, log_partner) - log_allocation
    log_ratio = _compute_log_split_ratio(
        problem, state, split, labels, state.labels, state.owned.sum(1)
    )
    if log_ratio + hastings_exponent * log_hastings + rng.standard_exponential() > 0.0:
        state.reserve_empty_columns(1)
        state.labels, state.statistics = labels, statistics
        state.owned[:, [first, second]] = split.owned
        state.owners[[first, second]] = split.owned.sum(axis=0)


def _propose_merge(
    rng: Generator, problem: Problem, state: State, anchor: int, hastings_exponent: float
) -> None:
    first = int(state.labels[anchor])
    probabilities = _compute_partner_probabilities(problem, state.statistics, state.labels, first)
    second = search_cumulative_weights(probabilities, rng.random())
    if probabilities[second] < 1e-200:
        return  # no other behaviour is in use
    pair = [first, second]
    in_second = state.labels == second
    anchors = np.array([anchor, rng.choice(np.flatnonzero(in_second))])
    labels = np.where(in_second, first, state.labels)
    steps = np.flatnonzero(labels == first)
    sides = in_second[steps].astype(np.int64)
    split = _Split(steps, sides, state.owned.take(pair, axis=1), state.statistics[pair])

    owned_counts = state.owned.sum(axis=1) - split.owned.all(axis=1)
    log_ratio = -_compute_log_split_ratio(problem, state, split, state.labels, labels, owned_counts)
    log_selection = -_compute_log_selection_ratio(split, math.log(probabilities[second]))
    margin = log_ratio + hastings_exponent * log_selection + rng.standard_exponential()
    # The reverse allocation's probability is at most 1, so it is needed only if `margin` >= 0.
    if margin < 0.0:
        return
    if (
        margin
        + hastings_exponent * _allocate_split(rng, problem, state, split, anchors, draw=False)
        > 0.0
    ):
        state.labels = labels
        state.owned[:, first], state.owned[:, second] = split.owned.any(axis=1), False
        state.owners[pair] = state.owned[:, first].sum(), 0
        state.statistics[first], state.statistics[second] = split.statistics.sum(axis=0), 0.0


def _compute_partner_probabilities(
    problem: Problem, statistics: Floats, labels: Ints, first: int
) -> Floats:
    """Each used behaviour's probability of being proposed for a merge with `first`."""
    gains = problem.likelihood.compute_log_evidences(statistics + statistics[first])
    gains -= problem.likelihood.compute_log_evidences(statistics)
    eligible = np.bincount(labels, minlength=len(gains)) > 0
    eligible[first] = False
    if not eligible.any():
        return np.zeros(len(gains))
    # The floor keeps every split reversible.
    weights: Floats = eligible * (np.exp((gains - gains[eligible].max()).clip(max=0.0)) + 0.01)
    return weights / float(weights.sum())


def _compute_log_selection_ratio(split: _Split, log_partner: float) -> float:
    """The log probability of selecting these anchors for a merge, less that for a split."""
    for_merge = math.log((1.0 - _SPLIT_PROBABILITY) / split.sides.sum()) + log_partner
    return for_merge - math.log(_SPLIT_PROBABILITY / len(split.steps))


def _compute_log_split_ratio(
    problem: Problem,
    state: State,
    split: _Split,
    split_labels: Ints,
    merged_labels: Ints,
    owned_counts: Ints,
) -> float:
    """The log posterior ratio of split to merged. `owned_counts` are the merged state's."""
    split_owned_counts = owned_counts + split.owned.all(axis=1)
    return (
        problem.likelihood.compute_log_evidence(split.statistics)
        - problem.likelihood.compute_log_evidence(split.statistics.sum(axis=0, keepdims=True))
        + sum(
            compute_feature_log_weight(state.buffet, count)
            for count in split.owned.sum(axis=0).tolist()
        )
        - compute_feature_log_weight(state.buffet, int(split.owned.any(axis=1).sum()))
        + compute_paths_log_prior(
            split_labels, problem.bounds, split_owned_counts, state.transition_prior
        )
        - compute_paths_log_prior(
            merged_labels, problem.bounds, owned_counts, state.transition_prior
        )
    )


def _allocate_split(
    rng: Generator, problem: Problem, state: State, split: _Split, anchors: Ints, draw: bool
) -> float:
    """The log probability of proposing `split.sides` and `split.owned`, which `draw` fills in.

    Each side is seeded with the steps around its anchor, and updated after each recording.
    """
    packed, rows, radius = (
        problem.likelihood.packed,
        problem.rows[split.steps],
        problem.window // 2,
    )
    anchors = np.searchsorted(split.steps, anchors)
    statistics = allocate_statistics(problem.likelihood.prior, 2)
    for side, anchor in enumerate(anchors):
        set_label_statistics(
            packed, rows[max(0, anchor - radius) : anchor + radius + 1], statistics, side
        )
    edges = np.searchsorted(split.steps, problem.bounds)
    order = rng.permutation(np.flatnonzero(split.owned.any(axis=1)))
    arguments = packed, rows, edges, anchors, order, state.transition_prior
    return _allocate_sequentially(rng, *arguments, statistics, split.sides, split.owned, draw)


@kernel
def _allocate_sequentially(
    rng: Generator,
    packed: PackedLikelihood,
    rows: Floats,
    edges: Ints,
    anchors: Ints,
    order: Ints,
    transition_prior: TransitionPrior,
    statistics: Floats,
    all_sides: Ints,
    owned: Bools,
    draw: bool,
) -> float:
    """A recording's options are to own only side 0, only side 1, or both (2)."""
    total = 0.0
    for recording in order:
        first, end = edges[recording], edges[recording + 1]
        sides = all_sides[first:end]
        log_path, weights = 0.0, np.zeros(3)
        if first < end:
            proposal_scores = compute_mean_log_likelihoods(packed, rows[first:end], statistics)
            for side in range(2):
                if first <= anchors[side] < end:
                    proposal_scores[anchors[side] - first, 1 - side] = -math.inf
            for step in range(len(proposal_scores)):
                weights[0], weights[1] = (
                    weights[0] + proposal_scores[step, 0],
                    weights[1] + proposal_scores[step, 1],
                )
            log_path, weights[2] = propose_path(rng, proposal_scores, transition_prior, sides, draw)
        log_weights = weights.copy()
        log_total = softmax_in_place(weights)
        if draw:
            option = search_cumulative_weights(weights, rng.random())
            owned[recording, 0], owned[recording, 1] = option != 1, option != 0
            if option < 2:
                sides[:] = option
        else:
            option = owned[recording, 0] + 2 * owned[recording, 1] - 1
        total += log_weights[option] - log_total + (log_path if option == 2 else 0.0)
        transfer_rows(statistics, rows[first:end], np.full(end - first, -1), sides, packed.power)
    return total
