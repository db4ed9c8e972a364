"""The space of a define-by-run objective, as far as its trials and the history's space show it."""

from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from typing import Any

from optuna.trial import FrozenTrial

from algorank.core.configuration import plain
from algorank.core.spaces.inference import Point, infer_space
from algorank.core.spaces.space import Categorical, Distribution, Space, parse_space
from algorank.formats.studies import PastTrial, cover, distributions_asked, points_of

_SETTLED_AFTER = 3  # trials in a row with one range, which then replaces the earlier ones


def objective_space(
    expected: Space | None,
    trials: Sequence[FrozenTrial],
    ended: Sequence[PastTrial],
    fixed: Mapping[str, Any],
) -> Space | None:
    """What is `expected` holds until the trials contradict it, so the first has a space too.

    `fixed` has the values that the next trial will take whatever is proposed.
    """
    asked = distributions_asked(trial for trial in trials if trial.state.is_finished())
    widest = {name: each for name, found in asked.items() if (each := cover(found))}
    groups = [
        [{name: point[name] for name in widest if name in point} for point in group]
        for group in points_of(ended)
    ]
    inferred = infer_space(*groups, distributions=widest).root if widest else {}
    whens = {name: each.when for name, each in inferred.items()}
    distributions: dict[str, Distribution] = {}
    for name, each in expected.root.items() if expected else ():
        if expected and _bears_out(expected, name, groups):
            distributions[name], whens[name] = each, each.when
    for name, each in widest.items():
        last = asked[name][-_SETTLED_AFTER:]
        distributions[name] = (last.count(last[0]) == len(last) and cover(last)) or each
    for name in fixed.keys() & distributions.keys():
        distributions[name] = _pinned(distributions[name], plain(fixed[name]))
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
