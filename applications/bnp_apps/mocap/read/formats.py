"""Read recordings in any format, and resolve their frame rates."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from bnp_apps.common.io.inputs import Input, get_format_suffix
from bnp_apps.common.io.numeric import validate_values
from bnp_apps.common.io.table import Table
from bnp_apps.common.io.tables import BINARY_TABLE_SUFFIXES, parse_table, read_table
from bnp_apps.common.io.text import read_text
from bnp_apps.common.messages import InputError, log_note
from bnp_apps.common.runner.process_pool import map_in_processes
from bnp_apps.common.timing import time_stage
from bnp_apps.mocap.read import acclaim, bvh, keypoints, markers, plain
from bnp_apps.mocap.read.cells import find_row
from bnp_apps.mocap.recording import Recording
from bnp_apps.mocap.settings import ReadSettings

_DEFAULT_AMC_RATE = 120.0
_MAX_CHANNEL_COUNT, _MAX_MAGNITUDE = 3000, 1e30
# Reading holds the GIL, and below this size a worker process costs more than it saves.
_MIN_PARALLEL_BYTES = 20_000_000


@time_stage("read")
def read_recordings(
    inputs: Sequence[Input], settings: ReadSettings, threads: int = 1
) -> dict[str, Recording]:
    """Each recording by name, with its rate and group. Skeleton files are skipped."""
    files = [file for file in inputs if get_format_suffix(file.path) != ".asf"]
    if not files:
        raise InputError(inputs[0].path, "it is a skeleton, with no motion", "Give its AMC files.")
    paths = [file.path for file in files]
    is_large = sum(path.stat().st_size for path in paths) > _MIN_PARALLEL_BYTES
    read = partial(read_individuals, settings=settings)
    recordings = {}
    for file, individuals in zip(files, map_in_processes(read, paths, threads if is_large else 1)):
        for individual, recording in individuals.items():
            name = file.name
            if individual and settings.individual == "all":
                name += "." + re.sub(r"[^\w -]", "_", individual)
            if name in recordings:
                raise InputError(file.path, f"two recordings are named {name}", "Rename one.")
            recordings[name] = replace(recording, group=file.group)
    rates = [recording.rate for recording in recordings.values() if recording.rate]
    if settings.rate and (count := sum(abs(rate / settings.rate - 1) > 0.01 for rate in rates)):
        log_note(f"{count} of the files state a rate other than `rate`; the stated rate is used.")
    unrated_paths = [recording.path for recording in recordings.values() if not recording.rate]
    if count := sum(get_format_suffix(path) == ".amc" for path in unrated_paths):
        rate = settings.rate or _DEFAULT_AMC_RATE
        log_note(f"{count} AMC files state no rate; used {rate:g} frames a second. `rate` sets it.")
    return {name: resolve_rate(recording, settings) for name, recording in recordings.items()}


def resolve_rate(recording: Recording, settings: ReadSettings) -> Recording:
    """Use the file's rate, else `rate`, else the format's default."""
    default_rate = _DEFAULT_AMC_RATE if get_format_suffix(recording.path) == ".amc" else None
    if not (rate := recording.rate or settings.rate or default_rate):
        remedy = "Give the frames a second in the `rate` setting, as in --set rate=30."
        raise InputError(recording.path, "it does not state its frame rate", remedy)
    return replace(recording, rate=rate)


def read_individuals(path: Path, settings: ReadSettings) -> dict[str, Recording]:
    """A file's recordings, by individual. The key is empty where the format names none."""
    result = _read_by_format(path, settings)
    individuals = {"": result} if isinstance(result, Recording) else result
    return {
        name: validate_recording(recording, settings) for name, recording in individuals.items()
    }


def validate_recording(recording: Recording, settings: ReadSettings) -> Recording:
    """Mask `missing_values`, and reject undeclared codes and values that cannot be modelled."""
    path, names, values = recording.path, recording.names, recording.values
    if recording.rate is not None and not 1e-9 < recording.rate < 1e9:
        raise InputError(path, f"its frame rate is {recording.rate:g}", "Correct it.")
    if len(names) > _MAX_CHANNEL_COUNT:
        cause = f"it has {len(names)} channels, and the limit is {_MAX_CHANNEL_COUNT}"
        raise InputError(path, cause, "Give a row to each frame, and a column to each channel.")
    if repeated := [name for name, count in Counter(map(str.casefold, names)).items() if count > 1]:
        raise InputError(path, f"several channels are named {repeated[0]}", "Rename them.")
    for code in settings.missing_values or ():
        if re.fullmatch(r"[-+]?\d+\.?\d*(e[-+]?\d+)?", code):
            # Binary formats may hold the code in single precision.
            values = np.where(
                np.isin(values, [float(code), float(np.float32(code))]), np.nan, values
            )
    records = recording.get_records()
    table = Table(path, names, [], np.delete(records.lines, records.excluded_indices), "", settings)
    if (is_extreme := np.abs(values) > _MAX_MAGNITUDE).any():
        frame, channel = np.argwhere(is_extreme)[0]
        cause = f"{names[channel]} is {values[frame, channel]:.3g}"
        raise InputError(table.locate_row(frame), cause, "Mark missing values with NaN.")
    validate_values({"": table}, names, values)
    return replace(recording, values=values)


def _read_by_format(path: Path, settings: ReadSettings) -> Recording | dict[str, Recording]:
    match suffix := get_format_suffix(path):
        case ".amc":
            return acclaim.read_amc(path, settings.encoding)
        case ".bvh":
            return bvh.read_bvh(path, settings.encoding)
        case ".c3d":
            return markers.read_c3d(path)
        case ".npy":
            return plain.read_npy(path)
        case ".h5" | ".hdf5":
            return keypoints.read_hdf5(path, settings)
        case ".slp":
            cause = "it is a SLEAP project, not results"
            raise InputError(path, cause, keypoints.SLEAP_EXPORT_REMEDY)
        case ".trc":
            return markers.read_trc(read_text(path, settings.encoding), path, settings)
        case ".mot" | ".sto":
            return plain.read_opensim(read_text(path, settings.encoding), path)
    if suffix in BINARY_TABLE_SUFFIXES:
        table, text = read_table(path, settings), ""
    else:
        text = read_text(path, settings.encoding)
        if markers.is_vicon(text):
            return markers.read_vicon(text, path, settings)
        if header := find_row(text, path, ["bodyparts"]):
            return keypoints.read_deeplabcut_csv(text, path, header[0], settings)
        table = parse_table(text, path, (), settings)
    if "frame_idx" in table and "instance.score" in table:
        return keypoints.read_sleap_table(table, settings)
    recording = plain.convert_table(table, settings.rate, plain.find_units_row(table, text))
    return keypoints.convert_to_points(recording, settings) if settings.points else recording
