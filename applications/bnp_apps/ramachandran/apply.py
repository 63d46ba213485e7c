"""Score structures, trajectories and tables, and map sequences."""

from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from bnp_apps.common.io.csv_output import write_table
from bnp_apps.common.io.inputs import Input, get_format_suffix
from bnp_apps.common.messages import log_note
from bnp_apps.ramachandran.model import Model
from bnp_apps.ramachandran.pages import render_page
from bnp_apps.ramachandran.read import count_unmeasured, format_counts, is_sequence_file, read_files
from bnp_apps.ramachandran.residues import (
    IDENTIFIERS,
    MeasuredFile,
    Residues,
    classify_peptides,
    concatenate_residues,
)
from bnp_apps.ramachandran.sequences import read_sequences, write_position_maps
from bnp_apps.ramachandran.settings import TRAJECTORY_SUFFIXES, Apply
from bnp_apps.ramachandran.structure_plot import StructurePlotter
from bnp_apps.ramachandran.summaries import compute_residue_statistics, summarize_groups
from bnp_core.arrays import Array

Columns = dict[str, Array]
# With fewer training residues, only a handful lie beyond the 0.05% contour.
_MIN_RESIDUES_FOR_CONTOURS = 50_000
# The columns that follow `plot` in summary.csv.
_LATER_COLUMNS = ("rama_z", "rama_z_error", "cis", "cis_non_proline", "twisted")


def apply_model(
    model: Model, inputs: list[Input], settings: Apply, directory: Path, threads: int
) -> None:
    names, summaries = _get_display_names(inputs), []
    files: dict[Input, MeasuredFile] = {}
    static_files = []
    for file in inputs:
        if is_sequence_file(file.path):
            sequences = read_sequences(file.path, settings.encoding)
            write_position_maps(model.maps, sequences, directory / file.name, settings.temperature)
        elif get_format_suffix(file.path) not in TRAJECTORY_SUFFIXES:
            static_files.append(file)
        elif isinstance(result := _score_trajectory(model, file, settings, directory), dict):
            summaries.append({"file": np.array([names[file]], object), **result})
        else:
            files[file] = result
    files |= read_files(static_files, settings, threads)
    if files:
        files = {file: files[file] for file in inputs if file in files}
        summaries.insert(0, _score_files(model, files, names, settings, directory))
    if summaries:
        summary = _concatenate_tables(summaries)
        summary.setdefault("plot", np.full(len(summary["file"]), ""))
        summary |= {key: summary.pop(key) for key in _LATER_COLUMNS}
        write_table(directory / "summary.csv", summary)
        outliers, total = (int(summary[key].sum()) for key in ("outlier", "residues"))
        log_note(f"Outliers: {outliers:,} of {total:,} residues.")


def _score_trajectory(
    model: Model, file: Input, settings: Apply, directory: Path
) -> MeasuredFile | Columns:
    from bnp_apps.ramachandran.trajectories import Trajectory
    from bnp_apps.ramachandran.trajectory_scores import score_trajectory

    trajectory, contours = (
        Trajectory(file.path, settings.topology),
        model.get_contours(settings.contours),
    )
    stem, max_rows = directory / file.name, settings.max_trajectory_rows
    result = score_trajectory(model, contours, trajectory, stem, max_rows)
    if isinstance(result, dict):
        log_note(
            f"{file.path.name} has more rows than `max_trajectory_rows`, so it is not in "
            f"residues.csv; see {file.name}.frames.csv and {file.name}.by_residue.csv."
        )
    return result


def _score_files(
    model: Model,
    files: Mapping[Input, MeasuredFile],
    names: Mapping[Input, str],
    settings: Apply,
    directory: Path,
) -> Columns:
    """Write every output but summary.csv, whose columns are returned."""
    residues = concatenate_residues([measured.residues for measured in files.values()])
    scores = model.judge(residues, settings.contours)
    file_names = np.array([names[file] for file in files], object)
    sizes = [len(measured.residues) for measured in files.values()]
    file_indices, bounds = np.repeat(np.arange(len(files)), sizes), np.cumsum([0, *sizes])
    spans = [slice(*pair) for pair in pairwise(bounds.tolist())]
    _write_residues(files, spans, file_names[file_indices], residues, scores, directory)
    _write_left_out(files, names, directory / "left_out.csv")

    statistics = compute_residue_statistics(residues, scores, np.diff(file_indices, prepend=-1) > 0)
    rows = np.flatnonzero(~residues.later_conformer)
    summary = {"file": file_names, **summarize_groups(statistics, file_indices[rows])}
    summary["left_out"] += [len(file.excluded.get("reason", ())) for file in files.values()]
    plots = [
        f"{file.name}.svg" * (settings.plots and measured.is_structure)
        for file, measured in files.items()
    ]
    summary["plot"] = np.array(plots, object)
    keys = {
        "file": file_indices,
        "model": residues.model,
        "chain": residues.chain,
        "pdb": residues.entry,
    }
    groups, first_rows = _group_rows([key[rows] for key in keys.values()])
    chains = {name: key[rows[first_rows]] for name, key in keys.items()}
    chains |= summarize_groups(statistics, groups)
    del chains["left_out"]
    write_table(directory / "chains.csv", chains | {"file": file_names[chains["file"]]})

    # The structures with most outliers come first, and get the pages.
    order = [i for i in np.argsort(-summary["percent_outlier"], kind="stable").tolist() if plots[i]]
    plotter = StructurePlotter(model.get_contours(settings.contours)) if order else None
    items = list(files.items())
    for rank, index in enumerate(order):
        assert plotter is not None
        (file, measured), file_scores = items[index], _select_rows(scores, spans[index])
        plot = plotter.render_svg(
            names[file], measured.residues, file_scores, rank < settings.max_pages
        )
        (directory / plots[index]).write_text(plot, "utf-8")
        if rank < settings.max_pages:
            file_chains = _select_rows(chains, chains["file"] == index)
            page = render_page(
                plot, measured.residues, file_scores, _select_rows(summary, index), file_chains
            )
            (directory / f"{file.name}.html").write_text(page, "utf-8")
    if len(order) > settings.max_pages > 0:
        log_note(f"Only the {settings.max_pages} worst structures have pages (`max_pages`).")
    _log_caveats(model, files, residues, settings)
    return summary


def _select_rows(columns: Columns, rows: Any) -> dict[str, Any]:
    return {name: column[rows] for name, column in columns.items()}


def _group_rows(keys: list[Array]) -> tuple[Array, Array]:
    """Number the distinct rows of `keys` by first occurrence; also return each one's first row."""
    is_start = np.ones(len(keys[0]), bool)
    is_start[1:] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    indices: dict[Any, int] = {}
    runs = zip(*(key[is_start].tolist() for key in keys))
    groups = np.array([indices.setdefault(run, len(indices)) for run in runs])
    first_runs = np.unique(groups, return_index=True)[1]
    return groups[is_start.cumsum() - 1], np.flatnonzero(is_start)[first_runs]


def _write_residues(
    files: Mapping[Input, MeasuredFile],
    spans: list[slice],
    file_names: Array,
    residues: Residues,
    scores: Columns,
    directory: Path,
) -> None:
    columns = {
        "file": file_names,
        **{column: getattr(residues, column) for column in IDENTIFIERS},
        "phi": residues.phi.round(4),
        "psi": residues.psi.round(4),
        **scores,
        "omega": residues.omega.round(4),
        **dict(zip(("type", "left", "right"), residues.contexts.T)),
        "pdb": residues.entry,
        "altloc": residues.altloc,
        "plddt": residues.plddt,
        "peptide": classify_peptides(residues.omega),
        "line": np.full(len(residues), "", object),
    }
    if any(measured.records for measured in files.values()):
        from bnp_apps.common.io.records import append_record_columns

        tables = []
        for measured, span in zip(files.values(), spans):
            tables.append(_select_rows(columns, span))
            if measured.records:
                tables[-1] = append_record_columns(tables[-1], measured.records)
                tables[-1]["file"] = file_names[span][:1].repeat(len(measured.records.lines))
        columns = _concatenate_tables(tables)
    write_table(directory / "residues.csv", columns)


def _concatenate_tables(tables: list[Columns]) -> Columns:
    """A column that a table lacks is empty in its rows."""
    return {
        key: np.concatenate(
            [table[key] if key in table else np.full(len(table["file"]), None) for table in tables]
        )
        for key in dict.fromkeys(key for table in tables for key in table)
    }


def _get_display_names(inputs: list[Input]) -> dict[Input, str]:
    """The file name alone, unless two files share it."""
    counts = Counter(file.path.name for file in inputs)
    return {
        file: file.path.name if counts[file.path.name] == 1 else str(file.path) for file in inputs
    }


def _write_left_out(
    files: Mapping[Input, MeasuredFile], names: Mapping[Input, str], path: Path
) -> None:
    columns: dict[str, list[Any]] = {key: [] for key in ("file", *IDENTIFIERS, "reason", "peptide")}
    for file, measured in files.items():
        columns["file"] += [names[file]] * len(measured.excluded.get("reason", ()))
        for key, cells in measured.excluded.items():
            columns[key] += cells.tolist()
    write_table(path, columns)


def _log_caveats(
    model: Model, files: Mapping[Input, MeasuredFile], residues: Residues, settings: Apply
) -> None:
    if reasons := count_unmeasured(files):
        log_note(f"Not scored: {reasons.total():,} residues ({format_counts(reasons)}).")
    unseen = residues.measured & ~np.isin(residues.contexts[:, 0], model.maps.labels)
    if unseen.any():
        listing = format_counts(Counter(name[:20] or "unnamed" for name in residues.res[unseen]))
        log_note(f"The model saw none of these types, and scores them as any residue ({listing}).")
    if settings.contours == "fitted":
        if (count := model.maps.counts.sum()) < _MIN_RESIDUES_FOR_CONTOURS:
            log_note(f"The model saw only {count:,} residues, so its outer contours are imprecise.")
        if model.subset == "loop":
            log_note("The model was fitted to loops, so its verdicts are among loops.")
