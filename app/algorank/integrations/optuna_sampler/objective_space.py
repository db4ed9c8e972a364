"""The space of a define-by-run objective, as far as its trials and the history's space show it."""

from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from typing import Any

from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial

from algorank.core.configuration import plain
from algorank.core.spaces.inference import Point, infer_space
from algorank.core.spaces.space import Categorical, Distribution, Space, parse_space
from algorank.formats.studies import PastTrial, cover, points_of

_SETTLED_AFTER = 3  # trials in a row with one range, which then replaces the earlier ones


class ObjectiveSpace:
    """What is `expected` holds until a trial contradicts it, so the first has a space too."""

    def __init__(self, expected: Space | None) -> None:
        self._expected = expected
        self._asked: dict[str, list[BaseDistribution]] = {}
        self._trials: list[PastTrial] = []
        self._space = expected
        self._is_current = True

    def has_asked(self, name: str) -> bool:
        return name in self._asked

    def learn(self, trial: FrozenTrial, ended: PastTrial) -> None:
        """Most trials show nothing new, and then the space need not be inferred again."""
        self._is_current = self._is_current and self._foresees(trial, ended)
        self._trials.append(ended)
        for name, distribution in trial.distributions.items():
            self._asked.setdefault(name, []).append(distribution)

    def given(self, fixed: Mapping[str, Any]) -> Space | None:
        """For a trial that will take the `fixed` values whatever is proposed."""
        if not self._is_current:
            self._space, self._is_current = self._infer(), True
        if not (self._space and fixed):
            return self._space
        root = self._space.root
        pinned = {name: _pinned(root[name], plain(fixed[name])) for name in root if name in fixed}
        return _reachable(root | pinned, {name: each.when for name, each in root.items()})

    def _foresees(self, trial: FrozenTrial, ended: PastTrial) -> bool:
        space, point = self._space, ended.parameters
        is_settled = all(
            self._asked.get(name, [])[-_SETTLED_AFTER:].count(distribution) == _SETTLED_AFTER
            for name, distribution in trial.distributions.items()
        )
        if not (space and is_settled):
            return False
        active = {name for name in space.root if space.is_active(name, point)}
        return active == point.keys() if ended.values else active >= point.keys()

    def _infer(self) -> Space | None:
        expected = self._expected
        widest = {name: each for name, asked in self._asked.items() if (each := cover(asked))}
        groups = [
            [{name: point[name] for name in widest if name in point} for point in group]
            for group in points_of(self._trials)
        ]
        inferred = infer_space(*groups, distributions=widest).root if widest else {}
        whens = {name: each.when for name, each in inferred.items()}
        distributions: dict[str, Distribution] = {}
        for name, each in expected.root.items() if expected else ():
            if expected and _bears_out(expected, name, groups):
                distributions[name], whens[name] = each, each.when
        for name, each in widest.items():
            last = self._asked[name][-_SETTLED_AFTER:]
            distributions[name] = (last.count(last[0]) == len(last) and cover(last)) or each
        return _reachable(distributions, whens)


def _bears_out(space: Space, name: str, groups: list[list[dict[str, Any]]]) -> bool:
    """Whether the trials have the parameter just where the space says. Only those of the first
    group are sure to have asked for everything.
    """
    present: list[Point] = [point for group in groups for point in group if name in point]
    absent = [point for point in groups[0] if name not in point]
    is_active = [space.is_active(name, point) for point in [*present, *absent]]
    return is_active == [True] * len(present) + [False] * len(absent)


def _pinned(distribution: Distribution, value: Any) -> Distribution:
    if isinstance(distribution, Categorical) or value not in distribution:
        return Categorical(choices=(value,))
    return distribution.model_copy(update=dict.fromkeys(["low", "high"], distribution.typed(value)))


def _reachable(
    distributions: Mapping[str, Distribution], whens: Mapping[str, Mapping[str, Sequence[Any]]]
) -> Space | None:
    """Without the parameters whose condition can no longer hold."""
    kept: dict[str, Distribution] = {}
    for name in TopologicalSorter(whens).static_order():
        when = {
            parent: tuple(value for value in values if parent in kept and value in kept[parent])
            for parent, values in whens.get(name, {}).items()
        }
        if name in distributions and all(when.values()):
            kept[name] = distributions[name].model_copy(update={"when": when})
    return (
        parse_space({name: kept[name] for name in distributions if name in kept}) if kept else None
    )
