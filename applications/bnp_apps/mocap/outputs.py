"""The files that `fit` and `apply` write."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from bnp_apps.common.io.csv_output import write_table
from bnp_apps.common.io.records import append_record_columns
from bnp_apps.common.io.tables import Table, read_table
from bnp_apps.common.messages import log_note
from bnp_apps.common.timing import time_stage
from bnp_apps.mocap import study
from bnp_apps.mocap.steps import Track
from bnp_apps.mocap.study import Run
from bnp_core.arrays import Floats, Ints
from bnp_core.inference.segments import find_run_bounds
from bnp_core.models.bp_ar_hmm.library import Labelling


def find_runs(name: str, labels: Ints, times: Floats) -> list[Run]:
    edges, bounds = compute_frame_edges(times), find_run_bounds(labels).tolist()
    return [
        Run(name, int(labels[first]), first, end, float(edges[end] - edges[first]))
        for first, end in pairwise(bounds)
        if labels[first] >= 0
    ]


@time_stage("write")
def write_outputs(
    directory: Path,
    tracks: Sequence[Track],
    labellings: Sequence[Labelling],
    behaviour_names: Sequence[str] | None = None,
) -> None:
    """NAME.labels.csv for each recording, and the tables that summarise them."""

    def write_named(name: str, columns: dict[str, Any]) -> None:
        if behaviour_names and "behaviour" in columns:
            by_number = dict(enumerate(behaviour_names))
            columns["behaviour_name"] = [by_number.get(number) for number in columns["behaviour"]]
        write_table(directory / f"{name}.csv", columns)

    segments, runs = [], []
    for track, labelling in zip(tracks, labellings, strict=True):
        behaviours, probabilities, unseen = track.expand_labelling(labelling)
        columns: dict[str, Any] = {
            "frame": np.arange(len(behaviours)),
            "time": list(map(_format_seconds, track.times.tolist())),
            "behaviour": np.where(behaviours < 0, np.nan, behaviours),
            "probability": probabilities.round(4),
            "unseen": unseen.astype(np.int64),
        }
        write_named(f"{track.name}.labels", append_record_columns(columns, track.records))
        runs += find_runs(track.name, behaviours, track.times)
        if unlabelled := int((behaviours < 0).sum()):
            log_note(
                f"{track.name}: {unlabelled} of {len(behaviours)} frames are unlabelled, being in "
                "long gaps or in segments that are too short."
            )
        if unseen.any():
            log_note(f"{track.name}: {unseen.sum()} of {len(unseen)} frames show unseen behaviour.")
        bounds = find_run_bounds(2 * behaviours + unseen)
        edges = compute_frame_edges(track.times)
        segments += [
            (
                track.name,
                _format_seconds(edges[first]),
                _format_seconds(edges[end]),
                behaviours[first],
                probabilities[first:end].mean().round(4),
                int(unseen[first]),
            )
            for first, end in pairwise(bounds)
            if behaviours[first] >= 0
        ]
    header = "recording start end behaviour probability unseen"
    write_named("segments", study.build_columns(header, segments))
    usage = study.tabulate_usage(runs, {track.name: track.group for track in tracks})
    write_named("usage", usage)
    write_named("transitions", study.tabulate_transitions(runs))
    if differences := study.compare_groups(usage):
        write_named("group_differences", differences)
    elif any(track.group for track in tracks):
        log_note("No groups are compared: that needs two groups of two or more recordings each.")


def compute_frame_edges(times: Floats) -> Floats:
    """When each frame starts, and then when the last ends."""
    return np.append(times, 2 * times[-1] - times[-2:][0])


def _format_seconds(time: float) -> str:
    """As text, because clock times need more digits than other numbers."""
    return f"{time:.6f}".rstrip("0").rstrip(".")


def read_labels(directory: Path, name: str) -> tuple[Ints, Ints]:
    """Each frame's behaviour, or -1, and whether it is unseen."""
    table = read_table(directory / f"{name}.labels.csv", required=["behaviour", "unseen"])
    table = select_frame_rows(table)
    behaviours = np.nan_to_num(table.parse_numbers("behaviour", allow_missing=True), nan=-1)
    return behaviours.astype(np.int64), table.parse_numbers("unseen").astype(np.int64)


def select_frame_rows(table: Table) -> Table:
    """Drop a label file's rows for the input records that are not frames."""
    return table.exclude_rows(table.find_missing("frame")) if "frame" in table else table
