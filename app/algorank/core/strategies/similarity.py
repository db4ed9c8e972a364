"""How like the new dataset each past one is, judged by the tests so far (§5.8.2).

Each function gives one weight per past dataset, and all zeros when it cannot tell yet.
"""

import numpy as np

from algorank.core.arrays import Floats, average_ranks
from algorank.core.history import History
from algorank.core.query import Outcome, Search

MIN_TESTS_TO_CORRELATE = 3


def polarity(history: History, search: Search) -> Floats:
    """Eq. 5.16: 1 where the current best also beat the best before it."""
    leaders: list[Outcome] = []
    for outcome in search.full_outcomes:
        if not outcome.failed and (not leaders or outcome.score > leaders[-1].score):
            leaders.append(outcome)
    if len(leaders) < 2:
        return np.zeros(len(history.datasets))
    before, now = (history.scores[:, leader.algorithm] for leader in leaders[-2:])
    return (now > before).astype(np.float64)


def cosine(history: History, search: Search) -> Floats:
    """The cosine between the scores of the algorithms that succeeded here, negatives as 0."""
    succeeded = [outcome for outcome in search.full_outcomes if not outcome.failed]
    past = history.scores[:, [outcome.algorithm for outcome in succeeded]]
    new = np.where(np.isnan(past), 0, [outcome.score for outcome in succeeded])
    return _positive_cosine(np.nan_to_num(past), new)


def correlation(history: History, search: Search) -> Floats:
    """Spearman's correlation on the tested algorithms, negatives as 0. Failures rank last."""
    tested = [outcome.algorithm for outcome in search.full_outcomes]
    past = np.where(history.failed[:, tested], -np.inf, history.scores[:, tested])
    scores = [-np.inf if outcome.failed else outcome.score for outcome in search.full_outcomes]
    shared = ~np.isnan(past)
    new = np.array([scores]) if shared.all() else np.where(shared, scores, np.nan)
    weights = _positive_cosine(_centred_ranks(past), _centred_ranks(new))
    return np.where(shared.sum(1) >= MIN_TESTS_TO_CORRELATE, weights, 0)


def _centred_ranks(rows: Floats) -> Floats:
    """Each row's ranks less their mean, with 0 for NaN."""
    ranks = average_ranks(np.where(np.isnan(rows), np.inf, rows))
    middle = ((~np.isnan(rows)).sum(1, keepdims=True) + 1) / 2
    return np.where(np.isnan(rows), 0, ranks - middle)


def _positive_cosine(left: Floats, right: Floats) -> Floats:
    lengths = np.linalg.norm(left, axis=1) * np.linalg.norm(right, axis=1)
    return np.maximum((left * right).sum(1), 0) / np.where(lengths > 0, lengths, 1)
