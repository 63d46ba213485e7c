"""Each document's most probable class: NAME.predictions.csv."""

from pathlib import Path
from typing import Any

import numpy as np

from bnp_apps.classify.records import Classifier
from bnp_apps.classify.settings import ApplySettings
from bnp_apps.common.io.csv_output import write_table
from bnp_apps.common.io.documents import read_document_table
from bnp_apps.common.io.inputs import Input
from bnp_apps.common.io.records import append_record_columns, index_records
from bnp_apps.common.io.text import format_lines
from bnp_apps.common.io.word_ids import encode_corpus
from bnp_apps.common.messages import log_note


def apply_model(
    model: Classifier, inputs: list[Input], settings: ApplySettings, directory: Path, threads: int
) -> None:
    for input_file in inputs:
        name, column = input_file.name, settings.text_column
        table = read_document_table(input_file.path, settings, [column])
        texts = table.get_labels(column)
        if (is_empty := np.array([not text for text in texts])).any():
            log_note(
                f"{name}: empty documents get no label ({format_lines(table.lines[is_empty])})."
            )
        records = index_records(table, [column]).exclude_results(is_empty)
        _, corpus = encode_corpus(list(filter(None, texts)), model.vocabulary, threads)
        if len(lines := records.result_lines[corpus.lengths == 0]):
            log_note(
                f"{name}: {len(lines):,} documents have no word that was seen in training, so the "
                f"class sizes decide their label ({format_lines(lines)})."
            )
        is_calibrated = settings.rule == "calibrated"
        probabilities = model.rates.compute_probabilities(corpus, is_calibrated, threads)
        columns: dict[str, Any] = {
            "label": [model.classes[index] for index in probabilities.argmax(axis=1)],
            "probability": probabilities.max(axis=1),
        }
        write_table(directory / f"{name}.predictions.csv", append_record_columns(columns, records))
