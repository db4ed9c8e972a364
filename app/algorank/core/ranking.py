"""A model's order of the algorithms for a new dataset, with its reasons."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isfinite
from typing import Any

import numpy as np

from algorank.core.arrays import Floats, Ints, Mask
from algorank.core.explain import explain
from algorank.core.goal import Goal
from algorank.core.goal_ranking import with_goal
from algorank.core.history import History
from algorank.core.method import Prediction
from algorank.core.model import Model, best_first
from algorank.core.query import Search
from algorank.core.question import Question, candidates_of, query_of, question_warnings
from algorank.core.reasons import plain_reasons
from algorank.errors import quote_names
from algorank.records import Direction


@dataclass(frozen=True)
class Interval:
    low: float
    high: float


@dataclass(frozen=True)
class RankedAlgorithm:
    algorithm: str
    rank: int
    family: str | None
    parameters: Mapping[str, Any]
    estimator: Mapping[str, Any] | None
    expected_score: float | None
    interval: Interval | None
    expected_runtime: float | None
    chance_best: float | None
    chance_failure: float | None
    chance_allowed: float | None
    coverage: float


@dataclass(frozen=True)
class SimilarDataset:
    dataset: str
    distance: float
    best_algorithm: str


@dataclass(frozen=True)
class PartialOrder:
    edges: list[tuple[str, str]]
    top: list[str]


@dataclass(frozen=True)
class Ranking:
    """In the caller's terms: names, and scores in the metric's own direction."""

    method: str
    metric: str
    direction: Direction
    ranking: list[RankedAlgorithm]
    similar_datasets: list[SimilarDataset]
    reasons: list[str]
    partial_order: PartialOrder | None
    warnings: list[str]


def rank(
    model: Model, question: Question, top: int | None = None, goal: Goal | None = None
) -> Ranking:
    history = model.history
    candidates = candidates_of(question, history)
    query = query_of(question, history)
    explanation = explain(model, query, candidates)
    prediction = explanation.prediction
    has_goal = bool(goal and (goal.constraints or goal.objectives))
    if goal and has_goal:
        prediction = with_goal(goal, model, Search(query, candidates), prediction)
    order = best_first(prediction.merit, candidates)[:top]
    reasons = list(prediction.reasons)
    if model.method.name == "auto" and not query.curves:  # other methods give their own
        nearest = [row for row, _ in explanation.similar]
        reasons[:0] = plain_reasons(history, query, prediction, order, nearest, has_goal=has_goal)
    warnings = [*question_warnings(question, model), *prediction.warnings]
    return Ranking(
        method=model.method.name,
        metric=history.metric,
        direction=history.direction,
        ranking=_entries(history, prediction, order),
        similar_datasets=[_similar(history, *near) for near in explanation.similar],
        reasons=reasons,
        partial_order=_partial_order(history, prediction, candidates),
        warnings=list(dict.fromkeys([*warnings, *_fewer_folds(history, order)])),
    )


def _entries(history: History, prediction: Prediction, order: Ints) -> list[RankedAlgorithm]:
    def figures(values: Floats | None, sign: int = 1) -> list[float | None]:
        if values is None:
            return [None] * len(order)
        return [
            value if isfinite(value) else None for value in (sign * values[order] + 0.0).tolist()
        ]

    expected = figures(prediction.expected, history.sign)
    lows, highs = (figures(end, history.sign) for end in (prediction.low, prediction.high))
    if history.sign < 0:
        lows, highs = highs, lows
    runtimes, chances = figures(prediction.runtime), figures(prediction.chance_best)
    failures, allowed = figures(prediction.chance_failure), figures(prediction.chance_allowed)

    entries = []
    for place, column in enumerate(order):
        algorithm, low, high = history.algorithms[column], lows[place], highs[place]
        entries.append(
            RankedAlgorithm(
                algorithm=algorithm.name,
                rank=place + 1,
                family=algorithm.family,
                parameters=algorithm.parameters,
                estimator=algorithm.estimator,
                expected_score=expected[place],
                interval=None if low is None or high is None else Interval(low=low, high=high),
                expected_runtime=runtimes[place],
                chance_best=chances[place],
                chance_failure=failures[place],
                chance_allowed=allowed[place],
                coverage=history.coverage[column],
            )
        )
    return entries


def _fewer_folds(history: History, order: Ints) -> list[str]:
    """A mean over the easy folds alone would flatter an algorithm."""
    names = [history.algorithms[column].name for column in order if history.partial_counts[column]]
    if not names:
        return []
    return [
        f"Some scores of {quote_names(names)} are means over fewer folds than their rivals'. "
        "Add the missing folds for a fair comparison."
    ]


def _similar(history: History, row: int, distance: float) -> SimilarDataset:
    succeeded = history.known[row] & ~history.failed[row]
    best = history.algorithms[np.where(succeeded, history.scores[row], -np.inf).argmax()]
    return SimilarDataset(
        dataset=history.datasets[row].name, distance=distance, best_algorithm=best.name
    )


def _partial_order(history: History, prediction: Prediction, shown: Mask) -> PartialOrder | None:
    if (order := prediction.order) is None:
        return None
    names = [algorithm.name for algorithm in history.algorithms]
    return PartialOrder(
        edges=[(names[a], names[b]) for a, b in order.edges if shown[a] and shown[b]],
        top=[names[column] for column in order.top if shown[column]],
    )
