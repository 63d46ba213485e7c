"""Finding segments that a library does not explain: a heuristic built on Bayes factors."""

import numpy as np

from bnp_core.arrays import Bools, Floats
from bnp_core.models.bp_ar_hmm.likelihood import Likelihood

_CELLS_PER_WINDOW = 3
_MAX_CELL_COUNT = 15
# In nats per step and channel, for variation between performances of one behaviour.
_TOLERANCE = 0.15


def find_unseen_rows(
    rows: Floats, known_scores: Floats, likelihood: Likelihood, window: int, penalty: float
) -> Bools:
    """Mark the segments that are likelier as a new behaviour from the prior than as known ones.

    `known_scores` is each row's tempered log likelihood under the library. Segments begin and end
    on a grid; those chosen have the largest total log Bayes factor, less `penalty` for each.
    """
    cells = np.arange(len(rows)) // max(1, window // _CELLS_PER_WINDOW)
    cell_count = int(cells[-1]) + 1
    statistics = likelihood.compute_statistics(rows, cells, cell_count)
    tolerance = _TOLERANCE * likelihood.prior.dimension * likelihood.power
    known = np.bincount(cells, known_scores + tolerance)
    # The best total before each cell index, and the length of the new segment that ends there.
    totals, lengths = np.zeros(cell_count + 1), np.zeros(cell_count + 1, np.int64)
    for end in range(1, cell_count + 1):
        starts = np.arange(end - 1, max(0, end - _MAX_CELL_COUNT) - 1, -1)
        gains = (
            likelihood.compute_log_evidences(statistics[starts].cumsum(axis=0))
            - known[starts].cumsum()
        )
        options = np.append(totals[end - 1], totals[starts] + gains - penalty)
        lengths[end], totals[end] = options.argmax(), options.max()
    unseen, end = np.zeros(cell_count, bool), cell_count
    while end > 0:
        unseen[end - lengths[end] : end] = True
        end -= max(1, lengths[end])
    return unseen[cells]
