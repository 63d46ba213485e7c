"""Held-out log densities, and paired differences with standard errors."""

import math
from typing import NamedTuple

import numpy as np

from bnp_core.arrays import Floats, Ints
from bnp_core.models.hdp_mixture.maps import NeighbourMaps
from bnp_core.models.hdp_mixture.neighbours import Observations

# The methods' names, in the report and in metrics.json.
BOTH, RIGHT = "HDP, both neighbours", "HDP, right neighbour"
FINITE_MIXTURES, RIGHT_KERNEL = "finite mixtures by right neighbour", "kernel by right neighbour"
# The context columns that each variant of the model marginalises.
_IGNORED = {BOTH: [], RIGHT: [1], "HDP, left neighbour": [2], "HDP, type alone": [1, 2]}


class Gain(NamedTuple):
    """A mean difference in log density."""

    mean: float
    standard_error: float


class GroupGain(NamedTuple):
    """The gain within one group of type and right neighbour."""

    res: str
    right: str
    training_residues: int
    test_residues: int
    gain: Gain


def score_model(maps: NeighbourMaps, test: Observations) -> dict[str, Floats]:
    scores = {}
    for name, columns in _IGNORED.items():
        codes = test.codes.copy()
        codes[:, columns] = len(maps.neighbours)
        scores[name] = maps.log_density(test.angles, codes)
    return scores


def compute_paired_gain(differences: Floats, entries: Ints) -> Gain:
    """The mean. Residues of one structure are not independent, so the error is over structures."""
    mean = float(differences.mean())
    totals = np.bincount(np.unique(entries, return_inverse=True)[1], differences - mean)
    if len(totals) < 2:
        return Gain(mean, math.nan)
    variance = (totals**2).sum() * len(totals) / (len(totals) - 1)
    return Gain(mean, math.sqrt(variance) / len(differences))


def compute_group_gains(
    maps: NeighbourMaps, test: Observations, differences: Floats, entries: Ints
) -> list[GroupGain]:
    """One for each type and right neighbour that both the training and the test residues have."""
    groups, sizes, gains = test.get_pair_indices(1), maps.counts.sum(axis=1), []
    for group in np.unique(groups):
        label, right = divmod(group, len(maps.neighbours) + 1)
        if sizes[label, right] and right < len(maps.neighbours):
            rows = groups == group
            gain = compute_paired_gain(differences[rows], entries[rows])
            names = maps.labels[label], maps.neighbours[right]
            gains.append(GroupGain(*names, int(sizes[label, right]), int(rows.sum()), gain))
    return gains
