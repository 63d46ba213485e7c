"""Each row's predicted mean and 95% interval."""

from pathlib import Path

import numpy as np

from bnp_apps.common.io.csv_output import write_table
from bnp_apps.common.io.inputs import Input
from bnp_apps.common.io.records import append_record_columns, index_records
from bnp_apps.common.io.tables import read_tables
from bnp_apps.common.io.text import format_lines
from bnp_apps.common.messages import log_note
from bnp_apps.regression.read import read_values
from bnp_apps.regression.saved_format import Regression
from bnp_apps.regression.settings import DateSettings


def apply_model(
    model: Regression, inputs: list[Input], settings: DateSettings, directory: Path, threads: int
) -> None:
    """Write NAME.predictions.csv, with a row for every record."""
    data = model.data
    # Dates identify the rows of a forecast, so they are copied like identifiers.
    measured_columns = {*data.columns, data.target} - set(data.dates)
    for name, table in read_tables(inputs, settings).items():
        values = read_values(table, data.columns, data.dates, settings.date_format)
        is_complete, predictions = ~np.isnan(values).any(axis=1), np.full((3, len(table)), np.nan)
        predictions[:, is_complete] = model.predict_targets(
            values[is_complete], threads
        ).summarize()
        if not is_complete.all():
            lines = format_lines(table.lines[~is_complete])
            log_note(f"{table.path}: rows with a missing input have no prediction ({lines}).")
        columns = dict(zip(("mean", "lower", "upper"), predictions))
        output = append_record_columns(columns, index_records(table, measured_columns))
        write_table(directory / f"{name}.predictions.csv", output)
