"""Pose, speed and turning rate from 2D keypoints, with tracking errors and occlusions imputed.

Points are complex numbers here, so that a rotation is a product.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bnp_core.arrays import Array, Bools, Floats

# A jump is a deviation from the running median of over this many robust standard deviations,
# and over this fraction of the body's RMS radius.
_JUMP_DEVIATIONS, _MIN_JUMP_RADII, _MEDIAN_WINDOW = 5.0, 0.1, 5
_MAD_TO_DEVIATION = 1.4826
_MAX_SAMPLE_SIZE, _FIT_ITERATIONS = 5000, 3
# Each locomotion feature's standard deviation, relative to that of the whole pose.
_LOCOMOTION_WEIGHT = 0.5


@dataclass(frozen=True)
class KeypointModel:
    """A Gaussian on the aligned pose (x and y of each point in turn, at unit size)."""

    mean: Floats
    covariance: Floats
    # Multipliers of forward speed, lateral speed and turning rate, in sizes or radians per second.
    locomotion_scales: Floats

    def compute_features(self, coordinates: Floats, rate: float) -> Floats:
        """Frames × (pose, then locomotion), from frames × (x, y) with NaN for missing points."""
        points = self._impute_points(_mask_jumps(_to_complex(coordinates)))
        pose, centres, headings, size = _align_points(points, _to_complex(self.mean))
        factor = self._estimate_size_factor(_to_real(pose))
        pose, size = pose / factor, size * factor
        velocities = np.diff(centres) / (headings[1:] + headings[:-1]) * 2 / size
        turns = np.angle(headings[1:] / headings[:-1])
        locomotion = np.full((len(points), 3), np.nan)
        locomotion[1:] = np.column_stack([velocities.real, velocities.imag, turns]) * rate
        # The first frame after a gap has no predecessor, and takes its successor's values.
        starts = np.flatnonzero(np.isnan(locomotion[:-1, 0]))
        locomotion[starts] = locomotion[starts + 1]
        # A change of pose shifts the centroid for one frame, which is not locomotion.
        medians = _compute_running_median(locomotion.T, 3).T
        locomotion = np.where(np.isnan(locomotion), np.nan, medians)
        return np.hstack([_to_real(pose), locomotion * self.locomotion_scales])

    def _estimate_size_factor(self, pose: Floats) -> float:
        """The body's size by generalised least squares, which relies on its rigid parts.

        The median size would depend on how much time the recording spends in each posture.
        """
        ridge = 1e-4 * self.covariance.trace() * np.eye(len(self.mean))
        weights = np.linalg.solve(self.covariance + ridge, self.mean)
        factors = pose[np.isfinite(pose[:, 0])] @ weights / (self.mean @ weights)
        return float(np.median(factors).clip(0.5, 2.0)) if len(factors) else 1.0

    def _impute_points(self, points: Array) -> Array:
        """Replace missing points by their conditional mean given the visible ones, plus jitter.

        The jitter has the tracking noise's variance; without it, occlusion would be a behaviour.
        """
        template = _to_complex(self.mean)
        pose, centres, headings, size = _align_points(points, template)
        is_missing = np.isnan(points) & np.isfinite(centres)[:, None]
        if not len(frames := np.flatnonzero(is_missing.any(axis=1))):
            return points
        # Alignment on a subset of the points shifts and rotates the pose by an unknown amount.
        rigid = _to_real(np.array([template * 0 + 1, template * 0 + 1j, template * 1j]))
        covariance = self.covariance + rigid.T @ rigid
        residuals = _to_real(pose - template)
        jitter = _estimate_deviations(np.diff(residuals, axis=0)) / np.sqrt(2)
        noise = np.random.default_rng(0).standard_normal((len(frames), len(jitter))) * jitter
        patterns, indices = np.unique(is_missing[frames], axis=0, return_inverse=True)
        for index, hidden in enumerate(patterns.repeat(2, axis=1)):
            rows = frames[indices == index]
            gains = np.linalg.solve(covariance[~hidden][:, ~hidden], covariance[~hidden][:, hidden])
            means = residuals[rows][:, ~hidden] @ gains
            residuals[np.ix_(rows, hidden)] = means + noise[indices == index][:, hidden]
        imputed = (_to_complex(residuals) + template) * headings[:, None] * size + centres[:, None]
        return np.where(is_missing, imputed, points)


def fit_keypoint_model(
    recordings: Sequence[Floats], rates: Sequence[float], template: Floats
) -> KeypointModel:
    """Fit to frames × (x, y) arrays, starting from a mean pose of shape points × 2."""
    size = template.size
    model = KeypointModel(
        template.ravel() / np.linalg.norm(template), np.eye(size) / size, np.ones(3)
    )
    length = max(_MAX_SAMPLE_SIZE // len(recordings), 500)
    samples = [
        coordinates[np.isfinite(coordinates).any(axis=1).argmax() :][:length]
        for coordinates in recordings
    ]
    for _ in range(_FIT_ITERATIONS):
        parts = list(map(model.compute_features, samples, rates))
        parts = [part[np.isfinite(part).all(axis=1)] for part in parts]
        if len(features := np.concatenate(parts)) < 2:
            return model
        # Within recordings, so that an error in one's size is not learned as a posture.
        covariance = np.cov(
            np.concatenate([part - part.mean(axis=0) for part in parts if len(part)])[:, :size].T
        )
        model = replace(
            model, mean=features[:, :size].mean(axis=0), covariance=covariance + 1e-9 * np.eye(size)
        )
    deviations = features[:, size:].std(axis=0)
    scale = _LOCOMOTION_WEIGHT * max(np.sqrt(covariance.trace()), 1e-3)
    scales = np.divide(scale, deviations, np.zeros(3), where=deviations > 1e-9 * max(rates))
    return replace(model, locomotion_scales=scales)


def _to_complex(values: Floats) -> Array:
    return values[..., ::2] + 1j * values[..., 1::2]


def _to_real(points: Array) -> Floats:
    return np.ascontiguousarray(points).view(np.float64)


def _estimate_deviations(values: Floats) -> Floats:
    """Each column's robust standard deviation about 0, ignoring NaN."""
    sample = np.abs(values[:: 1 + len(values) // 20_000])
    if not len(sample):
        return np.zeros(values.shape[1])
    return _MAD_TO_DEVIATION * np.nan_to_num(_compute_last_axis_median(sample.T))


def _compute_last_axis_median(values: Floats) -> Floats:
    """`np.nanmedian` over the last axis, which is faster by sorting and does not warn."""
    counts = np.isfinite(values).sum(axis=-1, keepdims=True)
    middle = np.concatenate([(counts - 1) // 2, counts // 2], axis=-1)
    medians: Floats = np.take_along_axis(np.sort(values), middle, -1).mean(axis=-1)
    return medians


def _compute_running_median(values: Floats, width: int) -> Floats:
    """Along the rows of a matrix, ignoring NaN."""
    padded = np.pad(values, ((0, 0), (width // 2, width // 2)), "reflect")
    return _compute_last_axis_median(sliding_window_view(padded, width, axis=1))


def _align_points(points: Array, template: Array) -> tuple[Array, Array, Array, float]:
    """Procrustes alignment on the visible points: the pose, centres, unit headings and size.

    A frame with fewer than two visible points is NaN.
    """
    is_visible: Bools = np.isfinite(points)
    counts = np.where(is_visible.sum(axis=1) < 2, np.nan, is_visible.sum(axis=1))[:, None]
    with np.errstate(invalid="ignore", divide="ignore"):
        template_centres = is_visible @ template[:, None] / counts
        centres = np.nansum(points, axis=1, keepdims=True) / counts
        targets = (template - template_centres) * is_visible
        products = np.nansum((points - centres) * targets.conj(), axis=1, keepdims=True)
        ratios = np.abs(products[:, 0]) / (np.abs(targets) ** 2).sum(axis=1)
        size = float(np.median(ratios[ratios > 0])) if (ratios > 0).any() else 1.0
        headings = products / np.abs(products)
        centres = centres - template_centres * headings * size
        return (points - centres) / (headings * size), centres[:, 0], headings[:, 0], size


def _mask_jumps(points: Array) -> Array:
    """Set to NaN the points that leave their path for a frame or two while the others do not."""
    deviations = np.empty_like(points)
    for index, track in enumerate(points.T):
        x, y = _compute_running_median(np.array([track.real, track.imag]), _MEDIAN_WINDOW)
        deviations[:, index] = track - (x + 1j * y)
    distances = np.abs(deviations)
    excess = distances - _compute_last_axis_median(distances)[:, None]
    offsets = points - np.nansum(points, axis=1, keepdims=True) / np.isfinite(points).sum(
        axis=1, keepdims=True
    ).clip(1)
    radius = _estimate_deviations(np.abs(offsets).reshape(-1, 1)) / _MAD_TO_DEVIATION
    noise = _estimate_deviations(np.abs(np.diff(points, 2, axis=0))) / np.sqrt(12)
    return np.where(
        excess > np.maximum(_JUMP_DEVIATIONS * noise, _MIN_JUMP_RADII * radius), np.nan, points
    )
