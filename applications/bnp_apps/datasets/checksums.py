"""Checksums of what a file holds, whichever library packed it."""

import gzip
import hashlib
import zipfile
import zlib
from pathlib import Path
from typing import Any

# The last digits and the signs of these arrays depend on the BLAS library. Their rows' rounded
# lengths do not.
_FROM_LINEAR_ALGEBRA = ("plda_features", "plda_between_variance")


def compute_content_checksum(path: Path, suffix: str) -> str | None:
    """SHA-256 of the unpacked text, samples or arrays; None if the file is damaged."""
    try:
        return hashlib.sha256(_read_contents(path, suffix)).hexdigest()
    # soundfile raises a RuntimeError.
    except (EOFError, RuntimeError, ValueError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error):
        return None


def _read_contents(path: Path, suffix: str) -> bytes:
    if suffix == ".gz":
        return gzip.decompress(path.read_bytes())
    if suffix == ".flac":
        import soundfile

        samples, rate = soundfile.read(path, dtype="int16")
        return f"{rate} {samples.shape}".encode() + bytes(samples.astype("<i2").tobytes())
    if suffix == ".npz":
        import numpy as np

        with np.load(path) as arrays:
            return b"".join(_encode_array(*item) for item in sorted(arrays.items()))
    return path.read_bytes()


def _encode_array(name: str, array: Any) -> bytes:
    heading = f"{name} {array.dtype.str} {array.shape}".encode()
    if name in _FROM_LINEAR_ALGEBRA:
        lengths = (array.reshape(len(array), -1).astype(float) ** 2).sum(axis=1) ** 0.5
        return heading + " ".join(f"{length:.1f}" for length in lengths).encode()
    return heading + bytes(array.tobytes())
