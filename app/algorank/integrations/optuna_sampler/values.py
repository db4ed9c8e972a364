"""A session's values as those of the distributions that an objective asks with."""

from typing import Any

from optuna.distributions import CategoricalDistribution, IntDistribution

from algorank.core.configuration import plain
from algorank.records import typed_text

NO_VALUE: Any = object()  # since None is a choice like any other


def offered(distribution: Any, value: Any) -> Any:
    """The distribution's own spelling of a value, which may have been through a text file."""
    if isinstance(distribution, CategoricalDistribution):
        choices = distribution.choices
        return next(
            (c for spell in _SPELLINGS for c in choices if spell(c) == spell(value)), NO_VALUE
        )
    number = _as_number(value)
    if number is None or not distribution._contains(number):
        return NO_VALUE
    return int(number) if isinstance(distribution, IntDistribution) else number


def nearest(distribution: Any, value: Any) -> Any:
    """As `offered`, but a number that the distribution lacks gives the closest that it has."""
    if (same := offered(distribution, value)) is not NO_VALUE:
        return same
    if (number := _as_number(value)) is None:
        return NO_VALUE
    if isinstance(distribution, CategoricalDistribution):
        numbers: list[Any] = [c for c in distribution.choices if type(c) in (int, float)]
        return min(numbers, key=lambda choice: abs(choice - number), default=NO_VALUE)
    low, high, step = distribution.low, distribution.high, distribution.step
    number = min(max(number, low), high)
    return min(low + round((number - low) / step) * step, high) if step else number


def _as_number(value: Any) -> float | None:
    try:
        return None if isinstance(value, bool) or value == "nan" else float(value)
    except (TypeError, ValueError):
        return None


# From the strictest: a tuple is its list, then 1 is 1.0, and then "True" is True.
_SPELLINGS = (lambda value: typed_text(plain(value)), plain, str)
