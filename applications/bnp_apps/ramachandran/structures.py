"""From a parsed structure to its residues' angles, and the reason for each exclusion."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import gemmi
import numpy as np

from bnp_apps.common.messages import InputError
from bnp_apps.ramachandran.amino_acids import (
    UNKNOWN,
    build_contexts,
    get_parent_type,
    is_d_amino_acid,
)
from bnp_apps.ramachandran.backbone import (
    CA,
    MISSING,
    Atoms,
    Backbone,
    N,
    O,
    compute_torsions,
    gather_positions,
    pack_names,
    trace_backbone,
)
from bnp_apps.ramachandran.confidence import read_b_column
from bnp_apps.ramachandran.residues import (
    IDENTIFIERS,
    MeasuredFile,
    NoBackboneError,
    Residues,
    classify_peptides,
)
from bnp_core.arrays import Array, Bools, Floats, Ints

_REASONS = np.array(["backbone atoms missing", "chain end", "chain break"], object)


def measure_structure(
    structure: gemmi.Structure, location: object, b_column: str = "auto", with_dssp: bool = False
) -> MeasuredFile:
    """Measure every model's residues, with a row for each alternate location."""
    try:
        flat = gemmi.FlatStructure(structure)
    except (RuntimeError, ValueError) as error:
        raise InputError(location, f"it cannot be read ({error})", "Shorten the name.") from None
    if not len(flat):
        raise InputError(location, "it holds no atoms", "Give a PDB, mmCIF or BinaryCIF file.")
    atoms = _convert_atoms(structure, flat)
    backbone = trace_backbone(atoms)
    modified = {record.res_id.name: record.parent_comp_id for record in structure.mod_residues}
    measured, rows, paths = measure_backbone(atoms, backbone, modified, location)
    # Columns × rows, in which Cα stands in for a missing oxygen.
    oxygens = backbone.atoms[rows, O]
    indices = np.vstack([paths[2:5], np.where(oxygens == MISSING, paths[3], oxygens)])
    b_factor, plddt = read_b_column(structure, flat, backbone, indices, b_column)
    # Simulations write an occupancy of zero throughout.
    occupancies = flat.occ[indices]
    partial = (occupancies < min(occupancies.max(), 1)) | (atoms.altlocs[indices] != 0)
    residues = replace(measured.residues, b_factor=b_factor, plddt=plddt, partial=partial.any(0))
    if with_dssp:
        from bnp_apps.ramachandran.secondary_structure import is_helix_or_strand

        states = is_helix_or_strand(atoms, backbone, location)
        residues = replace(residues, helix_or_strand=states[rows])
    return replace(measured, residues=residues)


def measure_backbone(
    atoms: Atoms, backbone: Backbone, modified: Mapping[str, str], location: object
) -> tuple[MeasuredFile, Ints, Ints]:
    """Return the residues that have φ and ψ, their indices in `backbone`, and their atom paths.

    `modified` maps residue names to the parents that the file declares.
    """
    table = backbone.atoms
    alphas = np.where(table[:, CA] == MISSING, backbone.first_atoms, table[:, CA])
    rows, paths, altlocs = _list_conformers(atoms, backbone)
    omega, phi, psi = torsions = compute_torsions(gather_positions(atoms, paths), atoms.box)
    names, parents, mirrored = _resolve_names(atoms.residue_names[alphas], modified)
    complete = (table[:, :O] != MISSING).all(axis=1)
    amino_acid = complete | (parents != UNKNOWN)
    selected = np.flatnonzero(np.isfinite(phi + psi))
    if not len(selected):
        raise _explain_missing_backbone(location, table[amino_acid])

    def get_identifiers(indices: Ints, names: Array) -> list[Array]:
        chains, icodes = _unpack_names(atoms.chains[indices]), _unpack_names(atoms.icodes[indices])
        return [atoms.models[indices], chains, atoms.numbers[indices], icodes, names]

    skipped = np.flatnonzero(amino_acid & (np.bincount(rows[selected], minlength=len(table)) == 0))
    is_break = _is_chain_break(skipped, amino_acid, atoms, alphas, torsions[:, : len(table)])
    reasons = _REASONS[complete[skipped] * (1 + is_break)]
    excluded = dict(
        zip(IDENTIFIERS, get_identifiers(alphas[skipped], names[skipped])), reason=reasons
    )
    excluded["peptide"] = classify_peptides(omega[skipped])

    selected = selected[np.argsort(rows[selected], kind="stable")]
    rows, paths = rows[selected], paths[:, selected]
    names, types, is_mirrored = _resolve_names(atoms.residue_names[paths[3]], modified)
    # A D-amino acid has no ordinary effect on its neighbours, nor they on it.
    neighbour_types = np.append(np.where(mirrored, UNKNOWN, parents), UNKNOWN)
    left, right = (
        neighbour_types[np.where(is_mirrored, MISSING, side[rows])]
        for side in (backbone.previous, backbone.following)
    )
    models = atoms.models[paths[3]]
    residues = Residues.create(
        **dict(zip(IDENTIFIERS, get_identifiers(paths[3], names))),
        altloc=_unpack_names(altlocs[selected]),
        contexts=build_contexts(types, left, right, omega[selected]),
        phi=phi[selected],
        psi=psi[selected],
        omega=omega[selected],
        mirrored=is_mirrored,
        later_model=models != models[0],
        later_conformer=np.diff(rows, prepend=-1) == 0,
    )
    return MeasuredFile(residues, True, excluded, int(np.sum(~amino_acid))), rows, paths


def _list_conformers(atoms: Atoms, backbone: Backbone) -> tuple[Ints, Ints, Ints]:
    """Return residue indices, paths and altlocs: every first conformer, and then the others."""
    first_paths = backbone.get_paths(backbone.atoms)
    altlocs = np.append(atoms.altlocs, 0)
    rows, paths = [np.arange(first_paths.shape[1])], [first_paths]
    # The previous Cα affects only ω, so it does not make a conformer.
    labels = [altlocs[first_paths[1:]].max(axis=0)]
    for altloc, table in backbone.conformers.items():
        conformer_paths = backbone.get_paths(table)
        rows.append(np.flatnonzero((conformer_paths[1:] != first_paths[1:]).any(axis=0)))
        paths.append(conformer_paths[:, rows[-1]])
        labels.append(np.full(len(rows[-1]), altloc))
    return np.concatenate(rows), np.hstack(paths), np.concatenate(labels)


def _convert_atoms(structure: gemmi.Structure, flat: Any) -> Atoms:
    chains, residue_names, names = (
        column.view(np.int64)[:, 0].copy()
        for column in (flat.chain_ids, flat.residue_names, flat.atom_names)
    )
    if not chains.any():  # CHARMM and NAMD name segments in place of chains
        residues = [residue for model in structure for chain in model for residue in chain]
        segments = pack_names(np.array([residue.segment.encode() for residue in residues]))
        chains = np.repeat(segments, list(map(len, residues)))
    icodes = np.where(flat.icodes == ord(" "), 0, flat.icodes).astype(np.int64)
    return Atoms(
        *(flat.model_num, chains, flat.resnums, icodes, residue_names, names),
        altlocs=flat.altlocs.astype(np.int64),
        positions=flat.pos,
        box=np.array(structure.cell.orth.mat.tolist()).T,
    )


def _unpack_names(packed: Ints) -> Array:
    """Invert `pack_names`."""
    return np.array(list(map(_unpack_name, packed.tolist())), object)


@lru_cache(maxsize=4096)
def _unpack_name(packed: int) -> str:
    return packed.to_bytes(8, sys.byteorder, signed=True).rstrip(b"\0").decode("latin-1")


def _resolve_names(packed: Ints, modified: Mapping[str, str]) -> tuple[Array, Array, Bools]:
    """Return each residue's name, its standard parent, and whether it is a D-amino acid."""
    distinct = sorted(set(packed.tolist()))
    inverse = np.searchsorted(distinct, packed)
    names = [_unpack_name(name).upper() for name in distinct]
    declared = [modified.get(name) or name for name in names]
    # In a structure, a one-letter name is a nucleotide's.
    parents = [get_parent_type(name) if len(name) > 1 else UNKNOWN for name in declared]
    mirrored = np.array(list(map(is_d_amino_acid, names)), bool)
    return np.array(names, object)[inverse], np.array(parents, "U3")[inverse], mirrored[inverse]


def _explain_missing_backbone(location: object, amino_acids: Ints) -> NoBackboneError:
    if not len(amino_acids):
        return NoBackboneError(location, "it holds no protein", "Give a structure that does.")
    remedy = "φ and ψ need N, Cα and C, in ångströms, of three bonded residues."
    if (amino_acids[:, N] == MISSING).mean() > 0.5 > (amino_acids[:, CA] == MISSING).mean():
        return NoBackboneError(location, "its protein has Cα atoms only", remedy)
    return NoBackboneError(location, "no residue is bonded to one on each side", remedy)


def _is_chain_break(
    rows: Ints, amino_acid: Bools, atoms: Atoms, alphas: Ints, torsions: Floats
) -> Bools:
    """Whether each of `rows` lacks an angle on a side where its chain continues."""
    continues = amino_acid[1:] & amino_acid[:-1]
    for column in (atoms.chains, atoms.models):
        continues &= np.diff(column[alphas]) == 0
    continues = np.concatenate([[False], continues, [False]])
    _, lacks_phi, lacks_psi = np.isnan(torsions[:, rows])
    return np.asarray((lacks_phi & continues[rows]) | (lacks_psi & continues[rows + 1]))
