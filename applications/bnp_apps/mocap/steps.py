"""From features at each recording's own rate to a few components at one rate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bnp_apps.common.io.records import RecordIndex
from bnp_apps.common.messages import InputError, log_note
from bnp_apps.mocap.features import Features
from bnp_apps.mocap.recording import Recording
from bnp_apps.mocap.settings import PrepareSettings
from bnp_core.arrays import Floats, Ints
from bnp_core.models.bp_ar_hmm.library import Labelling
from bnp_core.models.bp_ar_hmm.pilot import ModelPlan, plan_model

_STEPS_PER_BEHAVIOUR, _MIN_FRAMES_PER_BEHAVIOUR = 60, 3
# The step is halved, at most twice, while frames a step apart correlate less than this.
_MIN_CORRELATION = 0.6
_MAX_COMPONENT_COUNT, _MAX_UPSAMPLING = 16, 30
# A component is noise if it has less than this fraction of the variance and this autocorrelation.
_NOISE_VARIANCE_FRACTION, _NOISE_CORRELATION = 0.02, 0.3
# No angle is scaled up by more than this factor relative to the most variable angle.
_MAX_SCALE_RATIO = 10.0


@dataclass(frozen=True)
class Track:
    """A recording as the model sees it. `values` is steps × components, with NaN in gaps."""

    name: str
    values: Floats
    # For each frame of the file.
    times: Floats
    frame_steps: Ints
    records: RecordIndex
    group: str

    def expand_labelling(self, labelling: Labelling) -> Labelling:
        """Convert a result per step to one per frame."""
        return Labelling._make(values[self.frame_steps] for values in labelling)


@dataclass(frozen=True)
class Reduction:
    """Features are averaged over steps, less `centre` (or their own mean), times `projection`."""

    features: Features
    # None for one step per frame, at any rate.
    step_seconds: float | None
    centre: Floats | None
    projection: Floats

    def build_track(self, name: str, recording: Recording, frames: Floats) -> Track:
        """`frames` are the recording's features."""
        rate = recording.frame_rate
        centre = _compute_complete_mean(frames) if self.centre is None else self.centre
        size = self.step_seconds * rate if self.step_seconds else 1.0
        if size < 1 / _MAX_UPSAMPLING:
            cause = f"it has {rate:.3g} frames a second, and the model {rate / size:.3g} steps"
            raise InputError(recording.path, cause, "Check `rate`, or name the unit: `time_ms`.")
        if size < 0.99:
            log_note(
                f"{recording.path}: it has fewer frames than the model has steps; interpolated."
            )
        values = _average_blocks((frames - centre) @ self.projection, size)
        frame_offsets = (
            np.arange(len(frames)) if recording.frame_offsets is None else recording.frame_offsets
        )
        times = (
            (recording.first_frame + frame_offsets) / rate
            if recording.times is None
            else recording.times
        )
        frame_steps = np.minimum((frame_offsets + 0.5) // size, len(values) - 1).astype(np.int32)
        return Track(name, values, times, frame_steps, recording.get_records(), recording.group)


def choose_reduction(
    recordings: Sequence[Recording],
    features: Features,
    frames: Sequence[Floats],
    settings: PrepareSettings,
) -> tuple[Reduction, ModelPlan | None]:
    """Also returns the plan made on the finest steps, if the time scale had to be inferred.

    Its `behaviour_steps` is converted to the reduction's steps.
    """
    location = recordings[0].path if len(recordings) == 1 else "the recordings"
    if all(np.isnan(part.sum(axis=1)).all() for part in frames):
        remedy = "Name fewer `channels`, or lower `min_confidence`."
        raise InputError(location, "no frame has all its values", remedy)
    centre = _compute_complete_mean(np.concatenate(frames))
    centred = [
        part - (_compute_complete_mean(part) if settings.centre_each else centre) for part in frames
    ]
    scales = _compute_inverse_scales(recordings, features, centred, centre)
    if not scales.any():
        raise InputError(location, "nothing moves in it", "Check that it holds a recording.")
    max_count = settings.components or _MAX_COMPONENT_COUNT
    unrotated = np.eye(len(scales))[:, scales > 0]
    keeps_channels = features.feature_type == "channels" and unrotated.shape[1] <= max_count

    def project(step: float) -> tuple[Floats, list[Floats]]:
        sizes = [step * recording.frame_rate for recording in recordings]
        steps = list(map(_average_blocks, centred, sizes))
        axes = _fit_principal_axes(np.concatenate(steps) * scales, max_count, settings.order or 2)
        return scales[:, None] * axes, steps

    rate = min(recording.frame_rate for recording in recordings)
    step, plan = max(1, round((settings.step_seconds or 0) * rate)) / rate, None
    seconds = None if settings.behaviour_seconds == "auto" else settings.behaviour_seconds
    likelihood = settings.resolve_likelihood()
    if likelihood == "auto" and features.feature_type != "channels":
        likelihood = "autoregressive"
    if (
        not seconds
        or likelihood == "waveform"
        or (likelihood == "auto" and unrotated.shape[1] == 1)
    ):
        projection, steps = project(step)
        steps = [part @ projection for part in steps]
        plan = plan_model(steps, seconds and max(1.0, round(seconds / step, 6)), likelihood)
        seconds = plan.behaviour_steps * step
    if not plan or plan.model in ("smooth", "noisy"):
        step = _choose_step(recordings, centred, scales, seconds, settings.step_seconds)
        projection = project(step)[0]
    if plan and plan.model == "waveform" and keeps_channels:
        projection = scales[:, None] * unrotated  # a rotation would mix unrelated sensors
    if settings.preset == "paper" and unrotated.shape[1] <= max_count:
        projection = unrotated  # the paper's prior is in the data's units
    reduction = Reduction(features, step, None if settings.centre_each else centre, projection)
    return reduction, plan and plan._replace(behaviour_steps=max(1.0, round(seconds / step, 6)))


def _fit_principal_axes(steps: Floats, max_count: int, order: int) -> Floats:
    """Features × components: the leading principal axes, less any that are only noise."""
    complete = steps[np.isfinite(steps).all(axis=1)]
    variances, axes = np.linalg.eigh(complete.T @ complete / max(1, len(complete)))
    # Each coefficient of the regression needs a few steps.
    count = min(max_count, max(1, len(complete) // (4 * (order + 1))))
    total, variances, axes = variances.sum(), variances[::-1][:count], axes[:, ::-1][:, :count]
    scores = steps @ axes
    is_autocorrelated = (
        np.abs(_compute_complete_mean(scores[1:] * scores[:-1])) > _NOISE_CORRELATION * variances
    )
    kept = (variances >= _NOISE_VARIANCE_FRACTION * total) | (
        is_autocorrelated & (variances > 1e-10 * total)
    )
    kept[0] = True
    # An axis's sign is arbitrary; fixing it by its largest entry keeps it the same in any units.
    signs = np.sign(axes[np.abs(axes).round(6).argmax(axis=0), range(axes.shape[1])])
    selected_axes: Floats = (axes * signs)[:, kept]
    return selected_axes


def _compute_complete_mean(frames: Floats) -> Floats:
    """Over the complete frames."""
    total: Floats = frames.sum(axis=0)
    if np.isnan(total).any():
        frames = frames[~np.isnan(frames.sum(axis=1))]
        total = frames.sum(axis=0)
    return total / max(1, len(frames))


def _compute_inverse_scales(
    recordings: Sequence[Recording], features: Features, centred: Sequence[Floats], centre: Floats
) -> Floats:
    """One over each feature's unit; 0 for one that is constant within every recording."""
    spread = np.sqrt(_compute_complete_mean(np.concatenate(centred) ** 2))
    movement = np.sqrt(
        _compute_complete_mean(
            np.concatenate([part - _compute_complete_mean(part) for part in centred]) ** 2
        )
    )
    if features.feature_type != "channels":  # these share one unit
        return (movement > 1e-9) / max(float(np.linalg.norm(spread)), 1e-9)
    varies = movement > 1e-11 * (np.abs(centre) + spread)
    if varies.any() and (
        constant_names := [
            name for name, is_varying in zip(features.names, varies) if not is_varying
        ]
    ):
        log_note(f"Omitted channels that never vary: {', '.join(constant_names)}.")
    is_angle = np.isin(features.names, [name.casefold() for name in recordings[0].angles])
    min_spread = is_angle * spread[is_angle].max(initial=0.0) / _MAX_SCALE_RATIO
    scales: Floats = varies / np.where(varies, np.maximum(spread, min_spread), 1.0)
    return scales


def _choose_step(
    recordings: Sequence[Recording],
    centred: Sequence[Floats],
    scales: Floats,
    behaviour_seconds: float,
    step_seconds: float | None,
) -> float:
    """In seconds: a whole number of the slowest recording's frames."""
    slowest = min(recordings, key=lambda recording: recording.frame_rate)
    rate = slowest.frame_rate
    if behaviour_seconds * rate < _MIN_FRAMES_PER_BEHAVIOUR:
        cause = f"at {rate:.3g} frames a second, a typical behaviour spans too few frames"
        remedy = "Raise `behaviour_seconds`, or head a time column in milliseconds `time_ms`."
        raise InputError(slowest.path, cause, remedy)
    if step_seconds:
        return max(1, round(step_seconds * rate)) / rate

    def compute_autocovariance(seconds: float) -> float:
        lags = [max(1, round(seconds * recording.frame_rate)) for recording in recordings]
        products = [
            np.einsum("tc,tc,c->t", part[lag:], part[:-lag], scales**2)
            for part, lag in zip(centred, lags)
        ]
        return float(_compute_complete_mean(np.concatenate(products)[:, None])[0])

    size = max(1, round(behaviour_seconds / _STEPS_PER_BEHAVIOUR * rate))
    for _ in range(2):
        # Comparing with neighbouring frames leaves out the measurement noise.
        if size > 1 and compute_autocovariance(
            size / rate
        ) < _MIN_CORRELATION * compute_autocovariance(1 / rate):
            size = math.ceil(size / 2)
    return size / rate


def _average_blocks(frames: Floats, size: float) -> Floats:
    """The mean over each `size` frames, which need not be whole; NaN if any of them is."""
    if abs(size - 1) < 1e-9:
        return frames
    edges = np.minimum(size * np.arange(max(1, round(len(frames) / size)) + 1), len(frames))
    if size < 1:
        midpoints = (edges[:-1] + edges[1:]) / 2
        positions = np.arange(len(frames)) + 0.5
        return np.column_stack([np.interp(midpoints, positions, part) for part in frames.T])
    missing = np.isnan(frames.sum(axis=1))
    cut = np.minimum(edges.astype(np.int64), len(frames) - 1)

    def sum_blocks(values: Floats) -> Floats:
        """An edge may fall within a frame, which its two steps then share."""
        complete = np.add.reduceat(values, cut)[:-1] * (np.diff(cut) > 0)[:, None]
        totals: Floats = complete + np.diff((edges - cut)[:, None] * values[cut], axis=0)
        return totals

    means = sum_blocks(np.where(missing[:, None], 0.0, frames) if missing.any() else frames)
    means /= np.diff(edges)[:, None]
    means[sum_blocks(1.0 * missing[:, None])[:, 0] > 1e-6] = np.nan
    return means
