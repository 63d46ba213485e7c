"""Diarization error rate (DER), and the calibration of turn probabilities.

Tests check the DER against pyannote.metrics, whose running time is quadratic in the turn count.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from bnp_apps.diarization.recording import Turns
from bnp_apps.diarization.references import Reference
from bnp_core.arrays import Bools, Floats, Ints
from bnp_core.inference.consensus import find_best_matching

_TICKS_PER_SECOND = 100
_COLLAR_SECONDS = 0.25


class ErrorDurations(NamedTuple):
    """In seconds. Overlapping speech counts once for each speaker."""

    missed: float
    false_alarm: float
    confusion: float
    speech: float

    @property
    def percent(self) -> float:
        return 100 * sum(self[:3]) / self.speech if self.speech else float("nan")


class DerScore(NamedTuple):
    """`lenient` skips overlap, and 0.25 s to either side of each reference boundary."""

    lenient: ErrorDurations
    full: ErrorDurations


def score_turns(turns: Turns, reference: Reference) -> DerScore:
    truth = reference.turns
    entire_file = [(0, np.r_[0, turns.end, truth.end].max())]
    regions = np.array([span[:2] for span in reference.regions] or entire_file).T
    collars = np.r_[truth.start, truth.end] + [[-_COLLAR_SECONDS], [_COLLAR_SECONDS]]
    # Activity is constant between consecutive edges.
    edges = np.unique(np.concatenate([*regions, *collars, *truth[:2], *turns[:2]]))

    def count_coverage(starts: Floats, ends: Floats, speakers: Ints | None = None) -> Ints:
        """Speakers × intervals: the number of spans that cover the interval."""
        speakers = np.zeros(len(starts), np.int64) if speakers is None else speakers
        _, speakers = np.unique(speakers, return_inverse=True)
        changes = np.zeros((speakers.max(initial=0) + 1, len(edges)), np.int64)
        np.add.at(changes, (speakers, edges.searchsorted(starts)), 1)
        np.add.at(changes, (speakers, edges.searchsorted(ends)), -1)
        return changes.cumsum(axis=1)[:, :-1]

    hypothesis, expected = count_coverage(*turns[:3]), count_coverage(*truth[:3])
    scored = np.diff(edges) * (count_coverage(*regions)[0] > 0)
    is_lenient = (count_coverage(*collars)[0] == 0) & (expected.sum(axis=0) < 2)
    return DerScore(
        _compute_errors(hypothesis, expected, scored * is_lenient),
        _compute_errors(hypothesis, expected, scored),
    )


def _compute_errors(hypothesis: Ints, expected: Ints, seconds: Floats) -> ErrorDurations:
    matching = find_best_matching(hypothesis * seconds @ expected.T)
    correct = np.minimum(hypothesis[matching >= 0], expected[matching[matching >= 0]]).sum(axis=0)
    hypothesis_count, reference_count = hypothesis.sum(axis=0), expected.sum(axis=0)
    common_count = np.minimum(hypothesis_count, reference_count)
    parts = np.array(
        [
            reference_count - common_count,
            hypothesis_count - common_count,
            common_count - correct,
            reference_count,
        ]
    )
    return ErrorDurations(*(parts @ seconds).tolist())


def pool_scores(scores: Iterable[DerScore]) -> DerScore:
    return DerScore(*(ErrorDurations(*errors) for errors in np.sum(list(scores), axis=0).tolist()))


def match_speakers(turns: Turns, reference: Reference) -> Ints:
    """For each hypothesis speaker, the optimally matched reference speaker, or -1."""
    hypothesis, expected, scored = _compute_activities(turns, reference)
    return find_best_matching((hypothesis * scored).astype(np.float32) @ expected.T)


def compute_correct_seconds(turns: Turns, reference: Reference) -> tuple[Floats, Floats]:
    """Each turn's scored seconds, and those in which the matched reference speaker is active."""
    _, expected, scored = _compute_activities(turns, reference)
    matched = match_speakers(turns, reference)[turns.speaker]
    totals = np.zeros((2, len(matched)))
    for turn, (span, match) in enumerate(zip(_list_tick_slices(turns), matched)):
        totals[:, turn] = (
            scored[span].sum(),
            (match >= 0) and (expected[match] & scored)[span].sum(),
        )
    return totals[0] / _TICKS_PER_SECOND, totals[1] / _TICKS_PER_SECOND


def _list_tick_slices(turns: Turns) -> list[slice]:
    return [
        slice(round(a * _TICKS_PER_SECOND), round(b * _TICKS_PER_SECOND))
        for a, b in zip(turns.start, turns.end)
    ]


def _compute_activities(turns: Turns, reference: Reference) -> tuple[Bools, Bools, Bools]:
    """Speakers × ticks for the hypothesis and the reference, and the mask of scored ticks."""
    length = round(turns.end.max(initial=0) * _TICKS_PER_SECOND) + 1
    activities = []
    for source in (turns, reference.turns):
        active = np.zeros((source.speaker.max(initial=0) + 1, length), bool)
        for speaker, span in zip(source.speaker, _list_tick_slices(source)):
            active[speaker, span] = True
        activities.append(active)
    scored = np.full(length, not reference.regions)
    for start, end, _ in reference.regions:
        scored[round(start * _TICKS_PER_SECOND) : round(end * _TICKS_PER_SECOND)] = True
    return activities[0], activities[1], scored
