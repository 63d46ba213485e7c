"""Tables in which NaN marks a missing value."""

import numpy as np

from bnp_core.arrays import Floats, Ints


def group_rows_by_missing_pattern(table: Floats) -> list[Ints]:
    """Return the row indices, in groups that have NaN in the same columns."""
    is_missing = np.isnan(table)
    if not is_missing.any():
        return [np.arange(len(table))]
    patterns = np.packbits(is_missing, axis=1)
    order = np.lexsort(patterns.T)
    is_boundary = (patterns[order[1:]] != patterns[order[:-1]]).any(axis=1)
    return np.split(order, np.flatnonzero(is_boundary) + 1)
