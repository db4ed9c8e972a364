"""Array types, and the reductions that must stay quiet on rows without data."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def known_mean(values: Floats, axis: int | None = None, default: float = np.nan) -> Floats:
    """Mean of the values that are not NaN, or `default` where there are none."""
    count = (~np.isnan(values)).sum(axis)
    return np.where(count > 0, np.nansum(values, axis) / np.maximum(count, 1), default)


def known_min(values: Floats, axis: int) -> Floats:
    return np.fmin.reduce(values, axis, initial=np.nan)


def known_max(values: Floats, axis: int) -> Floats:
    return np.fmax.reduce(values, axis, initial=np.nan)


def average_ranks(values: Floats) -> Floats:
    """Ranks from 1 along the last axis, where ties share their mean. There must be no NaN.

    This is SciPy's `rankdata`, whose module takes longer to import than a starter may to answer.
    """
    order = np.argsort(values, axis=-1)
    ordered = np.take_along_axis(values, order, -1)
    opens_tie = np.ones(values.shape, dtype=bool)
    opens_tie[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    starts = np.flatnonzero(opens_tie)
    sizes = np.diff(starts, append=values.size)
    means = starts % max(values.shape[-1], 1) + (sizes + 1) / 2
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, np.repeat(means, sizes).reshape(values.shape), -1)
    return ranks


def additive_effects(matrix: Floats, shrinkage: float = 0.0) -> tuple[Floats, Floats]:
    """Least-squares fit of `row effect + column effect` to the cells that are not NaN.

    `shrinkage` pulls each column effect towards 0 as that many extra cells would.
    """
    known = ~np.isnan(matrix)
    weights = known.astype(np.float64)
    row_sums, column_sums = np.nansum(matrix, 1), np.nansum(matrix, 0)
    row_counts = np.maximum(known.sum(1), 1)
    column_counts = np.maximum(known.sum(0) + shrinkage, 1)
    rows, columns = row_sums / row_counts, np.zeros(matrix.shape[1])
    for _ in range(100):
        previous, columns = columns, (column_sums - rows @ weights) / column_counts
        rows = (row_sums - weights @ columns) / row_counts
        if np.abs(columns - previous).max(initial=0) < 1e-7:
            break
    return rows, columns
