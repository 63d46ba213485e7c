"""Labelled documents as word ids."""

import re
import unicodedata

import numpy as np

from bnp_apps.classify.records import Examples
from bnp_apps.classify.settings import LabelSettings
from bnp_apps.common.io.documents import read_document_table
from bnp_apps.common.io.inputs import Input
from bnp_apps.common.io.text import format_lines
from bnp_apps.common.io.word_ids import encode_corpus
from bnp_apps.common.messages import InputError, log_note
from bnp_core.arrays import Ints

MAX_CLASSES = 2000
_INTEGER_AS_FLOAT = re.compile(r"(-?\d+)\.0+")


def read_labelled(inputs: list[Input], settings: LabelSettings) -> tuple[list[str], list[str]]:
    """The text and the label of each document that has a label."""
    texts: list[str] = []
    labels: list[str] = []
    for input_file in inputs:
        columns = [settings.text_column, settings.label_column]
        table = read_document_table(input_file.path, settings, columns)
        file_texts, file_labels = map(table.get_labels, columns)
        texts += [text or "" for text, label in zip(file_texts, file_labels) if label]
        labels += filter(None, file_labels)
        if lines := [line for line, label in zip(table.lines.tolist(), file_labels) if not label]:
            log_note(
                f"{input_file.name}: {len(lines):,} documents are unlabelled (empty or NA), and "
                f"are left out ({format_lines(lines)})."
            )
    return texts, labels


def read_test(inputs: list[Input], settings: LabelSettings) -> tuple[list[str], list[str]]:
    """As `read_labelled`, skipping the files that have no label column."""
    labelled_inputs = []
    for input_file in inputs:
        try:
            read_document_table(
                input_file.path, settings, [settings.text_column, settings.label_column]
            )
            labelled_inputs.append(input_file)
        except InputError:  # `apply` reports any other error in the file
            log_note(f"{input_file.name} has no {settings.label_column}, so it is not scored.")
    return read_labelled(labelled_inputs, settings)


def encode_labels(labels: list[str], classes: list[str]) -> Ints:
    """Each label's index in `classes`, or -1."""
    class_indices = {_normalize_label(name): index for index, name in enumerate(classes)}
    indices = {label: class_indices.get(_normalize_label(label), -1) for label in set(labels)}
    return np.array([indices[label] for label in labels], np.int64)


def prepare_documents(inputs: list[Input], settings: LabelSettings, threads: int) -> Examples:
    texts, labels = read_labelled(inputs, settings)
    # Of equivalent labels, the shortest names the class.
    longest_first = sorted(set(labels), key=lambda label: (-len(label), label))
    classes = sorted({_normalize_label(label): label for label in longest_first}.values())
    if not 2 <= len(classes) <= MAX_CLASSES:
        remedy = f"Give 2 to {MAX_CLASSES:,}, and check `label_column`."
        raise InputError(inputs[0].path, f"there are {len(classes):,} classes", remedy)
    spellings: dict[str, str] = {}
    for name in classes:
        if (other := spellings.setdefault(name.casefold().rstrip("."), name)) != name:
            log_note(f"{other!r} and {name!r} are separate classes; check whether one is a typo.")
    vocabulary, corpus = encode_corpus(texts, threads=threads)
    if not vocabulary:
        raise InputError(inputs[0].path, "the documents contain no words", "Check `text_column`.")
    return Examples(vocabulary, classes, corpus, encode_labels(labels, classes))


def _normalize_label(label: str) -> str:
    """1.0 equals 1, and composed accents equal decomposed ones."""
    match = _INTEGER_AS_FLOAT.fullmatch(label)
    return match[1] if match else unicodedata.normalize("NFKC", label)
