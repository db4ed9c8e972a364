"""A model's order of the algorithms for a new dataset, with its reasons."""

from math import isfinite

import numpy as np

from algorank.contract.rankings import (
    Interval,
    PartialOrder,
    RankedAlgorithm,
    Ranking,
    RankingRequest,
    SimilarDataset,
)
from algorank.core.arrays import Floats, Ints, Mask
from algorank.core.explain import explain
from algorank.core.history import History
from algorank.core.method import Prediction
from algorank.core.model import best_first
from algorank.db.store import Store
from algorank.services.model_selection import choose_model
from algorank.services.questions import candidates_of, query_of, question_warnings


def rank(store: Store, scenario: str, request: RankingRequest) -> Ranking:
    choice = choose_model(store, scenario, request, cost="tests")
    model, history = choice.loaded.model, choice.loaded.model.history
    candidates = candidates_of(request, history)
    explanation = explain(model, query_of(request, history), candidates)
    prediction = explanation.prediction
    warnings = [*choice.warnings, *question_warnings(request, model), *prediction.warnings]
    return Ranking(
        model=choice.loaded.id,
        method=model.method.name,
        metric=choice.scenario.metric,
        direction="maximize" if history.sign > 0 else "minimize",
        revision=choice.loaded.revision,
        ranking=_entries(
            history, prediction, best_first(prediction.merit, candidates)[: request.top]
        ),
        similar_datasets=[_similar(history, *near) for near in explanation.similar],
        reasons=list(prediction.reasons),
        partial_order=_partial_order(history, prediction, candidates),
        warnings=list(dict.fromkeys(warnings)),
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
    coverage = history.result_counts / max(len(history.datasets), 1)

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
                coverage=coverage[column],
            )
        )
    return entries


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
