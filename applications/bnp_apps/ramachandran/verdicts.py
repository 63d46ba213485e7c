"""MolProbity's six classes and cut-offs (Williams et al. 2018), and a fitted model's contours."""

import math

import numpy as np

from bnp_apps.ramachandran.amino_acids import CIS_PROLINE, STANDARD, TYPES
from bnp_core.arrays import Array, Floats, Ints
from bnp_core.models.hdp_mixture import splines
from bnp_core.models.hdp_mixture.maps import NeighbourMaps, compute_percentiles

CLASSES = ("general", "glycine", "Ile/Val", "pre-proline", "trans-proline", "cis-proline")
VERDICTS = ("favoured", "allowed", "outlier")
# Percentiles at or above which a residue is favoured, and in each class allowed.
FAVOURED = 2.0
ALLOWED = np.array([0.05, 0.1, 0.1, 0.1, 0.1, 0.2])

# Two heuristics bring our contours close to MolProbity's. Its densities are kernel estimates, so
# ours are smoothed, by this much, and slowly more for a rarer class.
_SMOOTHING, _SMOOTHING_POWER = math.radians(1.6), -0.17
# And its structures were chosen with more care than most, so where our density is below this (per
# square radian; slowly less for a rarer class) the mass is put down to errors in the structures.
_ERROR_DENSITY, _ERROR_POWER = 2e-4, 0.3


def classify_residues(types: Array, right: Array) -> Ints:
    """Indices into CLASSES. The first rule that fits decides."""
    rules = [types == "GLY", types == CIS_PROLINE, types == "PRO", right == "PRO"]
    return np.select([*rules, (types == "ILE") | (types == "VAL")], [1, 5, 4, 3, 2], 0)


def interpolate_percentiles(class_percentiles: Floats, classes: Ints, angles: Floats) -> Floats:
    corners = splines.find_corners(angles, class_percentiles.shape[-1])
    return splines.interpolate_bilinear(class_percentiles, classes, corners)


def rank_verdicts(percentiles: Floats, classes: Ints) -> Ints:
    """Return indices into VERDICTS."""
    return np.asarray((percentiles < FAVOURED).astype(int) + (percentiles < ALLOWED[classes]))


def assign_verdicts(percentiles: Floats, classes: Ints) -> Array:
    """Return names from VERDICTS, or empty text where the percentile is NaN."""
    ranks = rank_verdicts(percentiles, classes) - np.isnan(percentiles)
    return np.asarray(np.array([*VERDICTS, ""])[ranks])


def compute_class_density(maps: NeighbourMaps, class_index: int) -> tuple[Floats, float]:
    """Return a class's density on the finest grid, and its fraction of the training residues."""
    contexts = np.array([[name, "", right] for name in TYPES for right in STANDARD])
    contexts = contexts[classify_residues(contexts[:, 0], contexts[:, 2]) == class_index]
    label, _, right = maps.encode(contexts).T
    weights = np.zeros(maps.shape)
    weights[label, :, right] = maps.counts[label, :, right]
    fraction = (weights.sum() + 1) / maps.counts.sum()
    # One pseudo-count gives a map to a class that the data lack.
    np.add.at(weights, (label, -1, right), 1 / len(label))
    density = maps.compute_pooled_density(weights)
    if CLASSES[class_index] == "glycine":  # it is achiral, and MolProbity's map is symmetric
        density = (density + np.roll(density[::-1, ::-1], 1, axis=(0, 1))) / 2
    return density, fraction


def compute_class_percentiles(maps: NeighbourMaps) -> Floats:
    """Classes × φ × ψ: the percentage of the class's residues that lie at a lower density."""
    percentiles = np.empty((len(CLASSES), maps.points, maps.points), np.float32)
    for index in range(len(CLASSES)):
        density, fraction = compute_class_density(maps, index)
        density = splines.smooth_grids(density, _SMOOTHING * fraction**_SMOOTHING_POWER)
        trusted = density * (density > _ERROR_DENSITY * fraction**_ERROR_POWER)
        percentiles[index] = compute_percentiles(np.log(density), trusted, np.log(density))
    return percentiles
