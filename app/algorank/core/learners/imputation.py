"""Models of a matrix with gaps, in which a cell follows from its row's and its column's effects."""

import numpy as np

from algorank.core.arrays import Floats

SLOPE_PRIOR_CELLS = 2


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


def joint_regression(
    matrix: Floats, columns: Floats, shrinkage: float = 0.0
) -> tuple[Floats, Floats, Floats]:
    """Finlay–Wilkinson regression: a cell is `row level + row slope × column effect`.

    Columns lie much further apart in some rows than in others, and a column that is known in few
    rows would otherwise take its effect from their spread. Slopes are pulled towards 1.
    It starts from the `columns` of `additive_effects`.
    """
    known, values = (~np.isnan(matrix)).astype(np.float64), np.nan_to_num(matrix)
    counts, prior = np.maximum(known.sum(1), 1), SLOPE_PRIOR_CELLS * columns.var() or 1
    row_means, column_means = values.sum(1) / counts, known @ columns / counts
    covariation = values @ columns - counts * row_means * column_means
    variation = known @ columns**2 - counts * column_means**2
    slopes = np.maximum((covariation + prior) / (variation + prior), 0)
    levels = row_means - slopes * column_means
    evidence = np.maximum(slopes**2 @ known + shrinkage, 1)
    return levels, slopes, (slopes @ values - (slopes * levels) @ known) / evidence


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
