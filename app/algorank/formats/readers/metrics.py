"""Tells which of a file's numbers are which metric and with which sign, or else stops."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from algorank.core.arrays import Floats, Mask
from algorank.core.metric_names import counterpart
from algorank.core.metrics import (
    Metric,
    find_metric,
    identity,
    is_generic,
    is_negated,
    sign_between,
    split_of,
    usual_direction,
    without_negation,
    words,
)
from algorank.errors import InvalidInput, quote_names
from algorank.formats.readers.headers import key
from algorank.formats.source import Source
from algorank.records import Direction

_ROUNDING = 1e-6  # a float32's accuracy may be a little above 1


@dataclass(frozen=True, eq=False)
class Measure:
    """Numbers of one kind in a file: a column, or its rows that name one metric."""

    column: str
    name: str  # as the file has it, without a tool's prefix
    sample: Floats  # its first finite values
    is_declared: bool = False  # the file says that it is a metric, whatever its name
    direction: Direction | None = None  # in which the tool says that the numbers are best
    is_in_rows: bool = False
    sign: int = 1

    @property
    def label(self) -> str:
        return self.name if self.is_in_rows else self.column


# The measures of one metric. Where a row has several of them, the first counts.
Group = list[Measure]


def looks_like_score(name: str) -> bool:
    spread = {"std", "sd", "rank", "message", "id"} & set(words(name))
    return not spread and any(map(_names_score, [name, *words(name)]))


def _names_score(name: str) -> bool:
    """A runtime is a score only where it is the scenario's metric."""
    is_quality = find_metric(name) is not None and identity(name) != "runtime"
    return is_quality or is_generic(name) or identity(name) == "loss" or name == "par10"


def group_measures(measures: Sequence[Measure]) -> list[Group]:
    """Rows that spell a metric in several ways go together, and with a column of it. Two columns
    never do.
    """
    of_rows: dict[tuple[str, str | None], Group] = {}
    groups: list[Group] = []
    for measure in sorted(measures, key=lambda each: not each.is_in_rows):
        kind = identity(measure.name), split_of(measure.name)
        if kind in of_rows:
            (of_rows[kind] if measure.is_in_rows else of_rows.pop(kind)).append(measure)
            continue
        groups.append([measure])
        if measure.is_in_rows:
            of_rows[kind] = groups[-1]
    return groups


def choose_main(source: Source, file: str, groups: Sequence[Group], stated: str | None) -> Group:
    """The scenario's metric. It is empty if the file has only the scenario's further ones."""
    if stated:
        named = [g for g in groups if any(key(each.label) == key(stated) for each in g)]
        if named := named or _called(stated, groups):
            return _only(file, named, groups)
        choices = quote_names([group[0].label for group in groups], most=30)
        raise InvalidInput(
            f"{file} has no column {stated!r}. Set score_column to one of {choices}."
        )
    metric, further = source.options.metric, source.options.metrics or {}
    rest = [g for g in groups if g[0].name not in further or g[0].name == metric]
    meant = _called(metric, rest) if metric else []
    meant += [g for g in rest if key(g[0].label) == "score" and g not in meant]
    if meant:
        return _only(file, meant, groups)

    rest = [g for g in rest if not counterpart(g[0].name, further)]
    if metric and groups and not rest:
        return []
    likely = [g for g in rest if g[0].is_declared or looks_like_score(g[0].name)] or rest
    likely = [g for g in likely if is_generic(g[0].name)] or likely
    if len(likely) > 1 and all(_is_other(source, g[0]) for g in likely):
        raise other_metric(source, file, [g[0].label for g in likely])
    main = _only(file, likely, groups)
    if _is_other(source, main[0]):
        raise other_metric(source, file, [main[0].label])
    return main


def _called(name: str, groups: Sequence[Group]) -> list[Group]:
    same = [group for group in groups if sign_between(group[0].name, name)]
    return [group for group in same if any(key(m.name) == key(name) for m in group)] or same


def _only(file: str, fitting: Sequence[Group], groups: Sequence[Group]) -> Group:
    if len(fitting) == 1:
        return fitting[0]
    choices = [group[0] for group in fitting or groups]
    listed = quote_names([measure.label for measure in choices], most=30)
    if any(measure.is_in_rows for measure in choices):
        raise InvalidInput(
            f"{file} has the metrics {listed}. Set metric or score_column to the main one."
        )
    remedy = f"Set score_column to one of {listed}"
    if not choices:
        remedy = "None has numbers. To change only runtimes or statuses, use `algorank correct`"
    raise InvalidInput(f"{file}: it is not clear which column is the score. {remedy}.")


def _is_other(source: Source, measure: Measure) -> bool:
    """Whether its name says that it is not the scenario's metric, which it does not spell."""
    metric, direction = source.options.metric, source.options.direction
    if metric is None or is_generic(measure.name):
        return False
    usual = usual_direction(measure.name)
    if usual and direction not in (None, usual) and not is_negated(measure.name):
        return True
    if is_generic(metric) or "loss" in (identity(measure.name), identity(metric)):
        return False  # any metric to minimise may be called so
    return measure.is_declared or bool(usual and find_metric(metric))


def other_metric(source: Source, file: str, found: Sequence[str]) -> InvalidInput:
    has, which = ("metric", repr(found[0])) if len(found) == 1 else ("metrics", "one of them")
    return InvalidInput(
        f"{file} has the {has} {quote_names(found, most=20)}, but the scenario's is "
        f"{source.options.metric!r}. Import it into another scenario or, if they are the same, "
        f"set score_column to {which}."
    )


def as_main(source: Source, file: str, group: Group) -> Group:
    """With the signs that suit the scenario. It also tells `source` what the file says of it."""
    options, first = source.options, group[0]
    metric, direction = options.metric, options.direction
    if metric is None and not is_generic(first.name):
        is_turned = is_negated(first.name) and direction not in (None, usual_direction(first.name))
        metric = without_negation(first.name) if is_turned else first.name
        if first.is_declared:
            source.metric = source.checked(metric)
            source.direction = direction or usual_direction(metric)
    if first.is_declared and not is_generic(first.name):
        source.understood["metric"] = first.name
    if options.negated is not None:
        return [replace(each, sign=-1 if options.negated else 1) for each in group]

    signed = [_signed(each, metric or "", direction or source.direction) for each in group]
    for measure in signed:
        if is_mirrored(measure.sign * measure.sample, find_metric(metric or "")):
            raise InvalidInput(
                f"{file}: all numbers of {measure.label!r} have the wrong sign for {metric!r}. "
                "If they are that metric negated, set negated to true."
            )
    is_as_the_tool_says = usual_direction(first.name) in (None, first.direction)
    if first.direction and signed[0].sign > 0 and is_as_the_tool_says:
        best = "high" if first.direction == "maximize" else "low"
        source.state_direction(first.direction, f"{file} has scores that are best if {best}")
    return signed


def as_further(source: Source, group: Group) -> tuple[str, Direction, Group] | None:
    """Its name and direction in the scenario, and its signs. None if no direction is known."""
    first, stated = group[0], source.options.metrics or {}
    if match := counterpart(first.name, stated):
        name, direction = match[0], stated[match[0]]
    elif usual := usual_direction(without_negation(first.name)):
        name, direction = without_negation(first.name), usual
    elif first.direction:
        name, direction = first.name, first.direction
    else:
        return None
    return name, direction, [_signed(each, name, direction) for each in group]


def _signed(measure: Measure, metric: str, direction: Direction | None) -> Measure:
    """By the names first. Then by the numbers, if it is sure which metric they are."""
    sign = _sign_by_name(measure.name, metric, direction)
    values, known = sign * measure.sample, find_metric(metric)
    is_named = sign_between(measure.name, metric) is not None
    is_loss = direction != "maximize" and (direction or usual_direction(metric)) == "minimize"
    # Tools that maximise negate each loss, whatever they call it.
    may_be_negated = is_loss and measure.direction == "maximize"
    if known:
        is_sure = may_be_negated or (is_named and (is_loss or measure.is_declared))
        is_turned = is_sure and is_mirrored(values, known)
    else:
        is_turned = may_be_negated and values.max(initial=0) == 0 > values.min(initial=0)
    return replace(measure, sign=-sign if is_turned else sign)


def _sign_by_name(name: str, metric: str, direction: Direction | None) -> int:
    if is_negated(name) == is_negated(metric):
        return 1
    if direction and (usual := usual_direction(name)):
        return 1 if usual == direction else -1
    return sign_between(name, metric) or (-1 if is_negated(name) and direction == "minimize" else 1)


def in_range(values: Floats, metric: Metric) -> Mask:
    return (values >= metric.low - _ROUNDING) & (values <= metric.high + _ROUNDING)


def is_mirrored(values: Floats, metric: Metric | None) -> bool:
    """Whether the values lie in the metric's range only when all are negated."""
    if metric is None or in_range(values, metric).all():
        return False
    # An R² of 85 is a percentage or a slip, and no negated one.
    has_one_sign = metric.low == 0 or metric.high == 0
    return has_one_sign and bool(np.all(in_range(-values, metric)))
