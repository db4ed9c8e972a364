"""`param_distributions` as a search space, and that space's points as the user's own objects."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count
from numbers import Real
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid, ParameterSampler

from algorank.core.configuration import plain
from algorank.core.spaces.space import MAX_CHOICES
from algorank.errors import InvalidInput
from algorank.records import typed_text

Dimension = dict[str, Any]  # one parameter of a space, as JSON

_DRAWS = 256  # that stand for a distribution which a space has no type for
_MARGIN = 1e-4  # a uniform distribution never draws its bounds, which are often invalid, as C=0 is
_GRID = "(grid)"  # chooses one of several dicts, where no parameter of theirs does


class Distributions:
    """Takes what `RandomizedSearchCV` does.

    Values keep their names and units in `space` wherever they can, so that a history applies.
    """

    def __init__(self, param_distributions: Any, seed: int) -> None:
        grids = list(ParameterSampler(param_distributions, n_iter=1).param_distributions)
        if not grids:
            raise InvalidInput("param_distributions is empty.")
        self._seed = seed
        self._objects: dict[str, dict[str, Any]] = defaultdict(dict)  # by parameter and choice
        self._parameters: dict[str, str] = {}  # by their names in the space
        self.space: dict[str, Dimension] = {}
        self._merge(
            [{name: self._dimension(name, grid[name]) for name in sorted(grid)} for grid in grids]
        )

    def settings(self, point: Mapping[str, Any]) -> dict[str, Any]:
        settings = {}
        for name in point.keys() & self._parameters.keys():
            parameter, value = self._parameters[name], point[name]
            is_choice = self.space[name]["type"] == "categorical"
            settings[parameter] = (
                self._objects[parameter][typed_text(value)] if is_choice else value
            )
        return dict(sorted(settings.items()))

    def _merge(self, grids: list[dict[str, Dimension]]) -> None:
        """A parameter gets a dimension for each distribution that it has, active in its dicts."""
        if len(grids) == 1 and grids[0]:
            self.space, self._parameters = grids[0], {name: name for name in grids[0]}
            return
        parent = next((name for name in grids[0] if _tells_apart(name, grids)), _GRID)
        if parent == _GRID:
            branches = [[f"dict {number}"] for number in range(1, len(grids) + 1)]
        else:
            branches = [grid.pop(parent)["choices"] for grid in grids]
            self._parameters[parent] = parent
        self.space[parent] = _categorical([choice for branch in branches for choice in branch])
        variants: dict[str, dict[str, str]] = defaultdict(dict)
        for grid, branch in zip(grids, branches, strict=True):
            for parameter, dimension in grid.items():
                known = variants[parameter]
                fresh = f"{parameter} #{len(known) + 1}" if known else parameter
                name = known.setdefault(typed_text(dimension), fresh)
                self._parameters[name] = parameter
                self.space.setdefault(name, {**dimension, "when": {parent: []}})
                self.space[name]["when"][parent] += branch

    def _dimension(self, name: str, values: Any) -> Dimension:
        if hasattr(values, "rvs"):
            return _interval(values) or self._choices(name, self._draw(values))
        ParameterGrid({name: values})  # refuses an empty list, or a value outside one
        if len(values) > MAX_CHOICES and isinstance(values, range):
            low, high = sorted([values[0], values[-1]])
            return {"type": "int", "low": low, "high": high, "step": abs(values.step)}
        places = np.linspace(0, len(values) - 1, min(len(values), MAX_CHOICES)).round()
        return self._choices(name, [values[int(place)] for place in places])

    def _draw(self, distribution: Any) -> list[Any]:
        random_state = np.random.RandomState(self._seed)
        draws = [distribution.rvs(random_state=random_state) for _ in range(_DRAWS)]
        return sorted(draws) if all(isinstance(draw, Real) for draw in draws) else draws

    def _choices(self, name: str, values: Sequence[Any]) -> Dimension:
        choices = (self._choice(self._objects[name], value) for value in values)
        return _categorical(list({typed_text(choice): choice for choice in choices}.values()))

    @staticmethod
    def _choice(objects: dict[str, Any], value: Any) -> Any:
        """The value as a history has it, or numbered if another prints alike, as lambdas do."""
        choice, numbers = plain(value), count(2)
        while not _same(objects.setdefault(typed_text(choice), value), value):
            choice = f"{plain(value)} #{next(numbers)}"
        return choice


def _interval(distribution: Any) -> Dimension | None:
    """For the frozen SciPy distributions that a space has a type for."""
    kind = getattr(getattr(distribution, "dist", None), "name", None)
    if kind == "uniform":
        low, high = distribution.ppf([_MARGIN, 1 - _MARGIN]).tolist()
        return {"type": "float", "low": low, "high": high}
    if kind not in ("loguniform", "reciprocal", "randint"):
        return None
    low, high = distribution.support()
    if kind == "randint":
        return {"type": "int", "low": int(low), "high": int(high)}
    return {"type": "float", "low": float(low), "high": float(high), "log": bool(low > 0)}


def _categorical(choices: list[Any]) -> Dimension:
    return {"type": "categorical", "choices": choices}


def _tells_apart(name: str, grids: Sequence[Mapping[str, Dimension]]) -> bool:
    """Whether each dict lists other values for it, as for `kernel` or a pipeline's step."""
    if not all("choices" in grid.get(name, {}) for grid in grids):
        return False
    choices = [typed_text(choice) for grid in grids for choice in grid[name]["choices"]]
    return len(set(choices)) == len(choices) <= MAX_CHOICES


def _same(one: Any, other: Any) -> bool:
    """Of two values that have the same JSON."""
    if isinstance(one, Real | np.bool_) and isinstance(other, Real | np.bool_):
        return True
    return one is other or (isinstance(one, str | tuple | list | dict) and repr(one) == repr(other))
