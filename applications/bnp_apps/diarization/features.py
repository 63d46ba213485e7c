"""Each step's speaker features, as statistics of `bnp_core.families.offsets`.

Embeddings and cepstra are treated as independent, so using both is a product of two models.
Neighbouring frames and windows are far from independent, so both likelihoods are tempered. The
covariances are estimated from the recording itself, and then held fixed.
"""

from typing import NamedTuple

import numpy as np

from bnp_apps.diarization.mixture import (
    compute_responsibilities,
    expand_quadratic,
    fit_mixture,
    initialize_mixture,
)
from bnp_apps.diarization.recording import Steps, Windows, expand_ranges
from bnp_apps.diarization.spectra import FRAME_RATE
from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.families.offsets import OffsetFamily, OffsetStatistics, sum_by_label
from bnp_core.parallel import parallel_map

# The variance between speakers, where that within a speaker is 1.
_CEPSTRA_VARIANCE = 0.1
# Overlapped speech is less informative about either speaker.
_OVERLAP_WEIGHT = 0.5
# Pseudo-observations that shrink the embeddings' covariance towards a multiple of the identity.
_SHRINKAGE = 200
# Between these amounts of speech, in seconds, the exponent decreases, since voices drift.
_DRIFT_SECONDS, _DRIFT_POWER = (100, 400), -0.3
_COMPONENT_COUNT = 8
_MIN_ENERGY_PERCENTILE = 20
_MAX_FRAMES = 30_000
# In steps.
_BATCH_SIZE = 256


class StepFeatures(NamedTuple):
    """A row of `statistics` for each step, and the prior on a speaker's offset."""

    statistics: OffsetStatistics
    prior: OffsetFamily


def combine_features(parts: list[StepFeatures], steps: Steps, fitted: Ints) -> StepFeatures:
    drift = (
        steps.durations[fitted].sum().clip(*_DRIFT_SECONDS) / _DRIFT_SECONDS[0]
    ) ** _DRIFT_POWER
    exponents = (
        drift * np.where(steps.is_single, steps.speech_probability, _OVERLAP_WEIGHT)[:, None]
    )
    weights, sums = (np.hstack(arrays) * exponents for arrays in zip(*(part[0] for part in parts)))
    first_groups = np.cumsum([0] + [part.statistics.weights.shape[1] for part in parts])
    groups = [part.prior.groups + first for part, first in zip(parts, first_groups)]
    variances = np.concatenate([part.prior.variances for part in parts])
    return StepFeatures(
        OffsetStatistics(weights, sums), OffsetFamily(variances, np.concatenate(groups))
    )


def build_channel_features(channels: Ints) -> StepFeatures:
    """Indicators so precise that no state spans two channels."""
    indicators, weights = np.eye(channels.max() + 1)[channels], np.full((len(channels), 1), 50.0)
    prior = OffsetFamily(np.ones(indicators.shape[1]), np.zeros(indicators.shape[1], np.int64))
    return StepFeatures(OffsetStatistics(weights, weights * indicators), prior)


def interpolate_to_steps(windows: Windows, values: Floats, step_count: int) -> Floats:
    """Each step's average of the windows' rows of `values`; weights peak at a window's centre."""
    members, owner_indices = expand_ranges(windows.first, windows.end)
    positions = (members - windows.first[owner_indices] + 0.5) / (windows.end - windows.first)[
        owner_indices
    ]
    fractions = np.sin(np.pi * positions) ** 2
    fractions /= np.bincount(members, fractions)[members]
    averages = np.zeros((step_count, 1, values.shape[1]))
    _accumulate_statistics(
        values[owner_indices], fractions[:, None], members, np.zeros((step_count, 1)), averages
    )
    return averages[:, 0]


def build_embedding_features(
    steps: Steps, windows: Windows, weight: float, variances: Floats | float
) -> StepFeatures:
    """`variances` are those between speakers. An array means that a PLDA has whitened `windows`."""
    lengths = steps.end[windows.end - 1] - steps.start[windows.first]
    full_length = np.percentile(lengths, 75)
    covered = interpolate_to_steps(windows, lengths[:, None], len(steps.start))
    weights = weight * steps.durations[:, None] / full_length * np.minimum(1, covered / full_length)
    vectors = windows.vectors
    if isinstance(variances, float):
        vectors = vectors - np.average(
            vectors, 0, lengths * (steps.is_single[windows.first] + 1e-6)
        )
        vectors = vectors @ _compute_whitener(_estimate_within_covariance(steps, windows))
        variances = np.full(vectors.shape[1], variances)
    statistics = OffsetStatistics(
        weights, weights * interpolate_to_steps(windows, vectors, len(weights))
    )
    return StepFeatures(statistics, OffsetFamily(variances, np.zeros(len(variances), np.int64)))


def list_step_frames(steps: Steps, frame_count: int) -> tuple[Ints, Ints]:
    """The steps' frame indices, concatenated, and each frame's step. No step is empty."""
    starts = np.minimum(np.rint(steps.start * FRAME_RATE).astype(int), frame_count - 1)
    ends = np.rint(steps.end * FRAME_RATE).astype(int)
    return expand_ranges(starts, np.clip(ends, starts + 1, frame_count))


def compute_mean_cepstra(steps: Steps, cepstra: Floats) -> Floats:
    frames, owner_indices = list_step_frames(steps, len(cepstra))
    sums = sum_by_label(cepstra[frames], owner_indices, len(steps.start))
    means: Floats = sums / np.bincount(owner_indices)[:, None]
    return means


def whiten_rows(rows: Floats) -> Floats:
    """Transform `rows` to mean 0 and identity covariance."""
    centre, whitener = _fit_whitening(rows)
    result: Floats = (rows - centre) @ whitener
    return result


def build_cepstral_features(
    steps: Steps, cepstra: Floats, energy: Floats, weight: float, threads: int
) -> StepFeatures:
    """A speaker offsets each component of a background mixture, which models the phones."""
    frames, owner_indices = list_step_frames(steps, len(cepstra))
    audible = energy[frames] >= np.percentile(energy[frames], _MIN_ENERGY_PERCENTILE)
    frames, owner_indices = frames[audible], owner_indices[audible]
    single_frames = (
        frames[steps.is_single[owner_indices]] if steps.is_single[owner_indices].any() else frames
    )
    sample = cepstra[single_frames[:: 1 + len(single_frames) // _MAX_FRAMES]]
    centre, whitener = _fit_whitening(sample)
    sample = (sample - centre) @ whitener
    terms = expand_quadratic(sample)
    background = fit_mixture(terms, initialize_mixture(sample, _COMPONENT_COUNT), 15)
    whiteners = []
    for mean, members in zip(background.means, compute_responsibilities(terms, background)[0]):
        scatter = ((sample - mean).T * members) @ (sample - mean) + 20 * np.eye(len(mean))
        whiteners.append(_compute_whitener(scatter / (members.sum() + 20)))
    weights = np.zeros((len(steps.start), _COMPONENT_COUNT))
    sums = np.zeros((*weights.shape, cepstra.shape[1]))

    def accumulate_batch(first: int) -> None:
        batch, part = (
            slice(first, first + _BATCH_SIZE),
            slice(*owner_indices.searchsorted([first, first + _BATCH_SIZE])),
        )
        rows = (cepstra[frames[part]] - centre) @ whitener
        fractions = compute_responsibilities(expand_quadratic(rows), background)[0].T.astype(
            float, order="C"
        )
        fractions *= weight / FRAME_RATE
        _accumulate_statistics(rows, fractions, owner_indices[part], weights, sums)
        offsets = sums[batch] - weights[batch, :, None] * background.means
        sums[batch] = (offsets.swapaxes(0, 1) @ whiteners).swapaxes(0, 1)

    parallel_map(accumulate_batch, range(0, len(weights), _BATCH_SIZE), threads)
    groups = np.repeat(np.arange(_COMPONENT_COUNT), cepstra.shape[1])
    prior = OffsetFamily(np.full(len(groups), _CEPSTRA_VARIANCE), groups)
    return StepFeatures(OffsetStatistics(weights, sums.reshape(len(sums), -1)), prior)


@kernel(fastmath=True)
def _accumulate_statistics(
    rows: Floats, fractions: Floats, owner_indices: Ints, weights: Floats, sums: Floats
) -> None:
    """Add each row, times its `fractions`, to `sums[owner]`, and those to `weights[owner]`."""
    for frame in range(len(rows)):
        step = owner_indices[frame]
        for component in range(fractions.shape[1]):
            share = fractions[frame, component]
            weights[step, component] += share
            for column in range(rows.shape[1]):
                sums[step, component, column] += share * rows[frame, column]


def find_adjacent_windows(steps: Steps, windows: Windows) -> tuple[Ints, Ints]:
    """Pairs that do not overlap and mostly share their speaker: full windows with no pause between.

    With fewer than five such pairs, each window is paired with the next.
    """
    following = windows.first.searchsorted(windows.end)
    earlier = np.flatnonzero(following < len(following))
    later = following[earlier]
    sequence = steps.find_sequence_bounds(split_at_overlap=True).searchsorted(
        windows.first, "right"
    )
    sizes = windows.end - windows.first
    is_full_window = (sizes > 0.6 * np.percentile(sizes, 75)) & steps.is_single[windows.first]
    is_adjacent = (
        (sequence[earlier] == sequence[later]) & is_full_window[earlier] & is_full_window[later]
    )
    return (
        (earlier[is_adjacent], later[is_adjacent]) if is_adjacent.sum() >= 5 else (earlier, later)
    )


def _estimate_within_covariance(steps: Steps, windows: Windows) -> Floats:
    vectors, size = windows.vectors, windows.vectors.shape[1]
    earlier, later = find_adjacent_windows(steps, windows)
    if not len(earlier):
        return np.eye(size) * float((vectors**2).mean())
    differences = (vectors[earlier] - vectors[later]) / np.sqrt(2)
    variances = (differences**2).mean(axis=1)
    median_variance = np.median(variances)
    differences = differences[variances <= 2 * median_variance]
    scatter: Floats = differences.T @ differences + _SHRINKAGE * median_variance * np.eye(size)
    return scatter / (len(differences) + _SHRINKAGE)


def _fit_whitening(rows: Floats) -> tuple[Floats, Floats]:
    centre = rows.mean(axis=0, dtype=float)
    return centre, _compute_whitener((rows - centre).T @ (rows - centre) / len(rows))


def _compute_whitener(covariance: Floats) -> Floats:
    variances, axes = np.linalg.eigh(covariance)
    whitener: Floats = axes / np.sqrt(np.maximum(variances, 1e-6 * variances[-1] + 1e-12))
    return whitener
