"""The gaps of a dataset-by-algorithm matrix, filled by variational Bayesian factor analysis."""

import numpy as np

from algorank.core.arrays import Floats, Mask, additive_effects
from algorank.core.learners.projection import principal_columns
from algorank.core.strategies.planning.ridge import RadialBasis, Ridge

ROUNDS = 15
LEAST_VARIANCE = 1e-3
NOISE_PRIOR_CELLS = 5  # how firmly a dataset's noise is held to that of all datasets
DESCRIPTION_PENALTY = 0.3


def complete(matrix: Floats, descriptions: Floats, factors: int) -> Floats:
    """Fill each NaN. `descriptions` has a row of numbers per column, alike for like algorithms.

    The fit is to the known cells alone, so it stays sound where sessions chose what to run from
    what they had seen. An algorithm with few results or none borrows from those that are described
    like it, and from those that were run as rarely: sessions pass over the unpromising ones.
    """
    known = ~np.isnan(matrix)
    if known.all():
        return matrix
    ran = known.any(0)
    if min(len(matrix), ran.sum()) < 2:
        return np.where(known, matrix, _additive(matrix))
    counts = np.log(known.sum(0)[ran])
    popularity = np.zeros(matrix.shape[1])  # an algorithm that never ran is new, not shunned
    popularity[ran] = counts - counts.mean()
    design = np.column_stack([RadialBasis(descriptions)(descriptions), popularity])

    ridge = Ridge(design[ran])
    datasets, fitted = _factorise(matrix[:, ran], known[:, ran], design[ran], ridge, factors)
    algorithms = _described(design, ridge, fitted)
    algorithms[ran] = fitted
    filled = np.clip(datasets @ algorithms.T, np.nanmin(matrix), np.nanmax(matrix))
    return np.where(known, matrix, filled)


def _factorise(
    matrix: Floats, known: Mask, design: Floats, ridge: Ridge, factors: int
) -> tuple[Floats, Floats]:
    """Factors of the rows and of the columns. A row's first is 1, for the columns' means."""
    start = np.where(known, matrix, _additive(matrix))
    means = start.mean(0)
    start -= means
    components = np.linalg.svd(principal_columns(start, 2 * factors), full_matrices=False).U
    rank = min(factors, *start.shape)
    loadings = start.T @ components[:, :rank] / np.sqrt(len(start))
    columns = np.column_stack([means, loadings])
    column_doubt = np.zeros((len(columns), rank + 1, rank + 1))
    del start

    values, seen = np.nan_to_num(matrix).astype(np.float32), known.astype(np.float32)
    squares, cells = np.nansum(matrix**2, 1), known.sum(1)
    noise = np.full(len(values), max(np.nanvar(matrix - _additive(matrix)) / 4, LEAST_VARIANCE))
    row_prior = np.eye(rank + 1)[0]
    row_variances = np.where(row_prior, 1e-9, 1.0)
    for _ in range(ROUNDS):
        moments, sums = _moment_sums(seen, columns, column_doubt), values @ columns.astype("f4")
        rows, row_doubt = _posterior(
            moments / noise[:, None, None], sums / noise[:, None], row_prior, row_variances
        )
        explained = 2 * (rows * sums).sum(1) - (_moments(rows, row_doubt) * moments).sum((1, 2))
        errors = np.maximum(squares - explained, 0)
        typical = max(errors.sum() / cells.sum(), LEAST_VARIANCE)
        noise = (errors + NOISE_PRIOR_CELLS * typical) / (cells + NOISE_PRIOR_CELLS)

        expected = _described(design, ridge, columns)
        variances = ((columns - expected) ** 2).mean(0) + column_doubt.mean(0).diagonal()
        columns, column_doubt = _posterior(
            _moment_sums(seen.T / noise.astype("f4"), rows, row_doubt),
            values.T @ (rows / noise[:, None]).astype("f4"),
            expected,
            np.maximum(variances, LEAST_VARIANCE),
        )
    return rows, columns


def _described(design: Floats, ridge: Ridge, columns: Floats) -> Floats:
    """The factors that an algorithm's description suggests."""
    slopes = ridge.coefficients(columns, DESCRIPTION_PENALTY)
    return columns.mean(0) + (design - ridge.centre) @ slopes


def _moments(means: Floats, covariances: Floats) -> Floats:
    return covariances + means[:, :, None] * means[:, None, :]


def _moment_sums(weights: Floats, means: Floats, covariances: Floats) -> Floats:
    flat = _moments(means, covariances).reshape(len(means), -1).astype(np.float32)
    return (weights @ flat).reshape(-1, *covariances.shape[1:]).astype(np.float64)


def _posterior(
    precisions: Floats, sums: Floats, prior_means: Floats, prior_variances: Floats
) -> tuple[Floats, Floats]:
    covariances = np.linalg.inv(precisions + np.diag(1 / prior_variances))
    return np.einsum("ijk,ik->ij", covariances, sums + prior_means / prior_variances), covariances


def _additive(matrix: Floats) -> Floats:
    typical = np.nanmean(matrix)
    rows, columns = additive_effects(matrix - typical, shrinkage=1.0)
    return typical + rows[:, None] + columns
