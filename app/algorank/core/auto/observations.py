"""What the session has measured, beside the same measurements on every past dataset."""

from dataclasses import dataclass

import numpy as np

from algorank.core.arrays import Floats, Ints
from algorank.core.auto.constants import Constants
from algorank.core.learners.gaussian_process import GaussianProcess
from algorank.core.learners.kernels import DotProduct

Rows = Ints | slice
ALL_ROWS = slice(None)  # reads a matrix without copying it


@dataclass(frozen=True, eq=False)
class Observations:
    """t measurements of the new dataset: warped scores, or log runtimes.

    The residuals of a particle are a Gaussian process over the algorithms, whose kernel is their
    empirical covariance on the past datasets. So tests of like algorithms count as one would:

        K = cov(past) + offset_variance + noise.

    Attributes
    ----------
    past : array of shape (t, n)
        The same measurements on the past datasets.
    residuals : array of shape (t, n)
        The new dataset's values less those. `log_likelihood` also takes a stack, (k, t, n).
    noise : float, or array of shape (t, t)
        The variance, or the covariance, of the part that says nothing about other algorithms.
    offset_variance : float
        Of a shift of all values at once, beyond the shifts that the history shows.
    """

    past: Floats
    residuals: Floats
    noise: Floats | float
    offset_variance: float

    def take(self, rows: Rows) -> "Observations":
        """Beside these past datasets alone."""
        if rows is ALL_ROWS:
            return self
        past, residuals = self.past[:, rows], self.residuals[:, rows]
        return Observations(past, residuals, self.noise, self.offset_variance)

    def log_likelihood(self, constants: Constants) -> Floats | float:
        """Shape (n,): how well each particle fits, up to a constant. 0 without measurements.

        With e the residuals whitened by K,

            log Lᵢ = −Σₖ log(eₖᵢ² + tail_start · mean(e²)) / t^tempering.

        That is a tempered Cauchy likelihood, whose tails keep one odd result from ruling i out.
        """
        t, n = self.past.shape
        if not t:
            return 0.0
        centred = self.past - self.past.sum(1, keepdims=True) / n
        process = GaussianProcess(DotProduct(1 / n, self.offset_variance), centred, self.noise)
        squares = np.square(process.whiten(self.residuals), dtype=np.float32)
        squares += constants.tail_start / (t * n) * squares.sum((-2, -1), keepdims=True) + 1e-9
        return np.log(squares).sum(-2) / -(t**constants.tempering)

    def posterior_shift(self, residuals: Floats, matrix: Floats, weights: Floats) -> Floats:
        """How far each algorithm's value moves, given that the measurements moved by `residuals`.

        This is the posterior mean, residuals · K⁻¹ · (cov(past, matrix) + offset_variance).

        Parameters
        ----------
        residuals : array of shape (t,) or (k, t)
        matrix : array of shape (n, m)
            All algorithms' values on the past datasets.
        weights : array of shape (n,)
            Of the past datasets in the covariances. They sum to 1.

        Returns
        -------
        float32 array of shape (m,) or (k, m)
        """
        if not len(self.past):
            return np.zeros((*residuals.shape[:-1], matrix.shape[1]), dtype=np.float32)
        centred = self.past - (self.past @ weights)[:, None]
        kernel = DotProduct(weights, self.offset_variance)
        precision = GaussianProcess(kernel, centred, self.noise).precision
        if residuals.ndim == 1:  # one row is cheaper to combine before the large product than after
            precision, residuals = (residuals @ precision)[None], np.ones(1)
        slopes = (precision @ (centred * weights)).astype(np.float32) @ matrix
        slopes += (self.offset_variance * precision.sum(1, keepdims=True)).astype(np.float32)
        return residuals.astype(np.float32) @ slopes
