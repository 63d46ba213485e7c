"""Communities of a nearest-neighbour graph (Blondel, Guillaume, Lambiotte and Lefebvre 2008)."""

from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import sparse

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel

_ROWS_PER_BLOCK = 512


def build_neighbour_graph(vectors: Any, neighbour_count: int) -> Any:
    """The symmetric sparse adjacency of the rows with the largest positive dot products."""
    row_count, blocks = vectors.shape[0], []
    transposed = sparse.csr_array(vectors.T) if sparse.issparse(vectors) else vectors.T
    for start in range(0, row_count, _ROWS_PER_BLOCK):
        products = vectors[start : start + _ROWS_PER_BLOCK] @ transposed
        products = products.toarray() if sparse.issparse(products) else products
        np.fill_diagonal(products[:, start:], 0)
        # Ties are all kept, so that identical rows are treated alike.
        thresholds = np.partition(products, -neighbour_count, axis=1)[:, [-neighbour_count]]
        is_edge = sparse.csr_array((products >= thresholds) & (products > 0))
        blocks.append(is_edge / np.maximum(is_edge.sum(axis=1), 1)[:, None])
    graph = sparse.csr_array(sparse.vstack(blocks))
    return graph + graph.T


def find_communities(rng: Generator, graph: Any) -> Ints:
    """Node labels from 0 at a local maximum of modularity, by the Louvain method."""
    labels = np.arange(graph.shape[0])
    while True:
        node_count = graph.shape[0]
        structure = graph.indptr.astype(np.int64), graph.indices.astype(np.int64), graph.data
        moved = _move_nodes(*structure, graph.sum(axis=1), rng.permutation(node_count))
        communities = np.unique(moved, return_inverse=True)[1]
        labels = communities[labels]
        if communities.max() + 1 == node_count:
            return labels
        membership = sparse.csr_array((np.ones(node_count), (np.arange(node_count), communities)))
        graph = sparse.csr_array(membership.T @ graph @ membership)


@kernel
def _move_nodes(starts: Ints, targets: Ints, weights: Floats, degrees: Floats, order: Ints) -> Ints:
    """From singletons, move each node to its best adjacent community until none moves."""
    labels, community_degrees = np.arange(len(degrees)), degrees.copy()
    links, total_degree, has_moved = np.zeros(len(degrees)), max(degrees.sum(), 1e-300), True
    while has_moved:
        has_moved = False
        for node in order:
            edges, best = range(starts[node], starts[node + 1]), labels[node]
            community_degrees[best] -= degrees[node]
            for edge in edges:
                links[labels[targets[edge]]] += weights[edge] * (targets[edge] != node)
            degree_share = degrees[node] / total_degree
            best_gain = links[best] - community_degrees[best] * degree_share + 1e-9
            for edge in edges:
                candidate = labels[targets[edge]]
                gain = links[candidate] - community_degrees[candidate] * degree_share
                if gain > best_gain:
                    best, best_gain = candidate, gain
            for edge in edges:
                links[labels[targets[edge]]] = 0.0
            has_moved |= best != labels[node]
            labels[node] = best
            community_degrees[best] += degrees[node]
    return labels
