"""Backbones built from selected angles, as PDB text."""

from pathlib import Path

import numpy as np

DATA = Path(__file__).parents[3] / "data" / "ramachandran"
SAVED = Path(__file__).parents[2] / "saved_models" / "ramachandran"


def _place_atom(a, b, c, length, angle, torsion):
    along = (c - b) / np.linalg.norm(c - b)
    normal = np.cross(b - a, along)
    normal /= np.linalg.norm(normal)
    angle, torsion = np.radians([angle, torsion])
    across = np.cos(torsion) * np.cross(normal, along) + np.sin(torsion) * normal
    return c + length * (np.sin(angle) * across - np.cos(angle) * along)


def build_backbone(angles):
    """Residues × (N, CA, C, O) × 3, from rows of (φ, ψ) or (φ, ψ, ω)."""
    a, b, c = np.array([[0.0, 1.4, 0], [0, 0, 0], [1.4, -0.6, 0]])
    residues, last_psi = [], 120
    for phi, psi, *omega in angles:
        nitrogen = _place_atom(a, b, c, 1.33, 116, last_psi)
        alpha = _place_atom(b, c, nitrogen, 1.46, 122, omega[0] if omega else 180)
        carbon = _place_atom(c, nitrogen, alpha, 1.52, 111, phi)
        residues.append(
            [nitrogen, alpha, carbon, _place_atom(nitrogen, alpha, carbon, 1.23, 121, psi + 180)]
        )
        a, b, c, last_psi = nitrogen, alpha, carbon, psi
    return np.array(residues)


def format_atoms(
    positions, names, chain="A", first=1, altloc=" ", occupancy=1.0, b=20.0, segment=""
):
    lines = []
    for row, (residue, name) in enumerate(zip(positions, names, strict=True)):
        factors = np.broadcast_to(b, (len(names), 4))[row]
        for atom, (x, y, z), factor in zip(("N", "CA", "C", "O"), residue, factors):
            lines.append(
                f"ATOM  {len(lines) + 1:5}  {atom:3}{altloc}{name:3} {chain}{first + row:4}    "
                f"{x:8.3f}{y:8.3f}{z:8.3f}{occupancy:6.2f}{factor:6.2f}      {segment:4} {atom[0]}"
            )
    return lines


def write_lines(path, lines):
    path.write_text("\n".join(lines) + "\n", "utf-8")
    return path
