"""k-means by Lloyd's algorithm, for starting points and other heuristics."""

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints


def run_kmeans(points: Floats, centres: Floats, iterations: int, spherical: bool = False) -> Ints:
    """Each point's cluster, as an index into the initial `centres`. A cluster may end up empty.

    With `spherical`, points and centres are unit vectors, and similarity is the cosine.
    """
    offsets = np.zeros(len(centres)) if spherical else (centres**2).sum(axis=1) / 2
    for _ in range(iterations):
        labels: Ints = (points @ centres.T - offsets).argmax(axis=1)
        membership = np.eye(len(centres))[labels].T
        sums, sizes = membership @ points, membership.sum(axis=1)
        if spherical:
            centres = _normalize_rows(sums)
        else:
            centres = sums / np.maximum(sizes, 1)[:, None]
            offsets = np.where(sizes > 0, (centres**2).sum(axis=1) / 2, np.inf)
    return labels


def cluster_points(rng: Generator, points: Floats, cluster_count: int) -> Ints:
    """k-means from k-means++ centres. Labels are consecutive, and may be fewer than requested."""
    indices, distances = [int(rng.integers(len(points)))], np.full(len(points), np.inf)
    for _ in range(cluster_count - 1):
        distances = np.minimum(distances, ((points - points[indices[-1]]) ** 2).sum(axis=1))
        if distances.any():
            indices.append(rng.choice(len(points), p=distances / distances.sum()))
    return np.unique(run_kmeans(points, points[indices], iterations=4), return_inverse=True)[1]


def cluster_directions(rng: Generator, vectors: Floats, cluster_count: int) -> Ints:
    """Spherical k-means, from centres that are spread out as in k-means++."""
    points = _normalize_rows(vectors)
    indices = [int(rng.integers(len(points)))]
    similarities = points @ points[indices[0]]
    for _ in range(cluster_count - 1):
        weights = np.maximum(1 - similarities, 1e-9) ** 2
        indices.append(rng.choice(len(points), p=weights / weights.sum()))
        similarities = np.maximum(similarities, points @ points[indices[-1]])
    return run_kmeans(points, points[indices], iterations=8, spherical=True)


def _normalize_rows(vectors: Floats) -> Floats:
    norms: Floats = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.maximum(norms, 1e-12)
