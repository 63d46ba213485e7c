import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from bnp_core.inference.communities import build_neighbour_graph, find_communities


def test_planted_communities_are_recovered():
    rng, expected = np.random.default_rng(0), np.repeat(np.arange(4), [60, 40, 30, 20])
    edges = rng.random((150, 150)) < np.where(expected == expected[:, None], 0.4, 0.01)
    labels = find_communities(rng, sparse.csr_array(1.0 * edges + edges.T))
    assert adjusted_rand_score(expected, labels) == 1


def test_dense_and_sparse_vectors_link_their_nearest_neighbours():
    vectors = np.array([[1, 0], [0.8, 0.6], [0.6, 0.8], [0, 0]])
    expected = [[0, 1, 0, 0], [1, 0, 2, 0], [0, 2, 0, 0], [0, 0, 0, 0]]
    for convert in (np.asarray, sparse.csr_array):
        assert build_neighbour_graph(convert(vectors), 1).toarray().tolist() == expected
