"""An audio player for the report, with a button for each turn or transcript segment."""

import base64
import io
from pathlib import Path

import numpy as np
import soundfile
import soxr
from markupsafe import Markup

from bnp_apps.common.report.plots import GREY, get_colour
from bnp_apps.common.report.templating import render_template
from bnp_apps.diarization.audio import SAMPLE_RATE, AudioReader

# Telephone quality: about 7 MB an hour.
_PLAYER_RATE = 8000


def render_player(
    path: Path, entries: list[tuple[float, str, str]], names: list[str], embed: bool
) -> Markup:
    """A button for each (start, speaker, text). `embed` inlines the audio in place of a link."""
    colours = {name: get_colour(index) for index, name in enumerate(names)}
    rows = [
        (start, format_clock_time(start), colours.get(speaker, GREY), speaker, text)
        for start, speaker, text in entries
    ]
    return render_template(
        "player.html",
        "bnp_apps.diarization",
        source=_encode_mp3_uri(path) if embed else path.as_uri(),
        entries=rows,
        has_text=any(text for _, _, text in entries),
    )


def format_clock_time(seconds: float) -> str:
    minutes, remainder = divmod(int(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{remainder:02}"
        if minutes >= 60
        else f"{minutes}:{remainder:02}"
    )


def _encode_mp3_uri(path: Path) -> str:
    resampler = soxr.ResampleStream(SAMPLE_RATE, _PLAYER_RATE, 1)
    samples = np.concatenate([resampler.resample_chunk(block) for block in AudioReader(path)])
    samples *= 0.9 / max(float(np.abs(samples).max(initial=0)), 1e-3)
    stream = io.BytesIO()
    # A constant bit rate keeps seeking exact.
    options = {"format": "MP3", "bitrate_mode": "CONSTANT", "compression_level": 0.85}
    soundfile.write(stream, samples, _PLAYER_RATE, **options)
    return "data:audio/mpeg;base64," + base64.b64encode(stream.getvalue()).decode()
