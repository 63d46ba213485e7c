"""Image segmentation as an estimator."""

from collections.abc import Sequence
from numbers import Integral
from typing import Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from bnp_apps.images.scenes import Scene, build_image_set, build_scene, segment_scene
from bnp_core.arrays import Array, Ints
from bnp_core.models.estimator import ChainEstimator, RandomState
from bnp_core.models.spatial_layers import DEFAULT_SCHEDULE
from bnp_core.models.spatial_layers.definition import SpatialLayersDefinition
from bnp_core.parallel import parallel_map


class PitmanYorSegmenter(ChainEstimator):
    """Spatially dependent Pitman-Yor segmentation (Sudderth and Jordan 2009).

    Parameters
    ----------
    chains, burn_in, sweeps, thin, threads, progress, random_state, extra_sweeps
        See `ChainEstimator`.

    Attributes
    ----------
    labels_ : list of ndarray of shape (height, width)
        Each training image's segment labels, from 0.
    library_ : Library
        The appearance categories that all images share.
    """

    def __init__(
        self,
        chains: int = DEFAULT_SCHEDULE.chains,
        burn_in: int = DEFAULT_SCHEDULE.burn_in,
        sweeps: int = DEFAULT_SCHEDULE.sweeps,
        thin: int = DEFAULT_SCHEDULE.thin,
        threads: int = 1,
        progress: bool = False,
        random_state: RandomState = None,
        extra_sweeps: int = DEFAULT_SCHEDULE.extra_sweeps,
    ) -> None:
        self.chains, self.burn_in, self.sweeps, self.thin = chains, burn_in, sweeps, thin
        self.threads, self.progress, self.random_state = threads, progress, random_state
        self.extra_sweeps = extra_sweeps

    def fit(self, pictures: Sequence[Array], y: None = None) -> Self:
        """Estimate the library and segment the images.

        Parameters
        ----------
        pictures : sequence of uint8 ndarray of shape (height, width, 3)
        y : None
            Ignored.
        """
        images = build_image_set(self._build_scenes(pictures))
        labels = self._fit_definition(SpatialLayersDefinition(images.library), images.graphs)
        self.library_ = images.library
        self.labels_ = list(map(Scene.expand_labels, images.scenes, labels))
        return self

    def predict(self, pictures: Sequence[Array]) -> list[Ints]:
        """Segment new images under the fitted library.

        Parameters
        ----------
        pictures : sequence of uint8 ndarray of shape (height, width, 3)

        Returns
        -------
        list of ndarray of shape (height, width)
        """
        check_is_fitted(self)
        seed = int(self.random_state) if isinstance(self.random_state, Integral) else 0
        scenes = self._build_scenes(pictures)
        return parallel_map(
            lambda scene: segment_scene(scene, self.library_, seed), scenes, self.threads
        )

    def _build_scenes(self, pictures: Sequence[Array]) -> list[Scene]:
        images = list(map(np.asarray, pictures))
        for image in images or [np.empty(0)]:
            if image.shape[2:] != (3,) or image.dtype != np.uint8 or not image.size:
                raise ValueError(
                    "pictures must be a non-empty list of uint8 arrays of shape "
                    f"(height, width, 3); got {image.dtype} of shape {image.shape}."
                )
        return parallel_map(build_scene, images, self.threads)
