"""Speech without a network: loud sound near voiced sound. A heuristic."""

import numpy as np

from bnp_apps.diarization.recording import Steps, build_steps
from bnp_apps.diarization.spectra import FRAME_RATE
from bnp_core.arrays import Bools, Floats

# In decibels: above the noise floor, and below the usual level of voiced sound.
_ABOVE_NOISE, _VOICED_RANGE, _AUDIBLE_RANGE = 8.0, 18.0, 40.0
_MIN_PERIODICITY = 0.4
# In frames to either side.
_MIN_VOICING, _MAX_VOICING_DISTANCE, _HALF_PAUSE, _MARGIN = 2, 40, 15, 5
# The approximate precision of this detector.
_SPEECH_PROBABILITY = 0.97


def detect_speech_frames(power: Floats, periodicity: Floats) -> Bools:
    """Given each frame's mel bands and its periodicity."""
    frame_count = min(len(power), len(periodicity))
    # The lowest bands hold mostly hum, breath and knocks.
    energy = _compute_moving_average(power[:frame_count, 4:].sum(axis=1, dtype=float), 1)
    level = 10 * np.log10(np.maximum(energy, 1e-20))
    loud = level > np.percentile(level, 5) + _ABOVE_NOISE
    voiced = loud & (_compute_moving_average(periodicity[:frame_count], 2) > _MIN_PERIODICITY)
    if not voiced.any():
        return np.zeros(frame_count, bool)
    voiced_level = np.percentile(level[voiced], 75)
    voiced = ~dilate_mask(~voiced | (level < voiced_level - _VOICED_RANGE), _MIN_VOICING)
    speech = (
        loud & (level > voiced_level - _AUDIBLE_RANGE) & dilate_mask(voiced, _MAX_VOICING_DISTANCE)
    )
    return ~dilate_mask(~dilate_mask(speech, _HALF_PAUSE + _MARGIN), _HALF_PAUSE)


def find_steps(speech: Bools) -> Steps:
    """All speech is taken to be one person's at a time."""
    frames = np.flatnonzero(speech)
    tracks, speech_probability = np.zeros_like(frames), np.full(len(frames), _SPEECH_PROBABILITY)
    return build_steps(frames, tracks, speech[frames], speech_probability, 1 / FRAME_RATE)


def _compute_moving_average(values: Floats | Bools, radius: int) -> Floats:
    width = 2 * radius + 1
    return np.convolve(np.pad(values, radius, "edge"), np.full(width, 1 / width), "valid")


def dilate_mask(mask: Bools, radius: int) -> Bools:
    return _compute_moving_average(mask, radius) > 0
