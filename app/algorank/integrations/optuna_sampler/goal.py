"""A study's objectives and constraints as a session's metrics."""

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from optuna import Study

from algorank.contract.history import Scenario
from algorank.core.goal import RUNTIME, Bounds
from algorank.core.metric_names import counterpart, spelling
from algorank.core.metrics import find_metric, sign_between, usual_direction
from algorank.errors import InvalidInput
from algorank.formats.studies import PastTrial, directions_of, objective_name
from algorank.interface.bodies import Body, given
from algorank.records import Direction

Constraints = Mapping[str, Mapping[str, float]]


class StudyGoal:
    """`request` is what the user gave the sampler. A metric that the scenario lacks is the
    session's own.
    """

    def __init__(self, study: Study, scenario: Scenario, request: Body) -> None:
        self._constraints: Constraints = request.get("constraints", {})
        self._known: dict[str, Direction] = {
            scenario.metric: scenario.direction,
            RUNTIME: "minimize",
            **scenario.metrics,
        }
        self._labels = study.metric_names or []
        directions = directions_of(study)
        main = request.get("metric") or self._main_metric(scenario)
        further = request.get("objectives") or objective_names(study)[1:]
        if len(further) != len(directions) - 1:
            raise InvalidInput(
                f"objectives names {len(further)} metrics beside the main one, but the study has "
                f"{len(directions)} directions in all."
            )
        self.names = [spelling(name, self._known) or name for name in [main, *further]]
        for name, direction in zip(self.names, directions, strict=True):
            if (wanted := self._known.get(name, direction)) != direction:
                raise InvalidInput(
                    f"The scenario {scenario.name!r} is to {wanted} {name}. "
                    f"Create the study with direction={wanted!r} for it."
                )
        self._local = bounded_metrics(self._constraints) | dict(
            zip(self.names, directions, strict=True)
        )

    def request(self, trials: Iterable[PastTrial]) -> dict[str, Any]:
        """The session's fields. Optuna's own constraints are known only from the trials."""
        found = {name: {"max": 0.0} for trial in trials for name in trial.constraints}
        metrics = bounded_metrics(found) | self._local
        return given(
            metric=self.names[0],
            objectives=self.names[1:] or None,
            constraints={**found, **self._constraints} or None,
            metrics={n: d for n, d in metrics.items() if not counterpart(n, self._known)} or None,
        )

    def result(self, trial: PastTrial) -> dict[str, Any]:
        """The fields of a result, without what ran."""
        if trial.status == "crash":
            return {"status": "crash", "runtime": trial.runtime}
        values = measurements(trial, self._labels, self.names)
        names = [*self._known, *(n for n in self._local if not counterpart(n, self._known))]
        metrics = {n: value for n in names if (value := value_of(n, values)) is not None}
        return {
            "status": trial.status,
            "score": metrics.pop(self.names[0], None),
            "runtime": metrics.pop(RUNTIME, trial.runtime),
            "metrics": {**trial.constraints, **metrics} or None,
        }

    def _main_metric(self, scenario: Scenario) -> str:
        """A study that names its objective is held to that name."""
        label = next(iter(self._labels), "")
        if match := counterpart(label, self._known):
            return match[0]
        are_known = find_metric(label) and find_metric(scenario.metric)
        if are_known and not sign_between(label, scenario.metric):
            raise InvalidInput(
                f"The study measures {label!r}, but the scenario {scenario.name!r} measures "
                f"{scenario.metric!r}. Choose another scenario."
            )
        return scenario.metric


def objective_names(study: Study) -> list[str]:
    return study.metric_names or [objective_name(place) for place in range(len(study.directions))]


def bounded_metrics(constraints: Constraints) -> dict[str, Direction]:
    """Where a name does not tell, a metric is taken to be best away from its limit."""
    return {
        name: usual_direction(name) or ("maximize" if bounds.get("max") is None else "minimize")
        for name, bounds in constraints.items()
    }


def measurements(trial: PastTrial, *namings: Sequence[str]) -> dict[str, float | None]:
    """Its user attributes and runtime, and its objectives under each list of names."""
    objectives = {n: v for names in namings for n, v in zip(names, trial.values, strict=False)}
    return {RUNTIME: trial.runtime, **trial.attributes, **objectives}


def value_of(metric: str, values: Mapping[str, float | None]) -> float | None:
    match = counterpart(metric, values)
    value = values[match[0]] if match else None
    return None if match is None or value is None else match[1] * value


def violations(
    constraints: Constraints, values: Mapping[str, float | None], is_complete: bool
) -> list[float]:
    """As Optuna has constraints: above 0 where one is not met. Infinite if it was not measured."""
    found = []
    for name, bounds in constraints.items():
        value, (low, high) = value_of(name, values), Bounds(**bounds).interval
        if value is None and is_complete:
            warnings.warn(
                f"A trial has no user attribute or objective {name!r}, so it is not allowed.",
                stacklevel=2,
            )
        found.append(math.inf if value is None else max(low - value, value - high))
    return found
