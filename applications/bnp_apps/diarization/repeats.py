"""Detection of repeated audio: a loop, an advertisement, hold music.

It is no new evidence, and counting it again would create spurious speakers. Frames are hashed
by how their cepstra change, after Haitsma and Kalker (2002).
"""

import numpy as np

from bnp_apps.diarization.recording import Steps
from bnp_apps.diarization.spectra import FRAME_RATE
from bnp_core.arrays import Bools, Floats

_SMOOTHING_FRAMES = 12
_COEFFICIENT_COUNT = 12
_SPAN_COUNT = 4
# A step is a repeat if this many frames within a second of it match earlier ones.
_MIN_MATCHES = 5


def find_repeated_steps(steps: Steps, cepstra: Floats) -> Bools:
    totals = cepstra[:, :_COEFFICIENT_COUNT].cumsum(axis=0, dtype=float)
    means = totals[_SMOOTHING_FRAMES:] - totals[:-_SMOOTHING_FRAMES]
    sign_bits = (means[_SMOOTHING_FRAMES:] > means[:-_SMOOTHING_FRAMES]) @ (
        1 << np.arange(_COEFFICIENT_COUNT)
    )
    frame_count = max(0, len(sign_bits) - (_SPAN_COUNT - 1) * _SMOOTHING_FRAMES)
    hashes = sum(
        sign_bits[span * _SMOOTHING_FRAMES :][:frame_count] << span * _COEFFICIENT_COUNT
        for span in range(_SPAN_COUNT)
    )
    _, first_frames, hash_indices = np.unique(hashes, return_index=True, return_inverse=True)
    matches = np.flatnonzero(
        (np.arange(frame_count) - first_frames[hash_indices] > 2 * FRAME_RATE) & (hashes != 0)
    )
    times = (matches + (_SPAN_COUNT + 1) * _SMOOTHING_FRAMES / 2) / FRAME_RATE
    repeated: Bools = (
        times.searchsorted(steps.end + 1) - times.searchsorted(steps.start - 1) >= _MIN_MATCHES
    )
    return repeated
