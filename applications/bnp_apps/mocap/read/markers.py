"""Marker trajectories: C3D, TRC and Vicon's CSV export."""

import io
import re
import sys
import warnings
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from bnp_apps.common.io.delimited import split_rows
from bnp_apps.common.io.records import RecordIndex
from bnp_apps.common.io.table_settings import TableSettings
from bnp_apps.common.io.text import read_bytes
from bnp_apps.common.messages import InputError, log_note
from bnp_apps.mocap.read.cells import (
    REEXPORT_REMEDY,
    find_row,
    parse_columns,
    parse_frame_table,
    parse_number,
    set_frame_numbers,
)
from bnp_apps.mocap.recording import Recording, name_point_channels, strip_subject_prefixes
from bnp_core.arrays import Floats

# In order of preference.
_VICON_SECTIONS = ("trajectories", "joints", "model outputs", "segments", "devices")
_TITLE = rf'\n"?({"|".join(_VICON_SECTIONS)})"?'
_VICON_SECTION = re.compile(rf'{_TITLE}[,;\t ]*\n\s*"?\d', re.I)
_SECTION_END = re.compile(rf"{_TITLE} *(?:[,;\t\n]|$)", re.I)
# Vicon's models store their results among the points.
_COMPUTED_POINTS = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS")
_MAX_HEADER_FRAME = 65_535


def read_c3d(path: Path) -> Recording:
    """Marker trajectories, without the points that Vicon's models compute."""
    import c3d

    class LongFileReader(c3d.Reader):  # type: ignore[misc]
        @property
        def last_frame(self) -> int:
            # c3d returns a uint16, which overflows; and a saturated count means "to end of file".
            last_frame = int(super().last_frame)
            return sys.maxsize - 1 if last_frame == _MAX_HEADER_FRAME else last_frame

    stream = io.BytesIO(read_bytes(path))
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            reader = LongFileReader(stream)
            count, rate = reader.point_used, reader.point_rate
            expected = int(super(LongFileReader, reader).last_frame) + 1 - int(reader.first_frame)
            frames = [points[:, :4] for _, points, _ in reader.read_frames()] if count else []
            labels = [str(label).strip() for label in reader.point_labels] if count else []
            computed = {
                str(label).strip()
                for parameter in _COMPUTED_POINTS
                if (entries := reader.get(f"POINT:{parameter}")) and entries.num_elements
                for label in np.ravel(entries.string_array)
            }
    except Exception as error:  # the library raises many types on a damaged file
        cause = f"it cannot be read as C3D ({str(error)[:80] or type(error).__name__})"
        raise InputError(path, cause, REEXPORT_REMEDY) from None
    while len(frames) > max(expected, 0) and not frames[-1][:, :3].any():
        frames.pop()  # the padding of the last block
    if not frames:
        raise InputError(path, "it holds no marker trajectories", "Export it with markers.")
    if len(frames) < expected:
        log_note(f"{path}: it holds {len(frames)} of the {expected} frames in its header.")
    stacked = np.array(frames, np.float64)
    coordinates = np.where(stacked[:, :, 3:] < 0, np.nan, stacked[:, :, :3])
    labels = (labels + [""] * count)[:count]
    marker_indices = [index for index, label in enumerate(labels) if label not in computed] or list(
        range(count)
    )
    recording = _build_marker_recording(
        path,
        [labels[index] for index in marker_indices],
        coordinates[:, marker_indices],
        float(rate),
    )
    return replace(recording, first_frame=max(0, int(reader.first_frame) - 1))


def read_trc(text: str, path: Path, settings: TableSettings) -> Recording:
    """The two rows above the Frame# row hold the header's keys and values."""
    if not (match := find_row(text, path, ["frame#"])):
        raise InputError(path, "it has no Frame# line, so it is not TRC", REEXPORT_REMEDY)
    delimiter, row_index = match
    rows = [cells for _, cells in islice(split_rows(text, delimiter, path), row_index + 1)]
    keys, values, columns = [[], [], *rows][-3:]
    header = {key.strip().lower(): value for key, value in zip(keys, values)}
    labels = [cell.strip() for cell in columns[2:] if cell.strip()]
    names = ["Frame#", "Time", *name_point_channels(labels, 3)]
    table = parse_frame_table(text, len(rows), names, path, delimiter, settings)
    if len(table) < (stated_count := parse_number(header.get("numframes", "0"), path, "NumFrames")):
        log_note(f"{path}: it holds {len(table)} of the {stated_count:.0f} frames in its header.")
    rate, cells = parse_number(header.get("datarate", ""), path, "DataRate"), parse_columns(table)
    recording = _build_marker_recording(
        path, labels, cells[:, 2:].reshape(len(cells), len(labels), 3), rate
    )
    times = cells[:, 1] if np.isfinite(cells[:, 1]).all() else None
    recording = replace(recording, times=times, records=RecordIndex(table.lines))
    return set_frame_numbers(recording, cells[:, 0], 1)


def is_vicon(text: str) -> bool:
    return bool(_VICON_SECTION.search("\n" + text[:5000]))


def read_vicon(text: str, path: Path, settings: TableSettings) -> Recording:
    """The Trajectories section, or failing that another section as plain channels."""
    starts = {match[1].lower(): match.start() for match in _VICON_SECTION.finditer("\n" + text)}
    section = min(starts, key=_VICON_SECTIONS.index)
    # Empty lines in place of the earlier sections keep the line numbers right.
    first, next_section = starts[section], _SECTION_END.search(text, starts[section])
    text = "\n" * text.count("\n", 0, first) + text[first : next_section and next_section.start()]
    if not (match := find_row(text, path, ["frame"])) or match[1] != 3:
        raise InputError(path, f"its {section} section lacks the usual header", REEXPORT_REMEDY)
    delimiter = match[0]
    _, (_, rate_cells), (_, owners), (_, axes) = islice(split_rows(text, delimiter, path), 4)
    axes = [axis.strip().lower() for axis in axes[2:] if axis.strip()]
    owners = [owner.strip() for owner in owners[2:]] + [""] * len(axes)
    table = parse_frame_table(text, 4, ["Frame", "Sub Frame", *axes], path, delimiter, settings)
    rate, cells = parse_number(rate_cells[0], path, "the rate"), parse_columns(table)
    if section == "trajectories":
        # Velocities and accelerations may follow a marker's position, as X' and X''.
        x_columns = [index for index in range(len(axes)) if axes[index : index + 3] == list("xyz")]
        coordinates = cells[:, np.array(x_columns, int)[:, None] + [2, 3, 4]]
        recording = _build_marker_recording(path, [owners[x] for x in x_columns], coordinates, rate)
    else:
        for index in range(1, len(axes)):
            owners[index] = owners[index] or owners[index - 1]
        names = strip_subject_prefixes([f"{owner}.{axis}" for owner, axis in zip(owners, axes)])
        recording = Recording(path, names, cells[:, 2:], rate)
    recording = replace(recording, records=RecordIndex(table.lines))
    if cells[:, 1].any():  # devices are sampled several times in each frame
        return set_frame_numbers(
            recording, (cells[:, 0] - 1) * (cells[:, 1].max() + 1) + cells[:, 1], 0
        )
    return set_frame_numbers(recording, cells[:, 0], 1)


def _build_marker_recording(
    path: Path, labels: list[str], coordinates: Floats, rate: float
) -> Recording:
    if not labels:
        raise InputError(path, "it names no markers", "Export it with markers.")
    points = [
        label if label and label not in labels[:index] else f"{label}#{index + 1}"
        for index, label in enumerate(labels)
    ]
    points = strip_subject_prefixes(points)
    # Several programs write a hidden marker as zeros.
    coordinates = np.where((coordinates == 0).all(axis=2, keepdims=True), np.nan, coordinates)
    values = coordinates.reshape(len(coordinates), -1)
    return Recording(path, name_point_channels(points, 3), values, rate or None, points=points)
