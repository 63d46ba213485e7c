"""Backbone atoms, peptide bonds and torsion angles.

This uses NumPy alone: for one structure, loading compiled kernels takes longer than the work.
"""

from typing import NamedTuple

import numpy as np

from bnp_core.arrays import Array, Bools, Floats, Ints

# Columns of `Backbone.atoms`. The last two are caps that CHARMM puts inside a residue.
N, CA, C, O, CAP_C, CAP_N = range(6)  # noqa: E741
MISSING = -1
_MIN_BOND_LENGTH, _MAX_BOND_LENGTH = 0.8, 2.0
# A bond to other than the next residue is sought among this many of the nearest free termini.
_SEARCH_WIDTH, _SEARCH_BLOCK_SIZE = 256, 2048
# A smaller unit cell, in ångströms, is a placeholder or a peptide crystal's.
_MIN_BOX_LENGTH = 12.0


def pack_names(names: Array | list[str]) -> Ints:
    """Encode names of up to eight bytes as integers."""
    return np.array(names, "S8").view(np.int64)


# An acetyl cap's methyl carbon stands in for Cα, which gives the next residue its ω.
_ATOM_NAMES = pack_names(["N", "CA", "C", "O", "CY", "NT", "CH3"])
_ATOM_COLUMNS = np.array([N, CA, C, O, CAP_C, CAP_N, CA])


class Atoms(NamedTuple):
    """One entry for each atom. Text is packed as integers, with 0 for none."""

    models: Ints
    chains: Ints
    numbers: Ints
    icodes: Ints
    residue_names: Ints
    names: Ints
    altlocs: Ints
    # Atoms × 3 in ångströms, and the periodic box's vectors as rows, if there is one.
    positions: Floats
    box: Floats | None = None


class Backbone(NamedTuple):
    """One entry for each residue. Indices that do not exist are MISSING."""

    first_atoms: Ints
    # Residues × columns of atom indices, in the first alternate location.
    atoms: Ints
    # The same for each named alternate location, with unnamed atoms filling the gaps.
    conformers: dict[int, Ints]
    # The residue that is bonded to each one's N, and to its C.
    previous: Ints
    following: Ints

    def get_paths(self, table: Ints) -> Ints:
        """Return 6 × residues atom indices, from the previous Cα to the next N."""
        previous, following = table[self.previous], table[self.following]
        is_first, is_last = self.previous == MISSING, self.following == MISSING
        return np.array(
            [
                np.where(is_first, MISSING, previous[:, CA]),
                np.where(is_first, table[:, CAP_C], previous[:, C]),
                *table.T[:O],
                np.where(is_last, table[:, CAP_N], following[:, N]),
            ]
        )


def trace_backbone(atoms: Atoms) -> Backbone:
    is_start = _find_residue_starts(atoms)
    first_atoms, residues = np.flatnonzero(is_start), is_start.cumsum() - 1
    matches = np.flatnonzero(atoms.names == _ATOM_NAMES[:, None])
    name_indices, indices = np.divmod(matches, len(atoms.names))
    columns, altlocs = _ATOM_COLUMNS[name_indices], atoms.altlocs[indices]

    def assign_atoms(table: Ints, order: Ints) -> Ints:
        """Where atoms compete for a cell, the first in `order` has priority."""
        cells = residues[indices[order]] * table.shape[1] + columns[order]
        cells, first = np.unique(cells, return_index=True)
        table.flat[cells] = indices[order[first]]
        return table

    table = np.full((len(first_atoms), CAP_N + 1), MISSING)
    assign_atoms(table, np.argsort(altlocs, kind="stable"))
    conformers = {
        altloc: assign_atoms(table.copy(), np.flatnonzero(altlocs == altloc))
        for altloc in sorted(set(altlocs[altlocs != 0].tolist()))
    }
    return Backbone(first_atoms, table, conformers, *_find_bonds(atoms, table, first_atoms))


def _find_residue_starts(atoms: Atoms) -> Bools:
    is_start = np.ones(len(atoms.names), bool)
    # With an alternate location, another residue name is a second type at the same position.
    is_start[1:] = (np.diff(atoms.residue_names) != 0) & (atoms.altlocs[1:] == 0)
    for column in (atoms.models, atoms.chains, atoms.numbers, atoms.icodes):
        is_start[1:] |= column[1:] != column[:-1]
    # Chains without ids reuse numbers, and the parser merges their residues: split at a repeated N.
    nitrogens = np.flatnonzero(atoms.names == _ATOM_NAMES[N])
    is_first = np.diff(is_start.cumsum()[nitrogens], prepend=0) > 0
    follows_carbon = np.diff((atoms.names == _ATOM_NAMES[C]).cumsum()[nitrogens], prepend=0) > 0
    altlocs = atoms.altlocs[nitrogens]
    is_repeated = altlocs == altlocs[is_first][is_first.cumsum() - 1]
    is_start[nitrogens[~is_first & is_repeated & follows_carbon]] = True
    return is_start


def _find_bonds(atoms: Atoms, table: Ints, first_atoms: Ints) -> tuple[Ints, Ints]:
    """Link residues by their C–N distance alone, since numbering is unreliable."""
    previous, following = np.full((2, len(table)), MISSING)
    carbons, nitrogens = (gather_positions(atoms, table[:, column]) for column in (C, N))
    models, chains = atoms.models[first_atoms], atoms.chains[first_atoms]
    vectors = apply_minimum_image(nitrogens[:, 1:] - carbons[:, :-1], atoms.box)
    rows = np.flatnonzero(_is_bond(compute_lengths(vectors)) & (models[1:] == models[:-1]))
    following[rows], previous[rows + 1] = rows + 1, rows
    # Then the free termini within a chain, as in a cyclic peptide.
    free_carbons = np.flatnonzero((following == MISSING) & (table[:, C] != MISSING))
    free_nitrogens = np.flatnonzero((previous == MISSING) & (table[:, N] != MISSING))
    width = min(_SEARCH_WIDTH, len(free_nitrogens))
    for start in range(0, len(free_carbons), _SEARCH_BLOCK_SIZE):
        rows = free_carbons[start : start + _SEARCH_BLOCK_SIZE]
        offsets = (free_nitrogens.searchsorted(rows) - width // 2).clip(
            0, len(free_nitrogens) - width
        )
        candidates = free_nitrogens[offsets[:, None] + np.arange(width)]
        is_bond = _is_bond(compute_lengths(nitrogens[:, candidates] - carbons[:, rows, None]))
        for column in (models, chains):
            is_bond &= column[candidates] == column[rows, None]
        sources, targets = rows[is_bond.nonzero()[0]], candidates[is_bond]
        following[sources], previous[targets] = targets, sources
    return previous, following


def gather_positions(atoms: Atoms, indices: Ints) -> Floats:
    """Return coordinates of shape (3, *indices.shape), which are NaN where an index is MISSING."""
    return np.where(
        indices == MISSING, np.nan, np.moveaxis(atoms.positions.take(indices, 0), -1, 0)
    )


def apply_minimum_image(vectors: Floats, box: Floats | None) -> Floats:
    """Undo periodic wrapping of short `vectors`, of shape (3, ...).

    `box` is 3 × 3, or frames × 3 × 3 with frames on the second-last axis of `vectors`.
    """
    if box is None or not ((box**2).sum(axis=-1) > _MIN_BOX_LENGTH**2).all():
        return vectors
    if not (np.abs(np.linalg.det(box)) > _MIN_BOX_LENGTH**3 / 4).all():
        return vectors
    points = np.moveaxis(vectors, 0, -1)
    return np.moveaxis(points - np.rint(points @ np.linalg.inv(box)) @ box, -1, 0)


def compute_lengths(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("i...,i...", vectors, vectors)))


def _is_bond(lengths: Floats) -> Bools:
    return (lengths > _MIN_BOND_LENGTH) & (lengths < _MAX_BOND_LENGTH)


@np.errstate(all="ignore")
def compute_torsions(path: Floats, box: Floats | None) -> Floats:
    """Return ω, φ and ψ in degrees, from positions of shape (3, 6, ...) along `get_paths`.

    An angle is NaN unless each of its atoms is bonded to the next.
    """
    bonds = np.diff(path, axis=1)
    lengths = compute_lengths(bonds)
    if (lengths > _MAX_BOND_LENGTH).any():
        bonds = apply_minimum_image(bonds, box)
        lengths = compute_lengths(bonds)
    u, v = bonds[:, :-1], bonds[:, 1:]
    normals = np.array([u[j] * v[k] - u[k] * v[j] for j, k in ((1, 2), (2, 0), (0, 1))])
    sines = lengths[1:4] * np.einsum("i...,i...", bonds[:, :3], normals[:, 1:])
    angles: Floats = np.arctan2(sines, np.einsum("i...,i...", normals[:, :3], normals[:, 1:]))
    is_bond = _is_bond(lengths)
    angles[~(is_bond[:3] & is_bond[1:4] & is_bond[2:])] = np.nan
    angles *= 180 / np.pi
    return angles
