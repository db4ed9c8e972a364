"""Paired tests of many pairs at once. SciPy's take a row at a time once values are missing."""

from functools import cache

import numpy as np
from scipy.special import ndtr, stdtr

from algorank.core.arrays import Floats, average_ranks, known_mean

EXACT_UP_TO = 50


def wilcoxon(differences: Floats) -> tuple[Floats, Floats]:
    """For each row, the sign of the shift and its two-sided p-value. NaN and 0 do not count."""
    signs = np.sign(np.nan_to_num(differences))
    ranks = average_ranks(np.where(signs == 0, np.inf, np.abs(differences))) * np.abs(signs)
    count, balance = (signs != 0).sum(1), (ranks * signs).sum(1)
    # Tied ranks can sum to a half, which is rounded in favour of no difference.
    smaller_sum = np.ceil((ranks.sum(1) - np.abs(balance)) / 2).astype(np.int64)
    tail = ndtr(-np.abs(balance) / np.sqrt(np.maximum((ranks**2).sum(1), 1)))
    few = count <= EXACT_UP_TO
    tail[few] = _exact_tails()[count[few], smaller_sum[few]]
    return np.sign(balance), np.minimum(2 * tail, 1)


def t_test(differences: Floats) -> tuple[Floats, Floats]:
    """The same for Student's paired test, in which 0 counts."""
    count, mean = (~np.isnan(differences)).sum(1), known_mean(differences, 1, default=0)
    freedom = np.maximum(count - 1, 1)
    error = np.sqrt(known_mean((differences - mean[:, None]) ** 2, 1, default=0) / freedom)
    t = np.abs(mean) / np.maximum(error, 1e-100)
    return np.sign(mean), np.where(count > 1, 2 * stdtr(freedom, -t), 1)


@cache
def _exact_tails() -> Floats:
    """[n, s] is the chance that a random subset of the ranks 1 to n sums to at most s."""
    chances = np.zeros((EXACT_UP_TO + 1, EXACT_UP_TO * (EXACT_UP_TO + 1) // 2 + 1))
    chances[0, 0] = 1
    for rank in range(1, EXACT_UP_TO + 1):
        chances[rank] = (chances[rank - 1] + np.roll(chances[rank - 1], rank)) / 2
    return chances.cumsum(1)
