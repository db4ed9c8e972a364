"""Keeps one wild score, such as an R² of −1,882, from swamping a method's means and variances.

Only methods see tempered scores. What is stored, reported and back-tested is the true value.
"""

from dataclasses import replace
from math import inf

import numpy as np

from algorank.core.arrays import Floats
from algorank.core.history.matrix import History, Points
from algorank.core.metrics import find_metric


def wild_limit(history: History) -> float:
    """The oriented score below which all scores of its metric mean much the same."""
    metric = find_metric(history.metric)
    agrees = metric is not None and metric.direction == history.direction
    return metric.wild_below if metric and agrees else -inf


def temper(scores: Floats | float, limit: float) -> Floats:
    """A shortfall d below the limit becomes d / (1 + d): still in order, but less than 1."""
    shortfall = np.maximum(limit - scores, 0)
    return np.maximum(scores, limit) - shortfall / (1 + shortfall)


def tempered(history: History) -> History:
    if (limit := wild_limit(history)) == -inf:
        return history

    def points(of: Points) -> Points:
        return replace(of, score=temper(of.score, limit))

    penalty, mixed = history.failure_score, history.mixed_scores
    return replace(
        history,
        scores=temper(history.scores, limit),
        curves=points(history.curves),
        fold_scores=points(history.fold_scores),
        mixed_scores=None if mixed is None else temper(mixed, limit),
        failure_score=None if penalty is None else float(temper(penalty, limit)),
    )
