"""Helices and strands by DSSP (Kabsch and Sander 1983), as MDTraj computes it."""

import mdtraj
import numpy as np

from bnp_apps.common.messages import InputError
from bnp_apps.ramachandran.backbone import CA, MISSING, Atoms, Backbone, O, pack_names
from bnp_core.arrays import Bools, Ints

_ATOMS = [(name, mdtraj.element.get_by_symbol(name[0])) for name in ("N", "CA", "C", "O")]
_ANGSTROMS_PER_NANOMETRE = 10


def is_helix_or_strand(atoms: Atoms, backbone: Backbone, location: object) -> Bools:
    """Whether each residue of `backbone` has the state H or E."""
    table, following, positions, models = (
        backbone.atoms,
        backbone.following,
        atoms.positions,
        atoms.models,
    )
    proline = np.isin(atoms.residue_names[table[:, CA]], pack_names(["PRO", "HYP", "DPR"]))
    complete = (table[:, : O + 1] != MISSING).all(axis=1)
    if 2 * complete.sum() < (following != MISSING).sum():
        cause = "its backbone has no oxygen atoms, so loops cannot be told from helices and strands"
        raise InputError(location, cause, "Add them, or set `residues` to all.")
    regular, model_of = np.zeros(len(table), bool), models[table[:, CA]]
    for model in np.unique(model_of[complete]):
        topology, order = mdtraj.Topology(), []
        for fragment in _find_fragments(np.flatnonzero(complete & (model_of == model)), following):
            chain = topology.add_chain()
            for row in fragment:
                # DSSP asks of a residue's type only whether it has an amide hydrogen.
                residue = topology.add_residue("PRO" if proline[row] else "ALA", chain)
                for name, element in _ATOMS:
                    topology.add_atom(name, element, residue)
            order += fragment
        frame = positions[table[order, : O + 1].ravel()] / _ANGSTROMS_PER_NANOMETRE
        frame = np.nan_to_num(frame).clip(-1e6, 1e6)  # a damaged line must not overflow
        states = mdtraj.compute_dssp(mdtraj.Trajectory(frame, topology), simplified=False)[0]
        regular[order] = (states == "H") | (states == "E")
    return regular


def _find_fragments(rows: Ints, following: Ints) -> list[list[int]]:
    unvisited, fragments = set(rows.tolist()), []
    # After the true starts, any unvisited residue is in a cyclic peptide.
    for row in [*np.setdiff1d(rows, following[rows]).tolist(), *rows.tolist()]:
        fragment = []
        while row in unvisited:
            unvisited.remove(row)
            fragment.append(row)
            row = int(following[row])
        if fragment:
            fragments.append(fragment)
    return fragments
