"""Refit the built-in reference: python -m bnp_apps.ramachandran.fit_reference

Only the training part of the registry's protein angles is used, so the test part can judge it.
"""

from dataclasses import replace

import numpy as np

from bnp_apps.common.io.tables import read_table
from bnp_apps.datasets.obtain import obtain
from bnp_apps.ramachandran import rama_z, reference
from bnp_apps.ramachandran.amino_acids import TRAITS, UNKNOWN
from bnp_apps.ramachandran.read import measure
from bnp_apps.ramachandran.residues import Residues
from bnp_apps.ramachandran.verdicts import (
    ALLOWED,
    CLASSES,
    FAVOURED,
    classify_residues,
    compute_class_density,
)
from bnp_core.arrays import Array, Bools, Floats, Ints
from bnp_core.models.hdp_mixture import splines
from bnp_core.models.hdp_mixture.estimator import TorusHDPMixture
from bnp_core.models.hdp_mixture.maps import (
    NeighbourMaps,
    compute_log_normalisers,
    compute_percentiles,
)

# For each of CLASSES: the highest B-factor, the typical kernel width in degrees, the exponent by
# which it narrows with density, and the estimate's percentiles at the two verdict contours. These
# were tuned to reproduce MolProbity's contours, on perturbed angles of training entries.
_CONTOUR_OPTIONS = (
    (25, 2.0, 0.2, 0.105, 1.86),
    (25, 4.0, 0.2, 0.192, 1.84),
    (30, 3.0, 0.2, 0.138, 2.16),
    (40, 4.0, 0.3, 0.224, 2.54),
    (40, 3.0, 0.2, 0.258, 2.4),
    (40, 4.0, 0.3, 0.492, 3.08),
)
_CONTOUR_POINTS, _PILOT_WIDTH = 180, 5.0
_MAP_WEIGHT, _FLOOR = 0.4, 1e-5
_LOG_WIDTHS = np.linspace(0, np.log(25), 13)
_MAX_B_FACTOR, _MIN_CHAIN_LENGTH = 40, 30
# Rama-Z tables: the kernel width in degrees, and the pseudo-count from all types of the state.
_Z_WIDTH, _Z_PSEUDO_COUNT = 2.5, 10.0


def fit_reference() -> dict[str, Array]:
    """Return the arrays of reference.npz."""
    path = obtain("ramachandran/angles.tsv.gz")
    residues = measure(path)[np.array(read_table(path).get_text("split")) == "train"]
    classes = classify_residues(residues.contexts[:, 0], residues.contexts[:, 2])
    is_reliable = (residues.b_factor <= _MAX_B_FACTOR) & ~residues.partial
    is_fitted = is_reliable & (residues.contexts != UNKNOWN).all(axis=1)
    estimator = TorusHDPMixture(TRAITS, random_state=0)
    maps = _round_maps(
        estimator.fit(residues.angles[is_fitted], residues.contexts[is_fitted]).maps_
    )
    contours = [
        _estimate_contours(residues[is_reliable & (classes == index)], maps, index)
        for index in range(len(CLASSES))
    ]
    arrays = vars(maps) | _fit_rama_z(residues, classes, is_reliable)
    arrays |= {
        "class_percentiles": np.array(contours, np.float32),
        "levels": _tabulate_levels(maps),
    }
    return arrays | {
        name: np.rint(arrays[name] * scale).astype(np.int16)
        for name, scale in reference.SCALES.items()
    }


def _round_maps(maps: NeighbourMaps) -> NeighbourMaps:
    """Round the splines as they will be stored, and normalise them again."""
    labels, sides = (
        np.rint(getattr(maps, name) * reference.SCALES[name]) / reference.SCALES[name]
        for name in ("label_splines", "side_splines")
    )
    normalisers = np.array(list(map(compute_log_normalisers, labels, sides.swapaxes(0, 1))))
    return replace(maps, label_splines=labels, side_splines=sides, log_normalisers=normalisers)


def _tabulate_levels(maps: NeighbourMaps) -> Floats:
    levels = np.empty((*maps.shape, len(reference.PERCENTILES)))
    for codes in np.ndindex(maps.shape):
        log_map = maps.evaluate_grid(np.array([codes]))[0]
        values = np.linspace(log_map.min(), log_map.max(), 2000)
        percentiles = compute_percentiles(log_map, np.exp(log_map), values)
        levels[codes] = np.interp(reference.PERCENTILES, percentiles, values)
    return levels


def _estimate_contours(residues: Residues, maps: NeighbourMaps, class_index: int) -> Floats:
    """Percentiles of a geometric mean of the kernel estimate and the maps' density."""
    kernel_density = _estimate_density(residues, class_index)
    spline = splines.fit_coefficients(np.log(compute_class_density(maps, class_index)[0] + _FLOOR))
    log_density = _MAP_WEIGHT * splines.evaluate_on_grid(spline, _CONTOUR_POINTS)
    log_density += (1 - _MAP_WEIGHT) * np.log(kernel_density + _FLOOR)
    percentiles = compute_percentiles(log_density, np.exp(log_density), log_density)
    raw = [0, *_CONTOUR_OPTIONS[class_index][3:], 100]
    return np.asarray(
        np.interp(percentiles, raw, [0, ALLOWED[class_index], FAVOURED, 100]).round(4)
    )


def _estimate_density(residues: Residues, class_index: int) -> Floats:
    """A kernel estimate whose width depends on the density, as MolProbity's does."""
    max_b_factor, width, exponent = _CONTOUR_OPTIONS[class_index][:3]
    angles = residues.angles[residues.b_factor <= max_b_factor]
    if CLASSES[class_index] == "glycine":  # it is achiral
        angles = np.vstack([angles, -angles])
    counts = splines.bin_angles(angles, np.zeros(len(angles), int), 1, _CONTOUR_POINTS)[0]
    log_pilot = np.log(splines.smooth_grids(counts, np.radians(_PILOT_WIDTH)) + 1e-12)
    log_widths = np.log(width) - exponent * (log_pilot - np.average(log_pilot, weights=counts))
    offsets = log_widths.clip(0, _LOG_WIDTHS[-1]) - _LOG_WIDTHS[:, None, None]
    weights = np.maximum(1 - np.abs(offsets) / _LOG_WIDTHS[1], 0)
    density = sum(map(splines.smooth_grids, counts * weights, np.radians(np.exp(_LOG_WIDTHS))))
    return np.asarray(density / (np.mean(density) * splines.TURN**2))


def _fit_rama_z(residues: Residues, classes: Ints, is_reliable: Bools) -> dict[str, Floats]:
    tables = rama_z.assign_tables(residues, classes, rama_z.find_consecutive(residues))
    residues, tables = residues[is_reliable], tables[is_reliable]
    shape = len(rama_z.STATES), rama_z.TABLES_PER_STATE, rama_z.POINTS, rama_z.POINTS
    counts = splines.bin_angles(residues.angles, tables, shape[0] * shape[1], rama_z.POINTS)
    counts = counts.reshape(shape)
    pooled = counts.sum(axis=1, keepdims=True)
    counts += _Z_PSEUDO_COUNT * pooled / pooled.sum(axis=(2, 3), keepdims=True)
    counts = counts.reshape(-1, *shape[2:])
    densities = splines.smooth_grids(counts, np.radians(_Z_WIDTH))
    densities -= np.average(densities, (1, 2), counts, keepdims=True)
    z_scores = densities / np.sqrt(np.average(densities**2, (1, 2), counts, keepdims=True))
    chains = np.unique(residues.entry + ":" + residues.chain, return_inverse=True)[1]
    sizes = np.bincount(chains)
    chain_means = (
        np.bincount(chains, rama_z.score_residues(z_scores, tables, residues.angles)) / sizes
    )
    chain_means = chain_means[sizes >= _MIN_CHAIN_LENGTH]
    return {
        "z_scores": z_scores,
        "z_calibration": np.array([chain_means.mean(), chain_means.std()]),
    }


if __name__ == "__main__":
    np.savez_compressed(reference.PATH, allow_pickle=False, **fit_reference())
