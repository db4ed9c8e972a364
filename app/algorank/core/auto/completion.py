"""Matrix completion by variational Bayesian factor analysis, with side information."""

from collections.abc import Callable

import numpy as np

from algorank.core.arrays import Floats, Mask
from algorank.core.auto.constants import Constants
from algorank.core.learners.imputation import additive_fit, fill_additively
from algorank.core.learners.nystroem import Nystroem
from algorank.core.learners.pca import principal_columns
from algorank.core.learners.ridge import Ridge


def complete(matrix: Floats, parameters: Floats, factors: int, constants: Constants) -> Floats:
    """Set each NaN to its posterior mean, within the range of the known cells, under

        matrixᵢⱼ = uᵢ · vⱼ + noise,   uᵢ = (1, N(0, I)),   vⱼ ~ N(f(xⱼ), diagonal).

    Each dataset has a noise variance of its own. f is a kernel ridge regression of the loadings v
    on x: the algorithm's parameters, and how often it ran. So an algorithm with few results or
    none borrows from those with like parameters, and from those that were run as rarely, since
    sessions pass over the unpromising ones. The fit is to the known cells alone, so it stays sound
    where sessions chose what to run from what they had seen.

    Parameters
    ----------
    matrix : array of shape (n, m)
    parameters : array of shape (m, d)
        The algorithms' encoded parameters. d may be 0.
    factors : int
        The length of u, without its leading 1.
    """
    known = ~np.isnan(matrix)
    if known.all():
        return matrix
    ran = known.any(0)
    if min(len(matrix), ran.sum()) < 2:
        return fill_additively(matrix, shrinkage=1.0)
    counts = np.log(known.sum(0)[ran])
    popularity = np.zeros(matrix.shape[1])  # an algorithm that never ran is new, not shunned
    popularity[ran] = counts - counts.mean()
    design = np.column_stack([Nystroem(parameters, constants.landmarks)(parameters), popularity])
    design_of_run = design[ran]
    ridge = Ridge(design_of_run)

    def prior_means(loadings: Floats, at: Floats = design_of_run) -> Floats:
        slopes = ridge.coefficients(loadings, constants.completion_penalty)
        return loadings.mean(0) + (at - ridge.centre) @ slopes

    datasets, fitted = _factorise(matrix[:, ran], known[:, ran], prior_means, factors, constants)
    algorithms = prior_means(fitted, design)
    algorithms[ran] = fitted
    filled = np.clip(datasets @ algorithms.T, np.nanmin(matrix), np.nanmax(matrix))
    return np.where(known, matrix, filled)


def _factorise(
    matrix: Floats,
    known: Mask,
    prior_means: Callable[[Floats], Floats],
    factors: int,
    constants: Constants,
) -> tuple[Floats, Floats]:
    """The posterior means of u and v, by mean-field updates of u, the noise and v in turn."""
    floor, prior_cells = constants.completion_min_variance, constants.completion_noise_cells
    v, noise = _initial_guess(matrix, known, factors, floor)
    v_covariances = np.zeros((*v.shape, v.shape[1]))
    u_prior = np.eye(v.shape[1])[0]
    u_variances = np.where(u_prior, 1e-9, 1.0)

    values, seen = np.nan_to_num(matrix).astype(np.float32), known.astype(np.float32)
    squares, cells = np.nansum(matrix**2, 1), known.sum(1)
    for _ in range(constants.completion_rounds):
        moments, sums = _moment_sums(seen, v, v_covariances), values @ v.astype("f4")
        u, u_covariances = _posterior(
            moments / noise[:, None, None], sums / noise[:, None], u_prior, u_variances
        )

        explained = 2 * (u * sums).sum(1) - (_moments(u, u_covariances) * moments).sum((1, 2))
        errors = np.maximum(squares - explained, 0)
        typical = max(errors.sum() / cells.sum(), floor)
        noise = (errors + prior_cells * typical) / (cells + prior_cells)

        v_prior = prior_means(v)
        v_variances = ((v - v_prior) ** 2).mean(0) + v_covariances.mean(0).diagonal()
        v, v_covariances = _posterior(
            _moment_sums(seen.T / noise.astype("f4"), u, u_covariances),
            values.T @ (u / noise[:, None]).astype("f4"),
            v_prior,
            np.maximum(v_variances, floor),
        )
    return u, v


def _initial_guess(
    matrix: Floats, known: Mask, factors: int, floor: float
) -> tuple[Floats, Floats]:
    """v and the noise variances, from the principal components of the additively filled matrix."""
    filled = additive_fit(matrix, shrinkage=1.0)
    noise = np.full(len(matrix), max(np.nanvar(matrix - filled) / 4, floor))
    filled = np.where(known, matrix, filled)
    means = filled.mean(0)
    filled -= means
    components = np.linalg.svd(principal_columns(filled, 2 * factors), full_matrices=False).U
    loadings = filled.T @ components[:, : min(factors, *filled.shape)] / np.sqrt(len(filled))
    return np.column_stack([means, loadings]), noise


def _moments(means: Floats, covariances: Floats) -> Floats:
    """E[x xᵀ] for each of a stack of Gaussians."""
    return covariances + means[:, :, None] * means[:, None, :]


def _moment_sums(weights: Floats, means: Floats, covariances: Floats) -> Floats:
    """For each row of weights, the weighted sum of the `_moments`."""
    flat = _moments(means, covariances).reshape(len(means), -1).astype(np.float32)
    return (weights @ flat).reshape(-1, *covariances.shape[1:]).astype(np.float64)


def _posterior(
    precisions: Floats, sums: Floats, prior_means: Floats, prior_variances: Floats
) -> tuple[Floats, Floats]:
    """Means and covariances of a stack of Bayesian linear regressions, from XᵀX/σ² and Xᵀy/σ²."""
    covariances = np.linalg.inv(precisions + np.diag(1 / prior_variances))
    return np.einsum("ijk,ik->ij", covariances, sums + prior_means / prior_variances), covariances
