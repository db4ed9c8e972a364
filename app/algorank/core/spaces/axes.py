"""Each parameter as one coordinate of the unit cube."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from algorank.core.arrays import Floats
from algorank.core.spaces.space import Categorical, Float, Int, is_number

ABSENT = object()
OVERHANG = 0.5  # how far outside the cube a past point may lie; one further out is pulled in
UNLISTED = -1.0  # a past point's choice that the space does not offer


class Interval:
    """A number's coordinate is its share of the way from `low` to `high`."""

    choices = 0

    def __init__(self, distribution: Float | Int) -> None:
        self._of = distribution
        self.values, self.value_at = distribution.values, distribution.value_at

    def encode(self, values: Sequence[object]) -> Floats:
        return self._shares(_numbers(values)).clip(-OVERHANG, 1 + OVERHANG)

    def snap(self, shares: Floats) -> Floats:
        """To the nearest steps."""
        low, step = self._of.low, self._of.step
        if not step:
            return shares if low < self._of.high else 0 * shares
        steps = np.minimum(np.rint((self._of.unrounded(shares) - low) / step), self._of.last_step)
        return self._shares(low + step * steps)

    def _shares(self, values: Floats) -> Floats:
        low, high = self._of.low, self._of.high
        if self._of.log:
            values, low, high = np.log(np.maximum(values, 1e-300)), math.log(low), math.log(high)
        with np.errstate(over="ignore"):
            return (values - low) / (high - low or 1)


class Grid:
    """Choices that are all numbers. They lie evenly spaced, in their order."""

    choices = 0

    def __init__(self, numbers: Iterable[float]) -> None:
        self._values = sorted(numbers)
        self._last = len(self._values) - 1

    def values(self) -> Iterable[float]:
        return self._values

    def value_at(self, share: float) -> float:
        return self._values[round(share * self._last)]

    def encode(self, values: Sequence[object]) -> Floats:
        return np.interp(_numbers(values), self._values, np.linspace(0, 1, len(self._values)))

    def snap(self, shares: Floats) -> Floats:
        return np.rint(shares * self._last) / self._last


class Nominal:
    """A choice's coordinate is its position, which says nothing of its likeness to the others."""

    def __init__(self, distribution: Categorical) -> None:
        self._of, self.choices = distribution, len(distribution.choices)
        self.values = distribution.values

    def value_at(self, position: float) -> Any:
        return self._of.choices[int(position)]

    def encode(self, values: Sequence[object]) -> Floats:
        places = (np.nan if value is ABSENT else self._of.position(value) for value in values)
        return np.array([UNLISTED if place is None else place for place in places], dtype=float)

    def snap(self, positions: Floats) -> Floats:
        return positions


def axis_of(distribution: Float | Int | Categorical) -> Interval | Grid | Nominal:
    if not isinstance(distribution, Categorical):
        return Interval(distribution)
    numbers = {each for each in distribution.choices if is_number(each) and abs(each) < 1e308}
    return Grid(numbers) if len(numbers) == len(distribution.choices) > 2 else Nominal(distribution)


def _numbers(values: Sequence[object]) -> Floats:
    return np.array([v if is_number(v) and abs(v) < 1e308 else np.nan for v in values], float)
