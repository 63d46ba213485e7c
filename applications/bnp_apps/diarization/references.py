"""Reference turns (RTTM), and the regions to score (UEM)."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bnp_apps.common.io.inputs import Input, get_format_suffix
from bnp_apps.common.io.text import read_text
from bnp_apps.common.messages import InputError
from bnp_apps.diarization.recording import Turns
from bnp_apps.diarization.turns import format_rttm_id

_RTTM_REMEDY = "An RTTM line reads: SPEAKER recording 1 start duration <NA> <NA> speaker <NA> <NA>."
_UEM_REMEDY = "A UEM line reads: recording 1 start end."
_IGNORED_TYPES = {
    *("SPKR-INFO", "SEGMENT", "NO_RT_METADATA", "LEXEME", "NON-LEX", "NON-SPEECH"),
    *("FILLER", "EDIT", "IP", "SU", "CB", "A/P"),
}
_MAX_SECONDS = 1e7


class Span(NamedTuple):
    """An interval in seconds. In an RTTM file, one with no `speaker` is a NOSCORE region."""

    start: float
    end: float
    speaker: str = ""


class Reference(NamedTuple):
    """`turns.speaker` indexes `names`. With no `regions`, everything is scored."""

    turns: Turns
    names: list[str]
    regions: list[Span]


def read_rttm(path: Path, encoding: str = "utf-8") -> dict[str, list[Span]]:
    """Each recording's turns."""
    spans_by_name: dict[str, list[Span]] = {}
    for location, fields in _read_fields(path, encoding):
        if fields[0].upper() in _IGNORED_TYPES:
            continue
        is_turn = fields[0].upper() == "SPEAKER" and len(fields) >= 8
        if not is_turn and (fields[0].upper() != "NOSCORE" or len(fields) < 5):
            raise InputError(
                location, "expected a SPEAKER line with at least 8 fields", _RTTM_REMEDY
            )
        start, length = (_parse_seconds(field, location, _RTTM_REMEDY) for field in fields[3:5])
        # A name with spaces shifts the last two fields.
        speaker = " ".join(fields[7 : max(8, len(fields) - 2)]) if is_turn else ""
        spans_by_name.setdefault(fields[1], []).append(Span(start, start + length, speaker))
    return spans_by_name


def read_uem(path: Path, encoding: str = "utf-8") -> dict[str, list[Span]]:
    """Each recording's regions."""
    spans_by_name: dict[str, list[Span]] = {}
    for location, fields in _read_fields(path, encoding):
        if len(fields) != 4:
            raise InputError(location, f"the line has {len(fields)} fields", _UEM_REMEDY)
        start, end = (_parse_seconds(field, location, _UEM_REMEDY) for field in fields[2:])
        if end <= start:
            raise InputError(location, "the region does not end after it starts", _UEM_REMEDY)
        spans_by_name.setdefault(fields[0], []).append(Span(start, end))
    if not spans_by_name:
        raise InputError(path, "it names no region", _UEM_REMEDY)
    return spans_by_name


def find_references(
    inputs: Sequence[Input], references: Sequence[Input], encoding: str
) -> dict[str, Reference]:
    """By input name, for the inputs that have one."""
    regions = {
        input_file: read_uem(input_file.path, encoding)
        for input_file in references
        if _is_uem(input_file)
    }
    turns = {
        input_file: read_rttm(input_file.path, encoding)
        for input_file in references
        if not _is_uem(input_file)
    }
    spans_by_name = {}
    for input_file in inputs:
        if (spans := _match_spans(input_file, turns)) is not None:
            spans_by_name[input_file.name] = build_reference(
                spans, _match_spans(input_file, regions) or []
            )
    return spans_by_name


def build_reference(spans: Sequence[Span], regions: Sequence[Span] = ()) -> Reference:
    for start, end, _ in (span for span in spans if not span.speaker):
        # Each region is split around the NOSCORE region.
        parts = [
            (Span(low, max(low, min(high, start))), Span(min(high, max(low, end)), high))
            for low, high, _ in regions or [Span(0, _MAX_SECONDS)]
        ]
        regions = [part for part in chain(*parts) if part.end > part.start] or [Span(0, 0)]
    spans = sorted(span for span in spans if span.speaker and span.end > span.start)
    indices: dict[str, int] = {}
    speakers = np.array([indices.setdefault(span.speaker, len(indices)) for span in spans], int)
    starts, ends = np.array([span[:2] for span in spans], float).reshape(-1, 2).T
    turns = Turns(starts, ends, speakers, np.ones(len(spans)))
    return Reference(turns, list(indices), list(regions))


def _is_uem(reference: Input) -> bool:
    return get_format_suffix(reference.path) == ".uem"


def _match_spans(input_file: Input, files: dict[Input, dict[str, list[Span]]]) -> list[Span] | None:
    """A file about one recording is matched by its name, and others by their lines' names."""
    names = [
        format_rttm_id(name).casefold()
        for name in (input_file.name, input_file.path.stem, input_file.path.name)
    ]
    matches = []
    for file, recordings in files.items():
        matches_file_name = (
            len(recordings) <= 1 and format_rttm_id(file.path.stem).casefold() in names
        )
        directory = file.path.parent
        proximity = (
            directory == input_file.path.parent,
            directory.name == input_file.path.parent.name,
        )
        for key, spans in (recordings or {"": []}).items():
            if matches_file_name or key.casefold() in names:
                matches.append(
                    ((matches_file_name, *proximity, key.casefold() == names[0]), file.path, spans)
                )
    matches.sort(key=lambda match: match[0], reverse=True)
    if len(matches) > 1 and matches[0][0] == matches[1][0] and matches[0][2] != matches[1][2]:
        cause = f"both {matches[0][1]} and {matches[1][1]} describe it"
        raise InputError(input_file.path, cause, "Leave one of them out of `references`.")
    return matches[0][2] if matches else None


def _read_fields(path: Path, encoding: str) -> Iterator[tuple[str, list[str]]]:
    for line_number, line in enumerate(read_text(path, encoding).split("\n"), 1):
        fields = line.lstrip("\ufeff").split()
        if fields and not fields[0].startswith((";;", "#")):
            yield f"{path}, line {line_number}", fields


def _parse_seconds(field: str, location: str, remedy: str) -> float:
    try:
        seconds = float(field.replace(",", "."))
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < _MAX_SECONDS:
        raise InputError(location, f"{field[:40]!r} is not a time in seconds", remedy)
    return seconds
