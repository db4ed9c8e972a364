"""The metrics that a scenario keeps, and the values that it accepts for them."""

from collections.abc import Mapping
from functools import cache

import sqlalchemy as sa

from algorank.contract.history import MAX_METRICS
from algorank.core.goal import RUNTIME
from algorank.core.metric_names import known_metric, spelling
from algorank.core.metrics import Metric, check_direction, find_metric
from algorank.db.tables import datasets, former_results, results
from algorank.errors import Conflict, InvalidInput, LimitExceeded
from algorank.records import Direction
from algorank.services.paging import Row

ROUNDING = 1e-9


def directions_of(scenario: Row) -> dict[str, Direction]:
    """The main metric comes first."""
    return {scenario.metric: scenario.direction, **scenario.metrics}


def metric_called(scenario: Row, name: str, field: str = "metric") -> str:
    """Its stored name, or an error about that field of a request."""
    return known_metric(name, directions_of(scenario), field)


def with_further_metrics(
    connection: sa.Connection, scenario: Row, main: str, wanted: Mapping[str, Direction]
) -> dict[str, Direction]:
    """The scenario's further metrics and these, which keep the spelling that they are stored in."""
    further = {name: way for name, way in scenario.metrics.items() if not spelling(name, [main])}
    for given, direction in wanted.items():
        if spelling(given, [main]) or given.casefold() == RUNTIME:
            raise InvalidInput(f"metrics: the scenario has {given!r} anyway. Leave it out.")
        name = spelling(given, further) or given
        if further.get(name) != direction:
            check_direction(name, direction)
            if name in further and is_measured(connection, scenario, name):
                raise Conflict(
                    f"{scenario.name} holds results for {name!r}, to {further[name]}, so that "
                    f"direction is fixed. Use another name for a metric to {direction}."
                )
        further[name] = direction
    if len(further) > MAX_METRICS:
        raise LimitExceeded(
            f"A scenario may have {MAX_METRICS} further metrics, and this makes {len(further)}."
        )
    return further


def is_measured(connection: sa.Connection, scenario: Row, metric: str) -> bool:
    """Whether a result has this further metric, or an undo could bring back one that has."""
    former = former_results.c
    return (
        _holds(connection, scenario, results.c.metrics.has_key(metric))
        or connection.execute(
            sa.exists()
            .where(former.scenario_id == scenario.id, former.metrics.has_key(metric))
            .select()
        ).scalar_one()
    )


class Measurements:
    """Checks what posted results measured: the metrics are the scenario's, the values in range."""

    def __init__(self, connection: sa.Connection, scenario: Row) -> None:
        self._connection, self._scenario = connection, scenario
        self._stored_name = cache(lambda name: metric_called(scenario, name, "metrics"))
        self._ranges = _ranges(scenario)

    def by_stored_name(self, given: Mapping[str, float | None]) -> dict[str, float | None]:
        """Of further metrics."""
        values = {self._stored_name(name): value for name, value in given.items()}
        if self._scenario.metric in values:
            raise InvalidInput(f"{self._scenario.metric!r} is the main metric. Give it as `score`.")
        return values

    def check(self, status: str, score: float | None, further: Mapping[str, float | None]) -> None:
        if status == "ok":  # a failure may carry any penalty
            for name, value in {self._scenario.metric: score, **further}.items():
                if value is not None and name in self._ranges:
                    self._check_range(name, value)

    def _check_range(self, name: str, value: float) -> None:
        low, high = self._ranges[name].low, self._ranges[name].high
        if low - ROUNDING <= value <= high + ROUNDING:
            return
        if has_own_scale(self._connection, self._scenario, name):
            del self._ranges[name]
            return
        raise InvalidInput(
            f"{name!r} lies from {low:g} to {high:g}, so it cannot be {value:g}. Correct it, or "
            "give a metric on another scale a name of its own, such as accuracy_percent."
        )


def has_own_scale(connection: sa.Connection, scenario: Row, name: str) -> bool:
    """Whether it holds values outside the metric's range, as release 0.1.0 let it. It may go on."""
    if (metric := _ranges(scenario).get(name)) is None:
        return False
    stored = results.c.score if name == scenario.metric else results.c.metrics[name].as_float()
    is_outside = ~stored.between(metric.low - ROUNDING, metric.high + ROUNDING)
    return _holds(connection, scenario, (results.c.status == "ok") & is_outside)


def _ranges(scenario: Row) -> dict[str, Metric]:
    """The metrics that it has as they are known: in their direction, and not in percent."""
    return {
        name: metric
        for name, direction in directions_of(scenario).items()
        if (metric := find_metric(name)) and metric.direction == direction and "%" not in name
    }


def _holds(connection: sa.Connection, scenario: Row, condition: sa.ColumnElement[bool]) -> bool:
    its_own = (results.c.dataset_id == datasets.c.id) & (datasets.c.scenario_id == scenario.id)
    return connection.execute(sa.exists().where(its_own, condition).select()).scalar_one()
