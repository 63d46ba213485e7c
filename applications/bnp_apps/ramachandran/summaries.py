"""Counts of verdicts and Rama-Z, for groups of residues."""

import numpy as np

from bnp_apps.ramachandran import rama_z
from bnp_apps.ramachandran.reference import load_reference
from bnp_apps.ramachandran.residues import Residues, classify_peptides
from bnp_apps.ramachandran.verdicts import VERDICTS, classify_residues
from bnp_core.arrays import Array, Bools, Floats, Ints


def compute_residue_statistics(
    residues: Residues, scores: dict[str, Array], is_file_start: Bools
) -> dict[str, Array]:
    """Return the quantities that `summarize_groups` adds up, for each residue.

    A residue counts once, with the worst verdict of its alternate locations.
    """
    starts = np.flatnonzero(~residues.later_conformer)
    first = residues[starts]
    classes = classify_residues(first.contexts[:, 0], first.contexts[:, 2])
    is_consecutive = rama_z.find_consecutive(first) & ~is_file_start[starts]
    tables = rama_z.assign_tables(first, classes, is_consecutive)
    # Without residue numbers there is no secondary structure.
    tables[first.resnum == ""] = -1
    z_scores = rama_z.score_residues(load_reference().z_scores, tables, first.angles)
    ranks = np.select([scores["verdict"] == verdict for verdict in VERDICTS], [0, 1, 2], -1)
    worst = np.maximum.reduceat(ranks, starts)
    peptides = classify_peptides(residues.omega)
    flags: dict[str, Array] = {"neighbour_outlier": scores["neighbour_verdict"] == "outlier"}
    flags |= {name: peptides == name for name in ("cis", "twisted")}
    flags["cis_non_proline"] = flags["cis"] & (residues.contexts[:, 0] != "CPR")
    statistics: dict[str, Array] = {
        name: np.maximum.reduceat(flag, starts) > 0 for name, flag in flags.items()
    }
    statistics |= {verdict: worst == rank for rank, verdict in enumerate(VERDICTS)}
    return statistics | {
        "left_out": worst < 0,
        "log_density": np.nan_to_num(scores["log_density"][starts]),
        "z_count": tables >= 0,
        "z": np.nan_to_num(z_scores),
        "z_squared": np.nan_to_num(z_scores) ** 2,
    }


def summarize_groups(statistics: dict[str, Array], groups: Ints) -> dict[str, Array]:
    """Return summary columns, with a row for each index in `groups`."""
    return format_totals({name: np.bincount(groups, values) for name, values in statistics.items()})


@np.errstate(invalid="ignore", divide="ignore")
def format_totals(totals: dict[str, Array]) -> dict[str, Array]:
    """Convert sums of `compute_residue_statistics`. Those that are absent give empty columns."""
    count = sum(totals[verdict] for verdict in VERDICTS)

    def get_total(name: str) -> Floats:
        return totals.get(name, np.full(len(totals["outlier"]), np.nan))

    z_count, (centre, scale) = get_total("z_count"), load_reference().z_calibration
    z_mean = get_total("z") / z_count
    z_variance = np.maximum(get_total("z_squared") / z_count - z_mean**2, 0) / (z_count - 1)
    return {
        "residues": np.asarray(count),
        "left_out": totals["left_out"],
        "mean_log_density": totals["log_density"] / count,
        **{verdict: totals[verdict] for verdict in VERDICTS},
        "percent_favoured": 100 * totals["favoured"] / count,
        "percent_outlier": 100 * totals["outlier"] / count,
        "neighbour_outlier": get_total("neighbour_outlier"),
        "rama_z": (z_mean - centre) / scale,
        "rama_z_error": np.sqrt(z_variance) / scale,
        **{name: get_total(name) for name in ("cis", "cis_non_proline", "twisted")},
    }
