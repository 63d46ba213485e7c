"""Moves on a mixture's labels, given the components' parameters."""

import math

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.processes.partitions import compute_new_cluster_weight
from bnp_core.random.categorical import draw_row_label


@kernel
def redraw_labels(
    rng: Generator,
    log_likelihoods: Floats,
    log_weights: Floats,
    indices: Ints,
    labels: Ints,
    sizes: Ints,
) -> None:
    """Gibbs-sample `labels[indices]`, conditional on every component staying occupied."""
    scratch = np.empty(len(log_weights))
    for position, row in enumerate(indices):
        if sizes[labels[row]] > 1:
            sizes[labels[row]] -= 1
            labels[row] = draw_row_label(rng, log_likelihoods[position], log_weights, scratch)[0]
            sizes[labels[row]] += 1


@kernel
def reseat_with_auxiliaries(
    rng: Generator,
    log_likelihoods: Floats,
    indices: Ints,
    labels: Ints,
    sizes: Ints,
    discount: float,
    strength: float,
) -> None:
    """Gibbs-sample `labels[indices]` with births and deaths (Neal 2000, algorithm 8, m = 1).

    The last `len(indices)` components are empty draws from the prior, one for each row.
    """
    log_weights, scratch = np.empty(len(sizes)), np.empty(len(sizes))
    for position, row in enumerate(indices):
        sizes[labels[row]] -= 1
        auxiliary = len(sizes) - len(indices) + position if sizes[labels[row]] else labels[row]
        occupied_count = 0
        for component, size in enumerate(sizes):
            log_weights[component] = math.log(size - discount) if size else -math.inf
            occupied_count += size > 0
        new_weight = compute_new_cluster_weight(occupied_count, discount, strength)
        log_weights[auxiliary] = math.log(new_weight) if new_weight else -math.inf
        labels[row] = draw_row_label(rng, log_likelihoods[position], log_weights, scratch)[0]
        sizes[labels[row]] += 1
