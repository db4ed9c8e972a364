"""Numbers as people read them: short, but with enough digits to tell them apart."""

from collections.abc import Callable, Iterable
from functools import partial

MINUTE, HOUR, DAY = 60, 3600, 86_400
MOST_EXTRA_DIGITS = 4


def number_text(value: float, extra_digits: int = 0) -> str:
    """Four decimals, or for the very small and the large at least three significant digits."""
    size = abs(value)
    if size and not 1e-5 <= size < 1e9:
        return f"{value:.{2 + extra_digits}e}"
    if 0 < size < 0.01:
        decimals = 2 - int(f"{size:.2e}".partition("e")[2])
    else:
        decimals = 4 if size < 10 else 2 if size < 1000 else 0
    return f"{value + 0.0:,.{decimals + extra_digits}f}"


def telling_apart(values: Iterable[float]) -> Callable[[float], str]:
    """A `number_text` for values that are read side by side, with the fewest digits that do."""
    distinct = set(values)
    writers = [partial(number_text, extra_digits=n) for n in range(MOST_EXTRA_DIGITS + 1)]
    return max(writers, key=lambda write: len(set(map(write, distinct))))


def seconds_text(value: float) -> str:
    if value == 0:
        return "0 s"
    if value < 1e-5:
        return "<0.01 ms"
    units = ("ms", 0.001, 999.5), ("s", 1, 100), ("min", MINUTE, 100), ("h", HOUR, 48)
    for unit, length, below in units:
        if (amount := value / length) < below:
            return f"{amount:.{2 if amount < 10 else 1 if amount < 100 else 0}f} {unit}"
    return f"{value / DAY:,.1f} d"
