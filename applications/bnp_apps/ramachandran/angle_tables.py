"""Tables with the columns res, left, right, phi and psi, and any of several others."""

import math
from dataclasses import replace

import numpy as np

from bnp_apps.common.io.records import index_records
from bnp_apps.common.io.table import Table
from bnp_apps.common.messages import InputError, log_note
from bnp_apps.ramachandran.amino_acids import (
    BY_LETTER,
    CIS_PROLINE,
    UNKNOWN,
    build_contexts,
    get_parent_type,
    is_d_amino_acid,
)
from bnp_apps.ramachandran.residues import IDENTIFIERS, MeasuredFile, Residues
from bnp_core.arrays import Array, Bools, Floats

REQUIRED = ("res", "left", "right", "phi", "psi")
_KNOWN_COLUMNS = (
    *REQUIRED,
    *IDENTIFIERS,
    "pdb",
    "altloc",
    "omega",
    "bmax",
    "plddt",
    "partial",
    "ss",
)
_FLAGS = {"1": True, "1.0": True, "TRUE": True, "0": False, "0.0": False, "FALSE": False}
_FLAGS |= {"": False, "NA": False}
_STATES = {"H": True, "E": True} | dict.fromkeys([*"GIBTSPCL-~.", "", "NA"], False)
# Ways to write that a neighbour is not there, or is not one of the twenty.
_PLACEHOLDER_NAMES = {"", *"-.?X", "NA", "NAN", "NONE", "UNK", "ALL", "ACE", "NME", "NMA", "NH2"}


def measure_table(table: Table, angle_unit: str, needs_states: bool = False) -> MeasuredFile:
    path = table.path
    if needs_states and "ss" not in table:
        cause = "`residues` is loop, but the table has no `ss` column"
        raise InputError(path, cause, "Add one with DSSP's letters, or set `residues` to all.")
    names = [_get_upper_text(table, column) for column in ("res", "left", "right")]
    types, left, right = (np.array(list(map(get_parent_type, column)), "U3") for column in names)
    mirrored = [np.array(list(map(is_d_amino_acid, column))) for column in names]
    left[mirrored[0] | mirrored[1]] = right[mirrored[0] | mirrored[2]] = UNKNOWN
    _check_names(table, names, types)
    phi, psi, omega = _read_degrees(table, angle_unit)
    omega[np.isnan(omega) & (names[0] == CIS_PROLINE)] = 0
    if unknown_omega_count := np.sum((types == "PRO") & np.isnan(omega)):
        log_note(
            f"{path.name}: {unknown_omega_count:,} prolines lack omega, and are assumed trans."
        )
    entry = _get_text(table, "pdb" if "pdb" in table else "file")
    residues = Residues.create(
        entry=entry,
        model=_get_text(table, "model"),
        chain=_get_text(table, "chain"),
        resnum=_get_text(table, "resnum"),
        icode=_get_text(table, "icode"),
        res=np.array([BY_LETTER.get(name, name) for name in names[0]], object),
        altloc=_get_text(table, "altloc"),
        contexts=build_contexts(types, left, right, omega),
        phi=phi,
        psi=psi,
        omega=omega,
        mirrored=mirrored[0],
        b_factor=_get_numbers(table, "bmax"),
        plddt=_get_numbers(table, "plddt"),
        partial=_decode_flags(table, "partial", _FLAGS, "Write 0 or 1."),
    )
    if needs_states:
        states = _decode_flags(table, "ss", _STATES, "Write one of DSSP's letters.")
        residues = replace(residues, helix_or_strand=states)
    if not residues.measured.any():
        raise InputError(path, "no row has both phi and psi", "Check the export.")
    return MeasuredFile(residues, is_structure=False, records=index_records(table, _KNOWN_COLUMNS))


def _get_text(table: Table, column: str) -> Array:
    return np.array(table.get_text(column) if column in table else [""] * len(table), object)


def _get_upper_text(table: Table, column: str) -> Array:
    return np.array([cell.upper() for cell in _get_text(table, column)], object)


def _get_numbers(table: Table, column: str) -> Floats:
    return table.parse_numbers(column, True) if column in table else np.full(len(table), np.nan)


def _decode_flags(table: Table, column: str, meanings: dict[str, bool], remedy: str) -> Bools:
    cells = _get_upper_text(table, column)
    for row, cell in enumerate(cells):
        if cell not in meanings:
            raise InputError(table.locate_row(row), f"{column} is {cell[:20]!r}", remedy)
    return np.array([meanings[cell] for cell in cells])


def _check_names(table: Table, names: list[Array], types: Array) -> None:
    unknown_names = sorted(
        name for name in set().union(*names) - _PLACEHOLDER_NAMES if not get_parent_type(name)
    )
    if (types == UNKNOWN).all() and set(names[0]) - _PLACEHOLDER_NAMES:
        cause = f"res is {names[0][0][:20]!r}, and no row names an amino acid"
        raise InputError(
            table.locate_row(0), cause, "Write names such as ALA, or letters such as A."
        )
    if unknown_names:
        listing = ", ".join(name[:20] for name in unknown_names[:8]) + ", …" * (
            len(unknown_names) > 8
        )
        log_note(
            f"{table.path.name}: these are not known amino acids, so stand for any: {listing}."
        )


def _read_degrees(table: Table, angle_unit: str) -> Floats:
    """φ, ψ and ω as 3 × rows, from -180 to 180."""
    angles = np.array([_get_numbers(table, column) for column in ("phi", "psi", "omega")])
    finite = angles[np.isfinite(angles)]
    if angle_unit == "auto" and (finite % 1).any() and (np.abs(finite) < 2 * math.pi + 0.01).all():
        remedy = "Set `angle_unit` to radians, or to degrees if that is what they are."
        raise InputError(table.path, "every angle is below 2π, as if in radians", remedy)
    if angle_unit == "radians":
        angles = np.degrees(angles)
    if (too_large := np.abs(angles) > 360.5).any():
        row = int(too_large.any(axis=0).argmax())
        remedy = "Check `angle_unit`, and leave the cell of a missing angle empty."
        raise InputError(table.locate_row(row), "an angle is more than a full turn", remedy)
    if (finite < 0).any():  # then 360 is DSSP's mark for an angle that does not exist
        angles[angles == 360] = np.nan
    wrapped: Floats = angles - 360 * np.round(angles / 360)
    return wrapped
