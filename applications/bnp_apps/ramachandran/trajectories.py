"""Simulation trajectories, read in blocks of frames through MDTraj."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import mdtraj
import numpy as np
from mdtraj.utils import lengths_and_angles_to_box_vectors

from bnp_apps.common.io.inputs import get_format_suffix
from bnp_apps.common.messages import InputError
from bnp_apps.ramachandran.amino_acids import CIS_PROLINE, build_contexts
from bnp_apps.ramachandran.backbone import (
    MISSING,
    Atoms,
    compute_torsions,
    pack_names,
    trace_backbone,
)
from bnp_apps.ramachandran.residues import MeasuredFile
from bnp_apps.ramachandran.structures import measure_backbone
from bnp_core.arrays import Floats, Ints

# Residues × frames in a block: few enough for its arrays to stay in the processor's cache.
_BLOCK_SIZE = 12_000
_ANGSTROMS_PER_NANOMETRE = 10


class Trajectory:
    """`first_frame` has the residues that are measured in every frame."""

    def __init__(self, path: Path, topology_path: Path | None) -> None:
        self.path, self.suffix = path, get_format_suffix(path)
        if self.suffix == ".gro":
            topology_path = path
        elif topology_path is None:
            remedy = "Set `topology` to the simulation's PDB, GRO, PSF or prmtop file."
            raise InputError(path, "a trajectory has no atom names", remedy)
        with _translate_errors(topology_path):
            topology = mdtraj.load_topology(str(topology_path))
        with _translate_errors(path), mdtraj.open(str(path)) as stream:
            positions, boxes = self._read_frames(stream, 1, None)
        if positions.shape[:2] != (1, topology.n_atoms):
            cause = f"it has {positions.size // 3:,} atoms, and its topology {topology.n_atoms:,}"
            raise InputError(path, cause, "Set `topology` to a file with the same atoms.")
        atoms = _convert_topology(topology, positions[0], None if boxes is None else boxes[0])
        self.first_frame, _, self.paths = measure_backbone(atoms, trace_backbone(atoms), {}, path)

    def iterate_torsions(self) -> Iterator[Floats]:
        """Yield ω, φ and ψ in degrees, as 3 × frames × residues."""
        indices = np.unique(self.paths[self.paths != MISSING])
        paths, frame_count = (
            indices.searchsorted(self.paths),
            1 + _BLOCK_SIZE // self.paths.shape[1],
        )
        with _translate_errors(self.path), mdtraj.open(str(self.path)) as stream:
            while len((block := self._read_frames(stream, frame_count, indices))[0]):
                positions = np.ascontiguousarray(block[0].transpose(2, 0, 1)).take(paths, axis=2)
                torsions = compute_torsions(positions.swapaxes(1, 2), block[1])
                torsions[0][:, self.paths[0] == MISSING] = np.nan
                yield torsions

    def build_models(self, torsions: Floats) -> MeasuredFile:
        """Return the frames of `torsions` as the models of a structure, numbered from 1."""
        frames, rows = np.indices(torsions.shape[1:]).reshape(2, -1)
        residues, (omega, phi, psi) = (
            self.first_frame.residues[rows],
            torsions.reshape(3, -1).astype(float),
        )
        types, left, right = residues.contexts.T
        contexts = build_contexts(np.where(types == CIS_PROLINE, "PRO", types), left, right, omega)
        columns = {"model": frames + 1, "later_model": frames > 0, "contexts": contexts}
        residues = replace(residues, omega=omega, phi=phi, psi=psi, **columns)
        return replace(self.first_frame, residues=residues)

    def _read_frames(
        self, stream: Any, count: int, indices: Ints | None
    ) -> tuple[Floats, Floats | None]:
        """Return frames × atoms × 3 positions and frames × 3 × 3 boxes, in ångströms."""
        positions, *fields = stream.read(n_frames=count, atom_indices=indices)
        if self.suffix == ".dcd":
            lengths, angles = fields
            if lengths is None or not len(positions):
                return positions, None
            vectors = lengths_and_angles_to_box_vectors(*lengths.T, *angles.T)
            return positions, np.stack(vectors, axis=1).reshape(-1, 3, 3)
        boxes = fields[1 if self.suffix == ".gro" else 2]
        scale = _ANGSTROMS_PER_NANOMETRE
        return positions * scale, None if boxes is None else boxes * scale


@contextmanager
def _translate_errors(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:  # MDTraj's readers raise many types for corrupt files
        cause = f"it cannot be read ({' '.join(str(error).split())[:200]})"
        raise InputError(path, cause, "Check that it is complete and not compressed.") from None


def _convert_topology(topology: Any, positions: Floats, box: Floats | None) -> Atoms:
    residues = list(topology.residues)
    indices = np.array([atom.residue.index for atom in topology.atoms])
    chains = [residue.chain.chain_id or residue.segment_id or "" for residue in residues]
    zeros = np.zeros(len(indices), np.int64)
    return Atoms(
        models=zeros + 1,
        chains=pack_names([name.strip() for name in chains])[indices],
        numbers=np.array([residue.resSeq for residue in residues])[indices],
        icodes=zeros,
        residue_names=pack_names([residue.name for residue in residues])[indices],
        names=pack_names([atom.name for atom in topology.atoms]),
        altlocs=zeros,
        positions=positions,
        box=box,
    )
