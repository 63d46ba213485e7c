"""Births and deaths of behaviours that one recording owns alone (Fox et al. 2014).

Dynamics and transition weights are integrated out. The recording's whole path is proposed
from each behaviour's posterior mean. A new behaviour's is fitted to a random window.
"""

import math
from typing import NamedTuple, cast

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Bools, Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.families.autoregressive import transfer_rows
from bnp_core.models.bp_ar_hmm.likelihood import (
    PackedLikelihood,
    compute_joint_log_evidences,
    compute_mean_log_likelihoods,
    set_label_statistics,
)
from bnp_core.models.bp_ar_hmm.state import Problem, State
from bnp_core.models.bp_ar_hmm.transitions import (
    TransitionPrior,
    compute_path_log_prior,
    propose_path,
)
from bnp_core.processes.beta import Buffet, compute_feature_log_weight

_RECORDINGS_PER_CALL = 16
# NumPy scalars, because numba compiles a separate specialisation for each Python literal.
_DRAW, _EVALUATE = cast(bool, np.True_), cast(bool, np.False_)
_ONE_OWNER = cast(int, np.int64(1))


class Jump(NamedTuple):
    """A proposed birth (`sign` 1), death (-1) or no-op (0) in one recording."""

    sign: int
    # The behaviours that the recording owns, with the one that is born or dies last.
    behaviours: Ints
    # Its current labels, as indices into `behaviours`.
    path: Ints
    # The log ratio of the probabilities of selecting the reverse jump and this one.
    log_choice_ratio: float


def propose_births_and_deaths(
    rng: Generator, problem: Problem, state: State, hastings_exponent: float = 1.0
) -> None:
    """One reversible jump in each recording. It is exact only if `hastings_exponent` is 1."""
    for first in range(0, problem.recording_count, _RECORDINGS_PER_CALL):
        bounds = problem.bounds[first : first + _RECORDINGS_PER_CALL + 1]
        state.reserve_empty_columns(len(bounds) - 1)
        _propose_jumps(
            rng,
            problem.likelihood.packed,
            problem.rows,
            bounds,
            problem.window,
            state.labels,
            state.owned[first:],
            state.owners,
            state.statistics,
            state.buffet,
            state.transition_prior,
            hastings_exponent,
        )
    state.drop_empty_columns()


@kernel
def _propose_jumps(
    rng: Generator,
    packed: PackedLikelihood,
    all_rows: Floats,
    bounds: Ints,
    window: int,
    labels: Ints,
    owned: Bools,
    owners: Ints,
    statistics: Floats,
    buffet: Buffet,
    transition_prior: TransitionPrior,
    hastings_exponent: float,
) -> None:
    for recording in range(len(bounds) - 1):
        steps = slice(bounds[recording], bounds[recording + 1])
        jump = choose_jump(rng, labels[steps], owned[recording], owners)
        sign, behaviours, path, log_choice_ratio = jump
        if not sign:
            continue
        rows, last = all_rows[steps], len(behaviours) - 1
        # The window is independent of the state.
        length = min(len(rows), math.ceil(window * (0.5 + 2.0 * rng.random())))
        first = int(rng.random() * (len(rows) - length + 1))
        seed_rows = rows[first : first + length]

        old_statistics = np.zeros((len(behaviours), statistics.shape[1]))
        for index in range(last + (sign < 0)):
            _copy_row(statistics[behaviours[index]], old_statistics[index])
        new_statistics, new_path = old_statistics.copy(), np.empty_like(path)
        proposal_scores = _compute_proposal_scores(
            packed, rows, old_statistics, seed_rows, sign > 0
        )
        log_forward, _ = propose_path(rng, proposal_scores, transition_prior, new_path, _DRAW)
        transfer_rows(new_statistics, rows, path, new_path, packed.power)

        log_ratio = (
            compute_joint_log_evidences(packed, new_statistics).sum()
            - compute_joint_log_evidences(packed, old_statistics).sum()
            + compute_path_log_prior(new_path, last + (sign > 0), transition_prior)
            - compute_path_log_prior(path, last + (sign < 0), transition_prior)
            + sign * compute_feature_log_weight(buffet, _ONE_OWNER)
        )
        margin = (
            log_ratio
            + hastings_exponent * (log_choice_ratio - log_forward)
            + rng.standard_exponential()
        )
        if margin < 0.0:
            continue  # the reverse path's probability is at most 1, so the jump is rejected
        proposal_scores = _compute_proposal_scores(
            packed, rows, new_statistics, seed_rows, sign < 0
        )
        log_reverse, _ = propose_path(rng, proposal_scores, transition_prior, path, _EVALUATE)
        if margin + hastings_exponent * log_reverse >= 0.0:
            apply_jump(jump, new_path, labels[steps], owned[recording], owners)
            for index in range(len(behaviours)):
                _copy_row(new_statistics[index], statistics[behaviours[index]])


@kernel
def choose_jump(rng: Generator, labels: Ints, owned: Bools, owners: Ints) -> Jump:
    """Select a jump for one recording. `owners` must have an empty column for a birth."""
    behaviours, unique = (
        np.empty(len(owners), np.int64),
        np.empty(len(owners), np.int64),
    )
    size = unique_count = empty_label = 0
    for label in range(len(owners) - 1, -1, -1):
        if owners[label] == 0:
            empty_label = label
        elif owned[label]:
            behaviours[size], unique[unique_count] = label, size
            size, unique_count = size + 1, unique_count + (owners[label] == 1)
    if rng.random() < _get_birth_probability(unique_count):
        sign, log_choice_ratio = 1, _compute_log_choice_ratio(unique_count)
        behaviours[size], size = empty_label, size + 1
    else:
        # A recording that owns nothing has no likelihood.
        sign, log_choice_ratio = -1 if size > 1 else 0, -_compute_log_choice_ratio(unique_count - 1)
        removed_index = unique[int(rng.random() * unique_count)]
        behaviours[removed_index], behaviours[size - 1] = (
            behaviours[size - 1],
            behaviours[removed_index],
        )
    member_indices, path = np.empty(len(owners), np.int64), np.empty_like(labels)
    for index in range(size):
        member_indices[behaviours[index]] = index
    for step in range(len(labels)):
        path[step] = member_indices[labels[step]]
    return Jump(sign, behaviours[:size], path, log_choice_ratio)


@kernel
def apply_jump(jump: Jump, path: Ints, labels: Ints, owned: Bools, owners: Ints) -> None:
    """Change one recording's ownership, and give it the new `path`."""
    owned[jump.behaviours[-1]] = owners[jump.behaviours[-1]] = jump.sign > 0
    for step in range(len(labels)):
        labels[step] = jump.behaviours[path[step]]


@kernel
def _get_birth_probability(unique_count: int) -> float:
    return 0.5 if unique_count else 1.0


@kernel
def _compute_log_choice_ratio(unique_count: int) -> float:
    """The log probability of selecting the reverse death, less that of selecting the birth."""
    death = (1.0 - _get_birth_probability(unique_count + 1)) / (unique_count + 1)
    return math.log(death / _get_birth_probability(unique_count))


@kernel(inline=True)
def _compute_proposal_scores(
    packed: PackedLikelihood, rows: Floats, statistics: Floats, seed_rows: Floats, include_new: bool
) -> Floats:
    """Log likelihoods with the last behaviour refitted to `seed_rows`, or without it."""
    fitted = statistics.copy()
    set_label_statistics(packed, seed_rows, fitted, len(fitted) - 1)
    return compute_mean_log_likelihoods(packed, rows, fitted[: len(fitted) - 1 + include_new])


@kernel
def _copy_row(source: Floats, target: Floats) -> None:
    """An explicit loop, since a slice assignment takes a second to compile."""
    for entry in range(len(source)):
        target[entry] = source[entry]
