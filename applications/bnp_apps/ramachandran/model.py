"""A fitted model, and its scoring of residues."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bnp_apps.common.io.saved_model import read_model_files
from bnp_apps.ramachandran.amino_acids import CIS_PROLINE, get_parent_type
from bnp_apps.ramachandran.reference import load_reference
from bnp_apps.ramachandran.residues import Residues
from bnp_apps.ramachandran.settings import BUILTIN_REFERENCE
from bnp_apps.ramachandran.verdicts import (
    CLASSES,
    assign_verdicts,
    classify_residues,
    compute_class_percentiles,
    interpolate_percentiles,
)
from bnp_core.arrays import Array, Floats, Ints
from bnp_core.models.hdp_mixture.maps import NeighbourMaps


@dataclass(frozen=True)
class Model:
    """The fitted maps, and the percentile contours that give verdicts."""

    maps: NeighbourMaps
    # For each of `verdicts.CLASSES`, a grid of percentiles.
    class_percentiles: Floats
    # The `residues` setting that it was fitted with.
    subset: str

    @staticmethod
    def load(directory: str | Path) -> "Model":
        """Open the directory that `fit` or the workflow wrote, or `builtin:reference`."""
        if str(directory) == BUILTIN_REFERENCE:
            return Model(load_reference().maps, load_reference().class_percentiles, "all")
        model: Model = read_model_files(Path(directory), "ramachandran")[1].model
        return model

    @staticmethod
    def from_maps(maps: NeighbourMaps, subset: str) -> "Model":
        """Derive the class contours from `maps`."""
        return Model(maps, compute_class_percentiles(maps), subset)

    def encode(self, res: Any, left: Any = None, right: Any = None) -> Ints:
        """Codes for the methods of `maps`, from names or arrays of them.

        Names are as in tables: ALA, ala, A or MSE, and CPR for cis-proline. None or ALL is any.
        """
        names = np.column_stack(np.broadcast_arrays(*map(np.atleast_1d, (res, left, right))))
        distinct, inverse = np.unique(names.astype(str), return_inverse=True)
        parents = np.array(list(map(get_parent_type, distinct)), "U3")
        types = np.where(np.char.upper(distinct) == CIS_PROLINE, CIS_PROLINE, parents)
        return self.maps.encode(np.column_stack([types[inverse[:, 0]], parents[inverse[:, 1:]]]))

    def get_contours(self, contours: str) -> Floats:
        """Return the class percentiles that the `contours` setting names."""
        return (
            self.class_percentiles if contours == "fitted" else load_reference().class_percentiles
        )

    def judge(self, residues: Residues, contours: str = "reference") -> dict[str, Array]:
        """Return the scores of residues.csv, which are NaN or empty where an angle is missing.

        Percentiles and verdicts come from the built-in reference, unless `contours` is `fitted`.
        """
        is_measured, contexts = residues.measured, residues.contexts
        classes = classify_residues(contexts[:, 0], contexts[:, 2])
        angles, codes = residues.angles[is_measured], self.maps.encode(contexts[is_measured])
        log_density, percentile, with_neighbours = np.full((3, len(residues)), np.nan)
        log_density[is_measured] = values = self.maps.log_density(angles, codes)
        percentile[is_measured] = interpolate_percentiles(
            self.get_contours(contours), classes[is_measured], angles
        )
        if contours == "fitted":
            with_neighbours[is_measured] = self.maps.compute_percentiles(angles, codes)
        else:
            reference = load_reference()
            if self.maps is not reference.maps:
                codes = reference.maps.encode(contexts[is_measured])
                values = reference.maps.log_density(angles, codes)
            with_neighbours[is_measured] = reference.compute_neighbour_percentiles(values, codes)
        return {
            "log_density": log_density,
            "percentile": percentile,
            "verdict": assign_verdicts(percentile, classes),
            "class": np.array(CLASSES)[classes],
            "neighbour_percentile": with_neighbours,
            "neighbour_verdict": assign_verdicts(with_neighbours, classes),
        }
