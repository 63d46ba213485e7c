"""Pool the chains' draws, and write the training rows' outputs."""

from pathlib import Path
from typing import Any

import numpy as np

from bnp_apps.common.io.csv_output import write_table
from bnp_apps.common.messages import InputError, log_note
from bnp_apps.common.results import Fit
from bnp_apps.mixture.apply import write_rows
from bnp_apps.mixture.definition import build_definition
from bnp_apps.mixture.records import EncodedRows, Mixture
from bnp_apps.mixture.settings import FinishSettings
from bnp_core.inference.mixture.family_selection import describe_family
from bnp_core.inference.mixture.posterior import compute_co_clustering
from bnp_core.inference.model_checks import ModelCheck, list_failed_checks


def finish_fit(
    fit: Fit[EncodedRows, Any, Any], settings: FinishSettings, directory: Path, threads: int
) -> Mixture:
    summary = build_definition(fit.data, settings).summarize_chains(
        fit.data.values, fit.chains, threads
    )
    model = Mixture(
        fit.data.columns, summary.posterior, None, fit.data.levels, summary.model_checks
    )
    caveat = format_failed_checks(model.model_checks)
    log_note(f"Family: {describe_family(model.posterior.family, model.columns)}.")
    log_note(f"Clusters: {model.posterior.cluster_count}. {caveat}".strip())
    write_rows(model, fit.data, directory, threads)
    probabilities = model.posterior.compute_count_probabilities()
    counts = np.flatnonzero(probabilities)
    write_table(
        directory / "cluster_counts.csv", {"clusters": counts, "probability": probabilities[counts]}
    )
    if indices := list(dict.fromkeys(settings.co_cluster)):
        if max(indices) >= len(summary.labels):
            remedy = f"Row indices run from 0 to {len(summary.labels) - 1}."
            raise InputError("co_cluster", f"there is no row {max(indices)}", remedy)
        matrix = compute_co_clustering(summary.label_draws[:, indices])
        columns = {"row": indices, **dict(zip(map(str, indices), matrix))}
        write_table(directory / "co_clustering.csv", columns)
    return model


def format_failed_checks(checks: dict[str, ModelCheck]) -> str:
    """Return a sentence to accompany the number of clusters, or "" if every check passed."""
    if not (names := list_failed_checks(checks)):
        return ""
    return (
        f"Model checks failed ({', '.join(names)}): the clusters are not single components, so "
        "their number depends on the heuristic that joins components."
    )
