"""The model's definition: from the two sides' draws to maps given both neighbours."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from bnp_core.arrays import Floats, Ints
from bnp_core.families import torus
from bnp_core.inference.chains import Chain
from bnp_core.models.definition import ModelDefinition
from bnp_core.models.hdp_mixture import DEFAULT_OPTIONS, splines
from bnp_core.models.hdp_mixture.correction import estimate_correction
from bnp_core.models.hdp_mixture.maps import NeighbourMaps, compute_log_normalisers
from bnp_core.models.hdp_mixture.neighbours import NeighbourSampler, Observations
from bnp_core.models.hdp_mixture.sampler import Draw
from bnp_core.models.hdp_mixture.tails import replace_tails
from bnp_core.parallel import limit_blas_threads, parallel_map

# For the label, the left and the right neighbour: each name's traits. Names whose traits have a
# large dot product are expected to behave alike.
Traits: TypeAlias = Sequence[Mapping[str, Sequence[float]]]
# The variance that a label, or a neighbour, shares with no other: with traits, and without.
_INDEPENDENT_VARIANCES = ((0.015, 0.1, 0.1), (0.5, 2.0, 2.0))
# No component is tabulated narrower than this many grid steps.
_MIN_DEVIATION_STEPS = 0.8
# Neighbours' effects are estimated, and stored, on grids this many times coarser than the label's.
_ESTIMATION_STRIDE, _STORAGE_STRIDE = 2, 3
# A heuristic: a prior's neighbour effects count as this many rows against the data's.
_PRIOR_ROWS = 30_000
# Fewer rows could hardly move a prior's effects, so no correction is estimated.
_MIN_CORRECTION_ROWS = 1000


@dataclass(frozen=True)
class HdpMixtureDefinition(ModelDefinition[Observations, NeighbourMaps]):
    """`power=1, correction=0` gives the plain product, left × right ÷ label."""

    max_components: int = DEFAULT_OPTIONS.max_components
    power: float = DEFAULT_OPTIONS.power
    correction: float = DEFAULT_OPTIONS.correction
    grid_points: int = DEFAULT_OPTIONS.grid_points
    traits: Traits | None = None
    prior: NeighbourMaps | None = None

    def build_sampler(self, data: Observations, threads: int = 1) -> NeighbourSampler:
        return NeighbourSampler(data, self.max_components, self.prior)

    @limit_blas_threads()
    def summarize_chains(
        self, data: Observations, chains: Sequence[Chain[Any, Any]], threads: int = 1
    ) -> NeighbourMaps:
        counts, points = data.count_contexts(), self.grid_points
        coarse, power, scale = points // _ESTIMATION_STRIDE, self.power, self.correction
        frequencies = _compute_neighbour_frequencies(counts, is_smoothed=self.prior is not None)
        background = np.full((len(counts), points, points), torus.TURN**-2, np.float32)
        prior_effects: Floats | float = 0.0
        if self.prior is not None:
            background, prior_effects = _tabulate_prior(data, self.prior, points)
            weight = _PRIOR_ROWS / (_PRIOR_ROWS + len(data.angles))
            prior_effects, power = weight * prior_effects, (1 - weight) * power
            scale *= (1 - weight / 2) * (len(data.angles) >= _MIN_CORRECTION_ROWS)
        draws = [chain.draws for chain in chains]
        densities, pairs = _compute_posterior_means(draws, frequencies, background, threads)
        masses = splines.coarsen_masses(densities, coarse).reshape(len(densities), -1)
        sides = np.float32(power) * np.log(pairs / masses[:, None]) + prior_effects
        masses /= masses.sum(axis=1, keepdims=True)
        if scale:
            binned = data.bin_by_pair(coarse).reshape(sides.shape)
            similarities = _compute_similarities(data, self.traits)
            sides += estimate_correction(
                masses, sides, binned, counts, similarities, scale, threads
            )
        _average_unknown_neighbours(sides, masses, frequencies)
        label_splines = splines.fit_coefficients(np.array(list(map(replace_tails, densities))))

        def fit_side_splines(label: int) -> tuple[Floats, Floats]:
            fine = splines.fit_coefficients(sides[:, label].reshape(2, -1, coarse, coarse))
            stored = splines.fit_coefficients(
                splines.evaluate_on_grid(fine, points // _STORAGE_STRIDE)
            )
            return stored, compute_log_normalisers(label_splines[label], stored)

        effects, normalisers = zip(*parallel_map(fit_side_splines, range(len(masses)), threads))
        arrays = label_splines, np.stack(effects, axis=1), np.array(normalisers), counts
        return NeighbourMaps(data.labels, data.neighbours, *arrays)


def _compute_neighbour_frequencies(counts: Ints, is_smoothed: bool) -> Floats:
    """Sides × labels × neighbours: neighbour frequencies, shrunk to those of all labels."""
    pairs = np.array([counts.sum(axis=2), counts.sum(axis=1)])
    smoothed = pairs + pairs.sum(axis=1, keepdims=True) / counts.sum()
    if is_smoothed:  # the prior knows neighbours that the data lack
        smoothed[..., :-1] += 1
    frequencies: Floats = smoothed / smoothed.sum(axis=2, keepdims=True)
    return frequencies.astype(np.float32)


def _compute_posterior_means(
    chains: Sequence[list[list[Draw]]], frequencies: Floats, background: Floats, threads: int
) -> tuple[Floats, Floats]:
    """Each label's density on the fine grid, and each pair's mass on the coarse one.

    `background` is labels × points × points: the density of component 0.
    """
    points = background.shape[-1]
    coarse = points // _ESTIMATION_STRIDE
    axis = splines.get_grid_axis(points).astype(np.float32)
    first, second = np.repeat(axis, points), np.tile(axis, points)
    min_deviation = _MIN_DEVIATION_STEPS * torus.TURN / points
    coarse_background = splines.coarsen_masses(background, coarse).reshape(-1, 1, coarse**2)

    def average_draws(side: int) -> tuple[Floats, Floats]:
        draws = [draw for chain in chains for draw in chain[side]]
        shape = frequencies[side].shape
        background_weights = np.reshape(sum(draw.weights[:, 0] for draw in draws), (*shape, 1))
        pair_sums = background_weights * coarse_background
        label_sums = (frequencies[side, :, None] @ background_weights) * background
        for components, weights in draws:
            floored = torus.apply_variance_floor(components, min_deviation)
            terms = torus.compute_log_density_terms(floored, 1)[1:]
            densities = torus.compute_densities(first, second, terms)
            # A label's density is the average over its neighbours, not its node's weights,
            # which discount a neighbour that is unlike the rest.
            by_label = (frequencies[side, :, None] @ weights[:, 1:].reshape(*shape, -1))[:, 0]
            label_sums += (by_label @ densities).reshape(background.shape)
            coarsened = splines.coarsen_masses(densities.reshape(-1, points, points), coarse)
            pair_sums += (weights[:, 1:] @ coarsened.reshape(len(terms), -1)).reshape(*shape, -1)
        return label_sums / len(draws), pair_sums / len(draws)

    label_means, pair_means = zip(*parallel_map(average_draws, (0, 1), threads))
    return np.mean(label_means, axis=0), np.array(pair_means)


def _tabulate_prior(data: Observations, prior: NeighbourMaps, points: int) -> tuple[Floats, Floats]:
    """Return the prior's label densities, and its log neighbour factors on the coarse grid."""
    labels = prior.encode([[name, "", ""] for name in [*data.labels, ""]])
    neighbours = prior.encode([["", name, ""] for name in [*data.neighbours, ""]])[:, 1]
    sides = prior.side_splines[:, labels[:, 0]]
    effects = splines.evaluate_on_grid(
        sides[:, :, neighbours] - sides[:, :, -1:], points // _ESTIMATION_STRIDE
    )
    densities = np.maximum(np.exp(prior.evaluate_grid(labels, points)), np.float32(1e-15))
    return densities, effects.reshape(*effects.shape[:3], -1)


def _compute_similarities(data: Observations, traits: Traits | None) -> list[Floats]:
    matrices = []
    for column, names in enumerate((data.labels, data.neighbours, data.neighbours)):
        vectors = {str(name): row for name, row in traits[column].items()} if traits else {}
        zeros = np.zeros(len(next(iter(vectors.values()), ())))
        rows = np.array([*(vectors.get(name, zeros) for name in names), zeros], float)
        variance = _INDEPENDENT_VARIANCES[not vectors][column]
        matrices.append(1 + rows @ rows.T + variance * np.eye(len(rows)))
    return matrices


def _average_unknown_neighbours(sides: Floats, masses: Floats, frequencies: Floats) -> None:
    """Give the last neighbour, the unknown one, the average factor of them all."""
    left, right = np.exp(sides)
    weights = (
        frequencies[0, :, :, None] * frequencies[1, :, None] / (left * masses[:, None] @ right.mT)
    )
    sides[0, :, -1] = np.log(weights.sum(axis=2)[:, None] @ left)[:, 0]
    sides[1, :, -1] = np.log(weights.sum(axis=1)[:, None] @ right)[:, 0]
