"""Recordings, speaker turns and speaker vectors."""

import io
import json
import struct
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO

import h5py
import numpy as np
import soundfile
from numpy.typing import NDArray

from bnp_apps.datasets.convert import as_lines

# Start, end, speaker.
Turn = tuple[float, float, str]


def join_audio(*clips: Path, seconds: int | None = None) -> bytes:
    """Each clip is first cut to `seconds`, if that is given."""
    parts, rates = zip(*map(soundfile.read, clips))
    joined = np.concatenate([part[: seconds and seconds * rates[0]] for part in parts])
    # libsndfile's own scaling of floats differs between its releases.
    samples = np.round(joined * 2**15).clip(-(2**15), 2**15 - 1).astype(np.int16)
    flac = io.BytesIO()
    soundfile.write(flac, samples, rates[0], "PCM_16", format="FLAC")
    return flac.getvalue()


def join_turns(rttm: Path, name: str, clips: Sequence[str], seconds: int) -> bytes:
    turns = [
        (start + number * seconds, end + number * seconds, speaker.replace("É", "E"))
        for number, clip in enumerate(clips)
        for start, end, speaker in _read_turns(rttm, clip)
    ]
    return _format_rttm(name, turns)


def extract_turns(rttm: Path, name: str, window: Sequence[float] = (0, np.inf)) -> bytes:
    first, last = window
    turns = [
        (max(start, first) - first, min(end, last) - first, speaker)
        for start, end, speaker in _read_turns(rttm)
        if start < last and end > first
    ]
    return _format_rttm(name, turns)


def convert_transcript(transcript: Path, name: str, longest_pause: float) -> bytes:
    """From Gecko's JSON: a turn is a run of one speaker's words."""
    turns: list[Turn] = []
    for monologue in json.loads(transcript.read_bytes())["monologues"]:
        speaker = monologue["speaker"]["id"]
        for word in (term for term in monologue["terms"] if term["type"] == "WORD"):
            start, end = word["start"], word["end"]
            if turns and turns[-1][2] == speaker and start - turns[-1][1] < longest_pause:
                start, earlier_end, _ = turns.pop()
                end = max(end, earlier_end)
            turns.append((start, end, speaker))
    return _format_rttm(name, turns)


def convert_xvectors(ark: Path, segments: Path, plda: Path, transform: Path) -> bytes:
    """Kaldi's vectors, and the same in the PLDA space, where a speaker's covariance is I."""
    rows = [line.split() for line in segments.read_text("utf-8").splitlines()]
    vectors = []
    with ark.open("rb") as stream:
        for key, *_ in rows:
            _skip_marker(stream, key.encode() + b" \0B")
            vectors.append(_read_kaldi_array(stream))
    with plda.open("rb") as stream:
        _skip_marker(stream, b"\0B<Plda> ")
        mean, whitening, between_variance = (_read_kaldi_array(stream) for _ in range(3))
    with h5py.File(transform) as arrays:
        centred = _normalize_rows(np.array(vectors) - arrays["mean1"][()])
        projected = _normalize_rows(centred @ arrays["lda"][()] - arrays["mean2"][()])
    order = np.argsort(-between_variance, kind="stable")
    packed = io.BytesIO()
    np.savez_compressed(
        packed,
        xvectors=np.array(vectors),
        start=np.array([float(row[2]) for row in rows]),
        end=np.array([float(row[3]) for row in rows]),
        plda_features=((projected - mean) @ whitening[order].T).astype(np.float32),
        plda_between_variance=between_variance[order].astype(np.float64),
    )
    return packed.getvalue()


def _read_turns(rttm: Path, recording: str | None = None) -> list[Turn]:
    rows = [line.split() for line in rttm.read_text("utf-8").splitlines() if line.strip()]
    rows = [row for row in rows if recording in (None, row[1])]
    return [(float(row[3]), float(row[3]) + float(row[4]), row[7]) for row in rows]


def _format_rttm(name: str, turns: Iterable[Turn]) -> bytes:
    return as_lines(
        f"SPEAKER {name} 1 {start:.3f} {end - start:.3f} <NA> <NA> {speaker} <NA> <NA>"
        for start, end, speaker in sorted(turns)
    )


def _skip_marker(stream: BinaryIO, marker: bytes) -> None:
    if stream.read(len(marker)) != marker:
        raise ValueError(f"a Kaldi file lacks {marker!r}")


def _read_kaldi_array(stream: BinaryIO) -> NDArray[np.floating]:
    """F or D for the precision, V or M for the rank, the sizes, and then the numbers."""
    precision, rank, _ = map(chr, stream.read(3))
    shape = [struct.unpack("<xi", stream.read(5))[0] for _ in range({"V": 1, "M": 2}[rank])]
    dtype = np.dtype({"F": "<f4", "D": "<f8"}[precision])
    return np.frombuffer(stream.read(dtype.itemsize * int(np.prod(shape))), dtype).reshape(shape)


def _normalize_rows(rows: NDArray[np.floating]) -> NDArray[np.floating]:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))
