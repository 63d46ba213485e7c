"""Recordings with different people on different channels, such as calls.

The channels are laid end to end on one timeline, so that all later stages see one signal.
"""

from collections.abc import Iterable
from operator import itemgetter

import numpy as np

from bnp_apps.diarization.audio import SAMPLE_RATE, AudioReader
from bnp_apps.diarization.recording import Steps
from bnp_core.arrays import Floats

_FRAME_SECONDS = 0.05
# In dB, relative to each channel's own speech level.
_MIN_ACTIVE_LEVEL, _MIN_SEPARATION, _MAX_CROSSTALK = -20, 15, -12
# Speech on a channel is at most this far below that on the loudest one.
_MAX_GAIN_DIFFERENCE = 35


def select_signals(audio: AudioReader, mode: str) -> tuple[list[Iterable[Floats]], Floats | None]:
    """The signals to diarize under the `channels` setting; if several, their levels too."""
    if mode == "mix" or next(audio.iterate_channels()).shape[1] == 1:
        return [audio], None
    levels = _measure_levels(audio)
    # The level of a channel's loudest second.
    peaks = np.sort(levels, axis=0)[-min(len(levels), round(1 / _FRAME_SECONDS))]
    channels = np.flatnonzero(peaks > peaks.max() - _MAX_GAIN_DIFFERENCE)
    levels = (levels - peaks)[:, channels]
    if len(channels) == 1 or (mode == "auto" and not _are_separate(levels)):
        return [audio], None
    columns = [itemgetter((slice(None), channel)) for channel in channels]
    return [map(column, audio.iterate_channels()) for column in columns], levels


def remove_crosstalk(steps: Steps, levels: Floats, channel: int) -> Steps:
    """Drop the steps that are a faint copy of another channel's speech."""
    frames = (np.c_[steps.start, steps.end] / _FRAME_SECONDS).astype(int).clip(0, len(levels) - 1)
    totals = np.vstack([np.zeros(levels.shape[1]), (10 ** (levels / 10)).cumsum(axis=0)])
    powers = totals[frames[:, 1] + 1] - totals[frames[:, 0]]
    # Only steps at the level of the leakage are dropped, so that quiet overlapped speech stays.
    other_levels = np.delete(levels, channel, axis=1).max(axis=1)
    differences = (levels[:, channel] - other_levels)[
        other_levels > np.maximum(levels[:, channel], -10)
    ]
    leakage = np.median(differences) if len(differences) else -np.inf
    threshold = 10 ** (min(leakage + 8, _MAX_CROSSTALK) / 10)
    return steps.select(np.flatnonzero(powers[:, channel] >= threshold * powers.max(axis=1)))


def _measure_levels(audio: AudioReader) -> Floats:
    """Frames × channels, in dB."""
    width, powers = round(_FRAME_SECONDS * SAMPLE_RATE), []
    remainder: list[Floats] = []
    for block in audio.iterate_channels():
        samples = np.concatenate([*remainder, block])
        frames, *remainder = np.split(samples, [len(samples) // width * width])
        powers.append(frames.reshape(-1, width, samples.shape[1]).var(axis=1))
    powers.append(np.zeros((1, samples.shape[1])))
    return np.asarray(10 * np.log10(np.concatenate(powers) + 1e-20))


def _are_separate(levels: Floats) -> bool:
    """Whether one channel dominates in most active frames, and each does so at some time."""
    active = levels[levels.max(axis=1) > _MIN_ACTIVE_LEVEL]
    second, first = np.sort(active, axis=1)[:, -2:].T
    is_dominated = first - second > _MIN_SEPARATION
    dominant_channels = set(active[is_dominated].argmax(axis=1))
    return bool(is_dominated.mean() > 0.5) and len(dominant_channels) == levels.shape[1]
