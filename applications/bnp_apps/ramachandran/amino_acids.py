"""Residue names: their standard parent types, and the similarity of those types."""

from functools import lru_cache

import gemmi
import numpy as np

from bnp_core.arrays import Array, Floats

BY_LETTER = {
    letter: gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA)
    for letter in "ACDEFGHIKLMNPQRSTVWY"
}
STANDARD = sorted(BY_LETTER.values())
CIS_PROLINE = "CPR"
TYPES = [*STANDARD, CIS_PROLINE]
# The type of anything else, and of a neighbour that is missing.
UNKNOWN = ""

# Force fields' names for protonation states, and the two rare coded amino acids.
_ALIASES = {
    "ARG": "ARN",
    "ASP": "ASH ASPH ASPP",
    "CYS": "CYM CYX CYS2 CYSH SEC U",
    "GLU": "GLH GLUH GLUP",
    "HIS": "HID HIE HIP HSD HSE HSP HISA HISB HISD HISE HISH",
    "LYS": "LSN LYN LYSH PYL O",
    "PRO": CIS_PROLINE,
    "TYR": "TYM",
}
_PARENTS = {name: parent for parent, names in _ALIASES.items() for name in names.split()}

# Residues in one group are similar a priori.
_GROUPS = (
    "GLY",
    "PRO CPR",
    "ILE VAL",
    "ILE VAL THR",  # branched at Cβ
    "ASN ASP",
    "SER THR",
    "ASN ASP SER THR",  # side chains that bond to the backbone
    "CYS ILE LEU MET PHE TRP TYR VAL",  # hydrophobic
    "HIS PHE TRP TYR",  # aromatic
    "ARG GLN GLU LYS",  # long and polar
    "ARG LYS",
    "ASP GLU",
    "ALA ARG GLN GLU LEU LYS MET",  # helix formers
)


def _build_traits(group_weight: float, extra_weights: dict[str, float]) -> dict[str, list[float]]:
    weights = [*((group, group_weight) for group in _GROUPS), *extra_weights.items()]
    return {name: [weight * (name in group.split()) for group, weight in weights] for name in TYPES}


# For a residue, its left and its right neighbour. A following proline changes the most by far.
TRAITS = (
    _build_traits(0.4, {"GLY": 0.55, "PRO CPR": 1.0, "CPR": 1.0}),
    _build_traits(0.7, {"GLY": 1.5, "PRO": 1.5}),
    _build_traits(0.7, {"GLY": 1.5, "PRO": 4.5}),
)


@lru_cache(maxsize=4096)
def get_parent_type(name: str) -> str:
    """The standard residue that a name or one-letter code stands for, or else UNKNOWN."""
    name = name.strip().upper()
    if parent := _PARENTS.get(name) or BY_LETTER.get(name):
        return parent
    record = gemmi.find_tabulated_residue(name)
    if record is None or not record.is_amino_acid():
        return UNKNOWN
    return BY_LETTER.get(record.one_letter_code.upper(), UNKNOWN)


@lru_cache(maxsize=4096)
def is_d_amino_acid(name: str) -> bool:
    """Whether this is a D-amino acid."""
    record = gemmi.find_tabulated_residue(name)
    return record is not None and record.kind == gemmi.ResidueKind.AAD


def build_contexts(types: Array, left: Array, right: Array, omega: Floats) -> Array:
    """Rows of (type, left, right) from parents; `omega`, in degrees, tells cis-proline."""
    cis = (types == "PRO") & (np.cos(np.radians(omega)) > 0)
    return np.column_stack([np.where(cis, CIS_PROLINE, types), left, right]).astype("U3")


def build_sequence_contexts(sequence: str) -> Array:
    """The context of each position of a one-letter sequence. Prolines are taken to be trans."""
    types = np.array([UNKNOWN, *map(get_parent_type, sequence), UNKNOWN], "U3")
    return np.column_stack([types[1:-1], types[:-2], types[2:]])
