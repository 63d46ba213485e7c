"""Fused kernels that move Gaussian rows one at a time, with the parameters integrated out.

A row is an (n_blocks, size + 1) array: each block has a 1 prepended, and is multiplied by the
root of the row's weight. A component is summarized by M, the prior's and its rows' outer products.
M⁻¹ and log |M| give its Student-t predictive density, and both have rank-one updates.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.families.normal_wishart import GaussianPrior
from bnp_core.processes.partitions import compute_new_cluster_weight
from bnp_core.random.draws import search_cumulative_weights, softmax_in_place


class Slots(NamedTuple):
    """A slot for each component. The last always stays empty, and so holds the prior."""

    sizes: Ints
    # The prior's strength plus the rows' weights.
    strengths: Floats
    inverses: Floats
    log_determinants: Floats
    # The part of the log predictive density that is the same for every row of weight 1.
    constants: Floats
    prior_degrees: float


def create_slots(prior: GaussianPrior, counts: Floats, moments: Floats, spare_count: int) -> Slots:
    """Load (n_components, n_blocks) moments under a zero-centred prior, and add empty slots."""
    totals = np.concatenate([moments, np.zeros((1, *moments.shape[1:]))])
    totals[:, :, 0, 0] += prior.strength
    totals[:, :, 1:, 1:] += prior.scale
    sources = np.minimum(np.arange(len(totals) + spare_count), len(moments))
    slots = Slots(
        np.rint(np.append(counts, 0)).astype(np.int64)[sources],
        totals[sources, 0, 0, 0],
        np.linalg.inv(totals)[sources],
        np.linalg.slogdet(totals)[1].sum(axis=1)[sources],
        np.empty(len(sources)),
        prior.degrees,
    )
    _update_all_constants(slots)
    return slots


@kernel
def _update_constant(slots: Slots, slot: int) -> None:
    block_count, size = slots.inverses.shape[1], slots.inverses.shape[2] - 1
    strength, degrees = slots.strengths[slot], slots.prior_degrees + slots.sizes[slot]
    constant = math.lgamma((degrees + 1) / 2) - math.lgamma((degrees + 1 - size) / 2)
    constant += (degrees + 1 - size) / 2 * math.log1p(1 / strength)
    constant += (math.log(strength) - size * math.log(math.pi)) / 2
    slots.constants[slot] = block_count * constant - slots.log_determinants[slot] / 2


@kernel
def _update_all_constants(slots: Slots) -> None:
    for slot in range(len(slots.sizes)):
        _update_constant(slots, slot)


@kernel(fastmath=True)
def _compute_log_predictive(slots: Slots, slot: int, rows: Floats, row: int) -> float:
    inverses, total = slots.inverses, 0.0
    for block in range(rows.shape[1]):
        form = 0.0
        for first in range(rows.shape[2]):
            inner = 0.0
            for second in range(rows.shape[2]):
                inner += inverses[slot, block, first, second] * rows[row, block, second]
            form += inner * rows[row, block, first]
        total += math.log(1.0 + form)
    degrees = slots.prior_degrees + slots.sizes[slot] + 1
    log_density: float = slots.constants[slot] - degrees / 2 * total
    if rows[row, 0, 0] != 1.0:
        ratio = (slots.strengths[slot] + rows[row, 0, 0] ** 2) / (slots.strengths[slot] + 1.0)
        log_density += rows.shape[1] * (degrees + 1 - rows.shape[2]) / 2 * math.log(ratio)
    return log_density


@kernel(fastmath=True)
def _update_slot(
    slots: Slots, slot: int, rows: Floats, row: int, sign: int, scratch: Floats
) -> None:
    """Add a row to a component (`sign` 1), or remove it (`sign` -1)."""
    inverses = slots.inverses
    slots.sizes[slot] += sign
    slots.strengths[slot] += sign * rows[row, 0, 0] ** 2
    if slots.sizes[slot] == 0:  # copy the prior, to discard the accumulated rounding error
        target, source = inverses[slot].reshape(-1), inverses[-1].reshape(-1)
        for index in range(len(source)):
            target[index] = source[index]
        slots.log_determinants[slot] = slots.log_determinants[-1]
        slots.strengths[slot] = slots.strengths[-1]
    else:
        for block in range(rows.shape[1]):
            form = 0.0
            for first in range(rows.shape[2]):
                inner = 0.0
                for second in range(rows.shape[2]):
                    inner += inverses[slot, block, first, second] * rows[row, block, second]
                scratch[first] = inner
                form += inner * rows[row, block, first]
            ratio = max(1.0 + sign * form, 1e-14)
            slots.log_determinants[slot] += math.log(ratio)
            for first in range(rows.shape[2]):
                factor = sign * scratch[first] / ratio
                for second in range(rows.shape[2]):
                    inverses[slot, block, first, second] -= factor * scratch[second]
    _update_constant(slots, slot)


@kernel
def reseat_rows(
    rng: Generator, rows: Floats, labels: Ints, slots: Slots, discount: float, strength: float
) -> int:
    """Gibbs-sample `labels` in order (Neal 2000, algorithm 3) until no slot is empty.

    Returns the number of rows that were visited.
    """
    sizes, scratch = slots.sizes, np.empty(rows.shape[2])
    weights = np.empty(len(sizes) - 1)
    for row in range(len(rows)):
        if sizes[:-1].min() > 0:
            return row
        _update_slot(slots, labels[row], rows, row, -1, scratch)
        occupied_count, empty_slot = 0, 0
        for slot in range(len(weights)):
            if sizes[slot]:
                occupied_count += 1
                weights[slot] = math.log(sizes[slot] - discount)
                weights[slot] += _compute_log_predictive(slots, slot, rows, row)
            else:
                weights[slot] = -math.inf
                empty_slot = slot
        new_weight = compute_new_cluster_weight(occupied_count, discount, strength)
        if new_weight > 0.0:
            weights[empty_slot] = math.log(new_weight)
            weights[empty_slot] += _compute_log_predictive(slots, empty_slot, rows, row)
        softmax_in_place(weights)
        labels[row] = search_cumulative_weights(weights, rng.random())
        _update_slot(slots, labels[row], rows, row, 1, scratch)
    return len(rows)


@kernel
def allocate_rows(rng: Generator, rows: Floats, sides: Ints, slots: Slots, redraw: bool) -> float:
    """Allocate rows in order to two empty slots; the first two are the anchors (Dahl 2003).

    Returns the log probability of `sides`, which is overwritten with a draw if `redraw`.
    """
    scratch, log_probability = np.empty(rows.shape[2]), 0.0
    for row in range(len(rows)):
        if row >= 2:
            log_odds = math.log(slots.sizes[1] / slots.sizes[0])
            for side in range(2):
                log_odds += (2 * side - 1) * _compute_log_predictive(slots, side, rows, row)
            if redraw:
                sides[row] = rng.random() * (1.0 + np.exp(-log_odds)) < 1.0
            log_probability -= np.logaddexp(0.0, -log_odds if sides[row] else log_odds)
        _update_slot(slots, sides[row], rows, row, 1, scratch)
    return log_probability
