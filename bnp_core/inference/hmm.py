"""Hidden Markov messages, as functions of a steps × states log-likelihood array.

One pass serves every emission family. `transitions[j, k]` is the probability of going from state
j to state k; `initial` gives the first step's.
"""

import math

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.compilation.vector_math import MIN_LOG_FLOAT64, compute_exp_float64
from bnp_core.random.draws import search_cumulative_weights, softmax_in_place

_UNDERFLOW = 1e-100
_TILE_STEPS = 256


@kernel(fastmath=True)
def _exponentiate_in_place(values: Floats) -> None:
    """In place, to 14 digits, for values up to 0."""
    for index in range(len(values)):
        value = values[index]
        result = compute_exp_float64(value)
        values[index] = result if value > MIN_LOG_FLOAT64 else 0.0


@kernel(fastmath=True)
def filter_forward(
    log_likelihoods: Floats, initial: Floats, transitions: Floats
) -> tuple[Floats, float]:
    """Each step's state probabilities given the data so far, and the log evidence."""
    step_count, state_count = log_likelihoods.shape
    filtered = np.empty((step_count, state_count))
    maxima = np.empty(step_count)
    for step in range(step_count):
        largest = -math.inf
        for state in range(state_count):
            largest = max(largest, log_likelihoods[step, state])
        maxima[step] = largest
        for state in range(state_count):
            filtered[step, state] = log_likelihoods[step, state] - largest
    _exponentiate_in_place(filtered.reshape(-1))

    predicted = initial.copy()
    # Totals are multiplied up until they near underflow, since a logarithm is slow.
    log_evidence, product = 0.0, 1.0
    for step in range(step_count):
        total = 0.0
        for state in range(state_count):
            filtered[step, state] *= predicted[state]
            total += filtered[step, state]
        if total > _UNDERFLOW:
            log_evidence += maxima[step]
            product *= total
            if product < _UNDERFLOW:
                log_evidence, product = log_evidence + math.log(product), 1.0
            for state in range(state_count):
                filtered[step, state] /= total
        else:  # the best-fitting state has almost zero predicted probability
            for state in range(state_count):
                filtered[step, state] = np.log(predicted[state]) + log_likelihoods[step, state]
            log_evidence += softmax_in_place(filtered[step])
        _predict_next_state(filtered, step, transitions, predicted)
    return filtered, log_evidence + math.log(product)


@kernel(inline=True)
def _predict_next_state(
    filtered: Floats, step: int, transitions: Floats, predicted: Floats
) -> None:
    """Four rows of transitions at a time, since one is too short to fill the vector pipeline."""
    state_count = len(predicted)
    for next_state in range(state_count):
        predicted[next_state] = 0.0
    for block in range(state_count // 4):
        row = np.uint64(4 * block)
        second, third, fourth = row + np.uint64(1), row + np.uint64(2), row + np.uint64(3)
        a, b = filtered[step, row], filtered[step, second]
        c, d = filtered[step, third], filtered[step, fourth]
        for next_state in range(state_count):
            predicted[next_state] += (
                a * transitions[row, next_state]
                + b * transitions[second, next_state]
                + c * transitions[third, next_state]
                + d * transitions[fourth, next_state]
            )
    for state in range(state_count - state_count % 4, state_count):
        weight = filtered[step, state]
        for next_state in range(state_count):
            predicted[next_state] += weight * transitions[state, next_state]


@kernel(fastmath=True)
def sample_backward(rng: Generator, filtered: Floats, transitions: Floats) -> Ints:
    """A whole path from its posterior, given the output of `filter_forward`."""
    step_count, state_count = filtered.shape
    path = np.empty(step_count, np.int64)
    weights = np.empty(state_count)
    for step in range(step_count - 1, -1, -1):
        total = 0.0
        for state in range(state_count):
            weights[state] = filtered[step, state]
            if step + 1 < step_count:
                weights[state] *= transitions[state, path[step + 1]]
            total += weights[state]
        threshold = rng.random() * total
        # Most steps keep their state, so testing that first usually avoids the search.
        successor = path[step + 1] if step + 1 < step_count else 0
        if threshold < weights[successor] or total == weights[successor]:
            path[step] = successor
        else:
            threshold -= weights[successor]
            weights[successor] = 0.0
            path[step] = search_cumulative_weights(weights, threshold)
    return path


@kernel
def sample_paths(
    rng: Generator, log_likelihoods: Floats, bounds: Ints, initial: Floats, transitions: Floats
) -> tuple[Ints, float]:
    """A path for each sequence, end to end, and the log evidence of them all.

    Sequence i has the steps from `bounds[i]` up to `bounds[i + 1]`. The messages overwrite
    `log_likelihoods` a tile at a time, since page faults on new memory would be slower.
    """
    labels = np.empty(len(log_likelihoods), np.int64)
    state_count, log_evidence = len(initial), 0.0
    for sequence in range(len(bounds) - 1):
        first, end = bounds[sequence], bounds[sequence + 1]
        predicted = initial.copy()
        for start in range(first, end, _TILE_STEPS):
            tile = log_likelihoods[start : min(start + _TILE_STEPS, end)]
            filtered, evidence = filter_forward(tile, predicted, transitions)
            log_evidence += evidence
            source, target = filtered.reshape(-1), tile.reshape(-1)
            for index in range(len(source)):
                target[index] = source[index]
            for next_state in range(state_count):
                predicted[next_state] = 0.0
                for state in range(state_count):
                    predicted[next_state] += filtered[-1, state] * transitions[state, next_state]
        path = sample_backward(rng, log_likelihoods[first:end], transitions)
        for step in range(first, end):
            labels[step] = path[step - first]
    return labels, log_evidence


@kernel(fastmath=True)
def smooth_backward(filtered: Floats, transitions: Floats) -> Floats:
    """Each step's state probabilities given all the data, from the output of `filter_forward`."""
    step_count, state_count = filtered.shape
    smoothed = filtered.copy()
    ratios = np.empty(state_count)
    for step in range(step_count - 2, -1, -1):
        for next_state in range(state_count):
            predicted = 0.0
            for state in range(state_count):
                predicted += filtered[step, state] * transitions[state, next_state]
            ratios[next_state] = smoothed[step + 1, next_state] / max(predicted, 1e-300)
        for state in range(state_count):
            total = 0.0
            for next_state in range(state_count):
                total += transitions[state, next_state] * ratios[next_state]
            smoothed[step, state] *= total
    return smoothed


@kernel
def find_most_likely_path(log_likelihoods: Floats, initial: Floats, transitions: Floats) -> Ints:
    """The path with the highest joint probability, by Viterbi's algorithm."""
    step_count, state_count = log_likelihoods.shape
    predecessors = np.zeros((step_count, state_count), np.int32)
    log_transitions, scores = np.log(transitions), np.log(initial) + log_likelihoods[0]
    for step in range(1, step_count):
        previous = scores.copy()
        for state in range(state_count):
            scores[state] = -math.inf
            for source in range(state_count):
                if previous[source] + log_transitions[source, state] > scores[state]:
                    scores[state] = previous[source] + log_transitions[source, state]
                    predecessors[step, state] = source
            scores[state] += log_likelihoods[step, state]
    path = np.full(step_count, scores.argmax())
    for step in range(step_count - 1, 0, -1):
        path[step - 1] = predecessors[step, path[step]]
    return path


@kernel
def simulate_paths(uniforms: Floats, initial: Floats, transitions: Floats) -> Ints:
    """Paths of the chain, from paths × steps uniform draws. The weights need not sum to 1."""
    paths = np.empty(uniforms.shape, np.int64)
    for path in range(len(paths)):
        weights = initial
        for step in range(uniforms.shape[1]):
            threshold = uniforms[path, step] * weights.sum()
            paths[path, step] = search_cumulative_weights(weights, threshold)
            weights = transitions[paths[path, step]]
    return paths
