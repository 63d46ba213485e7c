"""Baselines: a histogram, and von Mises kernel estimates. Each is tuned on a validation split.

An estimate is shrunk to its parent by adding pseudo-counts. As with our concentrations, each
type, and each neighbour, may have a separate pseudo-count.
"""

import itertools
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from typing import NamedTuple

import numpy as np

from bnp_core.arrays import Array, Floats, Ints
from bnp_core.families.torus import TURN
from bnp_core.models.hdp_mixture import splines
from bnp_core.models.hdp_mixture.neighbours import Observations

_POINTS = 120
_CELL = (TURN / _POINTS) ** 2
# In degrees.
_CELL_WIDTHS = (4.0, 5.0, 6.0, 8.0, 10.0, 12.0, 15.0, 20.0, 30.0)
_KERNEL_WIDTHS = (1.0, 2.0, 3.0, 4.0, 5.0, 6.5, 8.0, 10.0, 13.0, 17.0, 25.0)
_STRENGTHS = np.geomspace(1, 8192, 14, dtype=np.float32)
# The validation gain, in nats, required to give a group a separate strength.
_MIN_GAIN = 2.0
_UNIFORM_STRENGTH = 30.0


class Split(NamedTuple):
    """Both parts have the same coding of contexts."""

    train: Observations
    held_out: Observations


class BaselineScores(NamedTuple):
    """Each test residue's log density, and a description of the tuned hyperparameters."""

    log_densities: Floats
    tuning: str


class _Hyperparameters(NamedTuple):
    width: float
    # One for each type, or for each neighbour.
    strengths: Floats

    def describe(self, shape: str, parent: str) -> str:
        return f"{self.width:g}° {shape}; typically {np.median(self.strengths):,.0f} from {parent}"


def score_histogram(validation: Split, test: Split) -> BaselineScores:
    """By type. Counts are shared between cells and interpolated, as they are in energy tables."""

    def bin_split(split: Split, width: float) -> tuple[Floats, tuple[Ints, Floats]]:
        (train, held_out), bins = split, round(360 / width)
        counts = splines.bin_angles(train.angles, train.codes[:, 0], train.shape[0], bins)
        return counts, splines.find_corners(held_out.angles, bins)

    def score_split(split: Split, width: float, strengths: Floats) -> Floats:
        counts, corners = trials[width] if split is validation else bin_split(split, width)
        sums, sizes = counts / np.radians(width) ** 2, counts.sum(axis=(1, 2), keepdims=True)
        pooled = _estimate_pooled_density(sums.sum(axis=0), sizes.sum(), width)
        maps = _shrink_density(sums, sizes, pooled, strengths[:, None, None])
        return np.log(splines.interpolate_bilinear(maps, split.held_out.codes[:, 0], corners))

    trials = {width: bin_split(validation, width) for width in _CELL_WIDTHS}
    choice = _tune_hyperparameters(
        partial(score_split, validation), _CELL_WIDTHS, validation.held_out, 0
    )
    return BaselineScores(score_split(test, *choice), choice.describe("cells", "all types"))


def score_kernel_estimates(validation: Split, test: Split) -> dict[str, BaselineScores]:
    """By type, by either neighbour, and the product left × right ÷ type."""
    trial, final = _KernelEstimator(validation), _KernelEstimator(test)
    type_choice = _tune_hyperparameters(trial.score_by_type, _KERNEL_WIDTHS, validation.held_out, 0)
    results = {
        "type": BaselineScores(
            final.score_by_type(*type_choice), type_choice.describe("kernel", "all types")
        )
    }
    sides = []
    for side, name in enumerate(("left", "right")):
        score_side = partial(trial.score_by_neighbour, side, trial.score_by_type(*type_choice))
        sides.append(
            _tune_hyperparameters(score_side, _KERNEL_WIDTHS, validation.held_out, 1 + side)
        )
        test_scores = final.score_by_neighbour(side, results["type"].log_densities, *sides[-1])
        results[name] = BaselineScores(test_scores, sides[-1].describe("kernel", "the type"))

    # Dividing by a narrow estimate magnifies its noise, so the product is tuned afresh.
    def score_product(
        kernels: _KernelEstimator, extra_width: float, strength_factor: float
    ) -> Floats:
        scaled = [_Hyperparameters(side.width, side.strengths * strength_factor) for side in sides]
        return kernels.score_product(
            _Hyperparameters(type_choice.width + extra_width, type_choice.strengths), scaled
        )

    options = itertools.product((0.0, 1.0, 2.0, 4.0), (0.5, 1.0, 2.0, 4.0))
    extra_width, strength_factor = max(
        options, key=lambda option: score_product(trial, *option).mean()
    )
    tuning = f"{type_choice.width + extra_width:g}° kernel by type; "
    tuning += f"{strength_factor:g} × each side's shrinkage"
    return results | {
        "both": BaselineScores(score_product(final, extra_width, strength_factor), tuning)
    }


def _shrink_density(
    total: Floats, size: Array | float, parent: Floats | float, strength: Floats | float
) -> Floats:
    """A density from a sum over `size` residues, with `strength` pseudo-counts from `parent`."""
    density: Floats = (total + strength * parent) / (size + strength)
    return density


def _estimate_pooled_density(total: Floats, size: float, width: float) -> Floats:
    """The density of all types, to which each type is shrunk. Smoothing it gives them tails."""
    return _shrink_density(
        splines.smooth_grids(total, np.radians(width)), size, TURN**-2, _UNIFORM_STRENGTH
    )


def _tune_hyperparameters(
    score_candidate: Callable[[float, Floats], Floats],
    widths: Sequence[float],
    held_out: Observations,
    column: int,
) -> _Hyperparameters:
    """The best width, with a strength for each code in this column of the contexts."""
    groups: Ints = held_out.codes[:, column]
    size, trials = held_out.shape[column], []
    for width in widths:
        log_densities = [score_candidate(width, np.full(size, strength)) for strength in _STRENGTHS]
        totals = np.array([np.bincount(groups, values, size) for values in log_densities])
        totals[totals.sum(axis=1).argmax()] += _MIN_GAIN
        trials.append(
            (totals.max(axis=0).sum(), _Hyperparameters(width, _STRENGTHS[totals.argmax(axis=0)]))
        )
    return max(trials, key=lambda trial: trial[0])[1]


class _KernelEstimator:
    """Estimates on a 3° grid, and the held-out residues' log densities under them."""

    def __init__(self, split: Split) -> None:
        train, self.held_out = split
        types, width, _ = train.shape
        counts = train.count_contexts().astype(np.float32)
        # Each side's are types × neighbours.
        self.sizes = [counts.sum(axis=2), counts.sum(axis=1)]
        self.binned = train.bin_by_pair(_POINTS) / _CELL
        self.type_binned = self.binned[0].reshape(types, width, _POINTS, _POINTS).sum(axis=1)
        self.sums, self.held_out_sums = (
            lru_cache(2)(self._smooth_counts),
            cache(self._interpolate_counts),
        )
        self.corners = splines.find_corners(self.held_out.angles, _POINTS)

    def _smooth_counts(self, side: int, width: float) -> Floats:
        return splines.smooth_grids(self.binned[side], np.radians(width))

    def _interpolate_counts(self, side: int, width: float) -> Floats:
        return splines.interpolate_bilinear(
            self.sums(side, width), self.held_out.get_pair_indices(side), self.corners
        )

    def _compute_type_maps(self, width: float, strengths: Floats) -> Floats:
        sizes = self.sizes[0].sum(axis=1)[:, None, None]
        overall = _estimate_pooled_density(self.type_binned.sum(axis=0), sizes.sum(), 2 * width)
        sums = splines.smooth_grids(self.type_binned, np.radians(width))
        return _shrink_density(sums, sizes, overall, strengths[:, None, None])

    def score_by_type(self, width: float, strengths: Floats) -> Floats:
        types = self.held_out.codes[:, 0]
        return np.log(
            splines.interpolate_bilinear(
                self._compute_type_maps(width, strengths), types, self.corners
            )
        )

    def score_by_neighbour(
        self, side: int, by_type: Floats, width: float, strengths: Floats
    ) -> Floats:
        types, neighbours = self.held_out.codes[:, 0], self.held_out.codes[:, 1 + side]
        sums, sizes = self.held_out_sums(side, width), self.sizes[side][types, neighbours]
        return np.log(_shrink_density(sums, sizes, np.exp(by_type), strengths[neighbours]))

    def score_product(
        self, type_choice: _Hyperparameters, sides: Sequence[_Hyperparameters]
    ) -> Floats:
        types, by_type = (
            self._compute_type_maps(*type_choice).reshape(-1, 1, _POINTS**2),
            self.score_by_type(*type_choice),
        )
        maps, scores = [], -by_type
        for side, (width, strengths) in enumerate(sides):
            sums = self.sums(side, width).reshape(len(types), -1, _POINTS**2)
            maps.append(
                _shrink_density(sums, self.sizes[side][..., None], types, strengths[:, None])
            )
            scores += self.score_by_neighbour(side, by_type, width, strengths)
        normalisers = (maps[0] / types) @ maps[1].mT * _CELL
        scores -= np.log(normalisers[*self.held_out.codes.T])
        return scores
