"""Gaussian process regression of many targets at once, with one kernel for all of them."""

from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from algorank.core.arrays import Floats, Ints

DECAYS = (0.25, 1.0, 4.0)  # of the kernel, over the typical distance between two points
NOISES = np.geomspace(0.01, 10, 13)  # variances, relative to that of the signal


def most_likely_kernel(points: Floats, targets: Floats) -> tuple[float, float]:
    """The (decay, noise) on the grid with the highest marginal likelihood."""
    distances = cdist(points, points, "cityblock")
    typical = distances.mean() or 1.0
    centred, scored = targets - targets.mean(0), []
    for decay in DECAYS:
        variances, axes = np.linalg.eigh(_kernel(distances, decay / typical))
        noisy = variances + NOISES[:, None]
        energy = (((axes.T @ centred) ** 2).sum(1) / noisy).sum(1)
        # The signal's variance has a closed form, and is already at its best here.
        costs = np.log(np.maximum(energy, 1e-300)) + np.log(noisy).mean(1)
        scored.append((costs.min(), float(decay / typical), float(NOISES[costs.argmin()])))
    return min(scored)[1:]


def _kernel(distances: Floats, decay: float) -> Floats:
    return np.exp(-decay * distances)


class GaussianProcess:
    """An exponential kernel on city-block distances, around the targets' mean."""

    def __init__(self, points: Floats, decay: float, noise: float) -> None:
        self._points, self._decay, self._noise = points, decay, noise

    def weights(self, point: Floats) -> Floats:
        """The posterior mean is `weights @ targets`. They sum to 1, and some are negative."""
        weights = self._precision @ self._covariances(point[None])[0]
        return weights + (1 - weights.sum()) / len(weights)

    def held_out(self, centred: Floats, groups: Ints, queries: Floats, asking: Ints) -> Floats:
        """Predict centred targets at each query, as if its group (`asking`) had not been seen."""
        influence = self._covariances(queries) @ self._precision
        predicted, duals = influence @ centred, self._precision @ centred
        for group in np.unique(groups):
            own, asked = np.flatnonzero(groups == group), np.flatnonzero(asking == group)
            errors = np.linalg.solve(self._precision[np.ix_(own, own)], duals[own])
            predicted[asked] -= influence[np.ix_(asked, own)] @ errors
        return predicted

    @cached_property
    def _precision(self) -> Floats:
        noise = self._noise * np.eye(len(self._points))
        return np.linalg.inv(self._covariances(self._points) + noise)

    def _covariances(self, queries: Floats) -> Floats:
        return _kernel(cdist(queries, self._points, "cityblock"), self._decay)
