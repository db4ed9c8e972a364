"""Smooth regression whose cost is linear in rows and in targets."""

import numpy as np

from algorank.core.arrays import Floats

MOST_LANDMARKS = 96
MOST_TRIED_TARGETS = 256
PENALTIES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0, 1e4)


class RadialBasis:
    """Columns on which a linear model acts as a Gaussian kernel would (Nyström's method)."""

    def __init__(self, points: Floats) -> None:
        self._landmarks = points[np.random.default_rng(0).permutation(len(points))[:MOST_LANDMARKS]]
        self._width = 2 * points.var(0).sum() or 1.0  # the mean squared distance
        values, vectors = np.linalg.eigh(self._kernel(self._landmarks))
        distinct = values > 1e-4
        self._whitening = vectors[:, distinct] / np.sqrt(values[distinct])

    def __call__(self, points: Floats) -> Floats:
        return self._kernel(points) @ self._whitening

    def _kernel(self, points: Floats) -> Floats:
        lengths = (points**2).sum(-1, keepdims=True) + (self._landmarks**2).sum(1)
        return np.exp((2 * points @ self._landmarks.T - lengths) / self._width)


class Ridge:
    """Ridge regression with an intercept, on two or more rows. Many targets share one design."""

    def __init__(self, design: Floats) -> None:
        self.centre = design.mean(0)
        self._left, self._sizes, self._right = np.linalg.svd(design - self.centre, False)

    def held_out_errors(self, targets: Floats, penalty: float) -> Floats:
        """Each row's targets less their prediction from all other rows."""
        kept = self._sizes**2 / (self._sizes**2 + penalty)
        errors = targets - targets.mean(0)
        errors -= (self._left * kept) @ (self._left.T @ errors)
        errors /= (1 - 1 / len(targets) - self._left**2 @ kept)[:, None]
        return errors

    def best_penalty(self, targets: Floats) -> float:
        targets = targets[:, :: 1 + targets.shape[1] // MOST_TRIED_TARGETS]
        return min(PENALTIES, key=lambda p: float((self.held_out_errors(targets, p) ** 2).sum()))

    def coefficients(self, targets: Floats, penalty: float) -> Floats:
        """A prediction is `targets.mean(0) + (design - centre) @ coefficients`."""
        inverse = self._sizes / (self._sizes**2 + penalty)
        return (self._right.T * inverse) @ (self._left.T @ targets)
