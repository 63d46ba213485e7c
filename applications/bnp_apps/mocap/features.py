"""Features of a recording that do not depend on its position or heading.

Skeletons give each joint's rotation matrix, which has neither the wrapping nor the gimbal lock of
Euler angles. Points are aligned to a template. Other channels are unwrapped.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bnp_apps.common.messages import InputError, log_note
from bnp_apps.mocap.angles import detect_wrapping_period, unwrap_angles
from bnp_apps.mocap.gaps import interpolate_gaps
from bnp_apps.mocap.keypoint_features import KeypointModel, fit_keypoint_model
from bnp_apps.mocap.points import align_points, find_outlier_markers
from bnp_apps.mocap.recording import Recording, compose_rotations, list_root_joints
from bnp_apps.mocap.settings import PrepareSettings
from bnp_core.arrays import Bools, Floats

PAPER_CHANNELS = [
    *("root.ty", "lowerback.rx", "lowerback.ry", "upperneck.ry", "rhumerus.rz", "rradius.rx"),
    *("lhumerus.rz", "lradius.rx", "rtibia.rx", "rfoot.rx", "ltibia.rx", "lfoot.rx"),
]
# These are many, and often noisy or not measured at all.
_EXTREMITY = re.compile(r"finger|thumb|index|middle|pinky|ring|toe|hand|wrist|clavicle")
_PLACEMENT = re.compile(r"root\.(tx|tz|r[xyz])|(.*/)?pelvis_(tx|tz|rotation)(/value)?")
# The channels with most gaps are omitted until this fraction of the frames is complete.
_MIN_COMPLETE_FRACTION = 0.8
_MAX_IMPUTED_FRACTION = 0.5


@dataclass(frozen=True)
class Features:
    """The joints, points, channels or unnamed columns (`feature_type`) in use, in lower case."""

    feature_type: str
    names: list[str]
    # For points: the mean posture, points × 2 or 3.
    template: Floats | None = None
    # For channels: the period of each that is an angle, or 0, and a value that it stays near.
    periods: Floats | None = None
    anchors: Floats | None = None
    # For three or more 2D points.
    keypoint_model: KeypointModel | None = None
    # The training files' channels in file order, which name the columns of an array.
    input_names: list[str] | None = None

    def compute_frames(self, recording: Recording, longest_gap: float) -> Floats:
        """Features for each frame period, skipped frames included, with NaN in long gaps."""
        available = _index_by_name(recording, self.feature_type)
        if self.feature_type == "columns" and len(available) != len(self.names):
            cause = f"it has {len(available)} channels, and the model {len(self.names)}"
            raise InputError(recording.path, cause, "Give the training channels, in their order.")
        if missing_names := [name for name in self.names if name not in available]:
            cause = f"it lacks {self.feature_type} that are needed: {format_names(missing_names)}"
            raise InputError(
                recording.path, cause, f"It has: {format_names(list(available)) or 'none'}."
            )
        values = _extract_values(recording, self.feature_type, self.names)
        if self.periods is not None and self.anchors is not None:
            for channel, (period, anchor) in enumerate(zip(self.periods, self.anchors)):
                unwrap_angles(
                    values[:, channel], period or detect_wrapping_period(values[:, channel]), anchor
                )
        if self.template is None:
            return interpolate_gaps(recording, values, longest_gap)
        if values.shape[1] != self.template.size:
            cause = f"its points must have {self.template.shape[1]} coordinates, like the others'"
            raise InputError(recording.path, cause, "Fit 2D and 3D recordings separately.")
        if self.keypoint_model:
            values = interpolate_gaps(recording, values, 0.0)
            values = self.keypoint_model.compute_features(values, recording.frame_rate)
            return interpolate_gaps(recording, values, longest_gap)
        points = interpolate_gaps(recording, values, longest_gap).reshape(-1, *self.template.shape)
        return align_points(points, self.template).reshape(len(points), -1)


def choose_features(recordings: Sequence[Recording], settings: PrepareSettings) -> Features:
    """Select the joints, points or channels, and fit their normalisation."""
    requested_names = [name.casefold() for name in settings.channels or []]
    channels = [_index_by_name(recording, "channels") for recording in recordings]
    if settings.preset == "paper" and all(set(PAPER_CHANNELS) <= set(names) for names in channels):
        requested_names = requested_names or PAPER_CHANNELS
    feature_type = "channels"
    if not requested_names and all(_index_by_name(recording, "joints") for recording in recordings):
        feature_type = "joints"
    elif not requested_names and all(recording.points for recording in recordings):
        feature_type = "points"
    names = requested_names or _select_shared_names(recordings, feature_type)
    if not requested_names:
        names = _select_complete_names(recordings, feature_type, names, settings.longest_gap)
    features = Features(feature_type, list(dict.fromkeys(names)), input_names=recordings[0].names)
    if feature_type == "points":
        template = _fit_template(recordings, features, settings.longest_gap)
        features = replace(features, template=template)
        if not _has_keypoints(recordings, names) or not template.any():
            return features
        coordinates = [
            interpolate_gaps(recording, _extract_values(recording, "points", names), 0.0)
            for recording in recordings
        ]
        rates = [recording.frame_rate for recording in recordings]
        return replace(features, keypoint_model=fit_keypoint_model(coordinates, rates, template))
    if feature_type == "channels":
        return _fit_periods(recordings, features)
    return features


def _has_keypoints(recordings: Sequence[Recording], names: Sequence[str]) -> bool:
    return len(names) > 2 and all(
        recording.points and recording.coordinates.shape[2] == 2 for recording in recordings
    )


def _index_by_name(recording: Recording, feature_type: str) -> dict[str, int]:
    """The index of each joint other than the root, or of each point, channel or column."""
    if feature_type == "joints":
        joints = enumerate(recording.joints)
        return {joint.name.casefold(): index for index, joint in joints if index > 0 and joint.axes}
    if feature_type == "columns":
        return {str(index + 1): index for index in range(len(recording.names))}
    names = recording.points if feature_type == "points" else recording.names
    return {name.casefold(): index for index, name in enumerate(names)}


def _extract_values(recording: Recording, feature_type: str, names: list[str]) -> Floats:
    available = _index_by_name(recording, feature_type)
    indices = [available[name] for name in names]
    if feature_type == "joints":
        joints = [recording.joints[index] for index in indices]
        rotations = [
            compose_rotations(joint.axes, recording.values[:, joint.columns]) for joint in joints
        ]
        return np.concatenate(rotations, axis=1).reshape(len(recording.values), -1)
    source = recording.coordinates if feature_type == "points" else recording.values
    return source[:, indices].reshape(len(source), -1)


def _select_shared_names(recordings: Sequence[Recording], feature_type: str) -> list[str]:
    """The sorted names that all recordings have, less those of position, time or extremities."""
    available = [_index_by_name(recording, feature_type) for recording in recordings]
    names = set(available[0])
    for recording, indices in zip(recordings, available):
        if not (names := names & indices.keys()):
            cause = (
                f"it shares no {feature_type} by name with {recordings[0].path} and those between"
            )
            raise InputError(recording.path, cause, "Name them alike, or fit these files apart.")
    if unshared_names := sorted(set().union(*available) - names):
        if all(map(str.isdecimal, [*unshared_names, *names])):
            cause = f"their {feature_type} have no names, and differ in number"
            raise InputError("the recordings", cause, "Give all the same ones, in the same order.")
        log_note(
            f"Omitted {feature_type} that some recordings lack: {format_names(unshared_names)}."
        )
    if feature_type == "joints":
        roots = [joint for recording in recordings for joint in list_root_joints(recording)]
        names = names - {joint.name.casefold() for joint in roots} or names
        names = {name for name in names if not _EXTREMITY.search(name)} or names
    elif feature_type == "points":
        detached_names = {
            recording.points[index].casefold()
            for recording in recordings
            for index in np.flatnonzero(find_outlier_markers(recording.coordinates))
        } & names
        if 0 < len(detached_names) < len(names) - 1:
            log_note(
                f"Omitted points that are not on the body: {format_names(sorted(detached_names))}."
            )
            names -= detached_names
    elif 0 < len(placement := set(filter(_PLACEMENT.fullmatch, names))) < len(names):
        log_note(
            f"Omitted the channels of position and heading: {format_names(sorted(placement))}."
        )
        names -= placement
    if feature_type == "channels":
        clocks = {
            name
            for name in names
            if all(
                _is_clock(recording.values[:, indices[name]])
                for recording, indices in zip(recordings, available)
            )
        }
        if 0 < len(clocks) < len(names):
            log_note(
                f"Omitted channels that only count rows or time: {format_names(sorted(clocks))}."
            )
            names -= clocks
    return sorted(names)


def _is_clock(column: Floats) -> bool:
    """Whether `column` increases linearly, to within half an increment."""
    ticks = np.flatnonzero(np.isfinite(column))
    if len(ticks) < 2:
        return False
    rise = column[ticks] - column[ticks[0]]
    tick = rise[-1] / (ticks[-1] - ticks[0])
    return bool(np.abs(rise - tick * (ticks - ticks[0])).max() < tick / 2)


def _select_complete_names(
    recordings: Sequence[Recording], feature_type: str, names: list[str], longest_gap: float
) -> list[str]:
    """`names` less those that a recording never has, or that are missing too often."""
    masks: list[Bools] = []
    for recording in recordings:
        if np.isnan(recording.values).any():
            values = interpolate_gaps(
                recording, _extract_values(recording, feature_type, names), longest_gap
            )
            mask = np.isnan(values.reshape(len(values), len(names), -1).sum(axis=2))
            masks.append(mask[~mask.all(axis=1)])
    if not masks:
        return names
    total = sum(len(recording.values) for recording in recordings)
    kept = ~np.any([mask.all(axis=0) & bool(len(mask)) for mask in masks], axis=0)
    missing = np.concatenate(masks)
    missing = missing[missing.any(axis=1)]
    min_count = max(3 if feature_type == "points" else 1, kept.sum() // 2)
    # Keypoints are imputed, so they are dropped only if mostly missing.
    is_imputed = feature_type == "points" and _has_keypoints(recordings, names)
    while kept.sum() > min_count and (
        missing[:, kept].sum(axis=0).max() > _MAX_IMPUTED_FRACTION * total
        if is_imputed
        else missing[:, kept].any(axis=1).sum() > (1 - _MIN_COMPLETE_FRACTION) * total
    ):
        kept[(missing.sum(axis=0) * kept).argmax()] = False
    if not kept.any():
        cause = f"none of the {feature_type} has values in every recording"
        raise InputError(recordings[0].path, cause, "Leave out the recordings that lack most.")
    if sparse_names := [name for name, keep in zip(names, kept) if not keep]:
        log_note(
            f"Omitted {feature_type} that are missing too often: {format_names(sparse_names)}."
        )
    return [name for name, keep in zip(names, kept) if keep]


def _fit_template(
    recordings: Sequence[Recording], features: Features, longest_gap: float
) -> Floats:
    """The mean posture, by generalised Procrustes analysis of a sample of frames."""
    if len(features.names) < 2:
        cause = "one point has no posture once its position is removed"
        remedy = f"To use its path, set channels to [{features.names[0]}.x, {features.names[0]}.y]."
        raise InputError(recordings[0].path, cause, remedy)
    if len(features.names) == 2:
        log_note(
            "Only the distance between the two points is used; `channels` can name coordinates."
        )
    shape = (len(features.names), recordings[0].coordinates.shape[2])
    samples = []
    for recording in recordings:
        values = features.compute_frames(recording, longest_gap)
        complete_frames = values[np.isfinite(values).all(axis=1)]
        if len(complete_frames) and complete_frames.shape[1] == math.prod(shape):
            samples.append(complete_frames[:: 1 + len(complete_frames) // 200].reshape(-1, *shape))
    template: Floats = samples[0][0] - samples[0][0].mean(axis=0) if samples else np.zeros(shape)
    for _ in range(3 if samples else 0):
        template = np.concatenate([align_points(sample, template) for sample in samples]).mean(
            axis=0
        )
    return template


def _fit_periods(recordings: Sequence[Recording], features: Features) -> Features:
    tables = [features.compute_frames(recording, 0.0) for recording in recordings]
    declared = {name.casefold() for recording in recordings for name in recording.angles}
    periods, anchors = np.zeros(len(features.names)), np.zeros(len(features.names))
    for channel, name in enumerate(features.names):
        columns = [table[:, channel] for table in tables]
        period = 360.0 if name in declared else max(map(detect_wrapping_period, columns))
        values = np.concatenate(columns)
        if period:
            mean = np.nansum(np.exp(2j * np.pi * values / period))
            periods[channel], anchors[channel] = period, np.angle(mean) * period / (2 * np.pi)
        elif np.isfinite(values).any():
            anchors[channel] = np.nanmean(values)
    if wrapped_names := [
        name for name, period in zip(features.names, periods) if period and name not in declared
    ]:
        log_note(f"Unwrapped channels that jump by a whole turn: {format_names(wrapped_names)}.")
    return replace(features, periods=periods, anchors=anchors)


def format_names(names: Sequence[str]) -> str:
    """A comma-separated list for messages, truncated to 12 names."""
    return ", ".join(names[:12]) + (f" and {len(names) - 12} more" if len(names) > 12 else "")
