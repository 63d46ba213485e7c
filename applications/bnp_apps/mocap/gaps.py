"""Missing frames: short gaps are bridged, and long ones stay NaN."""

import numpy as np

from bnp_apps.mocap.recording import Recording
from bnp_core.arrays import Floats


def interpolate_gaps(recording: Recording, values: Floats, longest_gap: float) -> Floats:
    """`values`, a row for each frame, on an unbroken clock with short gaps filled in.

    A gap is filled by a straight line, or at either end by the nearest value.
    """
    if recording.frame_offsets is not None and recording.frame_offsets[-1] >= len(values):
        expanded = np.full((recording.frame_offsets[-1] + 1, values.shape[1]), np.nan)
        expanded[recording.frame_offsets] = values
        values = expanded
    missing = np.isnan(values)
    if not missing.any():
        return values
    values = values.copy()
    max_gap_length = longest_gap * recording.frame_rate + 1e-9
    for channel in np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0)):
        observed, gaps = np.flatnonzero(~missing[:, channel]), np.flatnonzero(missing[:, channel])
        lengths = np.diff(observed, prepend=-1, append=len(values)) - 1
        short_gaps = gaps[lengths[observed.searchsorted(gaps)] <= max_gap_length]
        values[short_gaps, channel] = np.interp(short_gaps, observed, values[observed, channel])
    return values
