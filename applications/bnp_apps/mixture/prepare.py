"""Select the columns to model, and read them as numbers."""

from dataclasses import replace

import numpy as np

from bnp_apps.common.io.cells import build_cells
from bnp_apps.common.io.inputs import Input
from bnp_apps.common.io.numeric import Rows, read_columns, read_numeric_columns
from bnp_apps.common.io.records import is_identifier
from bnp_apps.common.io.table import Table
from bnp_apps.common.io.table_settings import TableSettings
from bnp_apps.common.io.tables import read_tables
from bnp_apps.common.messages import InputError
from bnp_apps.mixture.records import EncodedRows
from bnp_apps.mixture.settings import PrepareSettings
from bnp_core.arrays import Floats

MAX_COLUMNS = 200
# By default a text column is modelled if it has few values, each repeated on average.
_MAX_LEVELS, _MIN_REPEATS = 20, 4


def prepare_rows(inputs: list[Input], settings: PrepareSettings, threads: int) -> EncodedRows:
    tables = read_tables(inputs, settings)
    first_table = next(iter(tables.values()))
    for table in tables.values() if settings.label_column else ():
        table.get_column_index(settings.label_column or "")  # fail before sampling if it is absent

    def get_skip_reason(column: str, values: Floats) -> str | None:
        if settings.label_column and column.casefold() == settings.label_column.casefold():
            return "label_column"
        return None if np.fmin.reduce(values) < np.fmax.reduce(values) else "constant"

    levels = _find_levels(list(tables.values()), settings.columns)
    tables = {name: _encode_text(table, levels) for name, table in tables.items()}
    if settings.columns:
        rows = read_columns(tables, settings.columns, threads)
    else:
        rows = read_numeric_columns(tables, threads, get_skip_reason)
    if len(rows.columns) > MAX_COLUMNS:
        cause = f"there are {len(rows.columns):,} columns, and the limit is {MAX_COLUMNS}"
        raise InputError(first_table.path, cause, "Set `columns`, or take principal components.")
    for column, values in zip(rows.columns, rows.values.T):
        if np.isnan(values).all() or np.nanmin(values) == np.nanmax(values):
            cause = f"{column} has fewer than two distinct values"
            raise InputError(first_table.path, cause, "Remove it from `columns`.")
    levels = {column: values for column, values in levels.items() if column in rows.columns}
    return EncodedRows(rows.columns, rows.values, rows.sizes, rows.records, levels)


def read_encoded_columns(
    inputs: list[Input],
    columns: list[str],
    levels: dict[str, list[str]],
    settings: TableSettings,
    threads: int = 1,
) -> Rows:
    """Read new inputs with the columns and the text levels of the training data."""
    tables = read_tables(inputs, settings)
    return read_columns(
        {name: _encode_text(table, levels) for name, table in tables.items()}, columns, threads
    )


def _find_levels(tables: list[Table], columns: list[str] | None) -> dict[str, list[str]]:
    """Return the distinct values of each text column among `columns`, or of each eligible one."""
    levels, first_table = {}, tables[0]
    for column in columns or first_table.columns:
        if (
            not column
            or first_table.is_numeric(column)
            or (not columns and is_identifier(first_table, column))
        ):
            continue
        labels = [label for table in tables for label in table.get_labels(column) if label]
        distinct = sorted(set(labels))
        if columns or 0 < len(distinct) <= min(_MAX_LEVELS, len(labels) / _MIN_REPEATS):
            levels[column] = distinct
    return levels


def _encode_text(table: Table, levels: dict[str, list[str]]) -> Table:
    """Replace text by its index in `levels`; an unseen value gets the next index."""
    column_cells = list(table.column_cells)
    for column, values in levels.items():
        # The exponent keeps an index from matching an entry of `missing_values`.
        codes = {value: f"{index}e0" for index, value in enumerate(values)} | {"": ""}
        cells = [codes.get(label or "", f"{len(values)}e0") for label in table.get_labels(column)]
        column_cells[table.get_column_index(column)] = build_cells(cells)
    return replace(table, column_cells=column_cells) if levels else table
