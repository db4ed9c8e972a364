"""What a caller wants searched, and for what, checked against one history."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self

from algorank.core.goal import RUNTIME, Bounds, Goal
from algorank.core.metric_names import counterpart, known_metric
from algorank.core.metrics import check_direction
from algorank.core.model import Model
from algorank.core.model_set import ModelSet, check_searches_spaces, searches_space
from algorank.core.question import Question, check_task, columns_of
from algorank.core.spaces.space import Space, parse_space
from algorank.errors import InvalidInput, quote_names
from algorank.records import Direction


class ProblemRequest(Question):
    """What it leaves out is the history's own."""

    space: dict[str, Any] | None = None
    metric: str | None = None
    constraints: dict[str, Bounds] | None = None
    objectives: list[str] | None = None
    metrics: dict[str, Direction] | None = None  # that only this session measures


@dataclass(frozen=True)
class Problem:
    question: Question
    goal: Goal
    metrics: dict[str, Direction]  # all that a result may have
    space: Space | None  # None to choose among the history's algorithms
    warnings: list[str]

    @classmethod
    def state(cls, request: ProblemRequest, models: ModelSet, retired: Collection[str]) -> Self:
        """The question's `exclude` gains the retired algorithms."""
        check_task(request, models.results)
        metrics = _metrics(request, models)
        goal, space = _goal(request, models, metrics), _space(request, models)
        warnings = _unused(request, models, space)
        if space is None:
            _check_choice_is_left(request, models, retired)
        if named := [name for name in request.candidates or () if name in retired]:
            warnings.append(f"These candidates are retired, and left out: {quote_names(named)}.")
        exclude = [*(request.exclude or ()), *sorted(retired)] or None
        question = Question.model_validate(dict(request) | {"exclude": exclude})
        return cls(question, goal, metrics, space, warnings)


def listed_model(models: ModelSet, question: Question, goal: Goal) -> Model:
    if question.candidates is None:
        return models.listed(goal.metric)
    on_samples = (point.algorithm for point in question.curves or ())
    return models.listed(goal.metric, frozenset((*question.candidates, *on_samples)))


def _metrics(request: ProblemRequest, models: ModelSet) -> dict[str, Direction]:
    metrics = dict(models.results.directions)
    for name, direction in (request.metrics or {}).items():
        same, sign = counterpart(name, metrics) or (name, 1)
        check_direction(name, direction)
        if sign < 0 or metrics.setdefault(same, direction) != direction:
            raise InvalidInput(f"metrics: the scenario has {same!r}, to {metrics[same]}. Use that.")
    return metrics


def _goal(request: ProblemRequest, models: ModelSet, metrics: Mapping[str, Direction]) -> Goal:
    own = models.results.directions
    known: Mapping[str, Direction] = {**metrics, RUNTIME: metrics.get(RUNTIME, "minimize")}
    metric = known_metric(request.metric or models.metric, own, "metric")
    constraints: dict[str, Bounds] = {}
    for name, bounds in (request.constraints or {}).items():
        if (called := known_metric(name, known, "constraints")) in constraints:
            raise InvalidInput(f"constraints: {called!r} is named twice. Give it min and max once.")
        constraints[called] = bounds
    objectives = [known_metric(name, known, "objectives") for name in request.objectives or ()]
    return Goal(
        metric=metric,
        direction=own[metric],
        constraints=constraints,
        objectives={name: known[name] for name in objectives if name != metric},
    )


def _space(request: ProblemRequest, models: ModelSet) -> Space | None:
    if request.space is None:
        is_searched = request.candidates is None and searches_space(models.results, models.method)
        return parse_space(models.results.space or {}) if is_searched else None
    if request.candidates is not None:
        raise InvalidInput("Give space or candidates, not both.")
    check_searches_spaces(models.method)
    return parse_space(request.space)


def _unused(request: ProblemRequest, models: ModelSet, space: Space | None) -> list[str]:
    if space and request.curves:
        return ["Scores on samples are not used in a search space, so curves has no effect."]
    if not space and models.results.space and request.candidates is None:
        return [f"{models.method} cannot search a space, so it chooses among the past points."]
    return []


def _check_choice_is_left(request: Question, models: ModelSet, retired: Collection[str]) -> None:
    if not (request.candidates or request.exclude or retired):
        return
    index = {algorithm.name: at for at, algorithm in enumerate(models.results.algorithms)}
    columns_of(index, request.candidates or [], "candidates")
    columns_of(index, request.exclude or [], "exclude")
    if not set(request.candidates or index).difference(request.exclude or (), retired):
        raise InvalidInput("No algorithm is left: all are excluded or retired. Allow at least one.")
