"""A structure's validation page."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from markupsafe import Markup

from bnp_apps.common.report.templating import render_template
from bnp_apps.ramachandran.residues import Residues, classify_peptides
from bnp_apps.ramachandran.structure_plot import name_residues
from bnp_core.arrays import Array

_MAX_TABLE_ROWS = 300


def render_page(
    plot: Markup,
    residues: Residues,
    scores: Mapping[str, Array],
    summary: Mapping[str, Any],
    chains: Mapping[str, Array],
) -> str:
    """`summary` is the file's row of summary.csv, and `chains` has its rows of chains.csv."""
    names, peptides = np.array(name_residues(residues), object), classify_peptides(residues.omega)
    confidence = {"pLDDT": residues.plddt}
    if np.isnan(residues.plddt).all():
        confidence = {"B-factor": residues.b_factor}
    outliers = {"residue": names, "φ": residues.phi, "ψ": residues.psi, "class": scores["class"]}
    bonds = {"bond before": names, "ω": residues.omega, "peptide": peptides}
    chain_columns = {
        "chain": chains["chain"],
        "model": chains["model"],
        "residues": chains["residues"].astype(int),
        "favoured, %": chains["percent_favoured"],
        "outliers": chains["outlier"].astype(int),
        "Rama-Z": chains["rama_z"],
        "standard error": chains["rama_z_error"],
    }
    tables = []
    for heading, columns, mask in (
        ("Outliers", outliers | confidence, scores["verdict"] == "outlier"),
        ("Cis and twisted peptides", bonds | confidence, np.isin(peptides, ["cis", "twisted"])),
        ("Chains", chain_columns, chains["residues"] > 0),
    ):
        rows = list(zip(*(column[mask][:_MAX_TABLE_ROWS].tolist() for column in columns.values())))
        tables.append((heading, list(columns), rows, int(mask.sum())))
    context = {"title": summary["file"], "summary": summary, "plot": plot, "tables": tables}
    return render_template("structure.html", "bnp_apps.ramachandran", **context)
