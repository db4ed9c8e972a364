"""What the session has measured, beside the same measurements on every past dataset."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dposv, dpotrf, dtrtri

from algorank.core.arrays import Floats, Ints

Rows = Ints | slice

TAIL_START = 0.1  # of the mean squared surprise: smaller ones all count as a match
REPETITION = 0.6  # evidence grows as t^(1 - this), or one past dataset would soon have all the say


@dataclass(frozen=True, eq=False)
class Comparison:
    """One row for each of t measurements. Tests of like algorithms count as one would.

    LAPACK is called directly: at these sizes, SciPy's checks cost more than the arithmetic.
    """

    past: Floats  # (t, n)
    gaps: Floats  # (t, n): the new dataset's values less those
    noise: Floats  # (t, t): the covariance of what says nothing about other algorithms
    offset: float  # the variance of a shift of all values at once, beyond that in the history

    def mismatch(self) -> Floats | float:
        """Per past dataset, how badly it fits. The log keeps one odd result from ruling it out."""
        t, n = self.past.shape
        if not t:
            return 0.0
        centred = self.past - self.past.sum(1, keepdims=True) / n
        covariance = centred @ centred.T / n + self.offset + self.noise
        whitening = dtrtri(dpotrf(covariance, lower=True)[0], lower=True)[0]
        # Each gap, less what the gaps before it led one to expect.
        surprises = np.square(whitening @ self.gaps, dtype=np.float32)
        surprises += TAIL_START * surprises.sum() / (t * n) + 1e-9
        return np.log(surprises).sum(0) / t**REPETITION

    def take(self, rows: Rows) -> "Comparison":
        return Comparison(self.past[:, rows], self.gaps[:, rows], self.noise, self.offset)

    def shift(self, gaps: Floats, matrix: Floats, weights: Floats) -> Floats:
        """How far each column of the (n, m) `matrix` moves when the measurements move by `gaps`.

        A ridge regression over the weighted past datasets. `gaps` is (t,) or (rows, t).
        """
        if not len(self.past):
            return np.zeros((*gaps.shape[:-1], matrix.shape[1]), dtype=np.float32)
        centred = self.past - (self.past @ weights)[:, None]
        weighted = centred * weights
        covariance = weighted @ centred.T + self.offset + self.noise
        inverse = dposv(covariance, np.eye(len(covariance)))[1]
        if gaps.ndim == 1:  # one row is cheaper to combine before the large product than after
            inverse, gaps = (gaps @ inverse)[None], np.ones(1)
        slopes = (inverse @ weighted).astype(np.float32) @ matrix
        slopes += (self.offset * inverse.sum(1, keepdims=True)).astype(np.float32)
        return gaps.astype(np.float32) @ slopes
