"""Residues with their angles, whatever file they came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from bnp_apps.common.messages import InputError
from bnp_core.arrays import Array, Bools, Floats

IDENTIFIERS = ("model", "chain", "resnum", "icode", "res")
_DEFAULTS: dict[Any, Any] = {Array: ("", object), Floats: (np.nan, float), Bools: (False, bool)}
# A peptide bond within this many degrees of planar is cis or trans, as in MolProbity.
MAX_PEPTIDE_TWIST = 30


class NoBackboneError(InputError):
    """A valid file without a measurable backbone. Among other files it is skipped, and counted."""


@dataclass(frozen=True)
class Residues:
    """Equally long columns. Angles are in degrees, and a number that is not known is NaN."""

    # The structure that a row belongs to, where a table says so.
    entry: Array
    model: Array
    chain: Array
    resnum: Array
    icode: Array
    # The name in the file; `contexts` has the standard types of it and its two neighbours.
    res: Array
    altloc: Array
    contexts: Array
    phi: Floats
    psi: Floats
    omega: Floats
    mirrored: Bools
    # The largest over the backbone's atoms.
    b_factor: Floats
    plddt: Floats
    partial: Bools
    later_model: Bools
    # Whether the row is another alternate location of the row before it.
    later_conformer: Bools
    helix_or_strand: Bools

    @staticmethod
    def create(**columns: Any) -> "Residues":
        """Fill the columns that are not passed with empty text, NaN or False."""
        for column in fields(Residues):
            if column.name not in columns:
                value, dtype = _DEFAULTS[column.type]
                columns[column.name] = np.full(len(columns["phi"]), value, dtype)
        return Residues(**columns)

    def __len__(self) -> int:
        return len(self.phi)

    def __getitem__(self, rows: Array) -> "Residues":
        return Residues(*(getattr(self, column.name)[rows] for column in fields(self)))

    @property
    def angles(self) -> Floats:
        """Rows × 2, in radians, with a D-amino acid's reflected to those of its L form."""
        angles: Floats = np.radians(np.column_stack([self.phi, self.psi]))
        angles[self.mirrored] *= -1
        return angles

    @property
    def measured(self) -> Bools:
        known: Bools = np.isfinite(self.phi) & np.isfinite(self.psi)
        return known


def classify_peptides(omega: Floats) -> Array:
    """Return `cis`, `twisted` or `trans` for each ω in degrees, or empty text for NaN."""
    twist = np.abs(omega)
    indices = (twist > MAX_PEPTIDE_TWIST) * 1 + (twist >= 180 - MAX_PEPTIDE_TWIST) - np.isnan(twist)
    return np.asarray(np.array(["cis", "twisted", "trans", ""], object)[indices])


def concatenate_residues(parts: Sequence[Residues]) -> Residues:
    names = [column.name for column in fields(Residues)]
    return Residues(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


@dataclass(frozen=True)
class MeasuredFile:
    """One file. A table keeps all its rows; a structure's without both angles are `excluded`."""

    residues: Residues
    is_structure: bool
    # The IDENTIFIERS of each amino acid that is left out, and its `reason`.
    excluded: dict[str, Array] = field(default_factory=dict)
    non_amino_acid_count: int = 0
    # A table's `RecordIndex`, whose module is slow to import.
    records: Any = None
