"""One labelling from many posterior draws that number their labels differently.

The consensus minimises the draws' mean Hamming distance after one-to-one matching. It is found
by alternating matching and voting (Dimitriadou, Weingessel and Hornik 2002), so it is a local
optimum: the best from several starts.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.parallel import parallel_map

_START_COUNT = 4
_MAX_ROUNDS = 20
# The votes of this many steps stay in the processor's cache.
_BLOCK_LENGTH = 512


class Consensus(NamedTuple):
    """Labels are numbered from 0 in order of first appearance.

    `probabilities[step, label]` is the fraction of draws that give the step that label. A row sums
    to less than 1 where some draws use a label that has no counterpart in the consensus.
    `label_mappings[draw][label]` is the counterpart of that draw's label, or -1.
    """

    labels: Ints
    probabilities: Floats
    label_mappings: list[Ints]


def count_label_overlaps(labels: Ints, reference: Ints) -> Ints:
    """How many steps have each pair of labels. Steps with a negative label are left out."""
    rows, columns = int(labels.max(initial=-1)) + 1, int(reference.max(initial=-1)) + 1
    pairs = labels.astype(np.int64) * columns + reference
    if min(labels.min(initial=0), reference.min(initial=0)) < 0:
        pairs = pairs[(labels >= 0) & (reference >= 0)]
    return np.bincount(pairs, minlength=rows * columns).reshape(rows, columns)


def find_best_matching(overlap: Ints | Floats) -> Ints:
    """Each row's column, or -1, in the one-to-one matching with the largest total overlap."""
    matching: Ints = _find_best_matchings(overlap[None])[0]
    return matching


def compute_hamming_distance(labels: Ints, reference: Ints) -> float:
    """The fraction of steps that differ after the best matching.

    Steps whose reference is negative are not scored; a negative label elsewhere is an error.
    """
    overlap = count_label_overlaps(labels, reference)
    matched = find_best_matching(overlap)[:, None] == np.arange(overlap.shape[1])
    return 1.0 - int(overlap[matched].sum()) / int((reference >= 0).sum())


def find_consensus(draws: Sequence[Ints] | Ints, threads: int = 1) -> Consensus:
    """`draws` are equally long arrays of labels from 0 up. Each counts equally."""
    if len(draws) == 0 or len({len(draw) for draw in draws}) > 1 or len(draws[0]) == 0:
        raise ValueError("draws must be one or more arrays of the same positive length.")
    stacked = np.ascontiguousarray(draws, np.int32)
    if stacked.min() < 0:
        raise ValueError(f"draws must hold labels >= 0; got {stacked.min()}.")
    sizes = stacked.max(axis=1) + 1
    starts = np.unique(np.linspace(0, len(draws) - 1, _START_COUNT).astype(int))
    optima = parallel_map(
        lambda start: _optimize_consensus(stacked, int(sizes.max()), start), starts, threads
    )
    labels = relabel_by_first_occurrence(max(optima, key=lambda optimum: optimum[0])[1])
    _, label_mappings = _match_draws(stacked, int(sizes.max()), labels)
    votes = _count_votes(stacked, label_mappings, int(labels.max()) + 1)
    votes /= len(draws)
    return Consensus(
        labels, votes, [mapping[:size] for mapping, size in zip(label_mappings, sizes)]
    )


def relabel_by_first_occurrence(labels: Ints) -> Ints:
    """The same grouping, numbered 0, 1, 2 and so on as the labels first appear."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return first.argsort().argsort()[inverse]


def _find_best_matchings(overlaps: Ints | Floats) -> Ints:
    from scipy.optimize import linear_sum_assignment  # slow to import

    matchings = np.full(overlaps.shape[:2], -1)
    for matching, costs in zip(matchings, -overlaps.astype(float)):
        rows, columns = linear_sum_assignment(costs)
        matching[rows] = columns
    shared = (overlaps > 0) & (matchings[..., None] == np.arange(overlaps.shape[2]))
    return np.where(shared.any(axis=2), matchings, -1)


def _match_draws(draws: Ints, size: int, labels: Ints) -> tuple[Ints, Ints]:
    """Draws × their `size` labels: the overlaps with each of `labels`, and the counterparts."""
    overlaps = _count_overlaps(draws, size, labels, int(labels.max()) + 1)
    return overlaps, _find_best_matchings(overlaps)


def _optimize_consensus(draws: Ints, size: int, start: int) -> tuple[int, Ints]:
    """Match and vote until agreement stops rising; return it with its labels."""
    labels = draws[start].astype(np.int64)
    best = (-1, labels)
    for _ in range(_MAX_ROUNDS):
        overlaps, label_mappings = _match_draws(draws, size, labels)
        agreement = int(overlaps[label_mappings[..., None] == np.arange(overlaps.shape[2])].sum())
        if agreement <= best[0]:
            break
        best = (agreement, labels)
        # Each draw's largest unmatched label votes for a new one, so the consensus can grow.
        new_label, unmatched = (
            overlaps.shape[2],
            np.where(label_mappings < 0, overlaps.sum(axis=2), 0),
        )
        has_unmatched = unmatched.any(axis=1)
        label_mappings[has_unmatched, unmatched.argmax(axis=1)[has_unmatched]] = new_label
        labels = _count_votes(draws, label_mappings, new_label + 1).argmax(axis=1)
        if np.array_equal(labels, best[1]):
            break
    return best


@kernel
def _count_overlaps(draws: Ints, size: int, labels: Ints, label_count: int) -> Ints:
    overlaps = np.zeros((len(draws), size, label_count), np.int64)
    for draw in range(len(draws)):
        for step in range(len(labels)):
            overlaps[draw, np.uint32(draws[draw, step]), np.uint64(labels[step])] += 1
    return overlaps


@kernel
def _count_votes(draws: Ints, label_mappings: Ints, label_count: int) -> Floats:
    votes = np.zeros((draws.shape[1], label_count), np.float32)
    for first in range(0, len(votes), _BLOCK_LENGTH):
        for draw in range(len(draws)):
            for step in range(np.uint64(first), np.uint64(min(first + _BLOCK_LENGTH, len(votes)))):
                label = label_mappings[draw, np.uint32(draws[draw, step])]
                if label >= 0:
                    votes[step, label] += 1
    return votes
