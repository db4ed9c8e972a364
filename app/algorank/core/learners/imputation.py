"""The additive model of a matrix with gaps: a cell is its row's effect plus its column's."""

import numpy as np

from algorank.core.arrays import Floats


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


def additive_fit(matrix: Floats, shrinkage: float = 0.0, centre: bool = True) -> Floats:
    """The model's value for every cell. At least one must be known.

    With `centre` the effects are measured from the mean of all cells, and otherwise from 0. That
    is the level which a row without any known cell gets.
    """
    level = np.nanmean(matrix) if centre else 0.0
    rows, columns = additive_effects(matrix - level if centre else matrix, shrinkage)
    return level + rows[:, None] + columns


def fill_additively(matrix: Floats, shrinkage: float = 0.0, centre: bool = True) -> Floats:
    """Set each NaN to its `additive_fit`. All zero if nothing is known."""
    unknown = np.isnan(matrix)
    if unknown.all():
        return np.zeros(matrix.shape)
    if not unknown.any():
        return matrix
    return np.where(unknown, additive_fit(matrix, shrinkage, centre), matrix)
