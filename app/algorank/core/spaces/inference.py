"""Finds the space that points came from, with the conditions that branches and loops imply."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median
from typing import Any

import numpy as np
import pydantic

from algorank.core.arrays import Ints, Mask
from algorank.core.spaces.space import (
    MAX_CHOICES,
    Categorical,
    Distribution,
    Float,
    Int,
    Space,
    parse_space,
)
from algorank.errors import InvalidInput, LimitExceeded
from algorank.records import typed_text

Point = Mapping[str, Any]

_LEAST_LOG_RATIO = 10  # of high to low; within less, the two scales hardly differ
_MOST_PARENT_VALUES = 100  # of an integer that bounds a loop
_ABSENT, _OUTSIDE = -1, -2  # in place of a value's position among those of its parameter


def infer_space(
    *studies: Iterable[Point], distributions: Mapping[str, Distribution] | None = None
) -> Space:
    """The space of these points. Where `distributions` lacks a parameter, its values decide.

    A parameter gets a condition where one or two others tell exactly which points have it. Its
    absence counts only in a study that has it elsewhere, since spaces differ between studies.
    So pass a point that may lack parameters by accident, such as a crashed trial's, as a study
    of its own.
    """
    groups = [list(study) for study in studies]
    points = [point for group in groups for point in group]
    values: dict[str, list[Any]] = defaultdict(list)
    for point in points:
        for name, value in point.items():
            values[name].append(value)
    found = dict(distributions or {})
    found |= {name: _guess(name, seen) for name, seen in values.items() if name not in found}
    if not found:
        raise InvalidInput("No search space can be inferred, since no result has parameters.")
    parse_space(found)  # refuses too many parameters before the work on their conditions

    study_of = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    parents = [
        _Parent(name, listed, _positions(name, listed, points), isinstance(each, Int))
        for name, each in found.items()
        if (listed := _listed(each))
    ]
    for name, distribution in found.items():
        has = np.array([name in point for point in points], dtype=bool)
        lacks = ~has & np.isin(study_of, study_of[has])
        found[name] = distribution.model_copy(update={"when": _condition(parents, has, lacks)})
    return parse_space(found)


def merge_spaces(first: Space, second: Space) -> Space:
    """Every parameter of either, with the values of both, wherever either has it apply."""
    merged = {**first.root, **second.root}
    shared = first.root.keys() & second.root.keys()
    merged |= {name: widen(first.root[name], second.root[name]) for name in shared}
    for name, distribution in merged.items():
        whens = [space.root[name].when for space in (first, second) if name in space.root]
        when = {
            parent: tuple(_distinct(value for each in whens for value in each[parent]))
            for parent in whens[0]
            if parent in whens[-1]
        }
        possible = {p: values for p, values in when.items() if all(v in merged[p] for v in values)}
        merged[name] = distribution.model_copy(update={"when": possible})
    return parse_space(merged)


def widen(first: Distribution, second: Distribution) -> Distribution:
    """A distribution with the values of both, or `first` if there is none. Conditions aside."""
    if repr(first) == repr(second):  # == takes True for 1
        return first
    both_categorical = isinstance(first, Categorical) and isinstance(second, Categorical)
    one, other = _as_interval(first), _as_interval(second)
    if one and other and not both_categorical:
        return _span(one, other)
    ours, theirs = _listed(first), _listed(second)
    choices = _distinct([*ours, *theirs])
    fits = ours and theirs and len(choices) <= MAX_CHOICES
    return Categorical(choices=tuple(choices)) if fits else first


def _guess(name: str, values: Sequence[Any]) -> Distribution:
    if interval := _interval_of(values):
        return interval
    if len(choices := _distinct(values)) > MAX_CHOICES:
        raise LimitExceeded(
            f"No search space can be inferred: {name!r} is not always a number, and its "
            f"{len(choices):,} values are past the limit of {MAX_CHOICES:,} choices."
        )
    return Categorical(choices=tuple(choices))


def _interval_of(values: Sequence[Any]) -> Float | Int | None:
    """On a log scale if that puts the middle value nearer to the middle."""
    kinds = set(map(type, values))
    if not kinds <= {int, float}:
        return None
    low, middle, high = min(values), median(set(values)), max(values)
    log = low > 0 and high >= low * _LEAST_LOG_RATIO
    if log and len(set(values)) > 2:
        log = math.log(middle / low) / math.log(high / low) + (middle - low) / (high - low) < 1
    try:
        return (Int if kinds == {int} else Float)(low=low, high=high, log=log)
    except pydantic.ValidationError:  # such as seeds of 64 bits
        return None


def _as_interval(distribution: Distribution) -> Float | Int | None:
    if isinstance(distribution, Categorical):
        return _interval_of(distribution.choices)
    return distribution


def _span(one: Float | Int, other: Float | Int) -> Float | Int:
    low, high = min(one.low, other.low), max(one.high, other.high)
    log = low > 0 and (one.log or other.log)
    if isinstance(one, Int) and isinstance(other, Int):
        step = 1 if log else math.gcd(one.step, other.step, one.low - other.low)
        return Int(low=int(low), high=int(high), log=log, step=step)
    if one.step and one.step == other.step and not log:
        grid = Float(low=low, high=high, step=one.step)
        if one.low in grid and other.low in grid:
            return grid
    return Float(low=low, high=high, log=log)


def _listed(distribution: Distribution) -> Sequence[Any]:
    """All its values, or none if they are too many to branch on."""
    if isinstance(distribution, Categorical):
        return distribution.choices
    if isinstance(distribution, Float):
        return ()
    values = range(distribution.low, distribution.high + 1, distribution.step)
    return values if len(values) <= _MOST_PARENT_VALUES else ()


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list({typed_text(value): value for value in values}.values())


def _positions(name: str, values: Sequence[Any], points: Sequence[Point]) -> Ints:
    places = {repr(value): place for place, value in enumerate(values)}  # 1 is not True
    found = (places.get(repr(p[name]), _OUTSIDE) if name in p else _ABSENT for p in points)
    return np.fromiter(found, np.int64, len(points))


@dataclass(frozen=True)
class _Parent:
    """A parameter that others may depend on."""

    name: str
    values: Sequence[Any]
    positions: Ints  # of each point's value
    is_ordered: bool

    def split(self, has: Mask, lacks: Mask) -> "_Split | None":
        """Rules out the values that were seen only without the child, if there are any."""
        if (self.positions[has] == _ABSENT).any():
            return None
        inside = self.positions >= 0
        seen_with = np.unique(self.positions[has & inside])
        ruled_out = np.setdiff1d(self.positions[lacks & inside], seen_with)
        if not (len(seen_with) and len(ruled_out)):
            return None
        places = np.arange(len(self.values))
        allowed, is_plain = ~np.isin(places, ruled_out), not self.is_ordered
        if self.is_ordered and ruled_out[-1] < seen_with[0]:
            allowed, is_plain = places > ruled_out[-1], True
        elif self.is_ordered and ruled_out[0] > seen_with[-1]:
            allowed, is_plain = places < ruled_out[0], True
        explains = ~np.isin(self.positions[lacks], places[allowed])
        values = tuple(self.values[place] for place in places[allowed])
        return _Split(self.name, values, explains, len(seen_with) + len(ruled_out), is_plain)


@dataclass(frozen=True)
class _Split:
    parent: str
    values: tuple[Any, ...]  # where the child applies
    explains: Mask  # for each point without the child
    seen: int  # how many of the parent's values: they could have been split in 2**seen ways
    is_plain: bool  # a branch on a category, or a loop up to an integer


def _condition(parents: Sequence[_Parent], has: Mask, lacks: Mask) -> dict[str, tuple[Any, ...]]:
    """The simplest one that explains every absence, unless chance could have done as much.

    A parent is in more points than its child, so conditions never go in a circle.
    """
    if not lacks.any():
        return {}
    splits = [split for parent in parents if (split := parent.split(has, lacks))]
    # There are at least 2**bits ways to pick which of the points have the child.
    fewer, count = int(min(has.sum(), lacks.sum())), int((has | lacks).sum())
    bits = fewer * math.log2(count / fewer)
    for size in (1, 2):
        exact = [
            chosen
            for chosen in combinations(splits, size)
            if (size == 1 and chosen[0].is_plain) or sum(split.seen for split in chosen) < bits
            if np.any([split.explains for split in chosen], axis=0).all()
        ]
        if exact:
            simplest = min(exact, key=lambda chosen: sum(split.seen for split in chosen))
            return {split.parent: split.values for split in simplest}
    return {}
