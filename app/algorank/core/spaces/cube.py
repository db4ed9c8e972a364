"""A space as the unit cube, in which points are drawn, moved and compared."""

import math
from collections.abc import Iterator, Mapping, Sequence
from graphlib import TopologicalSorter
from typing import Any

import numpy as np

from algorank.core.arrays import Floats, Ints, Mask
from algorank.core.spaces.axes import ABSENT, axis_of
from algorank.core.spaces.space import Space

Parameters = Mapping[str, Any]


class Cube:
    """Points are rows of shape (p,), with NaN for a parameter that is inactive or absent.

    Parents come before the parameters that depend on them. Otherwise the order is that of the
    names, so the order in which a space lists them changes nothing.
    """

    def __init__(self, space: Space) -> None:
        graph = {name: sorted(space.root[name].when) for name in sorted(space.root)}
        self.space, self.names = space, list(TopologicalSorter(graph).static_order())
        self._axes = [axis_of(space.root[name]) for name in self.names]
        self._choices = np.array([axis.choices for axis in self._axes])
        self._is_number = self._choices == 0
        widths = np.maximum(self._choices, 1)
        self.owners: Ints = np.repeat(np.arange(len(widths)), widths)  # of each feature
        self._positions = np.concatenate([np.arange(width) for width in widths])
        column_of = {name: column for column, name in enumerate(self.names)}
        self._conditions = [
            (column, column_of[parent], self._axes[column_of[parent]].encode(values))
            for column, name in enumerate(self.names)
            for parent, values in space.root[name].when.items()
        ]
        self.is_parent = np.isin(np.arange(len(widths)), [each[1] for each in self._conditions])

    def encode(self, points: Sequence[Parameters]) -> Floats:
        """Shape (n, p). The points need not lie in the space."""
        if not points:
            return np.empty((0, len(self.names)))
        return np.column_stack(
            [
                axis.encode([point.get(name, ABSENT) for point in points])
                for name, axis in zip(self.names, self._axes, strict=True)
            ]
        )

    def decode(self, point: Floats) -> dict[str, Any]:
        """Exactly the active parameters of a point that `settle` gave."""
        return {
            name: axis.value_at(at)
            for name, axis, at in zip(self.names, self._axes, point.tolist(), strict=True)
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
        for column, axis in enumerate(self._axes):
            settled[:, column] = axis.snap(settled[:, column])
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
            for value in self._axes[start].values():
                yield from self.every_point({**chosen, name: value}, start + 1)


def coincide(point: Floats, others: Floats) -> Mask:
    """Which of the (n, p) others are this point."""
    return np.all((np.abs(others - point) < 1e-9) | (np.isnan(others) & np.isnan(point)), axis=1)
