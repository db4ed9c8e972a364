"""Any model's ranking, with what to expect of each algorithm and the datasets that say so."""

from dataclasses import dataclass, replace

import numpy as np

from algorank.core.arrays import Mask
from algorank.core.history import History
from algorank.core.method import Prediction
from algorank.core.model import Model
from algorank.core.predictive_distribution import PredictiveDistribution
from algorank.core.query import Query
from algorank.core.yardstick import Anchor

SIMILAR_SHOWN = 5


@dataclass(frozen=True, eq=False)
class Explanation:
    prediction: Prediction
    similar: list[tuple[int, float]]  # (row, distance from 0 to 1), nearest first


def explain(model: Model, query: Query, candidates: Mask) -> Explanation:
    """Fill in what the model's own prediction leaves open.

    The figures come from the past datasets that the model weighs, or else from the nearest ones,
    or without metafeatures from all. They stay None only where the history has nothing to go by.
    """
    prediction, history = model.predict(query, candidates), model.history
    if not history.datasets:
        return Explanation(prediction, [])
    distribution, vector = model.distribution, query.vector(history)
    rows, weights = distribution.rows_to_go_by(prediction.dataset_weights, vector)

    if prediction.low is None or prediction.high is None:
        prediction = _with_scores(prediction, distribution, query)
    prediction = _within_range(prediction, *distribution.possible_scores)
    if prediction.chance_best is None:
        chances = distribution.chance_best(rows, weights, candidates)
        prediction = replace(prediction, chance_best=chances)
    if prediction.runtime is None:
        own = model.method.runtimes(query, prediction.dataset_weights)
        prediction = replace(prediction, runtime=own)
    if prediction.runtime is None:
        prediction = replace(prediction, runtime=distribution.runtimes(rows, weights, query))
    prediction = replace(prediction, chance_failure=distribution.chance_failure(rows, weights))

    distances = distribution.space.distances(vector)
    if distances is None:
        return Explanation(prediction, [])
    nearest = np.argsort(distances, kind="stable")[:SIMILAR_SHOWN]
    return Explanation(prediction, [(int(row), float(distances[row])) for row in nearest])


def _with_scores(
    prediction: Prediction, distribution: PredictiveDistribution, query: Query
) -> Prediction:
    history, anchor = distribution.history, distribution.anchor(query)
    if prediction.expected is None and anchor is None and distribution.yardstick.units_vary:
        warning = (
            f"Each past dataset has its {history.metric} in a unit of its own, so there is no "
            "expected score without this dataset's metafeatures."
        )
        return replace(prediction, warnings=[*prediction.warnings, warning])
    novelty = distribution.extent.novelty(query)
    figures = distribution.scores(prediction.dataset_weights, query, anchor, novelty.widening)
    if figures is None:  # an expected score is that of a success, and there has been none
        return replace(prediction, expected=None)
    expected = figures[0] if prediction.expected is None else prediction.expected
    return replace(
        prediction,
        expected=expected,
        low=np.minimum(figures[1], expected),
        high=np.maximum(figures[2], expected),
        reasons=[*prediction.reasons, *([_anchored_on(anchor, history)] if anchor else [])],
        warnings=[*prediction.warnings, *novelty.warnings],
    )


def _anchored_on(anchor: Anchor, history: History) -> str:
    blind, landmark = (history.sign * anchor.scores(each) + 0.0 for each in (0.0, anchor.landmark))
    quick = f", and a quick model {landmark:.4g}" if anchor.has_landmark else ""
    return f"Forecasts go from what this dataset shows: a blind guess scores {blind:.4g}{quick}."


def _within_range(prediction: Prediction, lowest: float, highest: float) -> Prediction:
    expected, low, high = (
        None if scores is None else np.clip(scores, lowest, highest)
        for scores in (prediction.expected, prediction.low, prediction.high)
    )
    return replace(prediction, expected=expected, low=low, high=high)
