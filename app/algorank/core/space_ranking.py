"""The points of a space that are worth trying first, as a ranking."""

from algorank.core.model_set import SPACE_METHOD, ModelSet
from algorank.core.problem import Problem
from algorank.core.ranking import Interval, RankedAlgorithm, Ranking
from algorank.core.spaces.model import RankedPoint, SpaceModel, point_name
from algorank.core.spaces.space import Space

USUAL_TOP = 10


def rank_points(models: ModelSet, problem: Problem, space: Space, top: int | None) -> Ranking:
    question, goal = problem.question, problem.goal
    model = models.in_space(space, goal)
    excluded, seed = frozenset(question.exclude or ()), question.seed or 0
    points = model.rank(top or USUAL_TOP, excluded, seed, question.group, question.time)
    return Ranking(
        method=SPACE_METHOD,
        metric=goal.metric,
        direction=goal.direction,
        ranking=[_entry(place, point) for place, point in enumerate(points, 1)],
        similar_datasets=[],
        reasons=[],
        partial_order=None,
        warnings=space_warnings(models, model),
    )


def space_warnings(models: ModelSet, model: SpaceModel) -> list[str]:
    if model.studies or not len(models.results):
        return []
    return ["No past study has results that bear on this space, so it is searched from nothing."]


def _entry(place: int, point: RankedPoint) -> RankedAlgorithm:
    low, high = point.low, point.high
    return RankedAlgorithm(
        algorithm=point_name(point.parameters),
        rank=place,
        family=None,
        parameters=point.parameters,
        estimator=None,
        expected_score=point.expected_score,
        interval=None if low is None or high is None else Interval(*sorted((low, high))),
        expected_runtime=point.expected_runtime,
        chance_best=None,
        chance_failure=None,
        chance_allowed=point.chance_allowed,
        coverage=0.0,
    )
