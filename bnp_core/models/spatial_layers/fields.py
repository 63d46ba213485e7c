"""Gaussian fields on a graph, and the joint draw of a site's layer and field values."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.random.draws import search_cumulative_weights, softmax_in_place

# Ridge on the Laplacian; a smaller value gives a longer correlation length.
_RIDGE = 0.002


class Precision(NamedTuple):
    """A precision matrix: its off-diagonal part in CSR form, its diagonal and its row sums."""

    starts: Ints
    columns: Ints
    values: Floats
    diagonal: Floats
    row_sums: Floats


def build_precision(site_count: int, pairs: Ints, affinities: Floats) -> Precision:
    """The square of a graph Laplacian, which gives smooth fields, scaled to unit variances."""
    adjacency = np.zeros((site_count, site_count))
    adjacency[tuple(pairs.T)] = affinities
    adjacency += adjacency.T
    root = np.diag(adjacency.sum(axis=1) + _RIDGE) - adjacency
    deviations = np.sqrt((np.linalg.inv(root) ** 2).sum(axis=1))
    matrix = root @ root * np.outer(deviations, deviations)
    rows, columns = np.nonzero(matrix - np.diag(matrix.diagonal()))
    starts = np.searchsorted(rows, np.arange(site_count + 1))
    return Precision(
        starts, columns.copy(), matrix[rows, columns], matrix.diagonal().copy(), matrix.sum(axis=1)
    )


@kernel
def _draw_truncated_normal(rng: Generator, bound: float) -> float:
    """Draw a standard normal truncated to values above `bound` (Robert 1995)."""
    while bound < 0.3:
        value = rng.standard_normal()
        if value > bound:
            return value
    rate = (bound + math.sqrt(bound * bound + 4.0)) / 2
    while True:
        value = bound + rng.standard_exponential() / rate
        if 2 * rng.standard_exponential() > (value - rate) ** 2:
            return value


@kernel
def _compute_log_normal_tails(value: float) -> tuple[float, float]:
    """The log probabilities that a standard normal is below `value`, and above it."""
    if abs(value) > 30.0:  # where erfc underflows
        log_tail, log_bulk = -value * value / 2 - math.log(abs(value) * math.sqrt(2 * math.pi)), 0.0
    else:
        tail = math.erfc(abs(value) / math.sqrt(2.0)) / 2
        log_tail, log_bulk = math.log(tail), math.log(1 - tail)
    return (log_tail, log_bulk) if value < 0 else (log_bulk, log_tail)


@kernel
def resample_thresholds(
    rng: Generator,
    row_sums: Floats,
    fields: Floats,
    thresholds: Floats,
    discount: float,
    strength: float,
) -> None:
    """Metropolis-Hastings: propose from the field's likelihood, accept by the stick's prior."""
    for layer in range(len(thresholds)):
        precision = linear_term = 0.0
        for site in range(len(row_sums)):
            precision += row_sums[site]
            linear_term -= row_sums[site] * fields[site, layer]
        proposed = (linear_term + rng.standard_normal() * math.sqrt(precision)) / precision
        log_odds = 0.0
        for sign, value in ((1, proposed), (-1, thresholds[layer])):
            log_stick, log_remainder = _compute_log_normal_tails(value)
            beta_shape = strength + discount * (layer + 1)
            log_odds += sign * (
                (beta_shape - 1) * log_remainder - discount * log_stick - value**2 / 2
            )
        if log_odds > -rng.standard_exponential():
            thresholds[layer] = proposed


@kernel(fastmath=True)
def resample_sites(
    rng: Generator,
    precision: Precision,
    fields: Floats,
    thresholds: Floats,
    log_likelihoods: Floats,
    labels: Ints,
) -> None:
    """Redraw each site's layer with its field values integrated out, and then those values."""
    starts, columns, values, diagonal, _ = precision
    last = len(thresholds)
    means, weights = np.empty(last), np.empty(last + 1)
    for site in range(len(labels)):
        for layer in range(last):
            means[layer] = 0.0
        for entry in range(starts[site], starts[site + 1]):
            neighbour, value = np.uint64(columns[entry]), values[entry]
            for layer in range(last):
                means[layer] += value * (fields[neighbour, layer] + thresholds[layer])
        deviation, log_survival = diagonal[site] ** -0.5, 0.0
        for layer in range(last):
            means[layer] = -thresholds[layer] - means[layer] / diagonal[site]
            log_below, log_above = _compute_log_normal_tails(-means[layer] / deviation)
            weights[layer] = log_survival + log_below + log_likelihoods[site, layer]
            log_survival += log_above
        weights[last] = log_survival + log_likelihoods[site, last]
        softmax_in_place(weights)
        labels[site] = search_cumulative_weights(weights, rng.random())
        for layer in range(last):
            if layer < labels[site]:
                noise = _draw_truncated_normal(rng, -means[layer] / deviation)
            elif layer == labels[site]:
                noise = -_draw_truncated_normal(rng, means[layer] / deviation)
            else:
                noise = rng.standard_normal()
            fields[site, layer] = means[layer] + deviation * noise
