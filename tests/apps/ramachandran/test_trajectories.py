"""Trajectories in each format, with a molecule that is wrapped across its box."""

import mdtraj
import numpy as np
import pandas as pd
import pytest

from apps.ramachandran.peptides import build_backbone, format_atoms, write_lines
from bnp_apps.ramachandran import trajectories
from bnp_apps.ramachandran.read import measure
from harness.interfaces import run_bnp

NAMES = ["ALA", "GLY", "PRO", "VAL", "ALA", "ALA", "ALA"]
# Frames × residues × (φ, ψ, ω): frame 2 has a cis-proline, and frame 4 an outlier.
ANGLES = np.tile([-70.0, 145, 180], (5, 7, 1)) + np.arange(5)[:, None, None]
ANGLES[1, 2, 2], ANGLES[3, 4, :2] = 0, (20, -150)


def write_trajectory(directory, suffix):
    frames = np.array([build_backbone(angles) for angles in ANGLES])
    topology = write_lines(directory / "topology.pdb", format_atoms(frames[0], NAMES))
    box = {
        "unitcell_lengths": np.full((5, 3), 2.0),
        "unitcell_angles": np.tile([60, 60, 90], (5, 1)),
    }
    trajectory = mdtraj.Trajectory(
        frames.reshape(5, -1, 3) / 10, mdtraj.load_topology(topology), **box
    )
    vectors = trajectory.unitcell_vectors
    trajectory.xyz = (trajectory.xyz @ np.linalg.inv(vectors) % 1) @ vectors
    trajectory.save(directory / f"run{suffix}")
    return directory / f"run{suffix}", topology


def apply_reference(path, directory, **settings):
    return run_bnp(
        "ramachandran", "apply", "builtin:reference", path, "--out", directory, **settings
    )


@pytest.mark.parametrize("suffix", [".xtc", ".dcd", ".trr", ".gro"])
def test_blocks_give_the_scores_of_the_frames_as_models(suffix, tmp_path, monkeypatch):
    monkeypatch.setattr(trajectories, "_BLOCK_SIZE", 5)
    path, topology = write_trajectory(tmp_path, suffix)
    assert apply_reference(path, tmp_path / "out", topology=topology) == 0
    rows, frames, by_residue = (
        pd.read_csv(tmp_path / f"out/{name}.csv")
        for name in ("residues", "run.frames", "run.by_residue")
    )
    assert rows[["phi", "psi"]].values == pytest.approx(ANGLES[:, 1:-1, :2].reshape(-1, 2), abs=1.5)
    assert frames.outlier.tolist() == [0, 0, 0, 1, 0] and frames.cis.tolist() == [0, 1, 0, 0, 0]
    assert by_residue.outlier.tolist() == [0, 0, 0, 1, 0] and set(by_residue.frames) == {5}
    for table, key in ((frames, "model"), (by_residue, "resnum")):
        expected = rows.groupby(key).log_density.mean().values
        assert table.mean_log_density.values == pytest.approx(expected, abs=1e-4)
    assert measure(path, topology=topology).contexts[6, 0] == "CPR"


def test_a_long_trajectory_is_only_summarised(tmp_path):
    path, topology = write_trajectory(tmp_path, ".xtc")
    assert apply_reference(path, tmp_path / "out", topology=topology, max_trajectory_rows=24) == 0
    summary = pd.read_csv(tmp_path / "out/summary.csv")
    assert summary[["residues", "outlier"]].values.tolist() == [[25, 1]]
    assert not (tmp_path / "out/residues.csv").exists()


@pytest.mark.parametrize("suffix", [".xtc", ".trr"])
def test_unusable_trajectories_are_refused(suffix, tmp_path, capsys):
    path, topology = write_trajectory(tmp_path, suffix)
    shorter = write_lines(tmp_path / "shorter.pdb", topology.read_text().splitlines()[:-4])
    content = path.read_bytes()
    for settings, size, message in [
        ({}, None, "`topology`"),
        ({"topology": shorter}, None, "28 atoms"),
        ({"topology": topology}, -50, "run"),
        ({"topology": topology}, 10, "run"),
    ]:
        path.write_bytes(content[:size])
        assert apply_reference(path, tmp_path / "out", **settings) == 2
        assert message in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_a_dcd_that_is_still_being_written_gives_its_complete_frames(tmp_path):
    path, topology = write_trajectory(tmp_path, ".dcd")
    path.write_bytes(path.read_bytes()[:-50])
    assert set(measure(path, topology=topology).model) == {1, 2, 3, 4}
