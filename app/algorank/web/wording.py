"""How numbers and times are written. A missing one is a dash."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from algorank.core.figures import DAY, HOUR, MINUTE, number_text, seconds_text, telling_apart
from algorank.core.times import time_text

DASH = "–"


def number(value: float | None, write: Callable[[float], str] = number_text) -> str:
    return DASH if value is None else write(value).replace("-", "−")


def apart(values: Iterable[float | None]) -> Callable[[float | None], str]:
    """`number` for one column of a table."""
    write = telling_apart(value for value in values if value is not None)
    return lambda value: number(value, write)


def percent(share: float | None) -> str:
    """Only nothing is 0% and only everything is 100%."""
    if share is None:
        return DASH
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def in_percent(shares: Sequence[float]) -> list[int]:
    """Whole numbers that add up to 100. A further one is the rest, unless that rounds to none."""
    exact = [100 * share for share in (*shares, max(1 - sum(shares), 0))]
    whole = [int(each) for each in exact]
    by_remainder = sorted(range(len(exact)), key=lambda at: whole[at] - exact[at])
    for at in by_remainder[: max(100 - sum(whole), 0)]:
        whole[at] += 1
    return whole if whole[-1] else whole[:-1]


def seconds(value: float | None) -> str:
    return DASH if value is None else seconds_text(value)


def ago(moment: datetime) -> str:
    age = (datetime.now(UTC) - moment).total_seconds()
    if age < MINUTE:
        return "just now"
    if age < HOUR:
        return f"{age // MINUTE:.0f} min ago"
    return f"{age // HOUR:.0f} h ago" if age < DAY else moment.strftime("%Y-%m-%d")


def date(moment: datetime | None) -> str:
    return DASH if moment is None else time_text(moment)


def count(amount: int, noun: str = "") -> str:
    plural = "s" if noun and amount != 1 else ""
    return f"{amount:,} {noun}{plural}".strip()


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.2g}"


def assignments(options: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name}={value:.10g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in options.items()
        if value is not None
    )


def limits(bounds: Mapping[str, float]) -> str:
    words = {"min": "at least", "max": "at most"}
    return " and ".join(f"{words[side]} {value:.10g}" for side, value in bounds.items())


def aim(direction: str) -> str:
    return "higher is better" if direction == "maximize" else "lower is better"


_OF_NUMBERS = (number, apart, percent, in_percent, seconds, count, p_value)
FILTERS: dict[str, Any] = {
    write.__name__: write for write in (*_OF_NUMBERS, ago, date, assignments, limits, aim)
}
