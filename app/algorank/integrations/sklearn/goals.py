"""What a search is after, in the words of its scenario."""

from collections.abc import Mapping
from typing import Any

from algorank.advisor import Advisor
from algorank.advisor.requests import read_request
from algorank.contract.rankings import Question
from algorank.core.goal import RUNTIME, Bounds, Goal
from algorank.core.metrics import match_metric, usual_direction
from algorank.errors import InvalidInput, quote_names
from algorank.integrations.sklearn.scoring import UNNAMED, MetricMatch

Constraints = Mapping[str, Mapping[str, float]]


def empty_history(space: Mapping[str, Any], constraints: Constraints) -> Advisor:
    """Its metrics are whatever is scored, and whatever is constrained."""
    further = (name for name in constraints if name not in (UNNAMED, RUNTIME))
    metrics = {name: usual_direction(name) or "maximize" for name in further}
    return Advisor(None, metric=UNNAMED, direction="maximize", metrics=metrics, space=space)


def goal_of(match: MetricMatch, constraints: Constraints) -> Goal:
    """Refuses a constraint on what the search would not measure, since nothing could meet it."""
    bounds = {}
    for name, given in (
        read_request(Question, {"constraints": constraints}).constraints or {}
    ).items():
        metric, sign = (
            (name, 1) if name == RUNTIME else match_metric(name, match.directions) or ("", 0)
        )
        if not metric:
            known = quote_names([*match.directions, RUNTIME])
            raise InvalidInput(f"constraints: the scenario has no metric {name!r}. It has {known}.")
        if metric != RUNTIME and not match.measures(metric):
            raise InvalidInput(f"constraints: no scorer measures {name!r}. Add one to `scoring`.")
        low, high = (None if each is None else sign * each for each in (given.min, given.max))
        bounds[metric] = Bounds(min=low, max=high) if sign > 0 else Bounds(min=high, max=low)
    return Goal(metric=match.metric, direction=match.directions[match.metric], constraints=bounds)
