"""A parsed table: named columns of text cells, converted to numbers or labels on request."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from bnp_apps.common.io.cells import (
    GROUP_SEPARATORS,
    MISSING_LABELS,
    MISSING_NUMBERS,
    NUMBER_PATTERN,
    Cells,
    build_cells,
    convert_to_numpy,
    match_cells,
    replace_in_cells,
    select_cells,
)
from bnp_apps.common.io.table_settings import TableSettings
from bnp_apps.common.messages import InputError
from bnp_apps.common.timing import time_stage
from bnp_core.arrays import Bools, Floats, Ints

_SAMPLE_SIZE = 200
# 1.020 and 1,020 are valid under both decimal marks.
_AMBIGUOUS_NUMBER = r"[-+−]?[1-9]\d{0,2}[.,]\d{3}"
_NUMBER_PATTERNS = {
    decimal: (
        rf"[-+−]?(?:(?:[1-9]\d{{0,2}}(?:[{thousands}{GROUP_SEPARATORS}]\d{{3}})+|\d+)"
        rf"(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[-+]?\d+)?"
    )
    for decimal, thousands in (".,", ",.")
}


@dataclass(frozen=True)
class Table:
    """The data rows of a table. A column is addressed by index, or by name ignoring case."""

    path: Path
    # Without a header, the columns are named 1, 2, 3 and so on.
    columns: list[str]
    column_cells: list[Cells]
    # The line of the file on which each row starts, from 1.
    lines: Ints
    delimiter: str = ""
    settings: TableSettings = field(default_factory=TableSettings)
    # The records that are not data (empty rows, a totals row): their cells by line.
    excluded_records: dict[int, list[str]] = field(default_factory=dict)

    @classmethod
    def from_rows(
        cls,
        path: Path,
        columns: list[str],
        rows: Sequence[tuple[int, list[str]]],
        delimiter: str = "",
        settings: TableSettings | None = None,
    ) -> Self:
        """Build from (line, cells) pairs, padding or truncating each row to `columns`."""
        padded_rows = [cells + [""] * (len(columns) - len(cells)) for _, cells in rows]
        column_cells = [
            build_cells([cells[index] for cells in padded_rows]) for index in range(len(columns))
        ]
        lines = np.array([line for line, _ in rows], np.int64)
        return cls(path, columns, column_cells, lines, delimiter, settings or TableSettings())

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, name: str) -> bool:
        return name.casefold() in self._indices_by_name

    def locate_row(self, row_index: int) -> str:
        """The file and line of a row, for an `InputError`."""
        return f"{self.path}, line {self.lines[row_index]}"

    def build_cell_error(
        self, column: str | int, is_invalid: Bools, cause: str, remedy: str
    ) -> InputError:
        """The error for the first invalid cell of a column."""
        index, row_index = self.get_column_index(column), int(is_invalid.argmax())
        cell = self.column_cells[index][row_index].as_py()[:40]
        cause = f"{self.columns[index]} is {cell!r}, {cause}"
        return InputError(self.locate_row(row_index), cause, remedy)

    def get_column_index(self, column: str | int) -> int:
        if isinstance(column, int):
            return column
        indices = self._indices_by_name.get(column.casefold(), [])
        if len(indices) != 1:
            cause = f"it has {len(indices) or 'no'} columns named {column}"
            remedy = f"Exactly one is required; its columns are {', '.join(self.columns)[:200]}."
            raise InputError(self.path, cause, remedy)
        return indices[0]

    def get_cells(self, column: str | int) -> Cells:
        return self.column_cells[self.get_column_index(column)]

    @time_stage("read")
    def get_text(self, column: str | int, max_rows: int | None = None) -> list[str]:
        """A column's cells, or its first `max_rows`, without surrounding whitespace."""
        cells: list[str] = self.get_cells(column)[:max_rows].to_pylist()
        return cells

    def get_labels(self, column: str | int) -> list[str | None]:
        """A column's cells, with None for missing ones."""
        is_missing = self.find_missing(column, MISSING_LABELS)
        return [
            None if missing else cell for cell, missing in zip(self.get_text(column), is_missing)
        ]

    def find_missing(self, column: str | int, tokens: frozenset[str] = MISSING_NUMBERS) -> Bools:
        """Which cells are one of `tokens` or of `missing_values`."""
        return match_cells(self.get_cells(column), self._build_missing_pattern(tokens))

    def is_numeric(self, column: str | int) -> bool:
        """Whether over a quarter of the non-missing cells are numbers.

        The threshold is low so that text in a numeric column is reported by line, not ignored.
        """
        cells = self.get_cells(column)
        with suppress(ValueError):
            if not np.isnan(convert_to_numpy(cells[:_SAMPLE_SIZE], "float64")).all():
                return True
        # Placeholders such as - and ? may outnumber the values.
        is_ignored = self.find_missing(column) | match_cells(cells, r"[-–—?.*]+")
        return bool(4 * match_cells(cells, NUMBER_PATTERN).sum() > (~is_ignored).sum())

    @time_stage("read")
    def parse_numbers(self, column: str | int, allow_missing: bool = False) -> Floats:
        """A column of finite numbers. Missing cells are NaN if `allow_missing`, else an error."""
        index = self.get_column_index(column)
        values = self._convert_column(index)
        for code in self.settings.missing_values or ():
            if re.fullmatch(r"[-+]?\d+\.?\d*(e[-+]?\d+)?", code):
                values[values == float(code)] = np.nan
        is_invalid = np.isinf(values) if allow_missing else ~np.isfinite(values)
        if is_invalid.any():
            remedy = "Correct the cell or remove the row."
            raise self.build_cell_error(index, is_invalid, "not a finite number", remedy)
        return values

    def exclude_rows(self, is_excluded: Bools) -> Self:
        """Move rows to `excluded_records`."""
        records = {
            int(self.lines[index]): [cells[index].as_py() for cells in self.column_cells]
            for index in np.flatnonzero(is_excluded).tolist()
        }
        kept_indices = np.flatnonzero(~is_excluded)
        return replace(
            self,
            column_cells=[select_cells(cells, kept_indices) for cells in self.column_cells],
            lines=self.lines[kept_indices],
            excluded_records=self.excluded_records | records,
        )

    @cached_property
    def _indices_by_name(self) -> dict[str, list[int]]:
        indices: dict[str, list[int]] = {}
        for index, name in enumerate(self.columns):
            indices.setdefault(name.casefold(), []).append(index)
        return indices

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """The decimal marks that the table's first rows and columns use unambiguously."""
        samples = [cells[:_SAMPLE_SIZE].to_pylist() for cells in self.column_cells[:_SAMPLE_SIZE]]
        return _find_decimal_marks(build_cells([cell for sample in samples for cell in sample]))

    def _build_missing_pattern(self, tokens: frozenset[str]) -> str:
        all_tokens = [*sorted(tokens), *(self.settings.missing_values or ())]
        return "|".join(rf"\Q{token.strip()}\E" for token in all_tokens)

    def _convert_column(self, index: int) -> Floats:
        cells, decimal = self.column_cells[index], self.settings.decimal
        # Where no cell can have a thousands point, a successful cast is the answer.
        is_plain = decimal == "." or not (
            decimal or self.delimiter == ";" or "," in self._decimal_marks
        )
        if is_plain:
            with suppress(ValueError):
                return convert_to_numpy(cells, "float64")
        missing_pattern = self._build_missing_pattern(MISSING_NUMBERS)
        cells = replace_in_cells(cells, f"(?i)^(?:{missing_pattern})$", "nan")
        if is_plain:
            with suppress(ValueError):
                return convert_to_numpy(cells, "float64")
        mark = decimal or self._detect_decimal_mark(index, cells)
        is_valid = match_cells(cells, f"{_NUMBER_PATTERNS[mark]}|[-+]?(?:nan|inf|infinity)")
        if not is_valid.all():
            cause = f"which is not a number with decimal mark {mark!r}"
            remedy = "Correct it or list it in `missing_values`, or set `decimal` or `header_row`."
            raise self.build_cell_error(index, ~is_valid, cause, remedy)
        thousands = "," if mark == "." else "."
        cells = replace_in_cells(cells, f"[{thousands}{GROUP_SEPARATORS}]", "")
        cells = replace_in_cells(replace_in_cells(cells, "−", "-"), ",", ".")
        return convert_to_numpy(cells, "float64")

    def _detect_decimal_mark(self, index: int, cells: Cells) -> str:
        """Decide from the column's own cells, then from the other columns."""
        if marks := _find_decimal_marks(cells):
            return max(
                sorted(marks, reverse=True),
                key=lambda mark: match_cells(cells, _NUMBER_PATTERNS[mark]).sum(),
            )
        marks, is_ambiguous = self._decimal_marks, match_cells(cells, _AMBIGUOUS_NUMBER)
        if not is_ambiguous.any():
            return "."
        if "," in cells[int(is_ambiguous.argmax())].as_py():
            if marks == {","} or (not marks and self.delimiter == ";"):
                return ","
            if marks == {"."} and self.delimiter == ",":
                return "."
        elif "." in marks or not (
            marks or (self.delimiter == ";" and match_cells(cells, r"-?\d+").any())
        ):
            return "."
        cause = "which has either a decimal mark or a thousands separator"
        raise self.build_cell_error(index, is_ambiguous, cause, "Set `decimal` to point or comma.")


def _find_decimal_marks(cells: Cells) -> set[str]:
    """The marks for which some cell is a number under that mark only."""
    with_point, with_comma = (match_cells(cells, _NUMBER_PATTERNS[mark]) for mark in ".,")
    evidence = {".": with_point & ~with_comma, ",": with_comma & ~with_point}
    return {mark for mark, is_evidence in evidence.items() if is_evidence.any()}
