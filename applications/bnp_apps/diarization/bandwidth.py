"""The frequency band that all of a recording's speech shares. A heuristic.

Features outside that band would tell channels apart, not speakers, so they are not used.
"""

import numpy as np

from bnp_core.arrays import Floats, Ints

# Ranges of the 40 mel bands: all, below 3.3 kHz, and 300 Hz to 3.3 kHz.
FULL_BAND, LOW_PASS_BAND, TELEPHONE_BAND = slice(0, 40), slice(0, 28), slice(4, 28)
_BLOCK_FRAMES = 300
# A smaller fraction of filtered speech does not justify discarding the others' bands.
_MIN_FILTERED_FRACTION = 0.12
# In dB. In wideband speech both ratios stay above these; a telephone's lowest bands may only
# be attenuated.
_MIN_HIGH_RATIO, _MIN_LOW_RATIO, _MIN_LOW_RATIO_IF_LOW_PASS = -36, -20, -8


def find_common_band(power: Floats, speech_frames: Ints) -> slice:
    """`power` is frames × mel bands."""
    blocks = np.array_split(speech_frames, max(1, len(speech_frames) // _BLOCK_FRAMES))
    peaks = np.array([np.percentile(power[block], 90, axis=0) for block in blocks])
    levels = 10 * np.log10(np.maximum(peaks, 1e-30))
    lacks_high = levels[:, 34:38].mean(axis=1) - levels[:, 20:28].mean(axis=1) < _MIN_HIGH_RATIO
    low_ratios = levels[:, :2].max(axis=1) - levels[:, 4:10].mean(axis=1)
    lacks_low = low_ratios < np.where(lacks_high, _MIN_LOW_RATIO_IF_LOW_PASS, _MIN_LOW_RATIO)
    if lacks_low.mean() >= _MIN_FILTERED_FRACTION:
        return TELEPHONE_BAND
    return LOW_PASS_BAND if lacks_high.mean() >= _MIN_FILTERED_FRACTION else FULL_BAND


def mask_bands(power: Floats, band: slice) -> Floats:
    masked = np.zeros_like(power)
    masked[:, band] = power[:, band]
    return masked
