"""Markers and keypoints: which are on the body, and their posture."""

import warnings

import numpy as np

from bnp_core.arrays import Bools, Floats

# In units of the points' median distance from the body's centre.
_MAX_DISTANCE, _MAX_DISTANCE_RANGE = 10.0, 4.0
_MIN_BODY_TRAVEL, _MIN_POINT_COUNT = 4.0, 6
# Relative to the largest range of motion of any point.
_MAX_STATIC_TRAVEL = 0.1


def align_points(points: Floats, template: Floats) -> Floats:
    """Centre each frame, rotate it onto `template`, and scale all to a median size of 1."""
    result = np.full(points.shape, np.nan)
    is_complete = np.isfinite(points).all(axis=(1, 2))
    if is_complete.any():
        centred = points[is_complete] - points[is_complete].mean(axis=1, keepdims=True)
        left, _, right = np.linalg.svd(centred.transpose(0, 2, 1) @ template)
        left[:, :, -1] *= np.sign(np.linalg.det(left @ right))[:, None]  # exclude reflections
        size = np.median(np.linalg.norm(centred, axis=(1, 2)))
        result[is_complete] = centred @ (left @ right) / (size or 1.0)
    return result


def find_outlier_markers(points: Floats) -> Bools:
    """Which points are not on the body: static landmarks, and points far from all others."""
    points = points[:: 1 + len(points) // 500]
    is_outlier = np.zeros(points.shape[1], bool)
    # The medians of points that are never observed are NaN, and compare as False.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        travel = np.linalg.norm(np.ptp(np.nanquantile(points, [0.1, 0.9], axis=0), axis=0), axis=1)
        is_moving = travel > _MAX_STATIC_TRAVEL * np.nanmax(travel)
        radius = np.nanmedian(_compute_centre_distances(points[:, is_moving]))
        if is_moving.sum() > 1 and np.median(travel[is_moving]) > _MIN_BODY_TRAVEL * radius:
            is_outlier = ~is_moving & np.isfinite(travel)
        points = np.where(is_outlier[:, None], np.nan, points)
        points = points[np.isfinite(points[:, :, 0]).sum(axis=1) >= _MIN_POINT_COUNT]
        if len(points):
            distances = _compute_centre_distances(points)
            low, median, high = np.nanquantile(distances, [0.1, 0.5, 0.9], axis=0)
            radius = np.nanmedian(median)
            is_outlier |= (median > _MAX_DISTANCE * radius) | (
                high - low > _MAX_DISTANCE_RANGE * radius
            )
    return is_outlier


def _compute_centre_distances(points: Floats) -> Floats:
    distances: Floats = np.linalg.norm(points - np.nanmedian(points, axis=1, keepdims=True), axis=2)
    return distances
