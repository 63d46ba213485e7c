"""From a recording's chains to its speakers, and each step's probability of being each one's."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bnp_apps.diarization.counting import compute_joint_counts
from bnp_apps.diarization.merging import MIN_SPEAKER_SECONDS, StateMerger
from bnp_apps.diarization.recording import Recording, Steps, expand_ranges
from bnp_apps.diarization.settings import ModelSettings
from bnp_core.arrays import Floats, Ints
from bnp_core.inference.consensus import find_consensus
from bnp_core.inference.hmm import filter_forward, smooth_backward

# Merging is repeated for at most this many draws.
_MAX_DRAWS = 24
_MAX_OVERLAP_RATIO = 2
# The chance of keeping a speaker from step to step, for rough evidence and for smooth.
_SELF_TRANSITION, _SMOOTHED_SELF_TRANSITION = 0.9, 0.1


class SpeakerPosterior(NamedTuple):
    """`probabilities` is steps × speakers; `count_probabilities[n]` is that of n speakers."""

    labels: Ints
    probabilities: Floats
    count_probabilities: Floats


def find_speakers(
    recording: Recording, draws: Sequence[Ints], settings: ModelSettings
) -> SpeakerPosterior:
    """`draws` label the fitted steps. Their consensus gives the speakers, who then label all."""
    if not len(recording.fitted_steps):
        return SpeakerPosterior(np.zeros(0, np.int64), np.zeros((0, 0)), np.ones(1))
    seconds = recording.steps.durations[recording.fitted_steps]
    if recording.space.name == "mfcc" or settings.emissions == "mixtures":
        counts = np.array([max(1, len(_list_speaker_labels(draw, seconds))) for draw in draws])
        joint = compute_joint_counts(recording, np.bincount(counts) / len(counts), settings)
        speaker_count, partitions = settings.max_count, list(draws)
    else:
        merger, draws = StateMerger(recording), draws[:: math.ceil(len(draws) / _MAX_DRAWS)]
        mappings, by_count = zip(*map(merger.compute_levels, draws))
        weights = np.zeros((len(draws), max(map(len, by_count)) + 1))
        for row, values in zip(weights, by_count):
            row[1 : len(values) + 1] = values + 1e-300
        joint = compute_joint_counts(recording, weights.mean(axis=0), settings)
        speaker_count = int(joint.sum(axis=1).argmax())
        # The draws that support this count, merged to it. Stray states share one more label.
        support = weights[:, speaker_count]
        partitions = [
            mappings[index][speaker_count - 1][draws[index]] % (speaker_count + 1)
            for index in np.flatnonzero(support >= 0.2 * support.max()).tolist()
        ]
    consensus = find_consensus(partitions)
    kept = _list_speaker_labels(consensus.labels, seconds)[:speaker_count]
    votes = consensus.probabilities[:, kept if len(kept) else [0]].astype(float)
    probabilities = label_all_steps(recording, votes)
    has_too_few = len(np.unique(probabilities.argmax(axis=1))) < min(settings.min_count, len(kept))
    if has_too_few or settings.emissions == "mixtures":
        probabilities[recording.fitted_steps] = votes + 1e-6 * probabilities[recording.fitted_steps]
    else:  # where the draws know of a speaker whom the consensus lacks, no label is certain
        probabilities[recording.fitted_steps] *= np.maximum(votes.sum(axis=1, keepdims=True), 0.05)
    labels = assign_distinct_labels(recording.steps, probabilities)
    if recording.channel_seconds < np.inf:  # overlap on one channel is not another's speaker
        channels = recording.steps.start // recording.channel_seconds
        speaker_channels = np.rint(channels[recording.fitted_steps] @ votes / votes.sum(axis=0))
        labels = np.where(
            speaker_channels[labels] == channels, labels, probabilities.argmax(axis=1)
        )
    totals = np.trim_zeros(joint.sum(axis=0).round(4), "b")
    return SpeakerPosterior(labels, probabilities, totals / totals.sum())


def label_all_steps(recording: Recording, votes: Floats) -> Floats:
    """Forward-backward, with each speaker's offset at its mean given the fitted steps' votes."""
    steps, rows, family = recording.steps, recording.statistics.stack_rows(), recording.prior
    means = family.compute_posterior_means(votes.T @ rows[recording.fitted_steps])
    scores = family.compute_log_likelihoods(rows, means)
    initial = np.sqrt(votes.sum(axis=0)) / np.sqrt(votes.sum(axis=0)).sum()
    self_transition = _SMOOTHED_SELF_TRANSITION if recording.is_smoothed else _SELF_TRANSITION
    transitions = self_transition * np.eye(len(initial)) + (1 - self_transition) * initial
    probabilities = _smooth_sequences(steps, scores, initial, transitions)
    # A speaker who would take far more overlap than speech alone merely sounds like two at once.
    single, overlapping = (
        np.array([steps.is_single, ~steps.is_single]) * steps.durations @ probabilities
    )
    is_overlap_state = overlapping > _MAX_OVERLAP_RATIO * single
    if is_overlap_state.any() and (~is_overlap_state).sum() >= 2:
        scores[np.ix_(~steps.is_single, is_overlap_state)] = -np.inf
        probabilities = _smooth_sequences(steps, scores, initial, transitions)
    return probabilities


def assign_distinct_labels(steps: Steps, probabilities: Floats) -> Ints:
    """Each step's likeliest speaker; of two simultaneous steps, the more confident has priority."""
    labels: Ints = probabilities.argmax(axis=1)
    steps_a, steps_b, fractions = _find_simultaneous_steps(steps)
    confidence = probabilities.max(axis=1, initial=0)
    for pair in np.argsort(-confidence[steps_b], kind="stable"):
        step, other = steps_a[pair], steps_b[pair]
        is_less_confident = (confidence[step], step) < (confidence[other], other)
        if is_less_confident and fractions[pair] > 0.5 and labels[step] == labels[other]:
            labels[step] = probabilities[step].argsort()[-2:][0]
    return labels


def _smooth_sequences(steps: Steps, scores: Floats, initial: Floats, transitions: Floats) -> Floats:
    probabilities = np.empty_like(scores)
    for first, end in pairwise(steps.find_sequence_bounds()):
        filtered, _ = filter_forward(scores[first:end], initial, transitions)
        probabilities[first:end] = smooth_backward(filtered, transitions)
    return probabilities


def _list_speaker_labels(labels: Ints, seconds: Floats) -> Ints:
    """The labels that count as speakers, by decreasing duration."""
    totals = np.bincount(labels, seconds)
    return np.argsort(-totals, kind="stable")[: (totals >= MIN_SPEAKER_SECONDS).sum()]


def _find_simultaneous_steps(steps: Steps) -> tuple[Ints, Ints, Floats]:
    """Each ordered pair of steps that overlap, and how much of the first the second covers."""
    order = steps.start.argsort(kind="stable")
    after = np.arange(1, len(order) + 1)
    ends = steps.start[order].searchsorted(steps.end[order] - 1e-6)
    later, earlier = expand_ranges(after, np.maximum(after, ends))
    steps_a, steps_b = order[np.r_[earlier, later]], order[np.r_[later, earlier]]
    shared = np.minimum(steps.end[steps_a], steps.end[steps_b])
    shared -= np.maximum(steps.start[steps_a], steps.start[steps_b])
    return steps_a, steps_b, shared / steps.durations[steps_a]
