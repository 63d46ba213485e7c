"""Scores of a trajectory by frame and by residue, in memory that does not hold all its angles."""

from pathlib import Path

import numpy as np

from bnp_apps.common.io.csv_output import write_table
from bnp_apps.ramachandran.amino_acids import CIS_PROLINE
from bnp_apps.ramachandran.model import Model
from bnp_apps.ramachandran.residues import IDENTIFIERS, MAX_PEPTIDE_TWIST, MeasuredFile
from bnp_apps.ramachandran.summaries import format_totals
from bnp_apps.ramachandran.trajectories import Trajectory
from bnp_apps.ramachandran.verdicts import (
    VERDICTS,
    classify_residues,
    interpolate_percentiles,
    rank_verdicts,
)
from bnp_core.arrays import Array, Floats

_UNAVAILABLE = ("neighbour_outlier", "rama_z", "rama_z_error")


def score_trajectory(
    model: Model, class_percentiles: Floats, trajectory: Trajectory, stem: Path, max_rows: int
) -> MeasuredFile | dict[str, Array]:
    """Write STEM.frames.csv and STEM.by_residue.csv.

    Returns the frames as models if they have at most `max_rows` residues, or else one summary row.
    """
    residues = trajectory.first_frame.residues
    is_proline = np.isin(residues.contexts[:, 0], ["PRO", CIS_PROLINE])
    # Every residue's context with a trans peptide bond, and then with a cis one.
    contexts = np.vstack([residues.contexts] * 2)
    contexts[np.tile(is_proline, 2), 0] = np.repeat(["PRO", CIS_PROLINE], is_proline.sum())
    codes, classes = model.maps.encode(contexts), classify_residues(contexts[:, 0], contexts[:, 2])
    radians_per_degree = np.where(residues.mirrored, -np.pi, np.pi) / 180
    by_frame: list[Floats] = []
    blocks: list[Floats] = []
    by_residue, row_count = np.zeros((), float), 0
    for torsions in trajectory.iterate_torsions():
        twist, is_measured = np.abs(torsions[0]), np.isfinite(torsions[1] + torsions[2])
        rows = (np.arange(len(residues)) + len(residues) * (twist < 90)).ravel()
        angles = np.where(is_measured, torsions[1:] * radians_per_degree, 0).reshape(2, -1).T
        log_densities = model.maps.log_density_and_gradient(angles, codes.take(rows, axis=0))[0]
        percentiles = interpolate_percentiles(class_percentiles, classes[rows], angles)
        ranks = np.where(
            is_measured, rank_verdicts(percentiles, classes[rows]).reshape(twist.shape), -1
        )
        is_cis = twist <= MAX_PEPTIDE_TWIST
        statistics = {
            "left_out": ~is_measured,
            "log_density": log_densities.reshape(twist.shape) * is_measured,
            **{verdict: ranks == rank for rank, verdict in enumerate(VERDICTS)},
            "cis": is_cis,
            "cis_non_proline": is_cis & ~is_proline,
            "twisted": ~is_cis & (twist < 180 - MAX_PEPTIDE_TWIST),
        }
        values = np.array(list(statistics.values()), float)
        by_frame.append(values.sum(axis=2))
        by_residue = by_residue + values.sum(axis=1)
        row_count += twist.size
        blocks = [*blocks, torsions] if row_count <= max_rows else []

    def format_columns(totals: Floats) -> dict[str, Array]:
        columns = format_totals(dict(zip(statistics, totals)))
        return {name: column for name, column in columns.items() if name not in _UNAVAILABLE}

    columns = format_columns(np.hstack(by_frame))
    frames = np.arange(len(columns["residues"])) + 1
    write_table(Path(f"{stem}.frames.csv"), {"frame": frames, **columns})
    columns = format_columns(by_residue)
    identifiers = {name: getattr(residues, name) for name in IDENTIFIERS[1:]}
    write_table(
        Path(f"{stem}.by_residue.csv"), identifiers | {"frames": columns.pop("residues")} | columns
    )
    if blocks:
        return trajectory.build_models(np.concatenate(blocks, axis=1))
    return format_totals(dict(zip(statistics, by_residue.sum(axis=1, keepdims=True))))
