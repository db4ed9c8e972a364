"""Uncertainty over datasets. Those of one group are not independent, so the group is the unit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import stats

from algorank.core.arrays import Floats, Ints

RESAMPLES = 1000
BATCH = 50  # resamples held in memory at once
ALPHA = 0.05

# Turns the means of one or more columns, along the last axis, into the reported figure.
Statistic = Callable[[Floats], Floats]


def bootstrap_interval(
    columns: Floats, groups: Ints, statistic: Statistic, seed: int
) -> tuple[float, float]:
    """Percentile interval of `statistic`, resampling whole groups of the rows of `columns`."""
    sums, sizes = _group_sums(columns, groups)

    def means(*drawn: Floats, axis: int) -> Floats:
        *totals, rows = (values.sum(axis) for values in drawn)
        return np.array(totals) / rows

    if len(sizes) == 1:  # SciPy refuses to resample one group
        resampled = sums / sizes
    else:
        resampled = stats.bootstrap(
            (*sums.T, sizes),
            means,
            n_resamples=RESAMPLES,
            batch=BATCH,
            paired=True,
            method="percentile",
            rng=np.random.default_rng(seed),
        ).bootstrap_distribution.T
    # SciPy's own interval is NaN once the statistic is undefined in a single resample.
    low, high = np.nanquantile(statistic(resampled), [ALPHA / 2, 1 - ALPHA / 2])
    return float(low), float(high)


def paired_p_value(differences: Floats, groups: Ints) -> float:
    """Two-sided Wilcoxon signed-rank test of each group's mean difference."""
    means = _group_means(differences[:, None], groups)[:, 0]
    differing = means[np.abs(means) > 1e-12]
    if not len(differing):
        return 1.0
    # SciPy's default for few pairs with ties enumerates every permutation, which takes seconds.
    method = "exact" if len(differing) <= 25 else "asymptotic"
    return float(stats.wilcoxon(differing, method=method).pvalue)


@dataclass(frozen=True, eq=False)
class RankComparison:
    mean_ranks: Floats
    critical_difference: float
    friedman_p_value: float


def compare_ranks(merits: Floats, groups: Ints) -> RankComparison:
    """Friedman's test and Nemenyi's critical difference for (datasets, two or more methods)."""
    ranks = stats.rankdata(-_group_means(merits, groups), axis=1)
    n, k = ranks.shape
    centred = ranks - (k + 1) / 2
    spread = (centred**2).sum()  # less than its usual value where methods tie
    statistic = (k - 1) * (centred.sum(0) ** 2).sum() / spread if spread else 0.0
    q = stats.studentized_range.ppf(1 - ALPHA, k, np.inf) / np.sqrt(2)
    return RankComparison(
        mean_ranks=ranks.mean(0),
        critical_difference=float(q * np.sqrt(k * (k + 1) / (6 * n))),
        friedman_p_value=float(stats.chi2.sf(statistic, k - 1)),
    )


def _group_sums(columns: Floats, groups: Ints) -> tuple[Floats, Ints]:
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return np.column_stack([np.bincount(codes, column) for column in columns.T]), sizes


def _group_means(columns: Floats, groups: Ints) -> Floats:
    sums, sizes = _group_sums(columns, groups)
    return sums / sizes[:, None]
