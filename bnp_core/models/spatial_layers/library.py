"""The shared library of appearances, estimated by k-means from the starting segments."""

from collections.abc import Sequence

import numpy as np

from bnp_core.arrays import Floats
from bnp_core.inference.kmeans import run_kmeans
from bnp_core.models.spatial_layers.appearances import sum_layer_histograms
from bnp_core.models.spatial_layers.sampler import Graph, Library

_MAX_CATEGORIES, _SEGMENTS_PER_CATEGORY, _ITERATIONS = 20, 4, 20
# A category's total pseudo-count, and the fraction of it that is uniform over the bins.
_STRENGTH, _UNIFORM_FRACTION = 20.0, 0.2


def estimate_library(graphs: list[Graph], bins: Sequence[int]) -> Library:
    """`bins` gives the size of each modality's histogram."""
    counts = np.hsplit(np.vstack(list(map(_sum_segment_histograms, graphs))), np.cumsum(bins)[:-1])
    modalities = [histograms / histograms.sum(axis=1, keepdims=True) for histograms in counts]
    # On square roots, distance is Hellinger's.
    points = np.sqrt(np.hstack(modalities))
    category_count = int(np.clip(len(points) // _SEGMENTS_PER_CATEGORY, 1, _MAX_CATEGORIES))
    centres = np.random.default_rng(0).permutation(points)[:category_count]
    labels = run_kmeans(points, centres, _ITERATIONS)
    members = np.unique(labels)[:, None] == labels
    averaging = members / members.sum(axis=1, keepdims=True)
    means = [
        (1 - _UNIFORM_FRACTION) * averaging @ frequencies + _UNIFORM_FRACTION / frequencies.shape[1]
        for frequencies in modalities
    ]
    return Library(members.mean(axis=1), [_STRENGTH * mean for mean in means])


def _sum_segment_histograms(graph: Graph) -> Floats:
    used = graph.histograms.used
    counts = np.zeros((graph.start.max() + 1, len(used)))
    counts[:, used] = sum_layer_histograms(
        graph.histograms, graph.start, len(counts), int(used.sum())
    )
    return counts
