"""What a session's results say of its scores: a mixture of Gaussian processes.

Each guess says that the new dataset's standard scores y, in some unit u > 0, are

    u · y = level + a · (mean + deviation of past study s) + a Gaussian process + noise.

A guess counts by the marginal likelihood of the results so far. So the search follows the studies
that have predicted them, and where none has, it follows the guess with a = 0, which is plain
Bayesian optimisation.
"""

from dataclasses import dataclass, replace

import numpy as np

from algorank.core.arrays import Floats, Ints, Mask
from algorank.core.learners.gaussian_process import whitener
from algorank.core.learners.relevance import OFFSET_VARIANCE, Relevance
from algorank.core.spaces.constants import Constants, Hypothesis
from algorank.core.spaces.prior import Prior

_BY_GUESS = ("studies", "units", "residuals", "log_weights")


@dataclass(frozen=True, eq=False)
class _Family:
    """The guesses under one hypothesis, which share a covariance."""

    hypothesis: Hypothesis
    whitener: Floats  # (n + pending, n + pending)
    studies: Ints  # (g,)
    units: Floats  # (g,)
    residuals: Floats  # (n, g), whitened
    log_weights: Floats  # (g,)

    def keep(self, kept: Mask) -> "_Family":
        each = {name: getattr(self, name)[..., kept] for name in _BY_GUESS}
        return replace(self, **each)


class Belief:
    """Given n results and some pending points, whose results are taken to be as expected.

    `weights` and `units` have an entry for each of the g guesses that are kept. The last of
    them knows no past study. `leaning` has the weight of each past study.
    """

    def __init__(
        self,
        prior: Prior,
        kernel: Relevance,
        seen: Floats,
        scores: Floats,
        constants: Constants,
        rng: np.random.Generator,
    ) -> None:
        """`seen` has the features of the results, and then those of the pending points.

        The first of the `scores` must be 0.
        """
        self._prior, self._kernel, self._seen, self.scores = prior, kernel, seen, scores
        self._level = OFFSET_VARIANCE if len(scores) else 0.0
        self._scale = prior.kernel.variance**0.5 if len(prior) else 1.0
        basis = prior.basis(seen)
        self._shared = (basis @ prior.components).astype(float)
        smooth, shared = kernel(seen, seen), self._shared @ self._shared.T
        past = basis[: len(scores)] @ (prior.mean[:, None] + prior.deviations) / self._scale
        families = [
            self._family(each, smooth, shared, past) for each in _hypotheses(len(prior), constants)
        ]

        logs = np.concatenate([family.log_weights for family in families])
        weights = np.exp(logs - logs.max())
        weights /= weights.sum()
        ends = np.cumsum([len(family.units) for family in families])[:-1]
        self.leaning = np.zeros(len(prior))
        for family, own in zip(families, np.split(weights, ends), strict=True):
            if family.hypothesis.study:
                self.leaning += own
        weights *= 1 - constants.least_novelty
        counts = _resample(weights, constants.guesses * (4 if len(scores) < 3 else 1), rng)
        counts[-1] += constants.least_novelty
        kept = np.split(counts > 0, ends)
        self._families = [f.keep(k) for f, k in zip(families, kept, strict=True) if k.any()]
        self.weights = counts[counts > 0] / counts.sum()
        self.units = np.concatenate([family.units for family in self._families])
        self._functions = np.hstack(
            [self._past_function(family) for family in self._families] + [prior.components],
            dtype=np.float32,
        )

    def predict(self, features: Floats) -> tuple[Floats, Floats]:
        """Means and standard deviations of shape (c, g), each in the unit of its guess."""
        functions = (self._prior.basis(features) @ self._functions).astype(float)
        means, shared = np.hsplit(functions, [len(self.weights)])
        smooth, alike = self._kernel(features, self._seen), shared @ self._shared.T
        spread, deviations, start = (shared**2).sum(1), np.empty_like(means), 0
        for family in self._families:
            own, shared_weight = family.hypothesis.own, family.hypothesis.shared
            guesses = slice(start, start := start + len(family.units))
            white = (own * smooth + shared_weight * alike + self._level) @ family.whitener.T
            means[:, guesses] += white[:, : len(self.scores)] @ family.residuals
            variances = own + shared_weight * spread + self._level - (white**2).sum(1)
            deviations[:, guesses] = np.sqrt(np.maximum(variances, 1e-9))[:, None]
        return means, deviations

    def _past_function(self, family: _Family) -> Floats:
        prior, weight = self._prior, family.hypothesis.study
        if not weight:
            return np.zeros((len(prior.mean), 1))
        return weight / self._scale * (prior.mean[:, None] + prior.deviations[:, family.studies])

    def _family(
        self, hypothesis: Hypothesis, smooth: Floats, shared: Floats, past: Floats
    ) -> _Family:
        n = len(self.scores)
        covariance = hypothesis.own * smooth + hypothesis.shared * shared + self._level
        white = whitener(covariance + self._kernel.noise * np.eye(len(smooth)))
        expected = hypothesis.study * past if hypothesis.study else np.zeros((n, 1))
        y, expected = white[:n, :n] @ self.scores, white[:n, :n] @ expected
        # The likeliest u maximises (n − 1) · log u − ‖u · y − expected‖² / 2.
        energy, agreement, freedom = y @ y, y @ expected, max(n - 1, 0)
        units = np.ones(len(agreement))
        if self.scores.any():
            units = (agreement + np.sqrt(agreement**2 + 4 * energy * freedom)) / (2 * energy)
        residuals = np.outer(y, units) - expected
        log_volume = np.log(white.diagonal()[:n]).sum()
        fit = freedom * np.log(units) - (residuals**2).sum(0) / 2 + log_volume
        log_weights = fit + np.log(hypothesis.chance / len(units))
        return _Family(hypothesis, white, np.arange(len(units)), units, residuals, log_weights)


def _hypotheses(studies: int, constants: Constants) -> list[Hypothesis]:
    """The fewer the past studies, the likelier it is that a new dataset is unlike them all."""
    *like_past, unlike = constants.hypotheses
    novel = constants.novelty / (studies + constants.novelty)
    loosened = [
        replace(each, chance=each.chance * (1 - novel), own=each.own + novel * each.study**2 / 2)
        for each in (like_past if studies else ())
    ]
    return [*loosened, replace(unlike, chance=unlike.chance * (1 - novel) + novel)]


def _resample(weights: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Weights of which at most about `count` are above 0, and whose expectation is unchanged."""
    small = np.where(weights < 1 / count, weights, 0)
    drawn = np.diff(np.floor(np.cumsum(small) * count + rng.random()), prepend=0) / count
    return np.where(small > 0, drawn, weights)
