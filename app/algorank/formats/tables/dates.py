"""Reads a column as the times of datasets, however people write a day, a month or a quarter."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property

import numpy as np
import pandas as pd

from algorank.core.times import to_time
from algorank.errors import InvalidInput
from algorank.formats.options import DateOrder
from algorank.formats.tables.cells import read_labels
from algorank.formats.tables.table import Table
from algorank.tabular.dates import count_orders, days_of_serials, days_of_texts, is_shaped_like_date

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_PERIODS = [
    re.compile(spelling, re.IGNORECASE)
    for spelling in (
        rf"{_YEAR}(?:[-/_]|[- ]?M)(?P<month>\d\d?)",
        rf"{_YEAR}(?P<month>0[1-9]|1[0-2])",
        rf"(?P<month>\d\d?)[-/.]{_YEAR}",
        rf"{_YEAR}[-/ ]?Q(?P<quarter>[1-4])",
        rf"Q(?P<quarter>[1-4])[-/ ]?{_YEAR}",
    )
]
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SINCE_EPOCH = re.compile(r"(?P<seconds>[12]\d{9})|(?P<milliseconds>[12]\d{12})")  # as JSON has
_ISO_START = re.compile(r"19|20|\d{4}-")
_RECENT_SERIALS = range(36_526, 54_789)  # a spreadsheet's numbers for the days of 2000 to 2049
_PROBED = 200


def holds_times(table: Table, column: str) -> bool:
    """Whether most of the first cells are. A bare year could be any number, so it is none."""
    texts = read_labels(table, table.head[column].iloc[:_PROBED]).dropna().tolist()
    are_times = [
        len(text) > len("2025") and bool(_plain_time(text) or _is_spelled(text)) for text in texts
    ]
    return 2 * sum(are_times) > len(texts) or _are_recent_serials(texts, column)


def _are_recent_serials(texts: Sequence[str], column: str) -> bool:
    """Under `time` they could be runtimes, but those would not repeat."""
    are_recent = all(text.isdecimal() and int(text[:9]) in _RECENT_SERIALS for text in texts)
    repeats = len(set(texts)) < len(texts)
    return bool(texts) and are_recent and (repeats or column.strip().lower() != "time")


class Times:
    def __init__(self, table: Table, column: str, order: DateOrder | None) -> None:
        self._table, self._column, self._order = table, column, order

    def read(self, cells: pd.DataFrame) -> pd.Series:
        """Objects: a time in UTC, or None for an empty cell."""
        texts = read_labels(self._table, cells[self._column])
        distinct = texts.cat.categories.tolist()
        times = {text: _plain_time(text) or _serial_time(text) for text in distinct}
        if spelled := [text for text, time in times.items() if not time and _is_spelled(text)]:
            days = days_of_texts(spelled, self._day_first)
            times.update(zip(spelled, map(_after_days, days), strict=True))
        unreadable = texts.isin([text for text, time in times.items() if time is None])
        problem = "{} is no date, or does not fit the others. Write it as in 2025-03-31."
        self._table.refuse(cells[self._column], unreadable, problem)
        values = np.array([*times.values(), None], dtype=object)[texts.cat.codes]
        return pd.Series(values, cells.index, dtype=object)

    @cached_property
    def _day_first(self) -> bool:
        if self._order:
            return self._order == "day-first"
        cells = self._table.whole([self._column])[self._column]
        texts = read_labels(self._table, cells).cat.categories.tolist()
        orders = count_orders(texts)
        if orders.shown is not None:
            return orders.shown
        if orders.matter and not (orders.with_points and not orders.month_first):
            raise InvalidInput(
                f"{self._table.name}: the dates in {self._column!r}, such as "
                f"{_first_in_doubt(texts)!r}, do not show whether the day or the month comes "
                "first. Set date_order to day-first or month-first."
            )
        return True


def _plain_time(text: str) -> datetime | None:
    """Of the spellings that have one reading."""
    text = text.strip()
    if match := _SINCE_EPOCH.fullmatch(text):
        return _EPOCH + timedelta(**{str(match.lastgroup): int(text)})
    if match := next(filter(None, (period.fullmatch(text) for period in _PERIODS)), None):
        parts = match.groupdict()
        month = int(parts["month"]) if "month" in parts else 3 * int(parts["quarter"]) - 2
        text = f"{parts['year']}-{month:02}"
    try:
        return to_time(text) if _ISO_START.match(text) and not _is_other_number(text) else None
    except ValueError:
        return None


def _is_other_number(text: str) -> bool:
    """Python lets any character part a day from its hour, so 20250101.05 would pass for a time."""
    return bool(re.fullmatch(r"\d{9,}|\d+[.,]\d+", text))


def _is_spelled(text: str) -> bool:
    return is_shaped_like_date(text) and not (text.isdigit() or _is_other_number(text))


def _serial_time(text: str) -> datetime | None:
    """Of a spreadsheet's date that has lost its format."""
    is_serial = re.fullmatch(r"\d{5}(\.\d+)?", text)
    return _after_days(days_of_serials(np.array([float(text)]))[0]) if is_serial else None


def _after_days(days: float) -> datetime | None:
    return None if np.isnan(days) else _EPOCH + timedelta(seconds=round(days * 86_400))


def _first_in_doubt(texts: Iterable[str]) -> str:
    return next(text for text in texts if count_orders([text]).matter)
