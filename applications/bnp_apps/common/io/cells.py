"""Table cells as Arrow string arrays, and the patterns that classify them.

Conversions go through buffers, because `pyarrow.array` and `to_numpy` import pandas.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bnp_core.arrays import Array, Bools, Ints

# A `pyarrow.Array` of strings without nulls or surrounding whitespace.
Cells = Any
_SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
MISSING_LABELS = frozenset(("", "na", "n/a", "<na>", "nan", "null", *_SPREADSHEET_ERRORS))
# "none" is a valid class label, but not a valid number.
MISSING_NUMBERS = MISSING_LABELS | {"none"}
# These patterns are valid in both `re` and Arrow's RE2.
GROUP_SEPARATORS = " \u00a0\u202f'’"
NUMBER_PATTERN = (
    rf"[-+−]?(?:(?:\d+(?:[.,{GROUP_SEPARATORS}]\d{{3}})*(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?"
    r"|inf|infinity)"
)
_NUMBER = re.compile(NUMBER_PATTERN, re.IGNORECASE)


def is_number(cell: str) -> bool:
    """Whether `cell` is a number under either decimal mark."""
    return bool(_NUMBER.fullmatch(cell))


def build_cells(strings: Sequence[str]) -> Cells:
    encoded = [string.strip().encode(errors="replace") for string in strings]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(encoded), buffers)


def select_cells(cells: Cells, row_indices: Ints) -> Cells:
    buffers = [None, pa.py_buffer(row_indices.astype(np.int64))]
    return cells.take(pa.Array.from_buffers(pa.int64(), len(row_indices), buffers))


def convert_to_numpy(array: Any, dtype: str) -> Array:
    """Cast an Arrow array to `dtype`. Raises `ValueError` if a cell does not parse."""
    converted = array.cast(dtype)
    return np.frombuffer(converted.buffers()[1], dtype)[converted.offset :][: len(array)].copy()


def match_cells(cells: Cells, pattern: str) -> Bools:
    """Which cells match `pattern` in full, ignoring case."""
    matches = pc.match_substring_regex(cells, f"(?i)^(?:{pattern})$")
    return convert_to_numpy(matches, "uint8").astype(bool)


def replace_in_cells(cells: Cells, pattern: str, replacement: str) -> Cells:
    return pc.replace_substring_regex(cells, pattern, replacement)
