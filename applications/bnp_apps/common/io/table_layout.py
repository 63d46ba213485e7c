"""Detect a table's delimiter, header and units row. `docs/tables.md` states the rules."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bnp_apps.common.io import delimited
from bnp_apps.common.io.cells import MISSING_NUMBERS, is_number
from bnp_apps.common.io.delimited import Row, count_filled_cells
from bnp_apps.common.io.table_settings import TableSettings
from bnp_apps.common.messages import InputError, log_note

SAMPLE_LINE_COUNT = 200
_DELIMITERS = "\t;,| "
# The delimiter of a table with one column: the ASCII unit separator.
_SINGLE_COLUMN = "\x1f"
_DECIMAL_COMMA = re.compile(r"[-+−]?\d+(,\d+(e[-+]?\d+)?)?", re.IGNORECASE)
_BASE_UNIT = (
    r"(?:[kMGcdmµμunp]?(?:m|g|s|[lL]|mol|M|Hz|N|Pa|J|W|Wh|V|A|K|B|S|eV|bar|cal|rad)|%|‰|[°º][CF]?"
    r"|(?i:deg|degrees?|deg ?[cf]|sec|seconds|min|minutes|h|hr|hours|d|days?|y|yrs?|years?"
    r"|in|ft|lbs?|oz|t|ha|px|pixels|ppm|ppb|bpm|rpm|mph|db|hpa|mmhg|psi|usd|eur|gbp"
    r"|counts?|units?|pcs|bytes)|[$€£¥])(?:\^?-?[123²³])?"
)
_UNIT = re.compile(rf"\(.+\)|\[.+\]|(?:1/)?{_BASE_UNIT}(?:[/·* ]{_BASE_UNIT})*")


class Layout(NamedTuple):
    """The column names, and the line (from 1) after any header and units row."""

    # Without a header: 1, 2, 3 and so on.
    columns: list[str]
    first_data_line: int


def detect_delimiter(
    head: str, path: Path, settings: TableSettings, required: Sequence[str]
) -> str:
    """The first of tab, semicolon, comma, pipe and space that splits most of the rows."""
    if settings.delimiter:
        return settings.delimiter
    samples = {
        delimiter: sample_rows(head, delimiter, path, settings)
        for delimiter in _DELIMITERS
        if delimiter in head
    }
    if required:
        samples = {_SINGLE_COLUMN: sample_rows(head, _SINGLE_COLUMN, path, settings)} | samples
        # The delimiter that shows the most required names, on the earliest line.
        return min(
            samples,
            key=lambda delimiter: min(
                (
                    (len(_find_absent_names(cells, required)), delimiter == " ", line)
                    for line, cells in samples[delimiter]
                ),
                default=(len(required) + 1,),
            ),
        )
    for delimiter, rows in samples.items():
        # Titles may fill the first half, and one short row may be half of a small table's second.
        parts = rows, rows[len(rows) // 2 :]
        if all(2 * sum(len(cells) > 1 for _, cells in part) <= len(part) for part in parts):
            continue
        if delimiter == "," and _is_decimal_comma_column(head, rows, path, settings):
            break
        if delimiter != " " or _is_space_aligned(rows):
            return delimiter
    return _SINGLE_COLUMN


def sample_rows(head: str, delimiter: str, path: Path, settings: TableSettings) -> list[Row]:
    """The non-empty rows of `head`, from `header_row` on."""
    return [
        (line, [cell.strip() for cell in cells])
        for line, cells in delimited.split_rows(head, delimiter, path, strict=False)
        if line >= (settings.header_row or 0)
    ]


def detect_layout(
    rows: list[Row], path: Path, settings: TableSettings, required: Sequence[str]
) -> Layout:
    """Find the header among the first non-empty `rows`, and skip a units row below it."""
    if not rows or (settings.header_row and rows[0][0] != settings.header_row):
        if settings.header_row:
            cause = f"`header_row` is {settings.header_row}, but that line is empty"
            raise InputError(path, cause, "Count lines from 1.")
        raise InputError(path, "the table is empty", "Check the export.")
    body = [cells for _, cells in rows[len(rows) // 2 :]]
    numeric_indices = _find_numeric_columns(body)
    if settings.header_row is not None:
        start, has_header = 0, settings.header_row > 0
    elif required:
        absent_counts = [len(_find_absent_names(cells, required)) for _, cells in rows]
        start, has_header = absent_counts.index(min(absent_counts)), True
    else:
        start, has_header = _find_header(rows, body, numeric_indices, path)
    (line, names), data_rows = rows[start], rows[start + 1 :]
    if not has_header:
        log_note(f"{path.name}: the data start on line {line}, and it has no header.")
        width = max(count_filled_cells(cells) for _, cells in rows[start:])
        names = [str(number) for number in range(1, width + 1)]
    if absent_names := _find_absent_names(names, required):
        cause = f"no column is named {', '.join(absent_names)}"
        raise InputError(path, cause, f"Give the table a header with {', '.join(required)}.")
    if not has_header:
        return Layout(names, line)
    if start:
        log_note(f"{path.name}: the header is on line {line}; the lines above it are skipped.")
    if names[0] == "#" and all(len(cells) == len(names) - 1 for _, cells in data_rows):
        names = names[1:]  # NumPy's header is a comment
    if _has_row_names(names, data_rows):
        log_note(f"{path.name}: the header lacks one name, so the first column is row names.")
        names = ["", *names]
    if len(data_rows) > 1 and _is_units_row(data_rows[0][1], numeric_indices):
        line, units = data_rows[0]
        log_note(f"{path.name}: line {line} is skipped as units ({', '.join(units)[:60]}).")
        return Layout(names, line + 1)
    return Layout(names, line + 1 + sum(name.count("\n") for name in names))


def _find_absent_names(cells: list[str], required: Sequence[str]) -> list[str]:
    names = set(map(str.casefold, cells))
    return [name for name in required if name.casefold() not in names]


def _is_space_aligned(rows: list[Row]) -> bool:
    """Whether spaces delimit columns, and not the words or digit groups of one column."""
    last_cells = [cell for cell in rows[-1][1] if cell]
    widths = {count_filled_cells(cells) for _, cells in rows}
    are_numbers = list(map(is_number, last_cells))
    return all(are_numbers) or (any(are_numbers) and len(widths) == 1)


def _is_decimal_comma_column(
    head: str, rows: list[Row], path: Path, settings: TableSettings
) -> bool:
    """Whether rows such as `2,09` are one number each. The header's width decides."""
    lines = head.split("\n")
    are_numbers = [bool(_DECIMAL_COMMA.fullmatch(lines[line - 1].strip())) for line, _ in rows]
    if 2 * sum(are_numbers) < len(rows) or settings.decimal:
        return 2 * sum(are_numbers) >= len(rows) and settings.decimal == ","
    if first_index := are_numbers.index(True):
        header_line, header = rows[first_index - 1]
        # `Length, mm` may be one name.
        if ", " not in lines[header_line - 1]:
            return len(header) == 1
    line = rows[first_index][0]
    cause = f"{lines[line - 1]} is either one number with a decimal comma or two columns"
    remedy = "Set `delimiter` to comma for two columns, or `decimal` to comma for one."
    raise InputError(f"{path}, line {line}", cause, remedy)


def _find_numeric_columns(body: list[list[str]]) -> list[int]:
    balances: Counter[int] = Counter()
    for cells in body:
        for index, cell in enumerate(cells):
            balances[index] += 2 * is_number(cell) - _is_word(cell)
    return [index for index, balance in balances.items() if balance > 0]


def _is_word(cell: str) -> bool:
    return (
        any(map(str.isalpha, cell)) and not is_number(cell) and cell.lower() not in MISSING_NUMBERS
    )


def _select_numeric_cells(cells: list[str], numeric_indices: list[int]) -> list[str]:
    return [cells[index] for index in numeric_indices if index < len(cells)]


def _is_units_row(cells: list[str], numeric_indices: list[int]) -> bool:
    numeric_cells = _select_numeric_cells(cells, numeric_indices)
    return any(map(_UNIT.fullmatch, numeric_cells)) and not any(map(is_number, numeric_cells))


def _has_row_names(names: list[str], data_rows: list[Row]) -> bool:
    """R writes a first column of unique row names, and no header cell for it."""
    widths = {len(cells) for _, cells in data_rows}
    is_unique = len({cells[0] for _, cells in data_rows}) == len(data_rows)
    return (
        len(names) > 1
        and widths == {len(names) + 1}
        and is_unique
        and any(cells[-1] for _, cells in data_rows)
    )


def _find_header(
    rows: list[Row], body: list[list[str]], numeric_indices: list[int], path: Path
) -> tuple[int, bool]:
    """The index of the table's first row, and whether that row is a header.

    The header is the first of the rows above the numbers that names the most columns.
    """
    width = Counter(map(len, reversed(body))).most_common(1)[0][0]
    used_indices = {index for cells in body for index, cell in enumerate(cells[:width]) if cell}
    scores: dict[int, tuple[int, bool, bool]] = {}
    number_rows: list[int] = []
    for row_index, (line, cells) in enumerate(rows):
        if len(cells) < width and not _has_row_names(cells, rows[row_index + 1 :]):
            continue
        cells = [""] * (width - len(cells)) + cells
        numeric_cells = _select_numeric_cells(cells, numeric_indices)
        number_count = sum(map(is_number, numeric_cells))
        if numeric_indices and not any(map(_is_name, numeric_cells)):
            number_rows += [row_index] * (number_count > 0)
            if number_count and all(cells[index] for index in numeric_indices if 0 < index < width):
                break
        elif not (scores and number_count):
            # The first column, an index, need not be named.
            name_count = len({cells[index] for index in used_indices if cells[index] or not index})
            is_title = number_count == 1 or cells[0].startswith(("#", "sep="))
            starts_block = (
                bool(numeric_indices)
                and 0 < row_index < len(rows) - 1
                and rows[row_index - 1][0] + 1 < line == rows[row_index + 1][0] - 1
            )
            # Names such as `s` and `m` look like units, so this only breaks ties.
            is_units = bool(scores) and _is_units_row(cells, numeric_indices)
            scores[row_index] = name_count, not is_title, starts_block and not is_units
    best_index = max(scores, key=scores.__getitem__, default=None)
    # A sparse row may hold group names above a header of numbers.
    is_sparse = best_index is None or 2 * scores[best_index][0] <= len(used_indices)
    last_index = max(number_rows, default=0)
    if number_rows and is_sparse and _is_numeric_header(rows[last_index:], numeric_indices, path):
        log_note(f"{path.name}: line {rows[last_index][0]} is a header of numbers.")
        return last_index, True
    return (min(number_rows, default=0), False) if best_index is None else (best_index, True)


def _is_name(cell: str) -> bool:
    """A word, or a date or time used as a column name."""
    return _is_word(cell) or (any(map(str.isdigit, cell)) and not is_number(cell))


def _is_numeric_header(rows: list[Row], numeric_indices: list[int], path: Path) -> bool:
    """Whether a first row of numbers, such as years or wavelengths, names the columns."""
    line, first_cells = rows[0]
    indices = first_cells[not first_cells[0] : count_filled_cells(first_cells)]
    if len(first_cells) > 2 and indices == list(map(str, range(len(indices)))) and len(indices) > 1:
        return len(rows) > 1  # pandas's default column names
    samples = [_select_numeric_cells(cells, numeric_indices) for _, cells in rows]
    values = np.array(
        [list(map(_parse_number, cells)) for cells in samples if len(cells) == len(samples[0])]
    )
    values = values[np.isfinite(values).all(axis=1) | (np.arange(len(values)) == 0)]
    first_row, later_rows = values[0], values[1:]
    if len(later_rows) < 3:
        return False
    is_distant = (
        np.abs(first_row - np.median(later_rows, axis=0)) > 2 * np.ptp(later_rows, axis=0)
    ).all()
    is_only_integer_row = all(map(str.isdecimal, samples[0])) and not any(
        all(map(str.isdecimal, cells)) for cells in samples[1:]
    )
    steps = np.diff(first_row)
    is_monotonic = len(steps) > 0 and ((steps > 0).all() or (steps < 0).all())
    are_years = ((first_row >= 1800) & (first_row <= 2200) & (first_row % 1 == 0)).all()
    is_regular = is_monotonic and (are_years or (len(steps) > 1 and np.allclose(steps, steps[0])))
    if is_regular and (is_distant or is_only_integer_row):
        return True
    has_regular_data = len(steps) > 1 and np.allclose(np.diff(later_rows, 2), 0)
    if (
        (is_distant and len(later_rows) >= 10)
        or (is_monotonic and is_only_integer_row)
        or (is_regular and len(steps) > 2 and not has_regular_data)
    ):
        cause = f"{', '.join(first_cells)[:40]} is either a header of numbers or a row of data"
        remedy = f"Set `header_row` to {line} for a header, or to 0 for none."
        raise InputError(f"{path}, line {line}", cause, remedy)
    return False


def _parse_number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan
