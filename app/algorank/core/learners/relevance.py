"""A Matérn kernel with a length for each group of features, fitted by marginal likelihood.

This is automatic relevance determination (Rasmussen and Williams, 2006, §5.1 and eq. 5.9).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from algorank.core.arrays import Floats, Ints

OFFSET_VARIANCE = 100.0  # so large that each sample's mean is as good as free
# Trials crowd around a study's best, where roughness would pass for a very short length.
LENGTH_BOUNDS, NOISE_BOUNDS = (0.1, 10.0), (1e-4, 10.0)

Sample = tuple[Floats, Floats]  # (n, d) points and their (n,) values


@dataclass(frozen=True, eq=False)
class Relevance:
    """k(a, b) = (1 + r + r² / 3) · exp(−r), with r = √5 · ‖(a − b) / lengths‖."""

    groups: Ints  # (d,) the group of each feature
    lengths: Floats  # of each group
    noise: float  # a variance, relative to that of the signal
    variance: float = 1.0  # of the signal, in the values that it was fitted on

    def __call__(self, left: Floats, right: Floats) -> Floats:
        r = self._distances(left, right)
        return (1 + r + r * r / 3) * np.exp(-r)

    def fitted(
        self, samples: Sequence[Sample], length_spread: float, noise_spread: float, steps: int
    ) -> "Relevance":
        """The most probable kernel for independent samples that share one.

        The prior is log-normal around this kernel, with these standard deviations.
        """
        centre = np.log([*self.lengths, self.noise])
        spreads = np.append(np.full(len(self.lengths), length_spread), noise_spread)
        # Scaling by the number of points keeps the optimiser's first step short.
        from scipy.optimize import minimize  # slow to import, and only a space needs it

        size = sum(len(values) for _, values in samples)

        def at(logs: Floats) -> "Relevance":
            return Relevance(self.groups, np.exp(logs[:-1]), float(np.exp(logs[-1])))

        def cost(logs: Floats) -> tuple[float, Floats]:
            value, slope, _ = at(logs)._misfit(samples)
            away = (logs - centre) / spreads
            return (value + away @ away / 2) / size, (slope + away / spreads) / size

        bounds = np.log([*[LENGTH_BOUNDS] * len(self.lengths), NOISE_BOUNDS])
        options = {"maxfun": steps, "maxiter": steps, "ftol": 1e-4}
        start = centre.clip(*bounds.T)
        best = at(
            minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
        )
        return Relevance(self.groups, best.lengths, best.noise, best._misfit(samples)[2])

    def _distances(self, left: Floats, right: Floats) -> Floats:
        scale = (5**0.5 / self.lengths[self.groups]).astype(left.dtype)
        a, b = left * scale, right * scale
        squares = (a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T
        return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)

    def _misfit(self, samples: Sequence[Sample]) -> tuple[float, Floats, float]:
        """−log likelihood, its slope in the log lengths and noise, and the likeliest variance."""
        energy, log_determinant, freedom = 1e-12, 0.0, 0
        slopes = np.zeros((2, len(self.groups) + 1))  # of the energy, negated, and the determinant
        for points, values in samples:
            r = self._distances(points, points)
            decay = np.exp(-r)
            covariance = (1 + r + r * r / 3) * decay + OFFSET_VARIANCE
            covariance.flat[:: len(points) + 1] += self.noise
            factor = dpotrf(covariance, lower=True)[0]
            whitener = dtrtri(factor, lower=True)[0]
            precision = whitener.T @ whitener
            duals = precision @ (values - values.mean())
            energy += duals @ (values - values.mean())
            log_determinant += 2 * np.log(factor.diagonal()).sum()
            freedom += len(values) - 1
            bend = (1 + r) * decay * (5 / 3)
            for slope, matrix in zip(slopes, (np.outer(duals, duals), precision), strict=True):
                pairs = matrix * bend
                slope[:-1] += 2 * (pairs.sum(1) @ points**2 - (points * (pairs @ points)).sum(0))
                slope[-1] += self.noise * matrix.trace()
        variance = energy / max(freedom, 1)
        slope = (slopes[1] - slopes[0] / variance) / 2
        by_length = np.bincount(self.groups, slope[:-1], len(self.lengths)) / self.lengths**2
        value = (freedom * np.log(variance) + log_determinant) / 2
        return value, np.append(by_length, slope[-1]), variance
