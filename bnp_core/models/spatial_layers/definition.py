"""The definition of the spatial Pitman-Yor model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bnp_core.arrays import Ints
from bnp_core.inference.chains import Chain
from bnp_core.models.definition import ModelDefinition
from bnp_core.models.spatial_layers.sampler import Graph, LayerSampler, Library


@dataclass(frozen=True)
class SpatialLayersDefinition(ModelDefinition[list[Graph], list[Ints]]):
    """Segmentation of graphs under a fixed library of appearances."""

    library: Library

    def build_sampler(self, data: list[Graph], threads: int = 1) -> LayerSampler:
        return LayerSampler(data, self.library)

    def summarize_chains(
        self, data: list[Graph], chains: Sequence[Chain[Any, Any]], threads: int = 1
    ) -> list[Ints]:
        """Each site's most frequent layer, renumbered from 0 without gaps in layer order."""
        labels: list[Ints] = []
        for draws in map(np.array, zip(*(draw for chain in chains for draw in chain.draws))):
            votes = (draws[:, :, None] == np.arange(draws.max() + 1)).sum(axis=0)
            labels.append(np.unique(votes.argmax(axis=1), return_inverse=True)[1])
        return labels
