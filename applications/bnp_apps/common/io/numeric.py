"""Tables as matrices, for the pipelines that model every numeric column."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from bnp_apps.common.io.records import RecordIndex, index_records, is_identifier
from bnp_apps.common.io.table import Table
from bnp_apps.common.io.text import format_lines
from bnp_apps.common.messages import InputError, log_note
from bnp_core.arrays import Floats
from bnp_core.parallel import parallel_map

_MAX_MAGNITUDE, _MIN_SEQUENCE_LENGTH, _MAX_CODES_PER_COLUMN = 1e100, 6, 3
# Conventional missing-value codes, as `%.10g` formats them.
_MISSING_VALUE_CODE = re.compile(
    r"-?(9{2,}(\.9+)?|9{2,}[78]|8{3,}|7{3,}|3276[78]|214748364[78]|65535|4294967295)|-[19]"
    r"|-?(1|9\.9+\d*|3\.4028\d*)e\+(20|3\d)"
)


@dataclass(frozen=True)
class Rows:
    """The data rows of several tables, concatenated."""

    columns: list[str]
    # Shape (rows, columns); NaN marks a missing cell.
    values: Floats
    # Each input's row count, by name.
    sizes: dict[str, int]
    # For `append_record_columns`, by input name.
    records: dict[str, RecordIndex] = field(default_factory=dict)

    def iterate_inputs(self) -> Iterator[tuple[str, slice]]:
        """Each input's name and its slice of `values`."""
        offsets = np.cumsum([0, *self.sizes.values()])
        return zip(self.sizes, map(slice, offsets, offsets[1:]))


def read_columns(tables: dict[str, Table], columns: list[str], threads: int = 1) -> Rows:
    """The named columns of every table. Undeclared missing-value codes are an error."""
    return _build_rows(tables, columns, _parse_columns(tables, columns, threads))


def read_numeric_columns(
    tables: dict[str, Table],
    threads: int = 1,
    get_skip_reason: Callable[[str, Floats], str | None] = lambda *_: None,
) -> Rows:
    """The numeric columns, except identifiers and those with a `get_skip_reason(name, values)`."""
    first_table = next(iter(tables.values()))
    reasons = {}
    for index, name in enumerate(first_table.columns):
        if is_identifier(first_table, index):
            reasons[name] = "identifier"
        elif not first_table.is_numeric(index):
            reasons[name] = "empty" if first_table.find_missing(index).all() else "not numbers"
    candidates = [name for name in first_table.columns if name not in reasons]
    values = _parse_columns(tables, candidates, threads)

    def find_skip_reason(index: int) -> str | None:
        if _is_evenly_spaced(values[: len(first_table), index]):
            return "evenly spaced, like row numbers or times"
        return get_skip_reason(candidates[index], values[:, index])

    skip_reasons = parallel_map(find_skip_reason, range(len(candidates)), threads)
    reasons |= {name: reason for name, reason in zip(candidates, skip_reasons) if reason}
    skipped = ", ".join(f"{name or 'unnamed'} ({reason})" for name, reason in reasons.items())
    kept_indices = [index for index, name in enumerate(candidates) if name not in reasons]
    if not kept_indices:
        raise InputError(
            first_table.path, f"no column can be modelled: {skipped}", "Set `columns`."
        )
    if reasons:
        log_note(f"Columns left out: {skipped}. The setting `columns` overrides this.")
    values = values[:, kept_indices] if len(kept_indices) < len(candidates) else values
    return _build_rows(tables, [candidates[index] for index in kept_indices], values)


def validate_values(tables: dict[str, Table], columns: list[str], values: Floats) -> None:
    """Reject repeated missing-value codes and extreme magnitudes in `values` (rows, columns).

    Once `missing_values` is set, the codes that it omits are data.
    """
    first_table = next(iter(tables.values()))

    def locate_row(row_index: int) -> str:
        for table in tables.values():
            if row_index < len(table):
                break
            row_index -= len(table)
        return table.locate_row(row_index)

    repeated_codes: list[tuple[str, str, int]] = []
    for name, column in zip(columns, values.T):
        present = column[~np.isnan(column)]
        if not len(present):
            continue
        if np.abs(present).max() > _MAX_MAGNITUDE or 0 < np.ptp(present) < 1 / _MAX_MAGNITUDE:
            row_index = int(np.nanargmax(np.abs(column)))
            cause = f"{name} is {column[row_index]:g}; magnitudes must be within 1e-100 to 1e100"
            remedy = "List it in `missing_values`, or rescale the column."
            raise InputError(locate_row(row_index), cause, remedy)
        for code in _find_missing_value_codes(present):
            row_indices = np.flatnonzero(column == code)
            text = repr(code).removesuffix(".0")
            if len(row_indices) > 1 and first_table.settings.missing_values is None:
                repeated_codes.append((name, text, int(row_indices[0])))
            elif first_table.settings.missing_values != []:
                log_note(
                    f"{locate_row(int(row_indices[0]))}: {name} is {text}, which is treated as "
                    "data. If it means missing, list it in `missing_values`."
                )
    if repeated_codes:
        name, text, row_index = repeated_codes[0]
        cause = f"{name} is {text}, a repeated missing-value code far outside its other values"
        codes = ", ".join(dict.fromkeys(text for _, text, _ in repeated_codes))
        remedy = f"Set `missing_values` to [{codes}], or to [] if these are data."
        raise InputError(locate_row(row_index), cause, remedy)


def _find_missing_value_codes(values: Floats) -> list[float]:
    """Conventional codes at the extremes, farther from the other values than those span.

    In a column that is otherwise non-negative, -99 and beyond need no such distance.
    """
    codes: list[float] = []
    for _ in range(_MAX_CODES_PER_COLUMN):
        extremes = {float(values.min()), float(values.max())} if len(values) else set()
        new_codes = [value for value in extremes if _MISSING_VALUE_CODE.fullmatch(f"{value:.10g}")]
        if not new_codes:
            break
        remaining = values[~np.isin(values, new_codes)]
        codes, values = codes + new_codes, remaining
    if not codes or len(np.unique(values)) < 3:
        return []
    low, high = values.min(), values.max()
    return [
        code
        for code in sorted(codes)
        if max(low - code, code - high) > high - low or (code <= -99 and low >= 0)
    ]


def _parse_columns(tables: dict[str, Table], columns: list[str], threads: int) -> Floats:
    """Shape (rows, columns), in column-major order, since the checks run by column."""
    blocks = [
        np.array(
            parallel_map(partial(table.parse_numbers, allow_missing=True), columns, threads)
        ).reshape(len(columns), len(table))
        for table in tables.values()
    ]
    return (np.hstack(blocks) if len(blocks) > 1 else blocks[0]).T


def _build_rows(tables: dict[str, Table], columns: list[str], values: Floats) -> Rows:
    validate_values(tables, columns, values)
    sizes = {name: len(table) for name, table in tables.items()}
    records = {name: index_records(table, columns) for name, table in tables.items()}
    rows = Rows(columns, values, sizes, records)
    for name, row_slice in rows.iterate_inputs():
        if (is_missing := np.isnan(values[row_slice])).any():
            lines = format_lines(tables[name].lines[is_missing.any(axis=1)])
            log_note(
                f"{name}: {is_missing.sum():,} cells are missing, treated as unknown ({lines})."
            )
    return rows


def _is_evenly_spaced(values: Floats) -> bool:
    steps = np.diff(values)
    is_long = len(values) >= _MIN_SEQUENCE_LENGTH
    return bool(is_long and steps[0] > 0 and np.abs(steps - steps[0]).max() <= 0.02 * steps[0])
