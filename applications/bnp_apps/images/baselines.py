"""Felzenszwalb and Huttenlocher's segmentation, at the scale that best suits the references."""

from collections.abc import Sequence

import numpy as np
from skimage.segmentation import felzenszwalb

from bnp_apps.common.io.inputs import Input
from bnp_apps.common.results import Sources
from bnp_apps.common.settings import Settings
from bnp_apps.images.metrics import score_segmentation
from bnp_apps.images.read import read_image, read_references
from bnp_apps.images.scenes import ImageSet, resize_labels, resize_to_working_size
from bnp_core.arrays import Ints
from bnp_core.parallel import parallel_map

_SCALES, _DEFAULT_SCALE = (150, 300, 500, 800), 300


def run_baselines(data: ImageSet, sources: Sources, settings: Settings, threads: int) -> list[Ints]:
    """Labels at the working size, for the inputs and then the test pictures."""

    def score_scales(file: Input) -> tuple[dict[int, Ints], list[float]]:
        shape = data.scenes[data.names.index(file.name)].shape
        if not (references := read_references(file.name, shape, sources.references)):
            return {}, [0.0] * len(_SCALES)
        segmentations = _segment_at_scales(file, _SCALES)
        return segmentations, [
            score_segmentation(resize_labels(labels, shape), references)[2]
            for labels in segmentations.values()
        ]

    candidates, coverings = zip(*parallel_map(score_scales, sources.inputs, threads))
    covering, cached = np.sum(coverings, axis=0), dict(zip(sources.inputs, candidates))
    scale = _SCALES[covering.argmax()] if covering.any() else _DEFAULT_SCALE
    return parallel_map(
        lambda file: (cached.get(file) or _segment_at_scales(file, [scale]))[scale],
        sources.inputs + sources.test,
        threads,
    )


def _segment_at_scales(file: Input, scales: Sequence[int]) -> dict[int, Ints]:
    pixels = resize_to_working_size(read_image(file.path).pixels)
    return {
        scale: felzenszwalb(pixels, scale, sigma=1.0, min_size=1500).astype(np.int16)
        for scale in scales
    }
