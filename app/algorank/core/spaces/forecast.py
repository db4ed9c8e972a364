"""The value of one metric at any point, in its own units, for constraints and runtimes."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from algorank.core.arrays import Floats
from algorank.core.learners.gaussian_process import whitener
from algorank.core.learners.relevance import OFFSET_VARIANCE, Relevance
from algorank.core.spaces.prior import Prior
from algorank.core.spaces.scaling import Link

OWN_SHARE = 0.2  # of the kernel's variance, for what no past study has shown
MOST_PRIOR_FREEDOM = 8  # the past studies' spread counts as that of so many results


class Forecast:
    """A Student-t process on the scale of `link`: its spread follows the session's errors."""

    def __init__(
        self, prior: Prior, kernel: Relevance, link: Link, seen: Floats, values: Floats
    ) -> None:
        """The features of the trials that measured it, and their linked values."""
        self.link, self._prior, self._kernel, self._seen = link, prior, kernel, seen
        studies = len(prior)
        self._own = OWN_SHARE + (1 - OWN_SHARE) / (1 + studies)
        variance = max(prior.kernel.variance, 1e-6)
        self._centre = prior.levels.mean() if studies else values.mean()
        self._level = OFFSET_VARIANCE
        if studies > 1:
            self._level = prior.levels.var(ddof=1) * (1 + 1 / studies) / variance
        basis = prior.basis(seen)
        self._shared = (basis @ prior.components).astype(float)
        noise = kernel.noise * np.eye(len(seen))
        self._whitener = whitener(self._covariance(seen, self._shared) + noise)
        self._residuals = self._whitener @ (values - self._centre - basis @ prior.mean)
        freedom = min(max(studies - 1, 1), MOST_PRIOR_FREEDOM)
        self._freedom = freedom + len(values)
        self._variance = (freedom * variance + self._residuals @ self._residuals) / self._freedom

    def at(self, features: Floats) -> "Prediction":
        basis = self._prior.basis(features)
        shared = (basis @ self._prior.components).astype(float)
        white = self._covariance(features, shared) @ self._whitener.T
        left = self._own + (shared**2).sum(1) + self._level - (white**2).sum(1)
        means = self._centre + basis @ self._prior.mean + white @ self._residuals
        scales = np.sqrt(self._variance * (np.maximum(left, 0) + self._kernel.noise))
        return Prediction(self.link, means, scales, self._freedom)

    def _covariance(self, features: Floats, shared: Floats) -> Floats:
        return (
            self._own * self._kernel(features, self._seen) + shared @ self._shared.T + self._level
        )


@dataclass(frozen=True, eq=False)
class Prediction:
    """A t distribution for each of c points, on the scale of the link."""

    link: Link
    means: Floats
    scales: Floats
    freedom: int

    def quantiles(self, share: float) -> Floats:
        return self.link.inverse(self.means + self.scales * stdtrit(self.freedom, share))

    def chances_within(self, low: float, high: float) -> Floats:
        return self._below(high) - self._below(low)

    def _below(self, bound: float) -> Floats:
        if np.isinf(bound):
            return np.full(len(self.means), float(bound > 0))
        return stdtr(self.freedom, (self.link(np.array(bound)) - self.means) / self.scales)
