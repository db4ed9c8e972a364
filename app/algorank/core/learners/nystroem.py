"""Nyström's method: few columns on which a linear model acts as a kernel machine would."""

import numpy as np

from algorank.core.arrays import Floats
from algorank.core.learners.kernels import SquaredExponential

SMALLEST_EIGENVALUE = 1e-4


class Nystroem:
    """φ(x) = k(x, landmarks) V Λ^(−1/2), where k(landmarks, landmarks) = V Λ Vᵀ.

    The landmarks are drawn from the (n, d) points. The kernel is a squared exponential, as wide as
    the mean squared distance between those.

    The signs of V differ between LAPACKs. So store `projection`, which is V Λ^(−1/2), beside any
    coefficients of φ, and pass it back in.
    """

    def __init__(self, points: Floats, landmarks: int, projection: Floats | None = None) -> None:
        self._landmarks = points[np.random.default_rng(0).permutation(len(points))[:landmarks]]
        self._kernel = SquaredExponential(2 * points.var(0).sum() or 1.0)
        if projection is None:
            values, vectors = np.linalg.eigh(self._kernel(self._landmarks, self._landmarks))
            distinct = values > SMALLEST_EIGENVALUE
            projection = vectors[:, distinct] / np.sqrt(values[distinct])
        self.projection = projection

    def __call__(self, points: Floats) -> Floats:
        return self._kernel(points, self._landmarks) @ self.projection
