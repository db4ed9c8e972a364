"""Ways to make scores and runtimes comparable between datasets. NaN stays NaN throughout."""

from math import inf, log

import numpy as np
from numpy.typing import ArrayLike

from algorank.core.arrays import Floats, Mask, average_ranks, known_max, known_min
from algorank.core.history import History
from algorank.core.learners.imputation import fill_additively
from algorank.core.metrics import find_metric

MIN_RUNTIME, MAX_RUNTIME = 1e-3, 1e9
MIN_POSITIVE_SCORE = 1e-6
RANKED_AT_ONCE = 250_000  # cells; ranking takes several copies of them
LAST = np.finfo(np.float64).max


def rank_rows(scores: Floats, failed: Mask) -> Floats:
    """Rank 1 is each row's best known score. Ties share their mean rank; failures come last."""
    ranks, step = np.empty(scores.shape), max(RANKED_AT_ONCE // max(scores.shape[1], 1), 1)
    for start in range(0, len(scores), step):
        rows = slice(start, start + step)
        unknown = np.isnan(scores[rows])
        keys = np.select([unknown, failed[rows]], [np.inf, LAST], -scores[rows])
        ranks[rows] = np.where(unknown, np.nan, average_ranks(keys))
    return ranks


def rank_merit(scores: Floats, failed: Mask) -> Floats:
    """Ranks as quantiles in (-1/2, 1/2), higher is better, comparable between rows of any size."""
    ranks = rank_rows(scores, failed)
    return 0.5 - ranks / ((~np.isnan(ranks)).sum(1, keepdims=True) + 1)


def min_max(scores: Floats) -> Floats:
    """Map each row's range onto [0, 1]. A row of ties becomes all 1."""
    low, high = known_min(scores, 1)[:, None], known_max(scores, 1)[:, None]
    return 1 - (high - scores) / np.where(high > low, high - low, 1)


def possible_scores(history: History) -> tuple[float, float]:
    """The lowest and the highest, with the sign applied. A range that results break is none."""
    if (metric := find_metric(history.metric)) is None:
        return -inf, inf
    low, high = sorted([history.sign * metric.low, history.sign * metric.high])
    outside = (history.scores < low) | (history.scores > high)
    return (-inf, inf) if (outside & ~history.failed).any() else (low, high)


def positive_scores(history: History) -> Floats:
    """The scores that A3R divides: as they are if none is negative, else scaled to [0.5, 1]."""
    if (history.scores < 0).any():
        return 0.5 + 0.5 * min_max(history.scores)
    return np.maximum(history.scores, MIN_POSITIVE_SCORE)


def log_seconds(seconds: ArrayLike) -> Floats:
    """A recorded runtime may be zero, so very short ones count as `MIN_RUNTIME`."""
    return np.log(np.maximum(seconds, MIN_RUNTIME))


def seconds_from_logs(logs: Floats) -> Floats:
    """For forecasts, which may run past any real runtime."""
    return np.exp(np.clip(logs, log(MIN_RUNTIME), log(MAX_RUNTIME)))


def log_runtimes(history: History) -> Floats:
    """Natural logs for every cell, with gaps filled by dataset and algorithm effects.

    All zero for a history without runtimes, which makes every algorithm equally dear.
    """
    return fill_additively(log_seconds(history.runtimes))


def a3r_scores(history: History, q: float) -> Floats:
    """A3R′ (eq. 5.10), score / runtime^q. With q = 0 the scores themselves."""
    if q == 0:
        return history.scores
    return positive_scores(history) * np.exp(-q * log_runtimes(history))
