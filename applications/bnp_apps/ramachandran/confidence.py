"""What a structure's B-factor column holds: displacement, or a predictor's confidence (pLDDT)."""

from typing import Any

import gemmi
import numpy as np

from bnp_apps.ramachandran.backbone import CA, MISSING, Backbone, pack_names
from bnp_apps.ramachandran.structure_files import PREDICTION
from bnp_core.arrays import Floats, Ints


def read_b_column(
    structure: gemmi.Structure, atoms: Any, backbone: Backbone, backbone_atoms: Ints, b_column: str
) -> tuple[Floats, Floats]:
    """Each residue's largest backbone B-factor and its pLDDT, one of which is NaN."""
    values = atoms.b_iso[backbone_atoms].astype(np.float64).round(2)
    unknown = np.full(values.shape[1], np.nan)
    if b_column == "auto" and values.min() == values.max():  # a filler, not a measurement
        return unknown, unknown
    if b_column == "plddt" or (b_column == "auto" and _has_plddt(structure, atoms, backbone)):
        return unknown, values[CA] * (100 if values.max() <= 1 else 1)
    return values.max(axis=0), unknown


def _has_plddt(structure: gemmi.Structure, atoms: Any, backbone: Backbone) -> bool:
    """By the header, or else a heuristic, since many predictors write none."""
    method = dict(structure.info).get("_exptl.method", "").upper()
    if method and not any(word in method for word in ("THEORETICAL", "PREDICT", "COMPUT")):
        return False
    if structure.cell.is_crystal() and structure.spacegroup_hm not in ("", "P 1"):
        return False
    if PREDICTION in structure.info:
        return True
    values = atoms.b_iso
    if (
        values.min() <= 0
        or values.max() > 100
        or pack_names(["HOH"])[0] in atoms.residue_names.view(np.int64)
    ):
        return False
    alphas = np.repeat(backbone.atoms[:, CA], np.diff(backbone.first_atoms, append=len(values)))
    above_alpha = (values - values[alphas])[alphas != MISSING]
    # Away from Cα a B-factor rises, while a confidence falls or stays as it is.
    if not above_alpha.any():
        return bool(values.max() <= 1 or values.max() > 50)
    return bool(above_alpha.mean() < 0 and (values.max() <= 1 or np.median(values) > 40))
