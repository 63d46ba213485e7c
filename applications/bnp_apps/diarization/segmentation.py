"""Speech and overlap from pyannote's segmentation-3.0 (Plaquet and Bredin 2023).

The network separates up to three local speakers in a ten-second chunk. Local speakers of
overlapping chunks are linked into tracks, each of which is probably one speaker's.
"""

from collections.abc import Callable
from itertools import permutations

import numpy as np

from bnp_apps.diarization.analysis import FrameAnalysis
from bnp_apps.diarization.audio import SAMPLE_RATE
from bnp_apps.diarization.recording import Steps, build_steps
from bnp_apps.diarization.spectra import FRAME_RATE
from bnp_apps.diarization.speech import dilate_mask
from bnp_core.arrays import Bools, Floats, Ints

_FRAME_SAMPLES = 270
_FRAME_SECONDS = _FRAME_SAMPLES / SAMPLE_RATE
# A frame's receptive field is 991 samples; it is assigned to the central 270.
_FIRST_FRAME_START = 360 / SAMPLE_RATE
_CHUNK_SAMPLES = 10 * SAMPLE_RATE
_HOP_FRAMES = 296
# The network takes a quarter less time on this many chunks together than one by one.
_BATCH_SIZE = 4
# The local speakers in each powerset class.
_CLASS_MEMBERS = np.array(
    [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]]
)
_PERMUTATIONS = np.array(list(permutations(range(3))))
# The network's own normalisation fades out below about this amplitude.
_MIN_AMPLITUDE = 0.005
# Thresholds on the network's speech probability, by the decision of `speech.py`.
_VOICED_THRESHOLD, _UNVOICED_THRESHOLD = 0.15, 0.8
_OVERLAP_THRESHOLD = 0.35
# Loud voiced sound is music if it lasts this long, and this far from any confident speech.
_CONFIDENT_SPEECH, _MIN_MUSIC_FRAMES, _MUSIC_MARGIN_FRAMES = 0.9, 250, 50
# The relative precision of speech that only the network detects.
_UNVOICED_FACTOR = 0.7


def build_segmentation_analysis(network: Callable[[Floats], Floats]) -> FrameAnalysis:
    """Chunks × frames × classes."""

    def transform(chunks: Floats) -> Floats:
        probabilities = np.zeros((len(chunks), 2 * _HOP_FRAMES, len(_CLASS_MEMBERS)), np.float32)
        probabilities[..., 0] = 1
        amplitudes = chunks.std(axis=1, keepdims=True)
        if (is_active := amplitudes[:, 0] >= 1e-6).any():
            amplified = chunks[is_active] * np.maximum(1, _MIN_AMPLITUDE / amplitudes[is_active])
            outputs = np.exp(network(amplified[:, None]))
            probabilities[is_active] = outputs.take(np.arange(2 * _HOP_FRAMES), axis=1, mode="clip")
        return probabilities

    return FrameAnalysis(transform, _CHUNK_SAMPLES, _HOP_FRAMES * _FRAME_SAMPLES, _BATCH_SIZE)


def find_steps(probabilities: Floats, voiced: Bools) -> Steps:
    """Average each frame's two chunks, and keep as many tracks as the estimated speaker count.

    `voiced` is the decision of `speech.py` on each 10 ms.
    """
    activities = probabilities @ _CLASS_MEMBERS.astype(np.float32)
    cumulative = probabilities @ (_CLASS_MEMBERS.sum(axis=1)[:, None] >= [1, 2]).astype(np.float32)
    track_ids = _link_tracks(activities)
    voiced = voiced & ~_find_music(cumulative[..., 0], voiced)
    taper = np.hamming(2 * _HOP_FRAMES).reshape(2, _HOP_FRAMES, 1)
    outputs = []
    for zone in range(len(activities) + 1):
        # A zone is the first half of one chunk and the second half of the one before.
        halves = [(zone - half, half) for half in (0, 1) if 0 <= zone - half < len(activities)]
        candidates = np.unique([track_ids[chunk] for chunk, _ in halves])
        activity, count_probabilities = (
            np.zeros((_HOP_FRAMES, len(candidates))),
            np.zeros((_HOP_FRAMES, 2)),
        )
        for chunk, half in halves:
            weight = taper[half] / sum(taper[other] for _, other in halves)
            span = slice(half * _HOP_FRAMES, (half + 1) * _HOP_FRAMES)
            activity[:, candidates.searchsorted(track_ids[chunk])] += (
                weight * activities[chunk, span]
            )
            count_probabilities += weight * cumulative[chunk, span]
        ends = (
            _FIRST_FRAME_START
            + (zone * _HOP_FRAMES + np.arange(1, _HOP_FRAMES + 1)) * _FRAME_SECONDS
        )
        ticks = (ends * FRAME_RATE).astype(int)
        is_voiced = voiced.take(ticks, mode="clip")
        threshold = np.where(is_voiced, _VOICED_THRESHOLD, _UNVOICED_THRESHOLD)
        speech = (count_probabilities[:, 0] > threshold) & (ticks < len(voiced))
        is_active = np.column_stack(
            [speech, speech & (count_probabilities[:, 1] > _OVERLAP_THRESHOLD)]
        )
        frames, ranks = np.nonzero(is_active)
        tracks = candidates[np.argsort(-activity)[frames, ranks]]
        speech_probability = count_probabilities[frames, ranks] * np.where(
            is_voiced[frames], 1, _UNVOICED_FACTOR
        )
        outputs.append(
            (tracks, zone * _HOP_FRAMES + frames, speech_probability, ~is_active[frames, 1])
        )
    tracks, frames, speech_probability, is_single = map(np.concatenate, zip(*outputs))
    order = np.lexsort((frames, tracks))
    steps = build_steps(
        frames[order], tracks[order], is_single[order], speech_probability[order], _FRAME_SECONDS
    )
    return steps._replace(
        start=steps.start + _FIRST_FRAME_START, end=steps.end + _FIRST_FRAME_START
    )


def _find_music(speech_probabilities: Floats, voiced: Bools) -> Bools:
    """A mask like `voiced`. `speech_probabilities` is chunks × frames."""
    first_halves, second_halves = np.split(speech_probabilities, 2, axis=1)
    sums = np.vstack([first_halves, second_halves[-1:]]) + np.vstack(
        [first_halves[:1], second_halves]
    )
    frames = (np.arange(len(voiced)) / FRAME_RATE / _FRAME_SECONDS).astype(int)
    is_speech = sums.ravel().take(frames, mode="clip") > 2 * _CONFIDENT_SPEECH
    is_unexplained = voiced & ~dilate_mask(is_speech, _MUSIC_MARGIN_FRAMES)
    cores = ~dilate_mask(~is_unexplained, _MIN_MUSIC_FRAMES // 2)
    return dilate_mask(cores, _MIN_MUSIC_FRAMES // 2 + _MUSIC_MARGIN_FRAMES)


def _link_tracks(activities: Floats) -> Ints:
    """A local speaker continues a track of the previous chunk if their activities overlap."""
    track_ids = np.arange(3 * len(activities)).reshape(-1, 3)
    for chunk in range(1, len(activities)):
        later, earlier = activities[chunk, :_HOP_FRAMES], activities[chunk - 1, _HOP_FRAMES:]
        intersection = np.minimum(later[:, :, None], earlier[:, None]).sum(axis=0)
        match = _PERMUTATIONS[intersection[range(3), _PERMUTATIONS].sum(axis=1).argmax()]
        union = np.maximum(later, earlier[:, match]).sum(axis=0)
        is_same = intersection[range(3), match] > 0.3 * union + 3
        track_ids[chunk, is_same] = track_ids[chunk - 1, match[is_same]]
    return track_ids
