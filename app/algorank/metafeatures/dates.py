"""Recognises columns of dates, and reads them as days since 1970."""

import re
import warnings

import pandas as pd
from pandas.tseries.api import guess_datetime_format

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_YEAR = r"(?:\d{4}|\d\d)"
_YEAR_LAST = rf"(\d\d?)[-/.] ?(\d\d?)[-/.] ?{_YEAR}"
_SPELLINGS = (
    r"[12]\d{3}[-/.] ?\d\d?[-/.] ?\d\d?",
    r"[12]\d{3}[-/][01]\d",
    r"(?:19|20)\d\d[01]\d[0-3]\d",
    _YEAR_LAST,
    rf"(?:{_DAY}[-/ ]?)?{_MONTH},?[-/ ]?{_YEAR}",
    rf"{_MONTH}[-/ ]{_DAY},?[-/ ]{_YEAR}",
    rf"\d{{4}}[-/ ]{_MONTH}[-/ ]{_DAY}",
)
# The parser alone would also take "May", "3rd" and "1.2" for dates.
_DATE = re.compile(rf"(?:[a-z]+,? )?(?:{'|'.join(_SPELLINGS)})(?:,?[T ]+\d\d?:?\d\d.*)?", re.I)
_PROBED_VALUES = 50
_DATE_SHARE = 0.9


def looks_like_dates(texts: pd.Series) -> bool:
    """Whether nearly all of these texts, none of them missing, are dates."""
    probe = texts.iloc[:: max(1, len(texts) // _PROBED_VALUES)]
    shaped = sum(_DATE.fullmatch(text) is not None for text in probe)
    if shaped < _DATE_SHARE * len(probe):
        return False
    return bool(days_since_1970(probe, day_first=False).notna().mean() >= _DATE_SHARE)


def day_comes_first(texts: pd.Series) -> bool | None:
    """Whether 03/04/2021 is in April, judging by the other dates. None if they leave it open."""
    parts = texts.drop_duplicates().str.extract(rf"^(?:[A-Za-z]+,? )?{_YEAR_LAST}").dropna()
    if parts.empty:
        return False
    first, second = parts.astype(int).max()
    if max(first, second) > 12:
        return bool(first > 12)
    return True if "." in texts[parts.index[0]][:3] else None


def days_since_1970(values: pd.Series, day_first: bool) -> pd.Series:
    """Read timestamps or their texts. Whatever is no date becomes NaN."""
    if pd.api.types.is_datetime64_any_dtype(values):
        return _as_days(pd.to_datetime(values, utc=True))
    days = _parse(values, "ISO8601", day_first=False)
    left = values.notna() & days.isna()
    if left.any():
        # One format for the whole column is far quicker than working out each cell's own.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            usual = guess_datetime_format(values[left].iloc[0], dayfirst=day_first)
        if usual and usual.startswith("%d" if day_first else "%m"):
            days[left] = _parse(values[left], usual, day_first)
            left &= days.isna()
        days[left] = _parse(values[left], "mixed", day_first)
    return days


def _parse(texts: pd.Series, spelling: str, day_first: bool) -> pd.Series:
    stamps = pd.to_datetime(texts, format=spelling, dayfirst=day_first, errors="coerce", utc=True)
    return _as_days(stamps)


def _as_days(stamps: pd.Series) -> pd.Series:
    return (stamps.dt.as_unit("ms") - pd.Timestamp(0, unit="s", tz="UTC")) / pd.Timedelta(days=1)
