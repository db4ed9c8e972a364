"""Gaussian process regression of many targets at once, with one kernel for all of them.

The formulas are those of Rasmussen and Williams, *Gaussian Processes for Machine Learning* (2006).
LAPACK is called directly: in a session's step, SciPy's checks cost more than the arithmetic.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy.linalg.lapack import dposv, dpotrf, dtrtri, dtrtrs
from scipy.spatial.distance import cdist
from scipy.special import ndtr

from algorank.core.arrays import Floats, Ints
from algorank.core.learners.kernels import Exponential, Kernel

KernelT = TypeVar("KernelT", bound=Kernel)

DECAYS = (0.25, 1.0, 4.0)  # of the exponential kernel, over the mean distance between two points
NOISES = np.geomspace(0.01, 10, 13).tolist()  # variances, relative to that of the signal


class GaussianProcess:
    """A process with mean 0, observed at n ≥ 1 points. It holds no targets.

    The observations have the covariance K = kernel(points, points) + noise.

    Parameters
    ----------
    kernel : Kernel
    points : array of shape (n, d)
    noise : float, or array of shape (n, n)
        The variance of each observation's noise, or the noise's covariance. It must be positive
        definite.
    """

    def __init__(self, kernel: Kernel, points: Floats, noise: Floats | float) -> None:
        self._kernel, self._points = kernel, points
        self._covariance = kernel(points, points)
        if isinstance(noise, np.ndarray):
            self._covariance += noise
        else:
            self._covariance.flat[:: len(points) + 1] += noise

    @cached_property
    def precision(self) -> Floats:
        """K⁻¹, of shape (n, n)."""
        return dposv(self._covariance, np.eye(len(self._covariance)))[1]

    def whiten(self, targets: Floats) -> Floats:
        """L⁻¹ targets, where K = L Lᵀ: each row less what those before it predict, standardised."""
        return whitener(self._covariance) @ targets

    def weights(self, queries: Floats) -> Floats:
        """Shape (q, n). The posterior mean at the (q, d) queries is `weights @ targets`."""
        return self._kernel(queries, self._points) @ self.precision

    def weights_around_mean(self, queries: Floats) -> Floats:
        """As `weights`, where the prior mean is the targets' mean. Each row sums to 1."""
        weights = self.weights(queries)
        return weights + (1 - weights.sum(1, keepdims=True)) / weights.shape[1]

    def variance_explained(self, queries: Floats) -> Floats:
        """Shape (q,): the prior variance at each query less the posterior one, kᵀ K⁻¹ k."""
        return (self.whiten(self._kernel(self._points, queries)) ** 2).sum(0)

    def leave_one_out_errors(self, targets: Floats) -> Floats:
        """Each row of the (n, m) targets less its posterior mean given the other rows."""
        return self.precision @ targets / np.diag(self.precision)[:, None]

    def held_out(self, targets: Floats, groups: Ints, queries: Floats, asking: Ints) -> Floats:
        """Shape (q, m): the posterior mean at each query, as if its group had not been observed.

        `groups` has the group of each point, and `asking` that of each query.
        """
        weights = self.weights(queries)
        predicted, duals = weights @ targets, self.precision @ targets
        for group in np.unique(groups):
            own, asked = np.flatnonzero(groups == group), np.flatnonzero(asking == group)
            errors = np.linalg.solve(self.precision[np.ix_(own, own)], duals[own])
            predicted[asked] -= weights[np.ix_(asked, own)] @ errors
        return predicted

    def trend(self, features: Floats, targets: Floats, penalty: float) -> Floats:
        """Shape (f,): the slopes of a linear mean that all targets share.

        Generalised least squares of (n, m) targets y on (n, m, f) features X, summed over the m:
        (Σ Xᵀ K⁻¹ X + penalty · I)⁻¹ Σ Xᵀ K⁻¹ y.
        """
        width = features.shape[-1]
        weighted = np.tensordot(self.precision, features, 1).reshape(-1, width)
        gram = weighted.T @ features.reshape(-1, width) + penalty * np.eye(width)
        return np.linalg.solve(gram, weighted.T @ targets.ravel())


def most_likely(
    kernels: Iterable[KernelT], noises: Sequence[float], points: Floats, targets: Floats
) -> tuple[KernelT, float]:
    """The kernel and noise under which the (n, m) targets have the highest marginal likelihood.

    The signal's variance has a closed form, which leaves log Σ yᵀ K⁻¹ y + log |K| / n to minimise.
    """
    if targets.shape[1] > len(targets):  # only Σ y yᵀ matters, which n columns can hold
        targets = np.transpose(np.linalg.qr(targets.T, mode="r"))
    identity, scored = np.eye(len(points)), []
    for kernel in kernels:
        signal = kernel(points, points)
        for noise in noises:
            factor = _cholesky(signal + noise * identity)
            energy = (dtrtrs(factor, targets, lower=True)[0] ** 2).sum()
            cost = np.log(max(energy, 1e-300)) + 2 * np.log(factor.diagonal()).mean()
            scored.append((cost, kernel, noise))
    return min(scored, key=lambda entry: entry[0])[1:]


def most_likely_exponential(points: Floats, targets: Floats) -> tuple[float, float]:
    """The (decay, noise) of an `Exponential` kernel, on a grid that suits metafeatures."""
    typical = float(cdist(points, points, "cityblock").mean()) or 1.0
    kernels = (Exponential(decay / typical) for decay in DECAYS)
    kernel, noise = most_likely(kernels, NOISES, points, targets - targets.mean(0))
    return kernel.decay, noise


def expected_improvement(means: Floats, deviations: Floats, incumbents: Floats | float) -> Floats:
    """σ · (z Φ(z) + φ(z)), with z = (mean − incumbent) / σ."""
    z = (means - incumbents) / deviations
    return deviations * np.maximum(z * ndtr(z) + np.exp(-z * z / 2) / (2 * np.pi) ** 0.5, 0)


def whitener(covariance: Floats) -> Floats:
    """L⁻¹, where covariance = L Lᵀ."""
    if not len(covariance):
        return covariance
    return dtrtri(_cholesky(covariance), lower=True)[0]


def _cholesky(covariance: Floats) -> Floats:
    return dpotrf(covariance, lower=True)[0]
