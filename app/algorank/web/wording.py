"""How numbers and times are written. A missing one is a dash."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any

DASH = "–"
MINUTE, HOUR, DAY = 60, 3600, 86_400


def number(value: float | None) -> str:
    if value is None:
        return DASH
    size = abs(value)
    if size == 0 or 1e-4 <= size < 10:
        text = f"{value + 0.0:.4f}"
    elif 10 <= size < 1e9:
        text = f"{value:,.{2 if size < 1000 else 0}f}"
    else:
        text = f"{value:.2e}"
    return text.replace("-", "−")


def percent(share: float | None) -> str:
    """Only nothing is 0% and only everything is 100%."""
    if share is None:
        return DASH
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def seconds(value: float | None) -> str:
    if value is None:
        return DASH
    for unit, length, below in (("s", 1, 100), ("min", MINUTE, 100), ("h", HOUR, 48)):
        if (amount := value / length) < below:
            return f"{amount:.{2 if amount < 1 else 1 if amount < 10 else 0}f} {unit}"
    return f"{value / DAY:,.0f} d"


def ago(moment: datetime) -> str:
    age = (datetime.now(UTC) - moment).total_seconds()
    if age < MINUTE:
        return "just now"
    if age < HOUR:
        return f"{age // MINUTE:.0f} min ago"
    return f"{age // HOUR:.0f} h ago" if age < DAY else moment.strftime("%Y-%m-%d")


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


def aim(direction: str) -> str:
    return "higher is better" if direction == "maximize" else "lower is better"


FILTERS: dict[str, Callable[..., str]] = {
    write.__name__: write
    for write in (number, percent, seconds, ago, count, p_value, assignments, aim)
}
