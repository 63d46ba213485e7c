"""Subsets and blocks of the training rows, chosen by their inputs alone."""

import numpy as np

from bnp_core.arrays import Floats, Ints

# Up to this many rows, predictions are exact.
MAX_EXACT_ROWS = 5000
# Hyperparameters are inferred from at most this many rows, since each likelihood costs rows³.
MAX_SAMPLED_ROWS = 600
_CLUSTER_SIZE, _CLUSTERED_ROWS = 4, 300


def select_random_rows(row_count: int, size: int) -> Ints:
    """Return at most `size` sorted indices; they are the same on every call."""
    return np.sort(np.random.default_rng(0).permutation(row_count)[:size])


def subsample_rows(inputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Return the inputs and centred targets from which the hyperparameters are inferred."""
    rows = select_random_rows(len(targets), MAX_SAMPLED_ROWS)
    if len(targets) > MAX_EXACT_ROWS:
        # Random rows of a large table are far apart; near neighbours identify the noise.
        rows = np.random.default_rng(0).permutation(rows)[: MAX_SAMPLED_ROWS - _CLUSTERED_ROWS]
        centres = inputs[rows[: _CLUSTERED_ROWS // (_CLUSTER_SIZE - 1)]]
        scales = inputs.std(axis=0) + 1e-300
        rows = np.union1d(rows, find_neighbours(inputs / scales, centres / scales, _CLUSTER_SIZE))
    return inputs[rows], targets[rows] - targets.mean()


def find_neighbours(points: Floats, queries: Floats, count: int) -> Ints:
    """Return queries × `count` indices of the nearest `points`."""
    from scipy.spatial import KDTree

    return np.asarray(KDTree(points).query(queries, range(1, count + 1))[1])


def partition_rows(points: Floats, queries: Floats, max_size: int) -> list[tuple[Ints, Ints]]:
    """Return the indices of the `points` and of the `queries` in each leaf of a k-d tree."""
    leaves: list[tuple[Ints, Ints]] = []
    stack = [(np.arange(len(points)), np.arange(len(queries)))]
    while stack:
        rows, query_rows = stack.pop()
        if len(rows) <= max_size:
            leaves.append((rows, query_rows))
            continue
        axis, middle = points[rows].std(axis=0).argmax(), len(rows) // 2
        rows = rows[np.argpartition(points[rows, axis], middle)]
        is_low = queries[query_rows, axis] < points[rows[middle], axis]
        stack += [(rows[:middle], query_rows[is_low]), (rows[middle:], query_rows[~is_low])]
    return leaves
