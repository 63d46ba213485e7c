"""Given the dynamics: which shared behaviours a recording owns, and then its path."""

import math
from typing import cast

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Bools, Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.compilation.simd import LANES, broadcast_float64, store_vector, sum_weighted_rows
from bnp_core.inference.hmm import filter_forward, sample_backward
from bnp_core.models.bp_ar_hmm.likelihood import PackedLikelihood, compute_joint_log_likelihoods
from bnp_core.models.bp_ar_hmm.transitions import TransitionPrior, draw_transition_weights
from bnp_core.processes.beta import Buffet, compute_sharing_log_odds

# Likelihoods this far below a step's maximum count as 0, unless nothing else is above `_UNDERFLOW`.
_LOG_NEGLIGIBLE, _UNDERFLOW = -500.0, 1e-100
# NumPy scalars, because numba compiles a separate specialisation for each Python literal.
_PADDED, _UNPADDED = cast(int, np.int64(LANES)), cast(int, np.int64(1))


@kernel
def flip_and_draw_paths(
    rng: Generator,
    packed: PackedLikelihood,
    whiteners: tuple[Floats, Floats],
    rows: Floats,
    bounds: Ints,
    orders: Ints,
    labels: Ints,
    all_owned: Bools,
    owners: Ints,
    buffet: Buffet,
    transition_prior: TransitionPrior,
) -> None:
    """Update each recording's ownership and labels, and `owners`, in place.

    With the path summed out, each behaviour that another recording owns gets a
    Metropolis flip. `orders` must be random, since column order depends on the chain's history.
    """
    for recording in range(len(bounds) - 1):
        steps, owned = slice(bounds[recording], bounds[recording + 1]), all_owned[recording]
        scores = compute_joint_log_likelihoods(packed, rows[steps], whiteners)
        weights = draw_transition_weights(rng, labels[steps], owned, transition_prior)
        likelihoods = compute_relative_likelihoods(scores)
        log_evidence = compute_bounded_log_evidence(-math.inf, likelihoods, scores, weights, owned)
        for label in orders[recording]:
            other_owners = owners[label] - owned[label]
            if other_owners > 0:
                log_odds = compute_sharing_log_odds(buffet, other_owners)
                threshold = log_evidence + (log_odds if owned[label] else -log_odds)
                threshold -= rng.standard_exponential()
                owned[label] = not owned[label]
                proposed = compute_bounded_log_evidence(
                    threshold, likelihoods, scores, weights, owned
                )
                if proposed > threshold:
                    log_evidence, owners[label] = proposed, other_owners + owned[label]
                else:
                    owned[label] = not owned[label]
        draw_path(rng, scores, weights, owned, labels[steps])


@kernel
def draw_path(
    rng: Generator, log_likelihoods: Floats, weights: Floats, owned: Bools, path: Ints
) -> None:
    """Fill `path` with a draw from its posterior, among the owned behaviours."""
    behaviours, transitions = _restrict_transitions(weights, owned, _UNPADDED)
    filtered, _ = _filter_owned(log_likelihoods, behaviours, transitions)
    for step, index in enumerate(sample_backward(rng, filtered, transitions)):
        path[step] = behaviours[index]


@kernel
def compute_relative_likelihoods(log_likelihoods: Floats) -> Floats:
    """Each step's likelihoods over its largest, whose logarithm is subtracted in place."""
    likelihoods: Floats = np.zeros(log_likelihoods.shape)
    for step in range(len(likelihoods)):
        largest = -math.inf
        for label in range(likelihoods.shape[1]):
            largest = max(largest, log_likelihoods[step, label])
        for label in range(likelihoods.shape[1]):
            log_likelihoods[step, label] -= largest
            if log_likelihoods[step, label] > _LOG_NEGLIGIBLE:
                likelihoods[step, label] = math.exp(log_likelihoods[step, label])
    return likelihoods


@kernel(fastmath=True)
def compute_bounded_log_evidence(
    threshold: float, likelihoods: Floats, log_likelihoods: Floats, weights: Floats, owned: Bools
) -> float:
    """The log evidence of the HMM on the owned behaviours, or -inf if it is below `threshold`.

    This is `filter_forward` without its exponentials and output. No relative likelihood is above
    1, so the evidence only falls, and the pass can stop early.
    """
    behaviours, transitions = _restrict_transitions(weights, owned, _PADDED)
    size, padded = transitions.shape
    if size == 0:
        return -math.inf
    predicted, joint = np.full(padded, 1 / size), np.empty(size)
    log_evidence, evidence = 0.0, 1.0
    for step in range(len(likelihoods)):
        total = 0.0
        for index in range(size):
            joint[index] = predicted[index] * likelihoods[step, behaviours[index]]
            total += joint[index]
        if total < _UNDERFLOW:
            return _filter_owned(
                log_likelihoods, behaviours, _restrict_transitions(weights, owned, _UNPADDED)[1]
            )[1]
        evidence *= total
        if evidence < 1e-20:
            log_evidence, evidence = log_evidence + math.log(evidence), 1.0
            if log_evidence < threshold:
                return -math.inf
        for lane in range(0, padded, LANES):
            prediction = sum_weighted_rows(transitions, lane, padded, size, joint, 0)
            store_vector(predicted, lane, prediction * broadcast_float64(1.0 / total))
    return log_evidence + math.log(evidence)


@kernel
def _restrict_transitions(weights: Floats, owned: Bools, lanes: int) -> tuple[Ints, Floats]:
    """The owned behaviours, and their transition matrix padded to a multiple of `lanes` columns."""
    behaviours, size = np.empty(len(owned), np.int64), 0
    for label in range(len(owned)):
        if owned[label]:
            behaviours[size] = label
            size += 1
    transitions = np.zeros((size, size + -size % lanes))
    for row in range(size):
        total = 0.0
        for column in range(size):
            total += weights[behaviours[row], behaviours[column]]
        for column in range(size):
            transitions[row, column] = weights[behaviours[row], behaviours[column]] / total
    return behaviours[:size], transitions


@kernel
def _filter_owned(
    log_likelihoods: Floats, behaviours: Ints, transitions: Floats
) -> tuple[Floats, float]:
    columns = np.empty((len(log_likelihoods), len(behaviours)))
    for step in range(len(columns)):
        for index in range(len(behaviours)):
            columns[step, index] = log_likelihoods[step, behaviours[index]]
    return filter_forward(columns, np.full(len(behaviours), 1 / len(behaviours)), transitions)
