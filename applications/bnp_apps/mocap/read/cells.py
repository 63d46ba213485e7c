"""Parsing that the readers of text formats share."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from bnp_apps.common.io.cells import is_number
from bnp_apps.common.io.delimited import split_columns, split_rows
from bnp_apps.common.io.table import Table
from bnp_apps.common.io.table_settings import TableSettings
from bnp_apps.common.messages import InputError
from bnp_apps.mocap.recording import Recording
from bnp_core.arrays import Floats, Ints

REEXPORT_REMEDY = "Export it again."
_ROWS_SEARCHED, _CHARACTERS_SEARCHED = 30, 1_000_000
_MAX_SPAN_PER_FRAME = 100


def find_row(text: str, path: Path, first_cells: Sequence[str]) -> tuple[str, int] | None:
    """The delimiter, and the index of an early row that starts with one of `first_cells`."""
    head = text[:_CHARACTERS_SEARCHED]
    for delimiter in sorted("\t;,", key=lambda character: character not in head):
        rows = islice(split_rows(head, delimiter, path, strict=False), _ROWS_SEARCHED)
        for index, (_, cells) in enumerate(rows):
            if len(cells) > 1 and cells[0].strip().casefold() in first_cells:
                return delimiter, index
    return None


def parse_frame_table(
    text: str,
    header_length: int,
    names: list[str],
    path: Path,
    delimiter: str,
    settings: TableSettings,
) -> Table:
    """The frames after `header_length` non-empty rows, with short rows padded to `names`.

    Further header rows, which give axes or units, have an empty first cell and no numbers.
    """
    head = split_rows(text[:_CHARACTERS_SEARCHED], delimiter, path, strict=False)
    frames = (
        row
        for row in islice(head, header_length, None)
        if row[1][0].strip() or is_number("".join(row[1][2:3]).strip())
    )
    first_line, cells = next(frames, (0, []))
    if not cells:
        raise InputError(path, "it has a header but no frames", REEXPORT_REMEDY)
    if len(cells) >= len(names) and (
        parsed := split_columns(text, first_line, delimiter, len(cells))
    ):
        table = Table(path, names, parsed[0][: len(names)], parsed[1], delimiter, settings)
        if not table.find_missing(0).any():
            return table
    rows = [row for row in split_rows(text, delimiter, path) if row[0] >= first_line]
    return Table.from_rows(path, names, rows, delimiter, settings)


def parse_columns(table: Table, first_column: int = 0) -> Floats:
    """Rows × the columns from `first_column` on, with NaN for missing cells."""
    indices = range(first_column, len(table.columns))
    columns = [table.parse_numbers(index, allow_missing=True) for index in indices]
    return np.array(columns).reshape(len(indices), len(table)).T


def parse_numeric_lines(lines: list[str]) -> Floats | None:
    """The fast path for whitespace-separated numbers; None if any cell is not a plain number."""
    if not any(map(str.strip, lines)):
        return None
    try:
        values: Floats = np.loadtxt(lines, comments=None, ndmin=2)
    except ValueError:
        return None
    return None if np.isinf(values).any() else values


def parse_number(word: str, location: object, name: str) -> float:
    """A finite header value, with either decimal mark."""
    try:
        value = float(word.replace(",", "."))
    except ValueError:
        value = np.nan
    if not np.isfinite(value):
        raise InputError(location, f"{name} is {word[:40]!r}, not a number", REEXPORT_REMEDY)
    return value


def compute_frame_offsets(frame_numbers: Floats, path: Path) -> Ints:
    """Frame numbers less the first. They must increase, and may skip."""
    if not (np.isfinite(frame_numbers).all() and (np.diff(frame_numbers) >= 1).all()):
        remedy = "Put each recording in a separate file, with its frames in order."
        raise InputError(path, "its frame numbers are missing or do not increase", remedy)
    if frame_numbers[-1] - frame_numbers[0] > _MAX_SPAN_PER_FRAME * len(frame_numbers):
        remedy = "Split it into files at the long gaps."
        raise InputError(path, "it skips over 99% of the frames that it spans", remedy)
    frame_offsets: Ints = (frame_numbers - frame_numbers[0]).astype(np.int64)
    return frame_offsets


def set_frame_numbers(recording: Recording, frame_numbers: Floats, origin: int) -> Recording:
    """Place the frames by their numbers, of which `origin` is at time 0."""
    frame_offsets = compute_frame_offsets(frame_numbers, recording.path)
    first_frame = max(0.0, float(frame_numbers[0]) - origin)
    return replace(recording, frame_offsets=frame_offsets, first_frame=first_frame)
