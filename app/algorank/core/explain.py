"""Any model's ranking, with what to expect of each algorithm and the datasets that say so."""

from dataclasses import dataclass, replace

import numpy as np

from algorank.core.arrays import Mask
from algorank.core.method import Prediction
from algorank.core.model import Model
from algorank.core.query import Query

SIMILAR_SHOWN = 5


@dataclass(frozen=True, eq=False)
class Explanation:
    prediction: Prediction
    similar: list[tuple[int, float]]  # (row, distance from 0 to 1), nearest first


def explain(model: Model, query: Query, candidates: Mask) -> Explanation:
    """Fill in what the model's own prediction leaves open.

    The figures come from the past datasets that the model weighs, or else from the nearest ones,
    or without metafeatures from all. They stay None only where the history has no results, and
    `runtime` where it has no runtimes.
    """
    prediction, history = model.predict(query, candidates), model.history
    if not history.datasets:
        return Explanation(prediction, [])
    distribution, vector = model.distribution, query.vector(history)
    rows, weights = distribution.rows_to_go_by(prediction.dataset_weights, vector)

    if prediction.low is None or prediction.high is None:
        typical, low, high = distribution.scores(rows, weights, vector)
        expected = typical if prediction.expected is None else prediction.expected
        low, high = np.minimum(low, expected), np.maximum(high, expected)
        prediction = replace(prediction, expected=expected, low=low, high=high)
    prediction = _within_range(prediction, *distribution.possible_scores)
    if prediction.chance_best is None:
        chances = distribution.chance_best(rows, weights, candidates)
        prediction = replace(prediction, chance_best=chances)
    if prediction.runtime is None:
        prediction = replace(prediction, runtime=distribution.runtimes(rows, weights))

    distances = distribution.space.distances(vector)
    if distances is None:
        return Explanation(prediction, [])
    nearest = np.argsort(distances, kind="stable")[:SIMILAR_SHOWN]
    return Explanation(prediction, [(int(row), float(distances[row])) for row in nearest])


def _within_range(prediction: Prediction, lowest: float, highest: float) -> Prediction:
    expected, low, high = (
        None if scores is None else np.clip(scores, lowest, highest)
        for scores in (prediction.expected, prediction.low, prediction.high)
    )
    return replace(prediction, expected=expected, low=low, high=high)
