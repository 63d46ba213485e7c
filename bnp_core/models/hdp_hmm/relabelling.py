"""What a split or a merge does to the prior probability of the labels, and to β."""

import math

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.processes.sticky import PathCounts, compute_log_path_probability, count_transitions
from bnp_core.random.draws import draw_dirichlet


@kernel
def apply_split_or_merge(
    rng: Generator,
    labels: Ints,
    bounds: Ints,
    concentration: float,
    top_concentration: float,
    stickiness: float,
    weights: Floats,
    pair: Ints,
    steps: Ints,
    sides: Ints,
    is_split: bool,
) -> tuple[Ints, Floats, float]:
    """Split the steps between the pair's states by `sides`, or else give them all to the first.

    Returns the labels, β, and the log Hastings ratio less the emissions and the sides' proposal.
    """
    proposed, second_size, state_count = labels.copy(), 0, len(weights)
    for index in range(len(steps)):
        proposed[steps[index]] = pair[sides[index] * is_split]
        second_size += sides[index]
    before, after = (
        count_transitions(labels, bounds, state_count),
        count_transitions(proposed, bounds, state_count),
    )
    new_weights, gain = _redistribute_weight(
        rng, before, after, concentration, top_concentration, stickiness, weights, pair
    )
    merged, used_count = before if is_split else after, 0
    for state in range(state_count):
        entry_count = merged.starts[state]
        for source in range(state_count):
            entry_count += merged.moves[source, state]
        used_count += entry_count > 0
    split_choices = (state_count - used_count) * len(steps) * (len(steps) - 1.0)
    merge_choices = (used_count + 1.0) * (len(steps) - second_size) * second_size
    return (
        proposed,
        new_weights,
        gain + math.log(split_choices / merge_choices) * (1 if is_split else -1),
    )


@kernel
def compute_merge_gains(
    rng: Generator,
    labels: Ints,
    bounds: Ints,
    concentration: float,
    top_concentration: float,
    stickiness: float,
    weights: Floats,
    targets: Ints,
    sources: Ints,
) -> Floats:
    """What each merge adds to the log probability of the labels and β."""
    state_count, gains, pair = len(weights), np.empty(len(targets)), np.empty(2, np.int64)
    before = count_transitions(labels, bounds, state_count)
    for merge in range(len(targets)):
        pair[0], pair[1] = targets[merge], sources[merge]
        after = PathCounts(
            np.zeros(state_count, np.int64), np.zeros((state_count, state_count), np.int64)
        )
        for state in range(state_count):
            row = pair[0] if state == pair[1] else state
            after.starts[row] += before.starts[state]
            for destination in range(state_count):
                column = pair[0] if destination == pair[1] else destination
                after.moves[row, column] += before.moves[state, destination]
        _, gains[merge] = _redistribute_weight(
            rng, before, after, concentration, top_concentration, stickiness, weights, pair
        )
    return gains


@kernel
def _redistribute_weight(
    rng: Generator,
    before: PathCounts,
    after: PathCounts,
    concentration: float,
    top_concentration: float,
    stickiness: float,
    weights: Floats,
    pair: Ints,
) -> tuple[Floats, float]:
    """Redraw how the pair divides its total weight. Returns β, and the log Hastings ratio."""
    base_shape, total = top_concentration / len(weights), weights[pair[0]] + weights[pair[1]]
    new_weights, gain = weights.copy(), 0.0
    for sign, counts in ((-1, before), (1, after)):
        # Roughly how many tables serve each of the two, which is what its weight depends on.
        shapes = np.empty(2)
        for side in range(2):
            shapes[side] = base_shape + counts.starts[pair[side]]
            for source in range(len(weights)):
                if source != pair[side]:
                    shapes[side] += math.log2(1 + counts.moves[source, pair[side]])
        if sign > 0:
            fractions = draw_dirichlet(rng, shapes)
            new_weights[pair[0]], new_weights[pair[1]] = total * fractions[0], total * fractions[1]
        # The posterior, over the density with which the fractions are drawn.
        log_weight = compute_log_path_probability(counts, concentration, stickiness, new_weights)
        log_weight -= math.lgamma(shapes[0] + shapes[1])
        for side in range(2):
            log_weight += math.lgamma(shapes[side])
            if shapes[side] > base_shape:
                log_weight -= (shapes[side] - base_shape) * math.log(
                    new_weights[pair[side]] / total
                )
        gain += sign * log_weight
    return new_weights, gain
