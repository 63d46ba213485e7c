"""Find the summary rows that spreadsheets add to a table."""

import re

import numpy as np

from bnp_apps.common.io.cells import is_number, match_cells
from bnp_apps.common.io.table import Table
from bnp_apps.common.io.text import format_lines
from bnp_apps.common.messages import InputError, log_note

_SUMMARY_LABEL = (
    r"(?:(?:grand |sub-?)?totals?|sum|mean|average|avg|median|summe|gesamt|insgesamt|mittelwert"
    r"|totale|totaal|somme|suma|итого|合计|合計)(?: ?[:(].*)?"
)
_MAX_SUMMARY_ROWS, _MIN_SUMMED_ROWS = 4, 5


def exclude_totals(table: Table) -> Table:
    """Exclude rows labelled as totals at either end, or a last row that sums the others."""
    is_summary = np.zeros(len(table), bool)
    for cells in table.column_cells:
        end_cells = [*cells[:1].to_pylist(), *cells[-1:].to_pylist()]
        if any(re.fullmatch(_SUMMARY_LABEL, cell, re.IGNORECASE) for cell in end_cells):
            is_match = match_cells(cells, _SUMMARY_LABEL)
            # A label that also occurs among the data is a category.
            first_trailing_index = len(table) - int(is_match[::-1].argmin())
            if not is_match[1:first_trailing_index].any() and is_match.sum() <= _MAX_SUMMARY_ROWS:
                is_summary |= is_match
    if not is_summary.any():
        is_summary[-1] = _is_last_row_sum(table)
    if not is_summary.any() or is_summary.all():
        return table
    if not any(map(table.is_numeric, range(len(table.columns)))):
        return table
    log_note(
        f"{table.path.name}: totals are not modelled: {format_lines(table.lines[is_summary])}."
    )
    return table.exclude_rows(is_summary)


def _is_last_row_sum(table: Table) -> bool:
    """Whether every number in the last row is its column's sum, and not by coincidence."""
    if len(table) <= _MIN_SUMMED_ROWS:
        return False
    is_outlier = False
    for index, cells in enumerate(table.column_cells):
        if not is_number(cells[-1].as_py()):
            continue
        try:
            values = table.parse_numbers(index, allow_missing=True)
        except InputError:
            return False
        summands = np.nan_to_num(values[:-1])
        if not np.isclose(values[-1], summands.sum(), rtol=1e-4, atol=0):
            return False
        is_outlier |= abs(values[-1]) > 2 * np.abs(summands).max()
    return bool(is_outlier)
