"""Each recording's transitions among the behaviours that it owns."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Bools, Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.inference.hmm import filter_forward, sample_backward
from bnp_core.processes.dirichlet import GammaPrior
from bnp_core.random.draws import MIN_WEIGHT, draw_dirichlet
from bnp_core.random.slice import slice_sample_positive


class TransitionPrior(NamedTuple):
    """Row j of the transition matrix is Dirichlet(α, …, α + κ, …, α), with κ at index j."""

    alpha: float
    stickiness: float


@kernel
def count_transitions(path: Ints, label_count: int) -> Ints:
    counts = np.zeros((label_count, label_count), np.int64)
    for step in range(1, len(path)):
        counts[path[step - 1], path[step]] += 1
    return counts


@kernel
def tabulate_transitions(labels: Ints, bounds: Ints, owned_counts: Ints) -> tuple[Ints, Ints]:
    """The sufficient statistics of the paths for α and κ.

    The first table has, for each non-empty row of each recording's transition counts, the number of
    behaviours owned, the row's total and its diagonal. The second lists the non-zero off-diagonal
    counts.
    """
    label_count, change_count = 0, len(owned_counts)
    for step in range(len(labels)):
        label_count = max(label_count, labels[step] + 1)
        change_count += step > 0 and labels[step] != labels[step - 1]
    rows, switches = np.empty((change_count, 3), np.int64), np.empty(change_count, np.int64)
    row_count = switch_count = 0
    for recording in range(len(owned_counts)):
        counts = count_transitions(labels[bounds[recording] : bounds[recording + 1]], label_count)
        for label in range(label_count):
            total = 0
            for next_label in range(label_count):
                total += counts[label, next_label]
                if next_label != label and counts[label, next_label] > 0:
                    switches[switch_count] = counts[label, next_label]
                    switch_count += 1
            if total > 0:
                rows[row_count, 0], rows[row_count, 1] = owned_counts[recording], total
                rows[row_count, 2] = counts[label, label]
                row_count += 1
    return rows[:row_count], switches[:switch_count]


@kernel
def compute_transition_log_probability(
    rows: Ints, switches: Ints, alpha: float, stickiness: float
) -> float:
    total = -len(rows) * math.lgamma(alpha + stickiness) - len(switches) * math.lgamma(alpha)
    for row in range(len(rows)):
        weight = rows[row, 0] * alpha + stickiness
        total += math.lgamma(weight) - math.lgamma(weight + rows[row, 1])
        total += math.lgamma(alpha + stickiness + rows[row, 2])
    for count in switches:
        total += math.lgamma(alpha + count)
    return total


@kernel
def compute_paths_log_prior(
    labels: Ints, bounds: Ints, owned_counts: Ints, transition_prior: TransitionPrior
) -> float:
    """The log probability of the paths, with the transition weights integrated out."""
    rows, switches = tabulate_transitions(labels, bounds, owned_counts)
    total = compute_transition_log_probability(
        rows, switches, transition_prior.alpha, transition_prior.stickiness
    )
    for count in owned_counts:
        total -= math.log(count)
    return total


@kernel
def compute_path_log_prior(
    path: Ints, owned_count: int, transition_prior: TransitionPrior
) -> float:
    """`compute_paths_log_prior` for one recording."""
    bounds = np.zeros(2, np.int64)
    bounds[1] = len(path)
    return compute_paths_log_prior(path, bounds, np.full(1, owned_count), transition_prior)


def resample_transition_prior(
    rng: Generator,
    transition_prior: TransitionPrior,
    tables: tuple[Ints, Ints],
    alpha_prior: GammaPrior,
    stickiness_prior: GammaPrior,
) -> TransitionPrior:
    """Slice sample α, then κ, given the result of `tabulate_transitions`."""

    def log_density(alpha: float, stickiness: float) -> float:
        prior = alpha_prior.log_density(alpha) + stickiness_prior.log_density(stickiness)
        return prior + compute_transition_log_probability(*tables, alpha, stickiness)

    alpha, stickiness = transition_prior
    alpha = slice_sample_positive(rng, lambda value: log_density(value, stickiness), alpha)
    stickiness = slice_sample_positive(rng, lambda value: log_density(alpha, value), stickiness)
    return TransitionPrior(alpha, stickiness)


@kernel
def draw_transition_weights(
    rng: Generator, path: Ints, owned: Bools, transition_prior: TransitionPrior
) -> Floats:
    """Draw the weights η between all behaviours, owned or not, given `path`.

    The path identifies only the proportions among owned behaviours, which have a Dirichlet
    posterior. Their total and all other weights keep their gamma priors.
    """
    size = len(owned)
    counts = count_transitions(path, size)
    weights, posterior = np.empty((size, size)), np.empty(size)
    for label in range(size):
        prior_total = 0.0
        for next_label in range(size):
            shape = transition_prior.alpha + (
                transition_prior.stickiness if next_label == label else 0.0
            )
            if owned[label] and owned[next_label]:
                posterior[next_label] = shape + counts[label, next_label]
                prior_total += shape
            else:
                posterior[next_label] = 0.0
                weights[label, next_label] = max(rng.standard_gamma(shape), MIN_WEIGHT)
        if owned[label]:
            scale = rng.standard_gamma(prior_total)
            proportions = draw_dirichlet(rng, posterior)
            for next_label in range(size):
                if owned[next_label]:
                    weights[label, next_label] = max(scale * proportions[next_label], MIN_WEIGHT)
    return weights


@kernel
def compute_mean_transitions(size: int, transition_prior: TransitionPrior) -> Floats:
    total = size * transition_prior.alpha + transition_prior.stickiness
    transitions = np.full((size, size), transition_prior.alpha / total)
    for label in range(size):
        transitions[label, label] += transition_prior.stickiness / total
    return transitions


@kernel
def propose_path(
    rng: Generator,
    log_likelihoods: Floats,
    transition_prior: TransitionPrior,
    path: Ints,
    draw: bool,
) -> tuple[float, float]:
    """Under the prior mean transitions: the path's log posterior probability, and the log evidence.

    If `draw`, the path is first filled with a draw from that posterior.
    """
    size = log_likelihoods.shape[1]
    transitions = compute_mean_transitions(size, transition_prior)
    filtered, log_evidence = filter_forward(log_likelihoods, np.full(size, 1 / size), transitions)
    if draw:
        for step, label in enumerate(sample_backward(rng, filtered, transitions)):
            path[step] = label
    log_stay, log_switch = math.log(transitions[0, 0]), math.log(transitions[0, size - 1])
    log_joint = log_likelihoods[0, path[0]] - math.log(size)
    for step in range(1, len(path)):
        log_joint += log_likelihoods[step, path[step]]
        log_joint += log_stay if path[step] == path[step - 1] else log_switch
    return log_joint - log_evidence, log_evidence
