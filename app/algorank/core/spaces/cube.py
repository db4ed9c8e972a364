"""A space as the unit cube, in which points are drawn, moved and compared."""

import math
from collections.abc import Iterator, Mapping, Sequence
from graphlib import TopologicalSorter
from typing import Any

import numpy as np

from algorank.core.arrays import Floats, Ints, Mask
from algorank.core.spaces.space import Categorical, Float, Int, Space, is_number

Parameters = Mapping[str, Any]
OVERHANG = 0.5  # how far outside the cube a past point may lie; one further out is pulled in
_ABSENT = object()
UNLISTED = -1.0  # a past point's choice that the space does not offer


class _Ordinal:
    """Choices that are all numbers, such as a grid. They lie evenly spaced, in their order."""

    step = 1

    def __init__(self, listed: Categorical) -> None:
        self.when = listed.when
        self._values = sorted(value for value in listed.choices if is_number(value))
        self._last = len(self._values) - 1

    def values(self) -> list[float]:
        return self._values

    def value_at(self, share: float) -> float:
        return self._values[round(share * self._last)]

    def shares(self, values: Floats) -> Floats:
        return np.interp(values, self._values, np.linspace(0, 1, len(self._values)))

    def snap(self, shares: Floats) -> Floats:
        return np.rint(shares * self._last) / self._last


class Cube:
    """Points are rows of shape (p,), with NaN for a parameter that is inactive or absent.

    A number is its share of the way from `low` to `high`, and a choice is its position. Parents
    come before the parameters that depend on them, and otherwise the order is that of the names.
    """

    def __init__(self, space: Space) -> None:
        graph = {name: sorted(space.root[name].when) for name in sorted(space.root)}
        self.space, self.names = space, list(TopologicalSorter(graph).static_order())
        self._distributions = [_ordered(space.root[name]) for name in self.names]
        self._choices = np.array([len(getattr(d, "choices", ())) for d in self._distributions])
        self._is_number = self._choices == 0
        widths = np.maximum(self._choices, 1)
        self.owners: Ints = np.repeat(np.arange(len(widths)), widths)  # of each feature
        self._positions = np.concatenate([np.arange(width) for width in widths])
        self._conditions = [
            (column, self.names.index(parent), self._column(parent, values))
            for column, distribution in enumerate(self._distributions)
            for parent, values in distribution.when.items()
        ]

    def encode(self, points: Sequence[Parameters]) -> Floats:
        """Shape (n, p). The points need not lie in the space."""
        columns = [
            self._column(name, [point.get(name, _ABSENT) for point in points])
            for name in self.names
        ]
        return np.column_stack(columns)

    def decode(self, point: Floats) -> dict[str, Any]:
        """Exactly the active parameters of a point that `settle` gave."""
        return {
            name: each.choices[int(at)] if isinstance(each, Categorical) else each.value_at(at)
            for name, each, at in zip(self.names, self._distributions, point.tolist(), strict=True)
            if not math.isnan(at)
        }

    def features(self, points: Floats) -> Floats:
        """Shape (n, d), centred. Two choices are 1 apart, as the two ends of an interval are.

        An inactive parameter lies in the middle, and its parent tells such points from the rest.
        """
        spread = points[:, self.owners]
        chosen = (
            (spread == self._positions) - 1 / np.maximum(self._choices, 1)[self.owners]
        ) / 2**0.5
        return np.where(
            np.isnan(spread), 0.0, np.where(self._is_number[self.owners], spread - 0.5, chosen)
        )

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return self.settle(np.full((count, len(self.names)), np.nan), rng)

    def move(self, points: Floats, count: int, step: float, rng: np.random.Generator) -> Floats:
        """Neighbours of these points, each changed in a few or many of its parameters."""
        moved = points[rng.integers(len(points), size=count)]
        shape = moved.shape
        changes = rng.random(shape) < rng.uniform(1 / shape[1], 1, (count, 1)) ** 2
        changes[np.arange(count), rng.integers(shape[1], size=count)] = True
        shifts = rng.normal(size=shape) * step * np.exp(rng.uniform(-1, 1, (count, 1)))
        redrawn = changes & ~self._is_number & (rng.random(shape) < 2 * step)
        moved = np.where(changes & self._is_number, moved + shifts, moved)
        return self.settle(np.where(redrawn, np.nan, moved), rng)

    def settle(self, points: Floats, rng: np.random.Generator) -> Floats:
        """The nearest points of the space. What they leave open is drawn at random."""
        drawn = rng.random(points.shape)
        numbers = np.where(np.isnan(points), drawn, points).clip(0, 1)
        choices = np.where(points >= 0, points, np.floor(drawn * self._choices))
        settled = np.where(self._is_number, numbers, choices)
        for column, distribution in enumerate(self._distributions):
            if not isinstance(distribution, Categorical) and distribution.step:
                settled[:, column] = distribution.snap(settled[:, column])
        for column, parent, allowed in self._conditions:
            is_active = (np.abs(settled[:, parent, None] - allowed) < 1e-9).any(1)
            settled[~is_active, column] = np.nan
        return settled

    def every_point(self, chosen: Parameters | None = None, start: int = 0) -> Iterator[Parameters]:
        """One by one, since there may be any number. An interval of floats gives its ends."""
        chosen = chosen or {}
        if start == len(self.names):
            yield chosen
        elif not self.space.is_active(name := self.names[start], chosen):
            yield from self.every_point(chosen, start + 1)
        else:
            for value in self._distributions[start].values():
                yield from self.every_point({**chosen, name: value}, start + 1)

    def _column(self, name: str, values: Sequence[object]) -> Floats:
        distribution = self._distributions[self.names.index(name)]
        if isinstance(distribution, Categorical):
            places = (np.nan if v is _ABSENT else distribution.position(v) for v in values)
            return np.array([UNLISTED if place is None else place for place in places], dtype=float)
        numbers = np.array(
            [v if is_number(v) and abs(v) < 1e308 else np.nan for v in values], float
        )
        return distribution.shares(numbers).clip(-OVERHANG, 1 + OVERHANG)


def _ordered(distribution: Float | Int | Categorical) -> Float | Int | Categorical | _Ordinal:
    choices = getattr(distribution, "choices", ())
    is_grid = all(is_number(each) and abs(each) < 1e308 for each in choices)
    if isinstance(distribution, Categorical) and is_grid and len(set(choices)) == len(choices) > 2:
        return _Ordinal(distribution)
    return distribution


def coincide(point: Floats, others: Floats) -> Mask:
    """Which of the (n, p) others are this point."""
    return np.all((np.abs(others - point) < 1e-9) | (np.isnan(others) & np.isnan(point)), axis=1)
