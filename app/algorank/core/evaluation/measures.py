"""How good one ranking or one session was on one dataset. NaN means that it does not apply."""

from collections.abc import Collection

import numpy as np
from scipy.stats import rankdata

from algorank.core.arrays import Floats, Ints
from algorank.core.evaluation.recording import Recording
from algorank.core.evaluation.replay import Trace
from algorank.core.history import History
from algorank.core.method import Prediction
from algorank.core.model import best_first
from algorank.core.scales import possible_scores

DEPTHS = (1, 3, 5)
MEAN_LOSS_TESTS = 20
TIME_POINTS = 50


def usual_tolerance(history: History) -> float:
    """A hundredth of the scores' scale: 1 for a metric such as accuracy, else a power of ten.

    That power is the first at or above the size of the median score.
    """
    sizes = np.abs(history.scores[history.known & ~history.failed])
    is_share = 1 in np.abs(possible_scores(history))
    if is_share or not sizes.any():
        return 0.01
    return float(10 ** (np.ceil(np.log10(np.median(sizes[sizes > 0]))) - 2))


def spearman(true_ranks: Floats, ranks: Floats) -> float:
    """NaN where all algorithms tie, and 0 for a prediction in which they do."""
    if np.ptp(true_ranks) == 0:
        return np.nan
    return 0.0 if np.ptp(ranks) == 0 else float(np.corrcoef(true_ranks, ranks)[0, 1])


def weighted_rank_correlation(true_ranks: Floats, ranks: Floats) -> float:
    """Pinto da Costa and Soares' r_W, in which errors near the top count most."""
    if np.ptp(true_ranks) == 0:
        return np.nan
    if np.ptp(ranks) == 0:
        return 0.0
    m = len(ranks)
    distance = ((true_ranks - ranks) ** 2 * (2 * (m + 1) - true_ranks - ranks)).sum()
    return float(1 - 6 * distance / float(m**4 + m**3 - m**2 - m))


def loose_accuracy(ordered_ranks: Floats, depth: int) -> float:
    """1 if a true best is among the first `depth`. Takes the true ranks in predicted order."""
    return float(ordered_ranks[:depth].min() == ordered_ranks.min())


def ndcg(ordered_ranks: Floats, depth: int) -> float:
    """Normalised discounted cumulative gain, where the gain is m minus the true rank."""
    gains = len(ordered_ranks) - ordered_ranks
    discounts = 1 / np.log2(np.arange(min(depth, len(gains))) + 2)
    ideal = np.sort(gains)[::-1][:depth] @ discounts
    return float(gains[:depth] @ discounts / ideal) if ideal > 0 else 1.0


def measure_of_success(recommended: Collection[int], correct: Collection[int]) -> float:
    """MS (eq. 5.9): the share of the recommended algorithms that are correct."""
    return len(set(recommended) & set(correct)) / len(recommended)


def coverage(recording: Recording, prediction: Prediction) -> float:
    """The share of successful runs whose score lies in the predicted interval."""
    ran = recording.candidates & ~recording.failed
    if prediction.low is None or prediction.high is None or not ran.any():
        return np.nan
    inside = (prediction.low <= recording.scores) & (recording.scores <= prediction.high)
    return float(inside[ran].mean())


def judge_ranking(
    recording: Recording, prediction: Prediction, tolerance: float = 0.01
) -> dict[str, float]:
    order = best_first(prediction.merit, recording.candidates)
    true_ranks, ranks = recording.ranks[order], rankdata(-prediction.merit[order])
    close = (recording.losses[order] <= tolerance + 1e-12) & ~recording.failed[order]
    correct = order[close | (true_ranks == true_ranks.min())]
    return {
        "spearman": spearman(true_ranks, ranks),
        "weighted_rank_correlation": weighted_rank_correlation(true_ranks, ranks),
        **{f"loose_accuracy_{k}": loose_accuracy(true_ranks, k) for k in DEPTHS},
        **{f"ndcg_{k}": ndcg(true_ranks, k) for k in DEPTHS},
        "ms": measure_of_success(_top_set(prediction, order), correct),
        "top_loss": float(recording.losses[order[0]]),
        "coverage": coverage(recording, prediction),
    }


def _top_set(prediction: Prediction, order: Ints) -> Ints:
    """The candidates at the top of the partial order, or else those tied for first place."""
    if prediction.order and len(top := np.intersect1d(prediction.order.top, order)):
        return top
    return order[prediction.merit[order] == prediction.merit[order[0]]]


def mean_loss(trace: Trace) -> float:
    return float(trace.loss_by_tests(np.arange(1, MEAN_LOSS_TESTS + 1)).mean())


def time_grid(algorithms: int) -> Floats:
    """Log-spaced fractions of the time of all tests, from a tenth of the mean test."""
    return np.geomspace(1 / (10 * algorithms), 1, TIME_POINTS)


def mean_interval_loss(trace: Trace) -> float:
    recording = trace.recording
    times = recording.total_seconds * time_grid(int(recording.candidates.sum()))
    return float(trace.loss_by_time(times).mean())


def share(trace: Trace, tolerance: float = 0.01) -> float:
    """Percent of the time of all tests that passed until the loss was within `tolerance`.

    A session that never got there counts as 100, or as its own length if that is more.
    """
    total = trace.recording.total_seconds
    never = max(total, *trace.ends)
    return 100 * min(trace.seconds_to_reach(tolerance), never) / total
