"""Split delimited text into cells."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from bnp_apps.common.io.cells import Cells, match_cells, replace_in_cells
from bnp_apps.common.messages import InputError
from bnp_core.arrays import Ints

# The line on which a row starts, from 1, and its cells.
Row = tuple[int, list[str]]
_QUOTED_CELL = r'"((?:[^"]|"")*)"'
_MAX_BLOCK_BYTES = 2**31 - 1


def iterate_rows(text: str, delimiter: str, path: Path, strict: bool = True) -> Iterator[Row]:
    """Every row, with CSV quoting. A blank line is a row with no cells."""
    csv.field_size_limit(2**31 - 1)
    reader = csv.reader(
        io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        remedy = "Close the quotation, and double any quote mark inside it."
        raise InputError(f"{path}, line {line}", f"bad quoting ({error})", remedy) from None


def split_rows(text: str, delimiter: str, path: Path, strict: bool = True) -> Iterator[Row]:
    """The rows that have a non-empty cell."""
    rows = iterate_rows(text, delimiter, path, strict)
    return (row for row in rows if any(map(str.strip, row[1])))


def count_filled_cells(cells: list[str]) -> int:
    """A row's length without trailing empty cells."""
    return next((count for count in range(len(cells), 0, -1) if cells[count - 1].strip()), 0)


def find_line_offset(text: str, line: int) -> int:
    """The index at which `line` (from 1) starts, or the text's length if it has fewer lines."""
    offset = 0
    for _ in range(line - 1):
        if not (offset := text.find("\n", offset) + 1):
            return len(text)
    return offset


def split_columns(
    text: str, first_line: int, delimiter: str, width: int
) -> tuple[list[Cells], Ints] | None:
    """The columns and line numbers from `first_line` on, if each line is a row of `width` cells.

    Otherwise None: `iterate_rows` handles multi-line cells and locates errors. In tab-separated
    text, a quote mark that does not enclose a whole cell is literal.
    """
    data = text[find_line_offset(text, first_line) :].encode(errors="replace")
    names = list(map(str, range(width)))
    try:
        parsed = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=names,
                use_threads=False,
                block_size=min(len(data) + 1, _MAX_BLOCK_BYTES),
            ),
            pyarrow.csv.ParseOptions(delimiter=delimiter, quote_char=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    columns = [pc.utf8_trim_whitespace(column.combine_chunks()) for column in parsed.columns]
    # Consecutive spaces are one delimiter.
    if delimiter == " " and any(pc.min(pc.binary_length(cells)).as_py() == 0 for cells in columns):
        return None
    for index, cells in enumerate(columns if b'"' in data else ()):
        if not (starts_with_quote := match_cells(cells, '".*')).any():
            continue
        if delimiter != "\t" and (starts_with_quote != match_cells(cells, _QUOTED_CELL)).any():
            return None
        unquoted = replace_in_cells(cells, f"^{_QUOTED_CELL}$", r"\1")
        unescaped = replace_in_cells(unquoted, '""', '"')
        is_quoted = pc.not_equal(cells, unquoted)
        columns[index] = pc.utf8_trim_whitespace(pc.if_else(is_quoted, unescaped, cells))
    line_indices = np.arange(parsed.num_rows)
    if parsed.num_rows != data.count(b"\n") + (not data.endswith(b"\n")):
        line_indices = np.flatnonzero([bool(line) for line in data.split(b"\n")])
    return columns, first_line + line_indices
