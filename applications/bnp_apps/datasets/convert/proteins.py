"""The table of backbone angles, and its named subsets."""

import csv
import gzip
import hashlib
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import gemmi
import mdtraj
import numpy as np

from bnp_apps.datasets.convert import as_lines
from bnp_apps.datasets.convert.archives import read_members_by_name

_COLUMNS = "pdb chain resnum icode res left right phi psi omega bmax partial ss split"
_SUBSET_COLUMNS = ("pdb", "res", "left", "right", "phi", "psi", "omega")
_BACKBONE = ("N", "CA", "C", "O")
_MAX_PEPTIDE_BOND, _MAX_B_FACTOR = 2.0, 40
_FIRST_TRAINING_BUCKET = 32


class _Residue(NamedTuple):
    chain: str
    seqid: gemmi.SeqId
    name: str
    atoms: list[gemmi.Atom]


def build_angle_table(repository: Path, chains: str) -> bytes:
    """`chains` lists ENTRY:CHAIN, one from each cluster of similar sequences."""
    files = read_members_by_name(repository, "PDB/*.pdb")
    rows = [_COLUMNS.split()]
    for entry, chain in (item.split(":") for item in chains.split()):
        split = "train" if _hash_entry(entry) >= _FIRST_TRAINING_BUCKET else "test"
        rows += [[entry, chain, *row, split] for row in _build_rows(files[f"{entry}.pdb"], chain)]
    return as_lines(map("\t".join, rows))


def select_subset(
    table: Path, split: str, leave_out: Sequence[str] = (), first_bucket: int = 0
) -> bytes:
    """Well-ordered residues between standard ones, less the DSSP states in `leave_out`."""
    with gzip.open(table, "rt", encoding="utf-8", newline="") as stream:
        lines = [
            ",".join(row[column] for column in _SUBSET_COLUMNS)
            for row in csv.DictReader(stream, delimiter="\t")
            if row["split"] == split
            and float(row["bmax"]) <= _MAX_B_FACTOR
            and row["partial"] == "0"
            and "UNK" not in (row["left"], row["right"])
            and row["ss"] not in leave_out
            and _hash_entry(row["pdb"]) >= first_bucket
        ]
    return as_lines([",".join(_SUBSET_COLUMNS), *lines])


def _build_rows(pdb: bytes, chain: str) -> Iterator[list[str]]:
    """From `resnum` to `ss`."""
    structure = gemmi.read_pdb_string(pdb)
    # Ligands that have backbone atoms must not enter the table or DSSP.
    structure.setup_entities()
    structure.remove_ligands_and_waters()
    fragments = _find_fragments(structure)
    states = iter(_compute_dssp(fragments))
    for fragment in fragments:
        fragment_states = [next(states) for _ in fragment]
        for left, residue, right, state in zip(
            fragment, fragment[1:], fragment[2:], fragment_states[1:]
        ):
            if residue.chain != chain or residue.name == "UNK":
                continue
            # From the previous residue's CA to the next one's N.
            path = [atom.pos for atom in (*left.atoms[1:3], *residue.atoms[:3], right.atoms[0])]
            omega, phi, psi = (
                math.degrees(gemmi.calculate_dihedral(*path[n : n + 4])) for n in range(3)
            )
            b_factor = max(atom.b_iso for atom in residue.atoms)
            partial = any(atom.occ < 1 or atom.has_altloc() for atom in residue.atoms)
            identifiers = [
                residue.seqid.num,
                residue.seqid.icode.strip(),
                residue.name,
                left.name,
                right.name,
            ]
            measured = [round(phi, 2), round(psi, 2), round(omega, 1), round(b_factor, 1)]
            yield list(map(str, [*identifiers, *measured, int(partial), state]))


def _find_fragments(structure: gemmi.Structure) -> list[list[_Residue]]:
    """Residues that have the whole backbone and are joined by peptide bonds."""
    fragments: list[list[_Residue]] = []
    for chain in structure[0]:
        carbon = None
        for residue in chain.first_conformer():
            atoms = [atom for name in _BACKBONE if (atom := residue.find_atom(name, "*"))]
            if len(atoms) == len(_BACKBONE):
                if not carbon or carbon.pos.dist(atoms[0].pos) >= _MAX_PEPTIDE_BOND:
                    fragments.append([])
                fragments[-1].append(
                    _Residue(chain.name, residue.seqid, _get_standard_name(residue.name), atoms)
                )
                carbon = atoms[2]
    return fragments


def _get_standard_name(name: str) -> str:
    record = gemmi.find_tabulated_residue(name)
    is_standard = record and record.is_amino_acid() and record.is_standard()
    return "MET" if name == "MSE" else name if is_standard else "UNK"


def _compute_dssp(fragments: list[list[_Residue]]) -> list[str]:
    """DSSP on the whole entry, since strands pair across chains."""
    topology = mdtraj.Topology()
    for fragment in fragments:
        chain = topology.add_chain()
        for residue in fragment:
            added = topology.add_residue(residue.name, chain)
            for name in _BACKBONE:
                topology.add_atom(name, mdtraj.element.get_by_symbol(name[0]), added)
    angstroms = [
        atom.pos.tolist()
        for fragment in fragments
        for residue in fragment
        for atom in residue.atoms
    ]
    frame = mdtraj.Trajectory(np.array(angstroms) / 10, topology)
    return [state.strip() or "C" for state in mdtraj.compute_dssp(frame, simplified=False)[0]]


def _hash_entry(entry: str) -> int:
    return int(hashlib.sha256(entry.encode()).hexdigest()[:8], 16) % 100
