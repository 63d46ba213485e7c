"""The records that pass between the stages."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bnp_core.arrays import Bools, Floats, Ints
from bnp_core.families.offsets import OffsetFamily, OffsetStatistics

STEP_SECONDS = 0.25
# A longer gap starts a new sequence.
_MAX_GAP_SECONDS = 0.1


class Steps(NamedTuple):
    """Speech in pieces of about a quarter of a second, ordered by track and then by time.

    Steps of different tracks overlap where two people speak; `is_single` is then false.
    `speech_probability` is the probability that the step is speech.
    """

    start: Floats
    end: Floats
    track: Ints
    is_single: Bools
    speech_probability: Floats

    @property
    def durations(self) -> Floats:
        return self.end - self.start

    def select(self, indices: Ints) -> "Steps":
        return Steps._make(column[indices] for column in self)

    def find_sequence_bounds(self, split_at_overlap: bool = False) -> Ints:
        """The start index of each contiguous sequence of steps, and then the step count."""
        breaks = (np.diff(self.track) != 0) | (self.start[1:] - self.end[:-1] > _MAX_GAP_SECONDS)
        if split_at_overlap:
            breaks |= np.diff(self.is_single)
        return np.unique(np.r_[0, np.flatnonzero(breaks) + 1, len(self.start)])


def build_steps(
    frames: Ints, tracks: Ints, is_single: Bools, speech_probability: Floats, frame_seconds: float
) -> Steps:
    """Steps from the frames in which each track is active, ordered by track and then by time."""
    breaks = (np.diff(frames) != 1) | (np.diff(tracks) != 0) | np.diff(is_single)
    edges = [0]
    for first, end in pairwise(np.unique(np.r_[0, np.flatnonzero(breaks) + 1, len(frames)])):
        count = max(1, round((end - first) * frame_seconds / STEP_SECONDS))
        edges.extend(first + np.arange(1, count + 1) * (end - first) // count)
    starts, sizes = np.array(edges[:-1], int), np.diff(edges)
    return Steps(
        frames[starts] * frame_seconds,
        (frames[starts] + sizes) * frame_seconds,
        tracks[starts],
        is_single[starts],
        np.diff(np.r_[0, speech_probability.cumsum()][edges]) / sizes,
    )


def expand_ranges(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """The concatenated ranges, and the index of each element's range."""
    sizes = ends - starts
    range_indices = np.repeat(np.arange(len(sizes)), sizes)
    return np.arange(len(range_indices)) + (ends - sizes.cumsum())[range_indices], range_indices


class Windows(NamedTuple):
    """Speaker embeddings. Each covers the steps from `first` up to `end`."""

    first: Ints
    end: Ints
    vectors: Floats


class EmbeddingSpace(NamedTuple):
    """The space in which centroids are compared, by cosine distance.

    States of one recording within `merge_distance` are one speaker. Sampling error adds
    `noise` / s to the distance of a centroid of s seconds.
    """

    name: str
    merge_distance: float = 0.0
    link_distance: float = 0.0
    noise: float = 0.0


@dataclass(frozen=True)
class Recording:
    """One input, ready for sampling."""

    name: str
    seconds: float
    steps: Steps
    # A row for each step.
    statistics: OffsetStatistics
    prior: OffsetFamily
    embeddings: Floats
    space: EmbeddingSpace
    # The steps that the chains see.
    fitted_steps: Ints
    # Frames × 19, with no rows where the input is embeddings.
    cepstra: Floats = field(default_factory=lambda: np.zeros((0, 19)))
    # Whether all features come from windows of many steps, and so need less smoothing.
    is_smoothed: bool = False
    # GE2E's telephone-band embeddings, which are zero for steps outside their subsample.
    narrowband_embeddings: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    # With separate channels, the steps of channel c are shifted by c × `channel_seconds`.
    channel_seconds: float = np.inf


class Turns(NamedTuple):
    """In order of their start. Speakers are numbered from 0."""

    start: Floats
    end: Floats
    speaker: Ints
    probability: Floats


@dataclass(frozen=True)
class RecordingSummary:
    """One recording. `count_probabilities[n]` is the probability of n speakers."""

    name: str
    speakers: list[int]
    count_probabilities: list[float]


@dataclass(frozen=True)
class Speaker:
    """A mean embedding in the named `space`, and the seconds of speech that it averages."""

    space: str
    centroid: Floats
    seconds: float
    # Empty unless the speaker is enrolled.
    name: str = ""
    # Empty unless the encoder is GE2E.
    narrowband_centroid: Floats = field(default_factory=lambda: np.zeros(0))


@dataclass(frozen=True)
class DiarizationModel:
    """The speakers of all recordings."""

    speakers: list[Speaker]
    recordings: list[RecordingSummary]
