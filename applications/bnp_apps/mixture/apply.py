"""Each row's cluster, component and log density."""

from pathlib import Path

from bnp_apps.common.io.csv_output import write_table
from bnp_apps.common.io.inputs import Input
from bnp_apps.common.io.numeric import Rows
from bnp_apps.common.io.records import append_record_columns
from bnp_apps.common.io.table_settings import TableSettings
from bnp_apps.mixture.definition import report_invalid_data
from bnp_apps.mixture.prepare import read_encoded_columns
from bnp_apps.mixture.records import Mixture


def apply_model(
    model: Mixture, inputs: list[Input], settings: TableSettings, directory: Path, threads: int
) -> None:
    rows = read_encoded_columns(inputs, model.columns, model.levels, settings, threads)
    write_rows(model, rows, directory, threads)


def write_rows(model: Mixture, rows: Rows, directory: Path, threads: int) -> None:
    with report_invalid_data(rows):
        memberships, log_densities = model.posterior.evaluate_rows(rows.values, threads)
    clusters = memberships.argmax(axis=1)
    components = model.posterior.assign_components(rows.values, clusters)
    for name, row_slice in rows.iterate_inputs():
        columns = {
            "cluster": clusters[row_slice],
            "probability": memberships[row_slice].max(axis=1),
            "log_density": log_densities[row_slice],
            "component": components[row_slice],
        }
        write_table(
            directory / f"{name}.rows.csv", append_record_columns(columns, rows.records[name])
        )
