"""Documents' topic proportions and themes: NAME.documents.csv and NAME.themes.csv."""

from pathlib import Path

import numpy as np

from bnp_apps.common.io.csv_output import write_table
from bnp_apps.common.io.inputs import Input
from bnp_apps.common.io.records import RecordIndex, append_record_columns
from bnp_apps.common.messages import log_note
from bnp_apps.topics.encode import encode_inputs
from bnp_apps.topics.records import TopicModel, iterate_inputs
from bnp_apps.topics.settings import DocumentSettings
from bnp_core.arrays import Floats
from bnp_core.models.hdp_topics.fold_in import fold_in


def apply_model(
    model: TopicModel,
    inputs: list[Input],
    settings: DocumentSettings,
    directory: Path,
    threads: int,
) -> None:
    corpus, records = encode_inputs(inputs, model.encoding, settings)
    write_proportions(directory, records, fold_in(model.topics, corpus, threads=threads))
    if model.overview:
        write_themes(directory, records, model.overview.themes.compute_probabilities(corpus))
    else:
        log_note("This model was saved without themes; fit it again to get them.")


def write_proportions(
    directory: Path, records: dict[str, RecordIndex], proportions: Floats
) -> None:
    for name, index, rows in iterate_inputs(records, proportions):
        columns = {f"topic_{topic}": column for topic, column in enumerate(rows.T)}
        output = append_record_columns({"document": np.arange(len(rows)), **columns}, index)
        write_table(directory / f"{name}.documents.csv", output)


def write_themes(directory: Path, records: dict[str, RecordIndex], probabilities: Floats) -> None:
    for name, index, rows in iterate_inputs(records, probabilities):
        columns = {
            "document": np.arange(len(rows)),
            "theme": rows.argmax(axis=1),
            "probability": rows.max(axis=1),
        }
        write_table(directory / f"{name}.themes.csv", append_record_columns(columns, index))
