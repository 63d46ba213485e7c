"""Documents from text files, tables, JSON Lines and LDA-C."""

import re
from pathlib import Path

import numpy as np

from bnp_apps.common.io.documents import read_document_table, read_numbered_lines
from bnp_apps.common.io.inputs import Input, get_format_suffix
from bnp_apps.common.io.records import RecordIndex, index_records
from bnp_apps.common.messages import InputError
from bnp_apps.common.timing import time_stage
from bnp_apps.topics.settings import LDAC_SUFFIXES, RECORD_SUFFIXES, DocumentSettings
from bnp_core.arrays import Ints

MAX_WORD_IDS, MAX_TOKENS = 2_000_000, 500_000_000
_LDAC_LINE = re.compile(r"\d{1,9}(\s+\d{1,9}:\d{1,9})*", re.ASCII)


def is_ldac(inputs: list[Input]) -> bool:
    """Whether the inputs are LDA-C files."""
    matches = [get_format_suffix(input_file.path) in LDAC_SUFFIXES for input_file in inputs]
    if len(set(matches)) > 1:
        cause = "LDA-C files cannot be mixed with text"
        raise InputError(inputs[matches.index(True)].path, cause, "Give only one format.")
    return matches[0]


def has_plain_text(inputs: list[Input]) -> bool:
    return any(get_format_suffix(input_file.path) not in RECORD_SUFFIXES for input_file in inputs)


@time_stage("read")
def read_documents(
    inputs: list[Input], unit: str, settings: DocumentSettings
) -> tuple[list[str], dict[str, RecordIndex]]:
    """Every document's text, and each input's records. `unit` applies to plain text."""
    texts, records = [], {}
    for input_file in inputs:
        if has_plain_text([input_file]):
            documents = _split_text(input_file.path, unit, settings.encoding)
            texts += list(map("\n".join, documents.values()))
            records[input_file.name] = RecordIndex(np.array(list(documents)))
        else:
            table = read_document_table(input_file.path, settings, [settings.text_column])
            texts += [text or "" for text in table.get_labels(settings.text_column)]
            records[input_file.name] = index_records(table, [settings.text_column])
    return texts, records


@time_stage("read")
def read_ldac_files(
    inputs: list[Input], encoding: str
) -> tuple[list[Ints], dict[str, RecordIndex]]:
    """Every document's word ids, and each input's records."""
    files = {input_file.name: read_ldac(input_file.path, encoding) for input_file in inputs}
    records = {name: RecordIndex(np.array(list(documents))) for name, documents in files.items()}
    return [ids for documents in files.values() for ids in documents.values()], records


def read_ldac(path: Path, encoding: str) -> dict[int, Ints]:
    """Each document's tokens, by line number. A line is `number_of_types id:count …`."""
    documents: dict[int, Ints] = {}
    token_count = 0
    remedy = "An LDA-C line is the number of pairs, then that many id:count."
    for line, text in read_numbered_lines(path, encoding).items():
        location = f"{path}, line {line}"
        if not _LDAC_LINE.fullmatch(text):
            raise InputError(location, "this is not LDA-C", remedy)
        numbers = np.array(text.replace(":", " ").split(), np.int64)
        ids, counts = numbers[1::2], numbers[2::2]
        if numbers[0] != len(ids):
            raise InputError(location, f"it declares {numbers[0]} pairs and has {len(ids)}", remedy)
        token_count += int(counts.sum())
        if ids.max(initial=0) >= MAX_WORD_IDS or token_count > MAX_TOKENS:
            cause = f"the limits are {MAX_WORD_IDS:,} word ids and {MAX_TOKENS:,} tokens"
            raise InputError(location, cause, "Use a smaller vocabulary or a sample.")
        documents[line] = np.repeat(ids.astype(np.uint32), counts)
    return documents


def _split_text(path: Path, unit: str, encoding: str) -> dict[int, list[str]]:
    """Each document's lines, by its first line number."""
    documents: dict[int, list[str]] = {}
    lines = read_numbered_lines(path, encoding)
    for line, text in lines.items():
        if not documents or unit == "line" or (unit == "paragraph" and line - 1 not in lines):
            document = documents[line] = []
        document.append(text)
    return documents
