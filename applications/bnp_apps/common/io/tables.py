"""Read a table from delimited text, an Excel workbook or a Parquet file."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bnp_apps.common.io.cells import convert_to_numpy
from bnp_apps.common.io.delimited import (
    Row,
    count_filled_cells,
    find_line_offset,
    iterate_rows,
    split_columns,
)
from bnp_apps.common.io.inputs import Input, get_format_suffix
from bnp_apps.common.io.table import Table as Table
from bnp_apps.common.io.table_layout import (
    SAMPLE_LINE_COUNT,
    Layout,
    detect_delimiter,
    detect_layout,
    sample_rows,
)
from bnp_apps.common.io.table_settings import TableSettings
from bnp_apps.common.io.text import format_lines, read_bytes, read_text
from bnp_apps.common.io.totals import exclude_totals
from bnp_apps.common.messages import InputError, log_note
from bnp_apps.common.timing import time_stage

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
BINARY_TABLE_SUFFIXES = (*WORKBOOK_SUFFIXES, ".parquet")
_MAX_NOTE_CELLS = 10


@time_stage("read")
def read_table(
    path: Path, settings: TableSettings | str = "utf-8", required: Sequence[str] = ()
) -> Table:
    """Read a table that has the `required` columns and at least one row.

    `settings` may be just an encoding. A totals row is excluded unless `required` is given.
    """
    if isinstance(settings, str):
        settings = TableSettings(encoding=settings)
    suffix = get_format_suffix(path)
    if suffix in WORKBOOK_SUFFIXES:
        return _exclude_non_data(_read_workbook(path, settings, required), required)
    if suffix == ".parquet":
        return _exclude_non_data(_read_parquet(path, settings, required), required)
    return parse_table(read_text(path, settings.encoding), path, required, settings)


def read_tables(inputs: list[Input], settings: TableSettings | str) -> dict[str, Table]:
    """Each input's table, by name."""
    return {input_file.name: read_table(input_file.path, settings) for input_file in inputs}


@time_stage("read")
def parse_table(
    text: str, path: Path, required: Sequence[str] = (), settings: TableSettings | None = None
) -> Table:
    """As `read_table`, from delimited text. `path` is for messages."""
    settings = settings or TableSettings()
    head = text[: find_line_offset(text, (settings.header_row or 0) + SAMPLE_LINE_COUNT)]
    delimiter = detect_delimiter(head, path, settings, required)
    rows = sample_rows(head, delimiter, path, settings)
    layout = detect_layout(rows, path, settings, required)
    width = len(layout.columns)
    if width > 1 and (parsed := split_columns(text, layout.first_data_line, delimiter, width)):
        table = Table(path, layout.columns, *parsed, delimiter, settings)
    else:
        table = _build_table(iterate_rows(text, delimiter, path), layout, path, delimiter, settings)
    return _exclude_non_data(table, required)


def _build_table(
    rows: Iterable[Row], layout: Layout, path: Path, delimiter: str, settings: TableSettings
) -> Table:
    width, min_width = len(layout.columns), count_filled_cells(layout.columns)
    records = []
    for line, cells in rows:
        filled_count = count_filled_cells(cells)
        # A blank line is a record only in a table of one column.
        if line < layout.first_data_line or (width > 1 and len(cells) < 2 and not filled_count):
            continue
        if filled_count > width or (filled_count and len(cells) < min_width):
            cause = f"the row has {len(cells)} cells, and the header has {min_width}"
            remedy = (
                "Complete or remove the row and quote any cell that contains the delimiter, "
                "or set `delimiter` or `header_row`."
            )
            raise InputError(f"{path}, line {line}", cause, remedy)
        records.append((line, cells))
    return Table.from_rows(path, layout.columns, records, delimiter, settings)


def _read_workbook(path: Path, settings: TableSettings, required: Sequence[str]) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(path)))
        sheet = workbook.get_sheet_by_name(_select_sheet(workbook, path, settings.sheet))
        values = sheet.to_python(skip_empty_area=False)
    except CalamineError as error:
        cause = f"it is not a readable workbook ({error})"
        raise InputError(path, cause, "Save it again as .xlsx or CSV, with no password.") from None
    rows = [
        (line, [_format_workbook_cell(value, settings.decimal or ".") for value in row])
        for line, row in enumerate(values, 1)
    ]
    sample = [row for row in rows[(settings.header_row or 1) - 1 :] if any(row[1])]
    layout = detect_layout(sample[:SAMPLE_LINE_COUNT], path, settings, required)
    return _build_table(rows, layout, path, "", settings)


def _select_sheet(workbook: Any, path: Path, requested: str | None) -> str:
    """The `requested` sheet, or the only visible one with data beyond a few cells of notes."""
    from python_calamine import SheetVisibleEnum

    names: list[str] = workbook.sheet_names
    remedy = f"Set `sheet` to one of: {', '.join(names)}."
    if requested is not None:
        keys = {str(number): name for number, name in enumerate(names, 1)}
        keys |= {name.casefold(): name for name in names}
        if requested.casefold() not in keys:
            raise InputError(path, f"it has no sheet {requested!r}", remedy)
        return keys[requested.casefold()]
    sheets = [
        workbook.get_sheet_by_name(metadata.name)
        for metadata in workbook.sheets_metadata
        if metadata.visible == SheetVisibleEnum.Visible
    ]
    sizes = {str(sheet.name): sheet.height * sheet.width for sheet in sheets if sheet.height}
    candidates = [name for name, size in sizes.items() if size > _MAX_NOTE_CELLS] or list(sizes)
    if len(candidates) != 1:
        raise InputError(path, f"it has {len(candidates)} sheets with data", remedy)
    if len(sizes) > 1:
        log_note(f"{path.name}: only sheet {candidates[0]} is read; `sheet` selects another.")
    return candidates[0]


def _format_workbook_cell(value: object, decimal: str) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", decimal)
    return " ".join(str(value).split())


def _read_parquet(path: Path, settings: TableSettings, required: Sequence[str]) -> Table:
    import pyarrow.parquet

    try:
        parsed = pyarrow.parquet.ParquetFile(pa.BufferReader(read_bytes(path))).read()
    except (pa.ArrowException, OSError) as error:
        cause = f"it is not a readable Parquet file ({str(error)[:100]})"
        raise InputError(path, cause, "Export it again.") from None
    names, column_cells = [], []
    for name, column in zip(parsed.column_names, parsed.columns):
        try:
            cells = column.cast(pa.large_string()).fill_null("").combine_chunks()
        except pa.ArrowException:
            log_note(f"{path.name}: column {name} is skipped, since its type is {column.type}.")
            continue
        names.append(name.strip())
        column_cells.append(pc.utf8_trim_whitespace(cells))
    lines, settings = np.arange(parsed.num_rows) + 1, settings.model_copy(update={"decimal": "."})
    table = Table(path, names, column_cells, lines, "", settings)
    for name in required:
        table.get_column_index(name)
    return table


def _exclude_non_data(table: Table, required: Sequence[str]) -> Table:
    """Drop unnamed empty columns and trailing empty rows; exclude other empty rows and totals."""
    is_empty = np.ones(len(table), bool)
    kept_indices = []
    for index, (name, cells) in enumerate(zip(table.columns, table.column_cells)):
        if len(table) and (not name or is_empty.any()):
            is_empty_cell = convert_to_numpy(pc.binary_length(cells), "int64") == 0
            is_empty &= is_empty_cell
            if not name and is_empty_cell.all():
                continue
        kept_indices.append(index)
    if is_empty.all():
        raise InputError(table.path, "the table has a header but no rows", "Check the export.")
    row_count = len(table) - int(is_empty[::-1].argmin())
    if row_count < len(table) and len(table.columns) > 1:
        log_note(
            f"{table.path.name}: the empty rows from line {table.lines[row_count]} on are ignored."
        )
    table = replace(
        table,
        columns=[table.columns[index] for index in kept_indices],
        column_cells=[table.column_cells[index][:row_count] for index in kept_indices],
        lines=table.lines[:row_count],
    )
    if (is_empty := is_empty[:row_count]).any():
        log_note(
            f"{table.path.name}: empty rows, with no result: {format_lines(table.lines[is_empty])}."
        )
        table = table.exclude_rows(is_empty)
    return table if required else exclude_totals(table)
