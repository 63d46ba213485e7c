"""Reference labels, given for each frame or as segments, and scores against them."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bnp_apps.common.io.inputs import Input
from bnp_apps.common.io.table_settings import TableSettings
from bnp_apps.common.io.tables import Table, read_table
from bnp_apps.common.messages import InputError, log_note
from bnp_apps.mocap.outputs import select_frame_rows
from bnp_core.arrays import Floats, Ints
from bnp_core.inference.consensus import compute_hamming_distance

_LABEL = ("label", "behaviour", "behavior", "activity", "label_id", "state", "syllable")
_RECORDING = ("recording", "trial", "file", "name")
_LABEL_FILE_ENDING = re.compile(r"[._ -](labels?|segments?|references?|truth)$", re.I)


class References(NamedTuple):
    """For each recording that has one, each frame's index into `names`, or -1."""

    names: list[str]
    labels: dict[str, Ints]


class HammingDistances(NamedTuple):
    """Hamming distances: with one matching for all recordings, and with one for each."""

    pooled: float
    mean: float
    by_recording: dict[str, float]


def read_references(
    files: Sequence[Input],
    times: Mapping[str, Floats],
    settings: TableSettings,
    ignored_names: Sequence[str] = (),
) -> References:
    """`times` has the frame times of each recording. References to `ignored_names` are skipped."""
    label_codes: dict[str, int] = {}
    labels: dict[str, Ints] = {}
    unmatched = set()
    for file in files:
        table = read_label_table(file, settings)
        words = table.get_labels(_find_label_column(table))
        codes = np.array(
            [label_codes.setdefault(word, len(label_codes)) if word else -1 for word in words]
        )
        recording_column = next((name for name in _RECORDING if name in table), None)
        recording_names = np.array(
            table.get_text(recording_column) if recording_column else [file.name] * len(table)
        )
        for recording_name in dict.fromkeys(recording_names.tolist()):
            name = _match_recording_name(recording_name, [*times, *ignored_names])
            if name is None:
                unmatched.add(recording_name)
            elif name in labels:
                raise InputError(file.path, f"{name} has a reference already", "Give only one.")
            elif name in times:
                rows = np.flatnonzero(recording_names == recording_name)
                labels[name] = _expand_frame_labels(table, rows, codes, times[name])
    if unmatched:
        log_note(f"Skipped references that name no recording: {', '.join(sorted(unmatched))}.")
    return References(
        list(label_codes),
        {name: frame_labels for name, frame_labels in labels.items() if frame_labels.max() >= 0},
    )


def score_labels(labels: Mapping[str, Ints], references: References) -> HammingDistances | None:
    """Over the frames of the recordings in `labels` that have a reference."""
    names = [name for name in labels if name in references.labels]
    if not names:
        return None
    distances = {
        name: compute_hamming_distance(labels[name], references.labels[name]) for name in names
    }
    pooled = compute_hamming_distance(
        np.concatenate([labels[name] for name in names]),
        np.concatenate([references.labels[name] for name in names]),
    )
    return HammingDistances(pooled, float(np.mean(list(distances.values()))), distances)


def read_label_table(file: Input, settings: TableSettings) -> Table:
    """The settings that describe the recordings' layout do not apply to label files."""
    return select_frame_rows(read_table(file.path, settings.encoding))


def strip_label_suffix(name: str) -> str:
    """`walk.labels` and `walk_truth` become `walk`."""
    return _LABEL_FILE_ENDING.sub("", name)


def is_segment_table(table: Table) -> bool:
    """Whether `table` has a row for each segment, not for each frame."""
    return "last_frame" in table or ("start" in table and "end" in table)


def _find_label_column(table: Table) -> str | int:
    if matches := [name for name in _LABEL if name in table]:
        return matches[0]
    if table.columns == ["1"]:
        return 0
    raise InputError(table.path, "no column is named label", "Give the reference a header.")


def _match_recording_name(recording_name: str, names: Sequence[str]) -> str | None:
    by_spelling = {name.casefold(): name for name in names}
    spellings = (
        recording_name,
        strip_label_suffix(recording_name),
        recording_name.partition(".")[0],
    )
    return next(
        (
            by_spelling[spelling.casefold()]
            for spelling in spellings
            if spelling.casefold() in by_spelling
        ),
        None,
    )


def _expand_frame_labels(table: Table, rows: Ints, codes: Ints, times: Floats) -> Ints:
    if "first_frame" in table and "last_frame" in table:
        firsts, ends = (
            table.parse_numbers("first_frame")[rows],
            table.parse_numbers("last_frame")[rows] + 1,
        )
        # Frames count from 1, unless the table has a frame 0.
        positions = np.arange(len(times)) + float(table.parse_numbers("first_frame").min() > 0)
    elif "start" in table and "end" in table:
        firsts, ends = table.parse_numbers("start")[rows], table.parse_numbers("end")[rows]
        positions = times + 1e-6  # written times are rounded
    elif len(rows) == len(times):
        return codes[rows]
    elif len(table) + len(table.excluded_records) == len(times):  # an empty row is unlabelled
        empty_lines = list(table.excluded_records)
        return np.insert(codes, table.lines.searchsorted(empty_lines), -1)
    else:
        cause = f"it has {len(rows)} labels for a recording of {len(times)} frames"
        remedy = "Give a row to each frame, or segments as start,end,label in seconds."
        raise InputError(table.path, cause, remedy)
    labels = np.full(len(times), -1)
    for row, first, end in zip(rows.tolist(), firsts, ends):
        if end < first or first > positions[-1] + 1:
            cause = "the segment ends before it starts, or starts after the recording ends"
            remedy = "Give start and end in seconds, or first_frame and last_frame."
            raise InputError(table.locate_row(row), cause, remedy)
        labels[positions.searchsorted(first) : positions.searchsorted(end)] = codes[row]
    return labels
