"""Align an output with its input: one row for each record, with its line and identifiers."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from bnp_apps.common.io.cells import convert_to_numpy, match_cells
from bnp_apps.common.io.table import Table
from bnp_core.arrays import Array, Bools, Ints

OutputColumns = Mapping[str, Sequence[Any] | Array]
_IDENTIFIER_NAME = re.compile(
    r"(?i:|(.*[ _.-])?(id|uuid|identifier)|id[ _.-].*|index|row|rownames|unnamed: \d+"
    r"|__index_level_\d+__)|.*[a-z](ID|Id)"
)
# These also name measurements, so a numeric column must have distinct integers as well.
_POSSIBLE_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[ _.-])?(number|no\.?|nr\.?|num|#|code|key|name|ref|serial)|customer|client|account"
    r"|patient|subject|participant|respondent|student|employee|user|sample|specimen|record|case"
    r"|order|invoice|item|sku|barcode|accession|phone|zip|file|filename|title|url"
    r"|(customer|user|patient|subject|sample|doc|record|item|order|p|u)id)"
    r"|.*[a-z](Number|No|Nr|Code|Key|Name)"
)
# Also as spreadsheets format one, or missing.
_INTEGER = re.compile(r"\d+([.,]0+)?|\d{1,3}([,\s]\d{3})+|NA|")
_MIN_COUNTER_LENGTH, _MIN_SERIAL_LENGTH, _MIN_DISTINCT_FRACTION = 6, 20, 0.9
_MAX_IDENTIFIER_LENGTH, _SAMPLE_SIZE = 200, 200


@dataclass(frozen=True)
class RecordIndex:
    """Every record of one input file, including those that have no result."""

    # The line on which each record starts, from 1.
    lines: Ints
    # Each identifier column's cells, by name.
    identifiers: dict[str, list[str]] = field(default_factory=dict)
    # The indices of the records that have no result.
    excluded_indices: list[int] = field(default_factory=list)

    @property
    def result_lines(self) -> Ints:
        """The lines of the records that have a result."""
        return np.delete(self.lines, self.excluded_indices)

    def exclude_results(self, is_excluded: Bools) -> "RecordIndex":
        """Exclude further records; `is_excluded` corresponds to `result_lines`."""
        has_result = np.isin(self.lines, self.result_lines[~is_excluded])
        return replace(self, excluded_indices=np.flatnonzero(~has_result).tolist())


def append_record_columns(columns: OutputColumns, records: RecordIndex) -> dict[str, Any]:
    """Append `line` and the identifiers, and insert an empty row for each excluded record.

    An identifier whose name is taken gets the prefix `input_`.
    """
    output: dict[str, Any] = dict(columns)
    if records.excluded_indices:
        positions = np.array(records.excluded_indices) - np.arange(len(records.excluded_indices))
        output = {
            name: np.insert(np.array(values, object), positions, None)  # type: ignore[call-overload]
            for name, values in columns.items()
        }
    output["line"] = records.lines
    for name, cells in records.identifiers.items():
        while name.casefold() in map(str.casefold, output):
            name = f"input_{name}"
        output[name] = cells
    return output


def index_records(table: Table, modelled_columns: Iterable[str] = ()) -> RecordIndex:
    """The records of `table`. The `modelled_columns` are not treated as identifiers."""
    modelled_names = set(map(str.casefold, modelled_columns))
    all_lines = np.append(table.lines, list(table.excluded_records)).astype(np.int64)
    order = np.argsort(all_lines, kind="stable")
    identifiers: dict[str, list[str]] = {}
    for index, name in enumerate(table.columns):
        if name.casefold() not in modelled_names and is_identifier(table, index):
            cells = table.get_text(index) + [row[index] for row in table.excluded_records.values()]
            identifiers[name or "index"] = np.array(cells, object)[order].tolist()
    return RecordIndex(all_lines[order], identifiers, np.flatnonzero(order >= len(table)).tolist())


def is_identifier_name(name: str) -> bool:
    return bool(_IDENTIFIER_NAME.fullmatch(name))


def is_identifier(table: Table, column: str | int) -> bool:
    """Whether a column identifies rows: by its name, as distinct short text, or as a counter."""
    index = table.get_column_index(column)
    name, cells = table.columns[index], table.column_cells[index]
    if is_identifier_name(name):
        return True
    has_identifier_name = bool(_POSSIBLE_IDENTIFIER_NAME.fullmatch(name))
    if not table.is_numeric(index):
        is_short = pc.max(pc.utf8_length(cells)).as_py() <= _MAX_IDENTIFIER_LENGTH
        is_present = not table.find_missing(index).all()
        return is_short and is_present and (has_identifier_name or _is_mostly_distinct(cells))
    if not all(map(_INTEGER.fullmatch, table.get_text(index, _SAMPLE_SIZE))):
        return False
    if has_identifier_name or not _is_mostly_distinct(cells):
        return _is_mostly_distinct(cells)
    if not match_cells(cells, r"\d{1,15}(?:\.0+)?").all():
        return False
    values = convert_to_numpy(cells, "float64")
    steps = np.diff(values)
    is_counter = len(values) >= _MIN_COUNTER_LENGTH and (steps == 1).all()
    # A shuffled counter nearly fills its range.
    is_serial = (
        len(np.unique(values)) == len(values) > max(0.8 * np.ptp(values), _MIN_SERIAL_LENGTH - 1)
    )
    return bool(is_counter or is_serial)


def _is_mostly_distinct(cells: Any) -> bool:
    return bool(len(cells.unique()) >= _MIN_DISTINCT_FRACTION * len(cells))
