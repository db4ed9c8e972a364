"""How runtimes grow with a table's rows, columns and classes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from algorank.core.arrays import Floats, known_max
from algorank.core.history import History
from algorank.core.query import Query
from algorank.core.scales import log_runtimes

ROWS_METAFEATURE = "NumberOfInstances"
SIZES = {ROWS_METAFEATURE: "rows", "NumberOfFeatures": "columns", "NumberOfClasses": "classes"}
# For each of those: the exponent that is assumed, and its bounds beyond the largest past dataset.
USUAL_EXPONENTS = np.array([1.0, 0.7, 0.5])
FAR_EXPONENTS = np.array([[0.3, 2.0], [0.1, 2.0], [0.0, 1.5]])
# Of the share that grows, at least. More rows mean deeper sorts, cache misses and more rounds.
WORK_EXPONENTS = np.array([1.05, 1.0, 1.0])
PRIOR_WEIGHT = 1.0  # of the usual exponents, in datasets that are e times the median size


@dataclass(frozen=True, eq=False)
class Growth:
    """A broken power law of each size, for each algorithm.

    Overheads rule small tables, so the exponent changes at the median past size. Beyond the largest
    one, an exponent b above 1 goes on. One below 1 says that only a share s = b of the time grows,
    so x times that size takes 1 − s + s·x times as long.

    Rows soon outgrow the overheads. Where the largest table has r times the median's, b is the mean
    exponent over that span, and the share at its end is s = (1 − r^−b) / (1 − 1/r).

    Attributes
    ----------
    median, largest : arrays of shape (3,)
        Of the past log sizes. NaN where the history lacks that size.
    exponents : array of shape (6, m)
        For the three sizes below their medians, and then above.
    """

    median: Floats
    largest: Floats
    exponents: Floats

    @classmethod
    def learn(cls, history: History) -> Self:
        sizes, timed = past_sizes(history), ~np.isnan(history.runtimes).all(1)
        sizes = sizes[timed]
        median = np.ma.median(np.ma.masked_invalid(sizes), 0).filled(np.nan)
        design = _around(median, sizes)
        design -= design.mean(0)
        usual = PRIOR_WEIGHT * np.tile(USUAL_EXPONENTS, 2)[:, None]
        gram = design.T @ design + PRIOR_WEIGHT * np.eye(len(usual))
        exponents = np.linalg.solve(gram, design.T @ log_runtimes(history)[timed] + usual)
        return cls(median, known_max(sizes, 0), exponents)

    def within(self, sizes: Floats) -> Floats:
        """From (..., 3) log sizes to the (..., m) log runtimes above those at the median sizes."""
        return _around(self.median, np.minimum(sizes, self.largest)) @ self.exponents

    def beyond(self, sizes: Floats) -> Floats:
        """Shape (m,): what it adds to `within` that (3,) log sizes exceed the largest."""
        excess = np.fmax(sizes - self.largest, 0)[:, None]
        far = np.clip(self.exponents[len(SIZES) :], *FAR_EXPONENTS.T[..., None])
        work, span = np.minimum(far, 1), np.fmax(self.largest[0] - self.median[0], 1e-6)
        work[0] = np.expm1(-work[0] * span) / np.expm1(-span)
        return np.log1p(work * np.expm1(np.maximum(far, WORK_EXPONENTS[:, None]) * excess)).sum(0)


def past_sizes(history: History) -> Floats:
    """Shape (n, 3), in logs; NaN is unknown."""
    sizes = [each.metafeatures.get(name) for each in history.datasets for name in SIZES]
    return _logs(sizes).reshape(-1, len(SIZES))


def new_sizes(query: Query) -> Floats:
    rows, *others = (query.metafeatures.get(name) for name in SIZES)
    return _logs([query.rows or rows, *others])


def _logs(sizes: list[float | None]) -> Floats:
    return np.log(np.clip(np.array(sizes, dtype=np.float64), 1, 1e15))


def _around(median: Floats, sizes: Floats) -> Floats:
    """How far each size is below the median, and then above."""
    offsets = sizes - median
    return np.concatenate([np.fmin(offsets, 0), np.fmax(offsets, 0)], axis=-1)
