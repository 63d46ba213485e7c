"""Columns of numbers and dates."""

from collections.abc import Iterable

import numpy as np

from bnp_apps.common.io.dates import parse_dates
from bnp_apps.common.io.numeric import validate_values
from bnp_apps.common.io.table import Table
from bnp_apps.common.io.text import format_lines
from bnp_apps.common.messages import log_note
from bnp_core.arrays import Floats

_SECONDS_PER_YEAR = 365.2425 * 86_400


def read_values(
    table: Table, columns: list[str], dates: list[str], date_format: str | None
) -> Floats:
    """Return rows × columns, with dates in years and NaN for missing cells."""
    values = np.empty((len(table), len(columns)))
    for index, name in enumerate(columns):
        if name in dates:
            values[:, index] = 1970 + parse_dates(table, name, date_format) / _SECONDS_PER_YEAR
        else:
            values[:, index] = table.parse_numbers(name, allow_missing=True)
    validate_values({"": table}, columns, values)
    return values


def read_complete_rows(
    tables: Iterable[Table], columns: list[str], dates: list[str], date_format: str | None
) -> tuple[Floats, Floats]:
    """Return the inputs and targets of the rows that have all `columns`; the target is last."""
    blocks: list[Floats] = [np.zeros((0, len(columns)))]
    for table in tables:
        values = read_values(table, columns, dates, date_format)
        is_incomplete = np.isnan(values).any(axis=1)
        blocks.append(values[~is_incomplete])
        if is_incomplete.any():
            log_note(
                f"{table.path}: {is_incomplete.sum():,} rows with a missing input or target are "
                f"excluded ({format_lines(table.lines[is_incomplete])})."
            )
    rows = np.concatenate(blocks)
    return rows[:, :-1], rows[:, -1]
