"""Ready-made speaker embeddings in a `.npz` file."""

import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bnp_apps.common.io.text import MAX_DECOMPRESSED_BYTES
from bnp_apps.common.messages import InputError
from bnp_apps.diarization.audio import MAX_HOURS
from bnp_apps.diarization.recording import Steps, Windows, build_steps, expand_ranges
from bnp_apps.diarization.spectra import FRAME_RATE
from bnp_core.arrays import Array, Floats

_MAX_DIMENSIONS = 4096
_LAYOUT_REMEDY = "Save `embeddings` (windows × dimensions), and `start` and `end` in seconds."
_ARRAY_NAMES = ("embeddings", "xvectors", "start", "end", "plda_features", "plda_between_variance")


class Embeddings(NamedTuple):
    """`variances` are those between speakers, where the file gives vectors in a PLDA's space."""

    steps: Steps
    windows: Windows
    variances: Floats | None


def read_embeddings(path: Path) -> Embeddings:
    """Speech is wherever a window is."""
    arrays = _read_arrays(path)
    has_plda = {"plda_features", "plda_between_variance"} <= arrays.keys()
    name = "plda_features" if has_plda else "xvectors" if "xvectors" in arrays else "embeddings"
    vectors = _get_finite_array(path, arrays, name, (None, None))
    start, end = (
        _get_finite_array(path, arrays, key, vectors.shape[:1]) for key in ("start", "end")
    )
    if not 1 <= vectors.shape[1] <= _MAX_DIMENSIONS or not len(vectors):
        cause = f"{name} has shape {vectors.shape}"
        raise InputError(path, cause, f"Give at least one row, of 1 to {_MAX_DIMENSIONS} numbers.")
    if (is_invalid := (start < 0) | (end <= start) | (end > MAX_HOURS * 3600)).any():
        row = int(is_invalid.argmax())
        cause = f"window {row} runs from {start[row]:g} to {end[row]:g}"
        raise InputError(path, cause, f"Give seconds, with 0 ≤ start < end ≤ {MAX_HOURS} h.")
    variances = None
    if has_plda:
        variances = _get_finite_array(path, arrays, "plda_between_variance", vectors.shape[1:])
        if (variances <= 0).any():
            raise InputError(path, "plda_between_variance must be positive", "Check the export.")

    order = np.lexsort((end, start))
    starts = np.rint(start[order] * FRAME_RATE).astype(int)
    ends = np.maximum(starts + 1, np.rint(end[order] * FRAME_RATE).astype(int))
    # Each window adds the frames that no earlier one covers.
    covered_until = np.maximum.accumulate(ends)
    frames, _ = expand_ranges(np.maximum(starts, np.r_[0, covered_until[:-1]]), covered_until)
    ones = np.ones(len(frames))
    steps = build_steps(frames, np.zeros_like(frames), ones > 0, ones, 1 / FRAME_RATE)
    first_steps = steps.end.searchsorted((starts + 0.5) / FRAME_RATE)
    end_steps = steps.start.searchsorted((ends - 0.5) / FRAME_RATE)
    return Embeddings(steps, Windows(first_steps, end_steps, vectors[order]), variances)


def _read_arrays(path: Path) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size <= MAX_DECOMPRESSED_BYTES:
            with np.load(path, allow_pickle=False) as arrays:
                return {key.lower(): arrays[key] for key in arrays if key.lower() in _ARRAY_NAMES}
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, RuntimeError) as error:
        cause = f"it is not a valid .npz file of numeric arrays ({error})"
        raise InputError(path, cause, _LAYOUT_REMEDY) from None
    raise InputError(path, "it holds more than 2 GiB", "Split it into parts.")


def _get_finite_array(
    path: Path, arrays: dict[str, Array], name: str, shape: tuple[int | None, ...]
) -> Floats:
    if name not in arrays:
        raise InputError(path, f"it has no array named {name}", _LAYOUT_REMEDY)
    array = np.asarray(arrays[name])
    if array.ndim != len(shape) or any(
        size not in (None, n) for size, n in zip(shape, array.shape)
    ):
        raise InputError(path, f"{name} has shape {array.shape}", _LAYOUT_REMEDY)
    if array.dtype.kind not in "fiu" or not (np.abs(array.astype(float)) < 1e12).all():
        raise InputError(path, f"{name} must be numeric and finite", "Remove those windows.")
    return array.astype(float)
