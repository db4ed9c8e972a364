"""Dates as days since 1970, with one order of day and month for a column."""

import re
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

_YEAR_LAST = (
    r"^(?:[A-Za-z]+,? )?(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)[-/.] ?\d\d(?:\d\d)?\b"
)
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
# pandas alone would also take "May", "3rd" and "1.2" for dates.
_DATE = re.compile(
    rf"{_YEAR_LAST}|[12]\d{{3}}(?:[-/.] ?\d\d?[-/.] ?\d|[-/][01]\d$|[01]\d[0-3]\d(?!\d))"
    rf"|.{{0,16}}{_MONTH}.{{0,14}}\d\d",
    re.IGNORECASE,
)
_SERIAL_OF_1970 = 25_569  # spreadsheets count days from the end of 1899
_SERIALS = (3000, 80_000)  # 1908 to 2119, which leaves out numbers that are years


class Orders(NamedTuple):
    """How many dates must have the day first, must have the month first, and could have either."""

    day_first: int = 0
    month_first: int = 0
    either: int = 0
    with_points: bool = False  # as in 01.02.2020, where the day comes first by custom

    @property
    def shown(self) -> bool | None:
        """Whether the day comes first, if the dates that tell agree but for a stray few."""
        fewer, more = sorted((self.day_first, self.month_first))
        return self.day_first == more if more > 0 and more >= 9 * fewer else None

    @property
    def matter(self) -> bool:
        return bool(self.day_first or self.month_first or self.either)


def is_shaped_like_date(text: str) -> bool:
    return len(text) < 60 and _DATE.match(text) is not None


def count_orders(texts: Sequence[str]) -> Orders:
    first, second, has_points = _leading_numbers(pd.Series(texts, dtype="str"))
    return Orders(
        int(((first > 12) & (second <= 12)).sum()),
        int(((first <= 12) & (second > 12)).sum()),
        int(((first <= 12) & (second <= 12) & (first != second)).sum()),
        bool(has_points.any()),
    )


def days_of_texts(texts: Sequence[str], day_first: bool) -> np.ndarray:
    """NaN for whatever is no date, or has day and month the other way round."""
    is_date = np.fromiter(map(is_shaped_like_date, texts), bool, len(texts))
    # A spreadsheet writes January 2021 as Jan-21, which pandas takes for the 21st.
    cells = pd.Series(texts, dtype="str").str.replace(r"^([A-Za-z]+-\d\d)$", r"1-\1", regex=True)
    first, second, _ = _leading_numbers(cells)
    month, day = (second, first) if day_first else (first, second)
    days = np.full(len(cells), np.nan)
    year_last, others = is_date & (month <= 12) & (day <= 31), is_date & np.isnan(first)
    days[year_last] = _parse(cells[year_last], day_first)
    days[others] = _parse(cells[others], day_first=False)
    return days


def days_of_timestamps(stamps: pd.Series) -> np.ndarray:
    since = pd.to_datetime(stamps, utc=True).dt.as_unit("ms") - pd.Timestamp(0, unit="s", tz="UTC")
    return (since / pd.Timedelta(days=1)).to_numpy(np.float64, na_value=np.nan, copy=True)


def days_of_compact(numbers: np.ndarray) -> np.ndarray:
    """Of numbers such as 20210304, and NaN for others."""
    fits = (numbers >= 19000101) & (numbers <= 20991231) & (numbers == np.floor(numbers))
    days = np.full(len(numbers), np.nan)
    if fits.any():
        digits = pd.Series(numbers[fits].astype(np.int64)).astype("str")
        days[fits] = days_of_timestamps(pd.to_datetime(digits, format="%Y%m%d", errors="coerce"))
    return days


def days_of_serials(numbers: np.ndarray) -> np.ndarray:
    """Of a spreadsheet's date cells that have lost their format, and NaN for other numbers."""
    fits = (numbers >= _SERIALS[0]) & (numbers <= _SERIALS[1])
    return np.where(fits, numbers - _SERIAL_OF_1970, np.nan)


def _leading_numbers(texts: pd.Series) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Those of dates such as 01/02/2020, or NaN; and whether points part them."""
    parts = pc.extract_regex(pa.array(texts), _YEAR_LAST)
    first, mark, second = (pc.struct_field(parts, name) for name in ("first", "mark", "second"))
    has_points = np.asarray(pc.equal(mark, ".").fill_null(False))
    return np.asarray(first.cast(pa.float64())), np.asarray(second.cast(pa.float64())), has_points


def _parse(texts: pd.Series, day_first: bool) -> np.ndarray:
    """By the first cell's format. pandas guesses none for 01/02/20 or 3 PM, so the cells that are
    left get its parser of single dates, which is far slower."""
    days = np.full(len(texts), np.nan)
    if texts.empty:
        return days
    with warnings.catch_warnings(action="ignore"):
        guess = guess_datetime_format(texts.iloc[0], dayfirst=day_first)
        is_sound = guess and not re.search("[ap]m", guess, re.IGNORECASE)
        for spelling in [guess, "mixed"] if is_sound else ["mixed"]:
            left = np.isnan(days)
            stamps = pd.to_datetime(
                texts[left], format=spelling, dayfirst=day_first, errors="coerce", utc=True
            )
            days[left] = days_of_timestamps(stamps.where(stamps.dt.year >= 1000))
    return days
