"""Keypoints tracked in video: DeepLabCut's CSV and H5, and SLEAP's analysis files.

Each reader returns a recording for each selected individual, by name.
"""

import io
import json
import pickle
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from bnp_apps.common.io.delimited import split_rows
from bnp_apps.common.io.records import RecordIndex
from bnp_apps.common.io.table import Table
from bnp_apps.common.io.text import read_bytes
from bnp_apps.common.messages import InputError, log_note
from bnp_apps.mocap.read.cells import (
    REEXPORT_REMEDY,
    parse_columns,
    parse_frame_table,
    set_frame_numbers,
)
from bnp_apps.mocap.recording import AXES, Recording, name_point_channels
from bnp_apps.mocap.settings import ReadSettings
from bnp_core.arrays import Floats

SLEAP_EXPORT_REMEDY = "In SLEAP choose File, Export Analysis HDF5, and give that file instead."
_DEEPLABCUT_CONFIDENCE, _SLEAP_CONFIDENCE = 0.6, 0.2
_DEEPLABCUT_HEADER = ("scorer", "individuals", "bodyparts", "coords")
_MAX_BYTES, _HEADER_ROWS_SEARCHED, _CHARACTERS_SEARCHED = 2**31, 40, 1_000_000
_SLEAP_AXES = ["track", "xy", "node", "frame"]
Individuals = dict[str, Recording]


def read_deeplabcut_csv(
    text: str, path: Path, delimiter: str, settings: ReadSettings
) -> Individuals:
    """The header has a row for each level of `_DEEPLABCUT_HEADER`; individuals are optional."""
    rows = split_rows(text[:_CHARACTERS_SEARCHED], delimiter, path, strict=False)
    levels = {
        cells[0].strip().lower(): (index, [" ".join(cell.split()) for cell in cells[1:]])
        for index, (_, cells) in enumerate(islice(rows, _HEADER_ROWS_SEARCHED))
        if cells[0].strip().lower() in _DEEPLABCUT_HEADER
    }
    if "coords" not in levels:
        raise InputError(path, "it has a bodyparts row but no coords row", REEXPORT_REMEDY)
    header = [levels[key][1] for key in _DEEPLABCUT_HEADER[1:] if key in levels]
    columns = [("", *column) for column in zip(*header)]
    while columns and columns[-1][-1].lower() not in (*AXES, "likelihood"):
        columns.pop()  # empty cells or remarks
    if not columns:
        raise InputError(path, "its coords row names no x or y", REEXPORT_REMEDY)
    names = ["frame", *(" ".join(column).strip() for column in columns)]
    table = parse_frame_table(text, levels["coords"][0] + 1, names, path, delimiter, settings)
    last_line = text[text.rfind("\n", 0, len(text.rstrip())) + 1 :]
    if 0 < last_line.count(delimiter) < len(columns) and last_line.strip(f"{delimiter} \n"):
        raise InputError(table.locate_row(len(table) - 1), "the row is truncated", REEXPORT_REMEDY)
    frame_numbers = table.parse_numbers(0) if table.is_numeric(0) else np.arange(len(table))
    individuals = _split_deeplabcut(path, columns, parse_columns(table, 1), frame_numbers, settings)
    records = RecordIndex(table.lines)
    return {name: replace(recording, records=records) for name, recording in individuals.items()}


def read_hdf5(path: Path, settings: ReadSettings) -> Individuals:
    """DeepLabCut results or a SLEAP analysis file."""
    import h5py

    stream = io.BytesIO(read_bytes(path))
    try:
        with h5py.File(stream, "r") as file:
            if "node_names" in file and "tracks" in file:
                return _read_sleap_analysis(path, file, settings)
            if "pred_points" in file:
                raise InputError(path, "it is a SLEAP project, not results", SLEAP_EXPORT_REMEDY)
            for group in file.values():
                if "pandas_type" in group.attrs:
                    return _split_deeplabcut(path, *_read_pandas_frame(group), settings)
    except InputError:
        raise
    except Exception as error:  # h5py raises many types on a damaged file
        cause = f"it cannot be read as DeepLabCut or SLEAP results ({str(error)[:80]})"
        raise InputError(path, cause, REEXPORT_REMEDY) from None
    remedy = "Export the recording as CSV."
    raise InputError(path, "it holds neither DeepLabCut results nor a SLEAP analysis", remedy)


def read_sleap_table(table: Table, settings: ReadSettings) -> Individuals:
    """SLEAP's analysis CSV: a row for each individual in each frame in which it was detected."""
    tracks = table.get_text("track") if "track" in table else [""] * len(table)
    columns = [name for name in table.columns if "." in name and name.lower() != "instance.score"]
    values = np.array([table.parse_numbers(name, allow_missing=True) for name in columns]).T
    pairs, individuals = [name.rsplit(".", 1) for name in columns], {}
    for name in _select_individuals(table.path, dict.fromkeys(tracks), settings):
        rows = np.flatnonzero(np.array(tracks) == name)
        recording = _build_keypoints(table.path, pairs, values, _SLEAP_CONFIDENCE, settings, rows)
        recording = replace(recording, records=RecordIndex(table.lines[rows]))
        individuals[name] = set_frame_numbers(recording, table.parse_numbers("frame_idx")[rows], 0)
    return individuals


def convert_to_points(recording: Recording, settings: ReadSettings) -> Recording:
    """Interpret a plain table's columns, named like nose_x, as coordinates."""
    pairs = [(name[:-1].rstrip("._- :"), name[-1:]) for name in recording.names]
    if omitted := [name for name in recording.names if name[-1:].lower() not in AXES]:
        log_note(f"{recording.path}: omitted non-coordinate columns: {', '.join(omitted)}.")
    result = _build_keypoints(recording.path, pairs, recording.values, 0.0, settings)
    return replace(recording, names=result.names, values=result.values, points=result.points)


class _PlainUnpickler(pickle.Unpickler):
    """pandas pickles its column names. Lists and text need no class, so no code can run."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError("its column names are not plain text")


def _read_pandas_frame(group: Any) -> tuple[list[tuple[str, ...]], Floats, Floats]:
    """The columns, values and frame numbers, from either pandas layout.

    pandas stores one block of columns for each dtype.
    """
    columns, blocks = [], []
    if "table" in group:
        rows = _load_dataset(group["table"])
        index = rows["index"]
        for name in rows.dtype.names[1:]:
            columns += _PlainUnpickler(
                io.BytesIO(bytes(group["table"].attrs[f"{name}_kind"]))
            ).load()
            blocks.append(rows[name])
    else:
        for block in (f"block{number}" for number in range(group.attrs.get("nblocks", 1))):
            levels = [
                np.array(_load_strings(group[f"{block}_items_level{level}"]))[
                    group[f"{block}_items_label{level}"]
                ].tolist()
                for level in range(group.attrs[f"{block}_items_nlevels"])
            ]
            columns += zip(*levels)
            blocks.append(_load_dataset(group[f"{block}_values"]))
        index = _load_dataset(group["axis1"]) if "axis1" in group else np.empty(0, str)
    frame_numbers = index if index.dtype.kind in "iu" else np.arange(len(blocks[0]))
    return columns, np.column_stack(blocks), frame_numbers.astype(np.float64)


def _load_dataset(dataset: Any) -> Any:
    if dataset.size * dataset.dtype.itemsize > _MAX_BYTES:
        raise ValueError("it unpacks to more than 2 GiB")
    return dataset[()]


def _load_strings(dataset: Any) -> list[str]:
    return [bytes(word).decode() for word in _load_dataset(dataset)]


def _split_deeplabcut(
    path: Path,
    columns: Sequence[tuple[str, ...]],
    values: Floats,
    frame_numbers: Any,
    settings: ReadSettings,
) -> Individuals:
    """Each column is a scorer, an optional individual, a body part and a coordinate."""
    owners = [column[1] if len(column) > 3 else "" for column in columns]
    # DeepLabCut stores the arena's fixed points under "single".
    names = [name for name in dict.fromkeys(owners) if name != "single"] or owners[:1]
    individuals = {}
    for name in _select_individuals(path, names, settings):
        pairs = [
            column[-2:] if owner == name else ("", "") for column, owner in zip(columns, owners)
        ]
        recording = _build_keypoints(path, pairs, values, _DEEPLABCUT_CONFIDENCE, settings)
        individuals[name] = set_frame_numbers(recording, frame_numbers, 0)
    return individuals


def _load_sleap_array(dataset: Any, is_reversed: bool) -> Any:
    """With its axes in the order of `_SLEAP_AXES`. sleap-io states their order in `dims`."""
    array = _load_dataset(dataset)
    if "dims" not in dataset.attrs:
        return array.T if is_reversed else array
    axes = json.loads(dataset.attrs["dims"])
    return array.transpose([axes.index(axis) for axis in _SLEAP_AXES if axis in axes])


def _read_sleap_analysis(path: Path, file: Any, settings: ReadSettings) -> Individuals:
    nodes = _load_strings(file["node_names"])
    names = _load_strings(file["track_names"]) if len(file.get("track_names", ())) else [""]
    shape = (len(names), 2, len(nodes))
    is_reversed = not file.attrs.get("transpose", file["tracks"].shape[:3] == shape)
    tracks = _load_sleap_array(file["tracks"], is_reversed)
    if tracks.shape[:3] != shape:
        raise ValueError(f"tracks has shape {file['tracks'].shape} for {len(nodes)} nodes")
    scores = tracks[:, 0] * np.nan
    if "point_scores" in file:
        scores = _load_sleap_array(file["point_scores"], is_reversed)
    detected = [name for name, track in zip(names, tracks) if np.isfinite(track).any()]
    pairs = [(node, coordinate) for node in nodes for coordinate in ("x", "y", "score")]
    edge_rows = np.reshape(file.get("edge_inds", []), (-1, 2)).astype(int).tolist()
    edges = [(first, second) for first, second in edge_rows if max(first, second) < len(nodes)]
    individuals = {}
    for name in _select_individuals(path, detected or names[:1], settings):
        index = names.index(name)
        values = np.concatenate([tracks[index], scores[index, None]]).T.reshape(-1, len(pairs))
        recording = _build_keypoints(path, pairs, values, _SLEAP_CONFIDENCE, settings)
        individuals[name] = replace(recording, edges=edges)
    return individuals


def _select_individuals(path: Path, names: Collection[str], settings: ReadSettings) -> list[str]:
    if settings.individual and settings.individual in names:
        return [settings.individual]
    if len(names) == 1 or settings.individual == "all":
        return list(names)
    cause = f"it tracks {len(names)} individuals ({', '.join(list(names)[:8])})"
    raise InputError(path, cause, "Set `individual` to one of them, or to `all`.")


def _build_keypoints(
    path: Path,
    pairs: Sequence[Sequence[str]],
    values: Floats,
    default_confidence: float,
    settings: ReadSettings,
    rows: Any = slice(None),
) -> Recording:
    """`pairs` gives the point and coordinate of each column of `values`."""
    columns = {(point, axis.lower()): index for index, (point, axis) in enumerate(pairs)}
    points = [point for point, axis in columns if axis == "x" and (point, "y") in columns]
    if not points or not len(values):
        raise InputError(path, "it has no point with both x and y", "Check the column names.")
    if partial := sorted({point for point, axis in columns if axis in ("x", "y")} - set(points)):
        log_note(f"{path}: omitted points that lack x or y: {', '.join(partial)}.")
    dimension = 3 if all((point, "z") in columns for point in points) else 2
    threshold = default_confidence if settings.min_confidence is None else settings.min_confidence
    values, parts, masked_count = values[rows], [], 0
    for point in points:
        part = values[:, [columns[point, axis] for axis in AXES[:dimension]]].astype(np.float64)
        if (index := columns.get((point, "likelihood"), columns.get((point, "score")))) is not None:
            is_masked = (values[:, index] < threshold) & np.isfinite(part[:, 0])
            part[is_masked], masked_count = np.nan, masked_count + int(is_masked.sum())
        parts.append(part)
    if masked_count:
        log_note(
            f"{path}: {masked_count} of {len(values) * len(points)} points are below "
            f"`min_confidence` ({threshold:g}) and count as missing."
        )
    return Recording(path, name_point_channels(points, dimension), np.hstack(parts), points=points)
