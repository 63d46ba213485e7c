"""Conversion from images to the graphs that the model segments, and from labels to pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from bnp_apps.images import merging
from bnp_apps.images.superpixels import BINS, compute_superpixels
from bnp_core.arrays import Array, Ints
from bnp_core.inference.chains import Chain, Schedule, run_chains
from bnp_core.models.spatial_layers import DEFAULT_SCHEDULE
from bnp_core.models.spatial_layers.appearances import compress_histograms
from bnp_core.models.spatial_layers.definition import SpatialLayersDefinition
from bnp_core.models.spatial_layers.fields import build_precision
from bnp_core.models.spatial_layers.library import estimate_library
from bnp_core.models.spatial_layers.sampler import Graph, Library

# The working size, in pixels. The cues' scales were chosen at this size.
_LONG_SIDE, _MIN_SIDE = 481, 24
# Likelihood tempering: the number of independent pixels that a superpixel counts as.
_EFFECTIVE_PIXELS = 1.5
# The logistic function from a boundary's log odds to the affinity across it.
_AFFINITY_MIDPOINT, _AFFINITY_SLOPE = -2.0, 2.0


@dataclass(frozen=True)
class Scene:
    """An image's original shape, its superpixel indices at the working size, and their graph."""

    shape: tuple[int, int]
    superpixels: Ints
    graph: Graph

    def expand_labels(self, labels: Ints) -> Ints:
        """Convert a label for each superpixel to one for each pixel of the original image."""
        return resize_labels(labels.astype(np.int16)[self.superpixels], self.shape)


@dataclass(frozen=True)
class ImageSet:
    """Scenes that are segmented together, and their library of appearances."""

    names: list[str]
    scenes: list[Scene]
    library: Library

    @property
    def graphs(self) -> list[Graph]:
        return [scene.graph for scene in self.scenes]

    def summarize_labels(self, chains: Sequence[Chain[Any, Any]]) -> dict[str, Ints]:
        """Return each image's pixel labels, by name."""
        labels = SpatialLayersDefinition(self.library).summarize_chains(self.graphs, chains)
        return dict(zip(self.names, map(Scene.expand_labels, self.scenes, labels)))


def build_image_set(scenes: list[Scene], names: Sequence[str] = ()) -> ImageSet:
    library = estimate_library([scene.graph for scene in scenes], BINS)
    return ImageSet(list(names), scenes, library)


def resize_labels(labels: Ints, shape: tuple[int, ...]) -> Ints:
    rows, columns = (
        ((np.arange(new) + 0.5) * old / new).astype(int) for new, old in zip(shape, labels.shape)
    )
    return np.asarray(labels.take(columns, axis=1).take(rows, axis=0))


def resize_to_working_size(pixels: Array) -> Array:
    factor = _LONG_SIDE / max(pixels.shape[:2])
    height, width = (max(round(side * factor), _MIN_SIDE) for side in pixels.shape[:2])
    return np.asarray(Image.fromarray(pixels).resize((width, height), Image.Resampling.LANCZOS))


def build_scene(pixels: Array, shape: tuple[int, int] | None = None) -> Scene:
    """`shape` is that of the original image, if `pixels` are already downscaled."""
    image = compute_superpixels(resize_to_working_size(pixels) / 255)
    count, regions = len(image.histograms), merging.initialize_regions(image)
    histograms = image.histograms * np.float32(_EFFECTIVE_PIXELS * count / image.labels.size)
    affinities = 1 / (1 + np.exp(_AFFINITY_SLOPE * (regions.log_odds - _AFFINITY_MIDPOINT)))
    affinities = affinities * image.lengths / image.lengths.mean()
    precision = build_precision(count, image.pairs, affinities)
    merging.merge_regions(regions, float(image.labels.size), merging.STOP_LOG_ODDS, count)
    graph = Graph(compress_histograms(histograms), precision, merging.label_by_size(regions))
    return Scene(shape or (pixels.shape[0], pixels.shape[1]), image.labels.astype(np.int16), graph)


def segment_scene(scene: Scene, library: Library, seed: int) -> Ints:
    """Return a new image's pixel labels, under a fitted library and the default schedule."""
    definition, graphs = SpatialLayersDefinition(library), [scene.graph]
    schedule = Schedule(DEFAULT_SCHEDULE.burn_in, DEFAULT_SCHEDULE.sweeps, DEFAULT_SCHEDULE.thin)
    chains = run_chains(definition.build_sampler(graphs), schedule, DEFAULT_SCHEDULE.chains, seed)
    return scene.expand_labels(definition.summarize_chains(graphs, chains)[0])
