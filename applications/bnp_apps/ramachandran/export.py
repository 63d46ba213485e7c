"""The maps given one neighbour, on 5° cells: as NumPy arrays, and in the NDRD text layout."""

from pathlib import Path

import numpy as np

from bnp_apps.common.io.serialization import write_arrays
from bnp_apps.common.timing import time_stage
from bnp_apps.ramachandran.amino_acids import STANDARD, TYPES
from bnp_core.arrays import Floats, Ints
from bnp_core.models.hdp_mixture.maps import NeighbourMaps

CELLS = 72
ANY = "ALL"
NEIGHBOURS = [ANY, *STANDARD]
SIDES = ("left", "right")
_NDRD_HEADER = """\
# Neighbour-dependent Ramachandran distributions, fitted by bnp-suite.
# phi and psi are the centre of a 5 x 5 degree cell, and probability is the cell's.
# CPR is cis-proline; ALL is any neighbour. For both neighbours, take left x right / ALL
# and renormalise.
# Res Dir Neigh phi psi probability -ln(p) cumulative
"""


def get_cell_centres() -> Ints:
    """In degrees."""
    return np.arange(-180, 180, 360 // CELLS)


def compute_one_neighbour_maps(maps: NeighbourMaps) -> Floats:
    """Cell probabilities, as SIDES × TYPES × NEIGHBOURS × φ × ψ."""
    contexts = [
        [residue_type, neighbour, ANY] for residue_type in TYPES for neighbour in NEIGHBOURS
    ]
    contexts += [
        [residue_type, ANY, neighbour] for residue_type in TYPES for neighbour in NEIGHBOURS
    ]
    masses = maps.compute_cell_probabilities(maps.encode(contexts), CELLS)
    return masses.reshape(len(SIDES), len(TYPES), len(NEIGHBOURS), CELLS, CELLS)


@time_stage("write")
def write_grids(maps: NeighbourMaps, path: Path) -> None:
    """`left` and `right` are cell probabilities, indexed by `res`, `neighbour`, `phi`, `psi`."""
    axes = {
        "res": TYPES,
        "neighbour": NEIGHBOURS,
        "phi": get_cell_centres(),
        "psi": get_cell_centres(),
    }
    write_arrays(Path(path), dict(zip(SIDES, compute_one_neighbour_maps(maps))) | axes)


@time_stage("write")
def write_ndrd(maps: NeighbourMaps, path: Path, types: list[str] = TYPES) -> None:
    """The layout of Ting et al.'s (2010) tables, for these residue types."""
    centres, masses = get_cell_centres(), compute_one_neighbour_maps(maps)
    lines = "".join(f"@ {phi:4} {psi:4} %.6e %.5f %.6e\n" for phi in centres for psi in centres)
    with Path(path).open("w", encoding="ascii", newline="\n") as stream:
        stream.write(_NDRD_HEADER)
        for residue_type in types:
            for side, by_neighbour in zip(SIDES, masses[:, TYPES.index(residue_type)]):
                for neighbour, mass in zip(NEIGHBOURS, by_neighbour):
                    cells = mass.ravel() / mass.sum(dtype=float)
                    numbers = np.column_stack([cells, -np.log(cells), cells.cumsum()])
                    template = lines.replace("@", f"{residue_type} {side:5} {neighbour}")
                    stream.write(template % tuple(numbers.ravel().tolist()))
