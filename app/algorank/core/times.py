"""The time of a dataset, from ISO 8601. All are in UTC, so any two can be compared."""

import re
from datetime import UTC, date, datetime, time, timedelta

_YEAR_OR_MONTH = re.compile(r"(\d{4})(?:-(\d\d))?")
_WEEK = re.compile(r"\d{4}-?W\d\d")
_YEARS = range(1000, 9000)


def to_time(value: object) -> datetime:
    """A year, a month or a day stands for its first moment. A time without an offset is in UTC."""
    try:
        found = _parsed(value)
        if found.year in _YEARS:
            return found.replace(tzinfo=found.tzinfo or UTC).astimezone(UTC)
    except ValueError:
        pass
    raise ValueError(
        "give an ISO 8601 date or time, as text such as 2025-03, 2025-03-31 or 2025-03-31T08:00Z"
    )


def to_last_time(value: object) -> datetime:
    """As `to_time`, but a year, month, week or day stands for its last moment."""
    first = to_time(value)
    if isinstance(value, str) and (match := _YEAR_OR_MONTH.fullmatch(value)):
        month = first.month if match[2] else 12
        after = first.replace(year=first.year + month // 12, month=month % 12 + 1)
    elif isinstance(value, str) and _WEEK.fullmatch(value):
        after = first + timedelta(weeks=1)
    elif _is_day(value):
        after = first + timedelta(days=1)
    else:
        return first
    return after - timedelta.resolution


def time_text(moment: datetime) -> str:
    """The shortest that `to_time` reads back: midnight is written as its day."""
    text = moment.astimezone(UTC).isoformat()
    return text.removesuffix("T00:00:00+00:00").replace("+00:00", "Z")


def _parsed(value: object) -> datetime:
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime.combine(value, time())
    if not isinstance(value, str):
        raise ValueError(value)
    if match := _YEAR_OR_MONTH.fullmatch(value):
        return datetime(int(match[1]), int(match[2] or 1), 1, tzinfo=UTC)
    return datetime.fromisoformat(value)


def _is_day(value: object) -> bool:
    if isinstance(value, str):
        return len(value) <= len("2025-03-31")
    return not isinstance(value, datetime)
