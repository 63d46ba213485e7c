"""Transcripts: Whisper or WhisperX JSON, SRT and VTT in; the same out, with speakers."""

import html
import json
import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from bnp_apps.common.io.inputs import find_inputs, get_format_suffix
from bnp_apps.common.io.json_output import write_json
from bnp_apps.common.io.text import read_text
from bnp_apps.common.messages import InputError, log_note
from bnp_apps.diarization.settings import FinishSettings

# Whisper's layout: `segments`, each with `start`, `end`, `text` and optionally `words`.
Transcript: TypeAlias = dict[str, Any]
Segment: TypeAlias = dict[str, Any]

# In order of preference: Whisper writes all three, and only its JSON has word times.
_SUFFIXES = (".json", ".vtt", ".srt")
_TIME = r"(?:(\d+):)?(\d\d?):(\d\d?)(?:[,.](\d+))?"
_TIMING_LINE = re.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}(?:\s.*)?")
_MARKUP = re.compile(r"</?(?:[biucv]|font|lang|ruby|rt|[\d:.]+)(?:[ .][^>]*)?>")
_JSON_REMEDY = "Expected Whisper's JSON: `segments`, each with `start`, `end` and `text`."


def match_transcripts(names: Sequence[str], settings: FinishSettings) -> dict[str, Path]:
    """Each recording's transcript, named NAME.SUFFIX or, say, NAME.en.SUFFIX."""
    given = settings.transcripts
    if not given:
        return {}
    entries = given if isinstance(given, list) else [given]
    paths = [source.path for source in find_inputs(map(str, entries), Path(), _SUFFIXES)]
    if len(names) == 1 and paths == entries[:1]:
        return {names[0]: paths[0]}
    ranks = {suffix: rank for rank, suffix in enumerate(_SUFFIXES)}
    paths.sort(key=lambda path: (ranks.get(get_format_suffix(path), len(ranks)), len(path.name)))
    matches: dict[str, Path] = {}
    for path in paths:
        prefixes = [
            name for name in names if path.name.casefold().startswith(f"{name}.".casefold())
        ]
        if prefixes:
            matches.setdefault(max(prefixes, key=len), path)
    if unmatched := [name for name in names if name not in matches]:
        log_note(f"No transcript has the name of: {', '.join(unmatched[:20])}.")
    return matches


def read_transcript(path: Path, encoding: str) -> Transcript:
    text = read_text(path, encoding)
    if get_format_suffix(path) == ".json":
        return _parse_json(text, path)
    return {"segments": _parse_cues(text, path)}


def assign_speakers(transcript: Transcript, turns: dict[str, Any], path: Path) -> None:
    """Set `speaker` on each segment and word, and split segments where it changes.

    `turns` holds the columns of NAME.turns.csv. A span gets the speaker who overlaps it most, or
    else the nearest one. Segments without word times stay whole.
    """
    names, speakers = np.unique(turns["speaker"], return_inverse=True)

    def score_speakers(span: Segment) -> Any:
        overlaps = np.minimum(turns["end"], span["end"]) - np.maximum(turns["start"], span["start"])
        if overlaps.max() > 0:
            return np.bincount(speakers, overlaps.clip(0))
        return 1e-3 * (np.arange(len(names)) == speakers[overlaps.argmax()])

    if not len(names) or not transcript["segments"]:
        log_note(f"{path.name}: it or its recording is empty, so no speakers were assigned.")
        return
    segments: list[Segment] = []
    for segment in transcript["segments"]:
        segment_scores, words = score_speakers(segment), segment.get("words") or []
        speaker = segment["speaker"] = str(names[segment_scores.argmax()])
        # Where two people overlap a word equally, the segment's main speaker has it.
        scores = [score_speakers(word) + 1e-6 * segment_scores for word in words if _is_timed(word)]
        timed_speakers = [str(names[word_scores.argmax()]) for word_scores in scores][::-1]
        speaker = timed_speakers[-1] if timed_speakers else speaker
        for word in words:  # WhisperX leaves numerals without times
            speaker = word["speaker"] = timed_speakers.pop() if _is_timed(word) else speaker
        segments += _split_segment(segment) if words else [segment]
    for index, segment in enumerate(segments):
        if "id" in segment and len(segments) > len(transcript["segments"]):
            segment["id"] = index
    transcript["segments"] = segments
    for key in transcript.keys() & {"word_segments", "words"}:
        transcript[key] = [word for segment in segments for word in segment.get("words") or []]


def write_transcript(directory: Path, name: str, transcript: Transcript) -> None:
    write_json(directory / f"{name}.transcript.json", transcript)
    srt, vtt = [], ["WEBVTT\n\n"]
    for number, segment in enumerate(transcript["segments"], 1):
        timing = " --> ".join(_format_timestamp(segment[key]) for key in ("start", "end"))
        text, speaker = " ".join(segment["text"].split()), segment.get("speaker")
        label, voice = (
            (f"[{speaker}]: ", f"<v {html.escape(speaker, False)}>") if speaker else ("", "")
        )
        srt.append(f"{number}\n{timing.replace('.', ',')}\n{label}{text}\n\n")
        vtt.append(f"{timing}\n{voice}{html.escape(text, False)}\n\n")
    for suffix, cues in (("srt", srt), ("vtt", vtt)):
        (directory / f"{name}.transcript.{suffix}").write_text("".join(cues), "utf-8", "replace")


def _is_timed(span: Segment) -> bool:
    times = span.get("start"), span.get("end")
    return all(isinstance(time, int | float) and 0 <= time < 1e7 for time in times)


def _split_segment(segment: Segment) -> list[Segment]:
    runs = [list(run) for _, run in groupby(segment["words"], lambda word: word["speaker"])]
    if len(runs) == 1:
        return [segment | {"speaker": runs[0][0]["speaker"]}]
    # Whisper's words carry their spaces, WhisperX's do not, and some languages have none.
    texts = [word["word"] for word in segment["words"]]
    separator = " " if " " in segment["text"].strip() and " " not in "".join(texts) else ""
    parts = []
    for words in runs:
        timed = list(filter(_is_timed, words))
        part = {key: value for key, value in segment.items() if key != "tokens"}
        part |= {"start": timed[0]["start"], "end": timed[-1]["end"], "words": words}
        text = separator.join(word["word"] for word in words)
        parts.append(part | {"text": text, "speaker": words[0]["speaker"]})
    return parts


def _parse_json(text: str, path: Path) -> Transcript:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}", error.msg, _JSON_REMEDY) from None
    transcript = document if isinstance(document, dict) else {"segments": document}
    if not isinstance(segments := transcript.get("segments"), list):
        raise InputError(path, "it has no list of segments", _JSON_REMEDY)
    for number, segment in enumerate(segments, 1):
        if not (
            isinstance(segment, dict)
            and _is_timed(segment)
            and isinstance(segment.get("text"), str)
        ):
            raise InputError(
                f"{path}, segment {number}", "a field is missing or invalid", _JSON_REMEDY
            )
    for holder in (transcript, *segments):
        words = holder.get("words") or []
        for word in words if isinstance(words, list) else [None]:
            # whisper-timestamped calls it `text`.
            if not isinstance(word, dict) or not isinstance(
                word.setdefault("word", word.get("text")), str
            ):
                raise InputError(
                    path, f"{str(word)[:60]} is not a word with its text", _JSON_REMEDY
                )
    if segments and not any(segment.get("words") for segment in segments):
        # OpenAI's API lists the words beside the segments.
        starts, index = np.array([segment["start"] for segment in segments]), 0
        for word in transcript.get("words") or []:
            if _is_timed(word):
                index = max(0, int(starts.searchsorted((word["start"] + word["end"]) / 2)) - 1)
            segments[index].setdefault("words", []).append(word)
    return transcript


def _parse_cues(text: str, path: Path) -> list[Segment]:
    segments: list[Segment] = []
    lines, is_in_cue = text.split("\n"), False
    is_vtt = text.lstrip().startswith("WEBVTT")
    for number, (line, next_line) in enumerate(zip(lines, [*lines[1:], ""]), 1):
        if match := _TIMING_LINE.fullmatch(line):
            start, end = (
                3600 * int(hours) + 60 * int(minutes) + float(f"{seconds}.{fraction}")
                for hours, minutes, seconds, fraction in (
                    match.groups("0")[:4],
                    match.groups("0")[4:],
                )
            )
            segments.append({"start": round(start, 3), "end": round(end, 3), "text": ""})
            is_in_cue = True
        elif re.match(r"\s*\d[\d:,.\s]*-+>", line):
            remedy = "Expected 00:00:01,000 --> 00:00:02,500."
            raise InputError(f"{path}, line {number}", "the cue's times are invalid", remedy)
        elif not line or (line.strip().isdigit() and "-->" in next_line):
            # In SRT, text after an empty line still belongs to the cue.
            is_in_cue = is_in_cue and not is_vtt
        elif is_in_cue:
            plain = _MARKUP.sub("", line).strip()
            plain = html.unescape(plain) if is_vtt else plain
            segments[-1]["text"] = f"{segments[-1]['text']} {plain}".strip()
    if not segments and text.strip() and not is_vtt:
        raise InputError(path, "it has no subtitle cues", "Give Whisper JSON, SRT or VTT.")
    return segments


def _format_timestamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
