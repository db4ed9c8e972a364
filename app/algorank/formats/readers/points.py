"""Reads configurations as the points of a search space, which is given or inferred."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from graphlib import TopologicalSorter
from typing import Any

import pandas as pd

from algorank.core.configuration import Configuration
from algorank.core.spaces.inference import infer_space, merge_spaces
from algorank.core.spaces.space import Categorical, Float, Space, parse_space
from algorank.formats.readers.headers import key
from algorank.formats.source import Source
from algorank.tabular.numbers import parse_number

Point = dict[str, Any]


def has_points(source: Source, parameters: Iterable[str]) -> bool:
    """Whether configurations with these parameters are points of the import's space."""
    space = source.options.space
    return space == "infer" or not set(map(key, space or ())).isdisjoint(map(key, parameters))


def name_points(source: Source, chosen: Sequence[Point], runs: pd.DataFrame) -> list[str]:
    """Describes each of `chosen` as an algorithm, under the name that a session gives it.

    `runs` has the columns dataset, status and point, which is a position in `chosen`.
    """
    stated = source.options.space
    space = parse_space(stated) if isinstance(stated, dict) else _infer(source, chosen, runs)
    typed, names = _Typing(space), []
    for parameters in map(typed.point, chosen):
        names.append(Configuration(None, parameters).name(source.limits.max_name_length))
        source.describe_algorithm(names[-1], parameters=parameters)
    return names


def settle_space(source: Source, stated: Mapping[str, Any] | str | None) -> None:
    """For a file whose reader has found no space, such as one that describes its algorithms."""
    if source.space is None and stated is not None:
        described = (each.parameters for each in source.algorithms if each.parameters)
        space = infer_space(described) if isinstance(stated, str) else parse_space(stated)
        source.space = space.model_dump(mode="json")


def _infer(source: Source, chosen: Sequence[Point], runs: pd.DataFrame) -> Space:
    studies: defaultdict[object, list[Point]] = defaultdict(list)
    for dataset, status, point in runs[["dataset", "status", "point"]].itertuples(index=False):
        # A run that ended early may lack parameters by accident, so it is a study of its own.
        studies[dataset if status == "ok" else point].append(chosen[point])
    space = infer_space(*studies.values())
    if source.space:
        space = merge_spaces(parse_space(source.space), space)
    source.space = space.model_dump(mode="json")
    source.understood["space"] = f"inferred, with {len(space.root)} parameters"
    return space


class _Typing:
    """Gives cells the types of a space. A past run may lie outside it, and then keeps its own."""

    def __init__(self, space: Space) -> None:
        self._space = space
        conditions = {name: each.when for name, each in space.root.items()}
        self._parents = list({parent for when in conditions.values() for parent in when})
        self._order = list(TopologicalSorter(conditions).static_order())
        self._names = {name: name for name in space.root}
        self._choices: dict[tuple[str, str], Any] = {}
        self._inactive: dict[str, list[str]] = {}
        # A table has an empty cell for the choice None.
        self._unsaid = {
            name: None
            for name, each in space.root.items()
            if isinstance(each, Categorical) and None in each
        }

    def point(self, cells: Point) -> Point:
        names = map(self._name, cells)
        point = self._unsaid | {
            n: self._value(n, c) for n, c in zip(names, cells.values(), strict=True)
        }
        branch = repr([point.get(parent, ...) for parent in self._parents])
        if branch not in self._inactive:
            self._inactive[branch] = self._find_inactive(point)
        for name in self._inactive[branch]:
            point.pop(name, None)
        return point

    def _name(self, header: str) -> str:
        """`Max Depth` is the space's `max_depth`."""
        if header not in self._names:
            same = (name for name in self._space.root if key(name) == key(header))
            self._names[header] = next(same, header)
        return self._names[header]

    def _value(self, name: str, cell: Any) -> Any:
        distribution = self._space.root.get(name)
        if isinstance(distribution, Categorical):
            if (name, repr(cell)) not in self._choices:
                self._choices[name, repr(cell)] = _choice(distribution, cell)
            return self._choices[name, repr(cell)]
        if isinstance(distribution, Float) and type(cell) is int and abs(cell) < 2**53:
            return float(cell)
        return distribution.typed(cell) if distribution else cell

    def _find_inactive(self, point: Point) -> list[str]:
        """Those whose condition surely fails: it says nothing of a value outside the space."""
        inactive: list[str] = []
        for name in self._order:
            for parent, values in self._space.root[name].when.items():
                is_known = parent in point and point[parent] in self._space.root[parent]
                if parent in inactive or (is_known and point[parent] not in values):
                    inactive.append(name)
                    break
        return inactive


def _choice(distribution: Categorical, cell: Any) -> Any:
    """A cell cannot tell the text '1' or 'None' from the value."""
    typed = distribution.typed(cell)
    if typed in distribution:
        return typed
    for choice in distribution.choices:
        is_number = type(cell) in (int, float) and parse_number(str(choice), ".") == cell
        if is_number or (not isinstance(cell, str) and str(choice).lower() == str(cell).lower()):
            return choice
    return cell
