"""Documents from tables and JSON Lines, and their words."""

import json
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import regex

from bnp_apps.common.io.inputs import get_format_suffix
from bnp_apps.common.io.table import Table
from bnp_apps.common.io.table_settings import TableSettings
from bnp_apps.common.io.tables import read_table
from bnp_apps.common.io.text import read_text
from bnp_apps.common.messages import InputError

JSON_SUFFIXES = (".jsonl", ".ndjson")
# `re` would split words at combining marks, which many scripts use.
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:'\p{L}[\p{L}\p{M}]*)*")


def normalize_text(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower().replace("’", "'")


def split_words(text: str) -> list[str]:
    """Words of two or more letters, in lower case and without a final 's."""
    if text.isascii() and text.isalpha():  # the common case in `encode_corpus`
        return [text.lower()] if len(text) > 1 else []
    words = (word.removesuffix("'s") for word in _WORD.findall(normalize_text(text)))
    return [word for word in words if len(word) > 1]


def read_document_table(path: Path, settings: TableSettings, required: Sequence[str]) -> Table:
    """A table, or JSON Lines as one. Every JSON object must have the first `required` key."""
    if get_format_suffix(path) not in JSON_SUFFIXES:
        return read_table(path, settings, required)
    records = {
        line: _parse_json_record(text, required[0], f"{path}, line {line}")
        for line, text in read_numbered_lines(path, settings.encoding).items()
    }
    keys = list(dict.fromkeys([*next(iter(records.values())), *map(str.casefold, required)]))
    for key in required:
        if not any(key.casefold() in record for record in records.values()):
            raise InputError(path, f"no object has the key {key!r}", "Check the column settings.")
    rows = [(line, [record.get(key, "") for key in keys]) for line, record in records.items()]
    return Table.from_rows(path, keys, rows, settings=settings)


def read_numbered_lines(path: Path, encoding: str) -> dict[int, str]:
    """The non-blank lines, by line number from 1."""
    numbered_lines = enumerate(map(str.strip, read_text(path, encoding).split("\n")), 1)
    if lines := {number: line for number, line in numbered_lines if line}:
        return lines
    raise InputError(path, "it contains no text", "Leave it out, or check the export.")


def _parse_json_record(text: str, text_key: str, location: str) -> dict[str, str]:
    """The object's scalar members as text, by lower-case key. Null and NaN are empty."""
    remedy = f"Write one JSON object per line, with the key {text_key}."
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(location, "this is not a line of JSON", remedy) from None
    record = {
        key.strip().casefold(): "" if value is None or value != value else str(value)
        for key, value in (parsed.items() if isinstance(parsed, dict) else ())
        if not isinstance(value, list | dict)
    }
    if text_key.casefold() not in record:
        raise InputError(location, f"there is no text under {text_key!r}", remedy)
    return record
