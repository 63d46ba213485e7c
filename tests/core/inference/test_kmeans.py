import numpy as np
from sklearn.cluster import KMeans

from bnp_core.inference.consensus import compute_hamming_distance
from bnp_core.inference.kmeans import cluster_directions, cluster_points, run_kmeans


def test_labels_match_scikit_learn():
    points = np.random.default_rng(0).normal(size=(200, 3))
    expected = KMeans(4, init=points[:4], tol=0).fit(points).labels_
    assert np.array_equal(run_kmeans(points, points[:4], 100), expected)


def test_an_empty_cluster_stays_empty():
    points = np.array([[-3.0], [-0.1], [4.0], [5.0]])
    assert run_kmeans(points, np.array([[-1.0], [99.0], [4.0]]), 5).tolist() == [0, 0, 2, 2]


def test_spherical_clusters_ignore_length():
    rng, expected = np.random.default_rng(0), np.arange(90) % 3
    vectors = rng.normal(np.eye(3)[expected], 0.05) * rng.lognormal(0, 2, (90, 1))
    assert compute_hamming_distance(cluster_directions(rng, vectors, 3), expected) == 0


def test_separated_points_get_one_cluster_each():
    expected = np.arange(60) % 12
    labels = cluster_points(np.random.default_rng(0), 100.0 * expected[:, None], 24)
    assert labels.max() == 11 and compute_hamming_distance(labels, expected) == 0
