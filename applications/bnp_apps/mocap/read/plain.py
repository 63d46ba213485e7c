"""Plain channels: tables, OpenSim motion files and NumPy arrays."""

import io
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from bnp_apps.common.io.dates import parse_dates
from bnp_apps.common.io.delimited import find_line_offset
from bnp_apps.common.io.records import index_records, is_identifier_name
from bnp_apps.common.io.table import Table
from bnp_apps.common.io.tables import parse_table
from bnp_apps.common.io.text import format_lines, read_bytes
from bnp_apps.common.messages import InputError, log_note
from bnp_apps.mocap.read.cells import REEXPORT_REMEDY, compute_frame_offsets, set_frame_numbers
from bnp_apps.mocap.recording import Recording, name_point_channels
from bnp_core.arrays import Floats, Ints

_SECONDS_PER_UNIT = {
    unit: seconds
    for units, seconds in {
        "s sec secs second seconds": 1.0,
        "ms msec millis millisecond milliseconds": 1e-3,
        "us μs usec micros microseconds": 1e-6,
        "ns nanos nanoseconds": 1e-9,
        "min minutes": 60.0,
    }.items()
    for unit in units.split()
}
_TIME = re.compile(
    r"(?:t|(?:unix|epoch|date)?[ _]?time(?:[ _]?stamps?)?|seconds?|secs?)"
    rf"[ _(\[]*(?P<unit>{'|'.join(_SECONDS_PER_UNIT)})?[)\]]?"
)
_FRAME = re.compile(r"frames?[ _]?(#|no\.?|number|idx|index|id)?", re.I)
_COUNTER = re.compile(r"sample|step", re.I)
_ANNOTATION = re.compile(
    r"(label|behaviou?r|activity|class|subject|trial|sub ?frame)(s|[ _]?id)?", re.I
)
# Translations, speeds, loads and muscle states. Of OpenSim 4's paths, only /value is a coordinate.
_NOT_AN_ANGLE = re.compile(
    r".*(_t[xyz](/value)?|_[vp][xyz]|_(u|vel|speed)|(force|torque|moment|activation|length).*)"
    r"|/.*/(?!value$)[^/]*",
    re.I,
)
_CLOCK = re.compile(r"(\d\d?):(\d\d):(\d\d(?:[.,]\d+)?)")
# POSIX times of 2001 to 2128, in seconds.
_EPOCH_RANGE = (1e9, 5e9)
# Shorter runs of empty rows are taken as spacing.
_MIN_EMPTY_RUN = 3


def convert_table(table: Table, rate: float | None, units: Sequence[str] = ()) -> Recording:
    """Every numeric column is a channel, except times, frame numbers, identifiers and labels."""
    path, names, columns, omitted_names = table.path, [], [], []
    times = frame_numbers = None
    for index, name in enumerate(table.columns):
        if (match := _TIME.fullmatch(name.casefold())) and times is None:
            unit = match["unit"] or (units[index] if index < len(units) else "")
            times = _parse_times(table, index, _SECONDS_PER_UNIT.get(unit), rate)
        elif _FRAME.fullmatch(name):
            frame_numbers = table.parse_numbers(index)
        elif (column := _parse_measurements(table, index)) is not None:
            names.append(name)
            columns.append(column)
        else:
            omitted_names.append(name or "unnamed")
    if not columns:
        raise InputError(path, "it has no column of measurements", "Check that it is a recording.")
    if omitted_names:
        log_note(f"{path}: omitted text, label or counter columns: {', '.join(omitted_names)}.")
    # The output has its own frame and time columns.
    used_names = [name for name in table.columns if name not in omitted_names and name]
    records = index_records(table, used_names)
    recording = Recording(path, names, np.column_stack(columns), records=records)
    if times is not None and rate and (np.diff(times) == 1).all():
        times = None  # it counts frames
    if times is not None and len(times) > 1:
        stated_rate, frame_offsets = _estimate_rate(times, table)
        return replace(recording, rate=stated_rate, times=times, frame_offsets=frame_offsets)
    if frame_numbers is not None:
        # If every nth frame was exported, `rate` is that of the rows.
        stride = max(1, np.gcd.reduce(compute_frame_offsets(frame_numbers, path)))
        first_frame = frame_numbers[0] / stride if frame_numbers[0] > 1 else 0.0
        recording = set_frame_numbers(recording, (frame_numbers - frame_numbers[0]) / stride, 0)
        return replace(recording, first_frame=float(first_frame))
    return _insert_empty_frames(recording, table)


def find_units_row(table: Table, text: str) -> list[str]:
    """The cells of the line of `text` above the first data row, without brackets."""
    start, end = (find_line_offset(text, int(table.lines[0]) + shift) for shift in (-1, 0))
    cells = text[start:end].casefold().split(table.delimiter.strip(" ") or None)
    return [cell.strip('"()[] \n') for cell in cells]


def read_opensim(text: str, path: Path) -> Recording:
    """A .mot or .sto file. If its header gives the angles' unit, they are converted to degrees."""
    end = re.search(r"^\s*endheader.*", text, re.I | re.M)
    header, body = (text[: end.end()], text[end.end() :]) if end else ("", text)
    # OpenSim pads with spaces as well as tabs. Empty lines preserve the line numbers.
    table = parse_table("\n" * header.count("\n") + body.replace("\t", " "), path, ["time"])
    recording = convert_table(table, None)
    if not (unit := re.search(r"inDegrees\s*=\s*(yes|no)", header, re.I)):
        return recording
    is_angle = [not _NOT_AN_ANGLE.fullmatch(name) for name in recording.names]
    if unit[1].lower() == "no":
        recording.values[:, is_angle] = np.degrees(recording.values[:, is_angle])
    return replace(recording, angles=list(compress(recording.names, is_angle)))


def read_npy(path: Path) -> Recording:
    """Frames × channels, or frames × points × 2 or 3."""
    stream = io.BytesIO(read_bytes(path))
    try:
        array = np.lib.format.read_array(stream, allow_pickle=False)
    except Exception as error:  # a damaged header fails in many ways
        cause = f"it is not a complete NumPy array of numbers ({str(error)[:80]})"
        raise InputError(path, cause, REEXPORT_REMEDY) from None
    return convert_array(array, path)


def convert_array(source: Any, path: Path) -> Recording:
    """A DataFrame, or an array shaped as for `read_npy`. `path` names it in messages."""
    array = np.asarray(source)
    is_points = array.ndim == 3 and array.shape[2] in (2, 3)
    if array.dtype.kind not in "fiu" or not array.size or not (is_points or array.ndim in (1, 2)):
        remedy = "Save numbers as frames × channels, or frames × points × 2 or 3."
        raise InputError(path, f"it holds {array.dtype} of shape {array.shape}", remedy)
    values = array.reshape(len(array), -1).astype(np.float64)
    numbers = [str(index + 1) for index in range(array.shape[1] if array.ndim > 1 else 1)]
    if is_points:
        return Recording(path, name_point_channels(numbers, array.shape[2]), values, points=numbers)
    return Recording(path, list(map(str, getattr(source, "columns", numbers))), values)


def _parse_measurements(table: Table, index: int) -> Floats | None:
    """The column, or None if it is text, or integers named as a label, identifier or counter."""
    name = table.columns[index]
    if not table.is_numeric(index) and not (name and table.find_missing(index).all()):
        return None
    column = table.parse_numbers(index, allow_missing=True)
    present = column[np.isfinite(column)]
    is_counter = _COUNTER.fullmatch(name) and (np.diff(present) >= 0).all()
    is_metadata = is_counter or _ANNOTATION.fullmatch(name) or is_identifier_name(name)
    return None if is_metadata and (present == present.round()).all() else column


def _insert_empty_frames(recording: Recording, table: Table) -> Recording:
    """Without times or frame numbers, empty rows are missing frames, unless they are spacing."""
    lines = np.array(
        [line for line, cells in table.excluded_records.items() if not any(cells)], int
    )
    span = _MIN_EMPTY_RUN - 1
    if not len(lines) or not (
        len(table.columns) == 1 or (lines[span:] - lines[:-span] == span).any()
    ):
        return recording
    log_note(f"{table.path}: empty rows count as missing frames ({format_lines(lines)}).")
    records = recording.get_records()
    excluded = [index for index in records.excluded_indices if records.lines[index] not in lines]
    values = np.insert(recording.values, table.lines.searchsorted(lines), np.nan, axis=0)
    return replace(recording, values=values, records=replace(records, excluded_indices=excluded))


def _parse_times(
    table: Table, index: int, unit_seconds: float | None, rate: float | None
) -> Floats:
    """In seconds. Dates and clock times are counted from the first.

    A number with no stated unit is in seconds, unless it is a POSIX time in a finer unit, or its
    interval equals 1 / `rate` in a finer unit.
    """
    if table.is_numeric(index):
        ticks = table.parse_numbers(index)
        interval = float(np.median(np.diff(ticks))) if len(ticks) > 1 else 0.0
        for candidate in [] if unit_seconds else [1e-3, 1e-6, 1e-9]:
            is_epoch = _EPOCH_RANGE[0] <= ticks[0] * candidate < _EPOCH_RANGE[1]
            if is_epoch or (rate and abs(interval * candidate * rate - 1) < 0.1):
                log_note(f"{table.path}: read {table.columns[index]} in units of {candidate:g} s.")
                return ticks * candidate
        return ticks * (unit_seconds or 1.0)
    matches = list(map(_CLOCK.fullmatch, table.get_text(index)))
    if matches[0]:
        fields = [match.groups() if match else ("nan",) * 3 for match in matches]
        clock_seconds = np.strings.replace(fields, ",", ".").astype(float) @ [3600, 60, 1]
        seconds = clock_seconds + 86_400 * np.cumsum(np.diff(clock_seconds, prepend=0) < -80_000)
    else:
        seconds = parse_dates(table, index)
    if np.isnan(seconds).any():
        remedy = "Write seconds, or times like 09:30:00.25 or 2024-01-31 09:30:00.25."
        raise table.build_cell_error(index, np.isnan(seconds), "which is not a time", remedy)
    elapsed_seconds: Floats = (seconds - seconds[0]).round(6)
    return elapsed_seconds


def _estimate_rate(times: Floats, table: Table) -> tuple[float, Ints]:
    """The rate, and each row's frame offset. Times may be rounded or jitter, and may skip."""
    intervals = np.diff(times)
    if (intervals < 0).any() or np.quantile(intervals, 0.75) == 0:
        location = table.locate_row(int(intervals.argmin()) + 1)
        remedy = "Put each recording in a separate file, or remove the column and set `rate`."
        raise InputError(location, "the time does not advance", remedy)
    is_gap = intervals > 2.5 * np.quantile(intervals, 0.75)
    rate = float(1 / intervals[~is_gap].mean())
    frame_counts = np.where(is_gap, np.rint(intervals * rate), 1.0)
    # Outputs use `times`, so this rounding only makes equal rates compare equal.
    rate = round(rate) if abs(round(rate) / rate - 1) < 5e-4 else rate
    return rate, compute_frame_offsets(np.append(0.0, frame_counts.cumsum()), table.path)
