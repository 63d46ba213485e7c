"""Columns of dates and times."""

import re
from datetime import UTC, datetime

import numpy as np

from bnp_apps.common.io.table import Table
from bnp_core.arrays import Floats

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for length in (3, 4, len(name))
}
_DAY, _MONTH, _YEAR = (
    r"(?P<day>\d\d?)(?:st|nd|rd|th)?",
    r"(?P<month>[a-z]{3,9})",
    r"(?P<year>\d{4})",
)
_GAP, _TIME = r"[-/.,\s]+", r"(?:[T,\s]+(?P<time>\d\d?:.*))?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?"
_UNAMBIGUOUS_PATTERNS = [
    re.compile(_WEEKDAY + pattern + _TIME, re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}[-/](?P<month>\d\d?)",
        rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.]{_DAY}",
        r"(?P<year>(?:1[89]|2[01])\d\d)(?P<month>0[1-9]|1[0-2])(?P<day>0[1-9]|[12]\d|3[01])",
        rf"(?:{_DAY}{_GAP})?{_MONTH}{_GAP}{_YEAR}",
        rf"{_MONTH}{_GAP}{_DAY}{_GAP}{_YEAR}",
        rf"{_YEAR}{_GAP}{_MONTH}(?:{_GAP}{_DAY})?",
    )
]
_DAY_FIRST = re.compile(rf"{_DAY}[-/.](?P<month>\d\d?)[-/.]{_YEAR}{_TIME}")
_MONTH_FIRST = re.compile(rf"(?P<month>\d\d?)[-/.]{_DAY}[-/.]{_YEAR}{_TIME}")
_AMBIGUOUS_DATE = re.compile(r"\d\d?[-/.]\w{1,9}[-/.]\d{2,4}( .*)?|[A-Za-z]{3}-\d\d")
_SAMPLE_SIZE = 200


def is_date_column(table: Table, column: str | int, date_format: str | None = None) -> bool:
    """Whether most non-missing cells are dates, including ones that need a `date_format`."""
    cells = np.array(table.get_text(column), object)[~table.find_missing(column)][:_SAMPLE_SIZE]
    date_count = sum(
        bool(date_format and _parse_formatted(cell, date_format) is not None)
        or _parse_matching(cell, _UNAMBIGUOUS_PATTERNS) is not None
        or bool(_AMBIGUOUS_DATE.fullmatch(cell))
        for cell in cells
    )
    return 2 * date_count > len(cells)


def parse_dates(table: Table, column: str | int, date_format: str | None = None) -> Floats:
    """POSIX seconds, with NaN for missing cells. A time with no zone is UTC.

    Dates such as 01/02/2024 are accepted if only one order of day and month fits the column.
    """
    cells, is_missing = table.get_text(column), table.find_missing(column)
    if date_format:
        readings = [[_parse_formatted(cell, date_format) for cell in cells]]
    else:
        orders = [_DAY_FIRST, _MONTH_FIRST][: 1 + any(map(_DAY_FIRST.fullmatch, cells))]
        readings = [
            [_parse_matching(cell, [*_UNAMBIGUOUS_PATTERNS, order]) for cell in cells]
            for order in orders
        ]
    seconds = np.where(is_missing, np.nan, np.array(readings, np.float64))
    is_invalid = np.isnan(seconds) & ~is_missing
    remedy = "Write dates as 2001-12-31, or set `date_format`, such as %d/%m/%Y."
    if is_invalid.any(axis=1).all():
        is_invalid = is_invalid[is_invalid.sum(axis=1).argmin()]
        raise table.build_cell_error(column, is_invalid, "which is not an unambiguous date", remedy)
    seconds = seconds[~is_invalid.any(axis=1)]
    if (is_ambiguous := np.ptp(seconds, axis=0) > 0).any():
        cause = "in which either the day or the month is first"
        raise table.build_cell_error(column, is_ambiguous, cause, remedy)
    values: Floats = seconds[0]
    return values


def _convert_to_seconds(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _parse_formatted(cell: str, date_format: str) -> float | None:
    try:
        return _convert_to_seconds(datetime.strptime(cell, date_format))
    except (ValueError, re.error):
        return None


def _parse_matching(cell: str, patterns: list[re.Pattern[str]]) -> float | None:
    match = next(filter(None, (pattern.fullmatch(cell) for pattern in patterns)), None)
    if not match:
        return None
    month = _MONTH_NUMBERS.get(match["month"].lower(), match["month"])
    day, time = match.groupdict().get("day") or 1, match["time"] or "00:00"
    if twelve_hour := re.fullmatch(r"(0?[1-9]|1[0-2])(:.*?)\s*([ap])m", time.lower()):
        time = f"{int(twelve_hour[1]) % 12 + 12 * (twelve_hour[3] == 'p')}{twelve_hour[2]}"
    padding = "0" * (time[1] == ":")
    try:
        iso_text = f"{match['year']}-{month:0>2}-{day:0>2}T{padding}{time.replace(' UTC', 'Z')}"
        return _convert_to_seconds(datetime.fromisoformat(iso_text))
    except ValueError:
        return None
