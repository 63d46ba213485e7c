"""The implementation of `bnp_apps.diarization.diarize`."""

import tempfile
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import soundfile

from bnp_apps.common.io.inputs import Input, find_inputs
from bnp_apps.diarization import transcripts
from bnp_apps.diarization.apply import diarize_input
from bnp_apps.diarization.finish import enrol_speakers, link_recording
from bnp_apps.diarization.pipeline import PIPELINE

_MAX_CHANNELS = 64


@dataclass(frozen=True)
class DiarizationResult:
    """The tables of NAME.turns.csv, NAME.speakers.csv and NAME.speaker_count.csv.

    `transcript` holds the contents of NAME.transcript.json, if `transcripts` was given.
    """

    turns: pd.DataFrame
    speakers: pd.DataFrame
    speaker_count: pd.DataFrame
    transcript: transcripts.Transcript | None


def diarize_audio(audio: Any, sample_rate: int | None, given: dict[str, Any]) -> DiarizationResult:
    threads = given.pop("threads", 1)
    values = PIPELINE.resolve_settings(given, Path(), "diarize()")
    settings = PIPELINE.select_settings("apply", values)
    known_speakers = enrol_speakers([], settings, threads)
    with tempfile.TemporaryDirectory() as scratch:
        if isinstance(audio, str | PathLike):
            source, *extra_sources = find_inputs([str(audio)], Path(), PIPELINE.suffixes)
            if extra_sources:
                raise ValueError(
                    f"audio must name one recording; got {1 + len(extra_sources)}: {audio}."
                )
        else:
            source = Input("audio", Path(scratch, "audio.w64"))
            _write_samples(source.path, np.asarray(audio), sample_rate)
        diarization = diarize_input(settings, threads, source)
    _, tables = link_recording(diarization, known_speakers, settings)
    transcript = None
    for path in transcripts.match_transcripts([source.name], settings).values():
        transcript = transcripts.read_transcript(path, settings.encoding)
        transcripts.assign_speakers(transcript, tables.turns, path)
    turns, speakers, speaker_count = map(pd.DataFrame, tables)
    return DiarizationResult(turns, speakers, speaker_count, transcript)


def _write_samples(path: Path, samples: Any, sample_rate: int | None) -> None:
    if sample_rate is None or not sample_rate >= 1:
        raise ValueError(f"sample_rate must be positive when audio is an array; got {sample_rate}.")
    if samples.ndim == 2 and samples.shape[0] < samples.shape[1]:
        samples = samples.T
    is_numeric = samples.dtype.kind in "fiu"
    if not is_numeric or samples.ndim not in (1, 2) or samples[:1].size > _MAX_CHANNELS:
        raise ValueError(
            "audio must be numeric with shape (n_samples,) or (n_samples, n_channels); "
            f"got {samples.dtype} with shape {samples.shape}."
        )
    if samples.dtype.kind != "f":
        limits = np.iinfo(samples.dtype)
        half_range = (limits.max - limits.min + 1) / 2
        samples = (samples - (limits.min + half_range)) / min(half_range, 2.0**31)
    soundfile.write(path, samples.astype(np.float32), round(sample_rate), "FLOAT")
