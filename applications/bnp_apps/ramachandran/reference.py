"""The built-in reference, which `fit_reference` writes."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from bnp_apps.common.io.serialization import read_arrays
from bnp_core.arrays import Floats, Ints
from bnp_core.models.hdp_mixture.maps import NeighbourMaps

PATH = Path(__file__).with_name("reference.npz")
# The percentiles at which each context's log density is tabulated.
PERCENTILES = np.array([0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 3.5, 5, 7.5, *range(10, 101, 5)])
# These arrays are stored as 16-bit integers, in steps of the reciprocal, which compress well.
SCALES = {"label_splines": 256, "side_splines": 64, "levels": 256, "z_scores": 256}


@dataclass(frozen=True)
class Reference:
    """Maps, verdict contours and Rama-Z tables for well-determined protein structures."""

    maps: NeighbourMaps
    class_percentiles: Floats
    # Labels × left × right × PERCENTILES: the log density at each percentile.
    levels: Floats
    # See `rama_z`: its tables, and the mean and standard deviation of a chain's mean score.
    z_scores: Floats
    z_calibration: Floats

    def compute_neighbour_percentiles(self, log_densities: Floats, codes: Ints) -> Floats:
        """Interpolate `maps.compute_percentiles`, given log densities under `maps`."""
        levels, rows = self.levels[*codes.T], np.arange(len(codes))
        upper = (levels[:, 1:-1] < log_densities[:, None]).sum(axis=1) + 1
        low, high = levels[rows, upper - 1], levels[rows, upper]
        fractions = ((log_densities - low) / np.maximum(high - low, 1e-6)).clip(0, 1)
        return np.asarray(PERCENTILES[upper - 1] + fractions * np.diff(PERCENTILES)[upper - 1])


@cache
def load_reference() -> Reference:
    """Return the built-in reference. Callers share it, and must not modify it."""
    arrays = read_arrays(PATH)
    arrays |= {name: arrays[name] * np.float32(1 / scale) for name, scale in SCALES.items()}
    maps = NeighbourMaps(
        *(arrays.pop(name).tolist() for name in ("labels", "neighbours")),
        *map(arrays.pop, ("label_splines", "side_splines", "log_normalisers", "counts")),
    )
    return Reference(maps, **arrays)


def get_prior(name: str) -> NeighbourMaps | None:
    """Resolve the `prior` setting."""
    return load_reference().maps if name == "reference" else None
