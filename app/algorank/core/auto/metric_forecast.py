"""What each algorithm will measure in a metric that a goal limits, from history and session."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import stdtr

from algorank.core.arrays import Floats, Ints
from algorank.core.auto.constants import Constants
from algorank.core.auto.regression import Regression
from algorank.core.auto.runtimes import RuntimeModel
from algorank.core.auto.warping import Warping
from algorank.core.goal import Bounds
from algorank.core.history import MAX_SCORE, History
from algorank.core.learners.gaussian_process import GaussianProcess
from algorank.core.learners.imputation import fill_additively
from algorank.core.learners.kernels import Matern
from algorank.core.query import Query
from algorank.core.scales import log_seconds
from algorank.core.yardstick import Yardstick

Warp = Callable[[Floats], Floats]  # rising, from a metric's own values to units
Predict = Callable[[Query], tuple[Floats, Floats]]
Measured = Mapping[int, float]  # the session's values, by column and in order of arrival

TYPICAL_VALUES = np.linspace(0, 1, 201)  # as quantiles of the history


@dataclass(frozen=True, eq=False)
class Forecast:
    """A Student's t for each algorithm's warped value. `centres` and `scales` have shape (m,)."""

    centres: Floats
    scales: Floats
    degrees_of_freedom: float
    warp: Warp
    seen: Floats  # values that have occurred, rising

    def interval(self, bounds: Bounds) -> tuple[float, float]:
        """The bounds in units.

        A bound on a value that has occurred moves halfway to the next. Otherwise an algorithm that
        always measures 0 would meet a maximum of 0 with a chance of one half.
        """
        ends = []
        for bound, outwards in zip(bounds.interval, (-1, 1), strict=True):
            end = bound if np.isinf(bound) else float(self.warp(np.array(bound)))
            if bound in self.seen:
                beyond = self.seen[outwards * (self.seen - bound) > 0][::outwards]
                end = (end + float(self.warp(beyond[0]))) / 2 if len(beyond) else end + outwards
            ends.append(end)
        return ends[0], ends[1]

    def chances(self, low: float, high: float) -> Floats:
        """Of lying between these ends, which are in units."""

        def below(end: float) -> Floats:
            return np.asarray(stdtr(self.degrees_of_freedom, (end - self.centres) / self.scales))

        return np.maximum(below(high) - below(low), 0)


@dataclass(frozen=True, eq=False)
class _Prior:
    """The warped values before any test: `centres` of shape (m,), with the covariance

        K = errorsᵀ errors / n + offset + parameter_share · s sᵀ ∘ Matérn(parameters) + diagonal.

    The (n, m) `errors` are those of such a forecast on the past datasets. s² is what is `unknown`
    of an algorithm because it was seldom measured, and the diagonal holds the rest of that. The
    `offset` lets measurements show another machine. Until there are any, it is the history's.
    """

    centres: Floats
    errors: Floats
    offset: float
    unknown: Floats
    noise: Floats | float

    def given(
        self, columns: Ints, values: Floats, points: Floats, constants: Constants
    ) -> tuple[Floats, Floats, float]:
        """The centres, scales and degrees of freedom of a Student's t process with this prior.

        Its mean is a Gaussian process's. Its variance is that one's, times (f − 2 + ‖e‖²) /
        (f − 2 + t) for f degrees of freedom and t whitened residuals e. So it widens where the
        history misleads.
        """
        n, share = max(len(self.errors), 1), constants.parameter_share
        centres, freedom = self.centres, constants.metric_degrees_of_freedom
        variances = np.einsum("ij,ij->j", self.errors, self.errors) / n + self.unknown
        energy = freedom - 2
        if len(columns):
            alike = Matern(constants.parameter_length)(points[columns], points)
            covariances = self.errors.T[columns] @ self.errors / n + self.offset
            covariances = covariances + share * alike * np.sqrt(
                np.outer(self.unknown[columns], self.unknown)
            )
            own = np.diag(((1 - share) * self.unknown + self.noise)[columns])
            process = GaussianProcess(lambda *_: covariances[:, columns], points[columns], own)
            residuals = process.whiten(values - centres[columns])
            explained = process.whiten(covariances)
            centres = centres + residuals @ explained
            variances = np.maximum(variances + self.offset - (explained**2).sum(0), 0)
            energy, freedom = energy + float(residuals @ residuals), freedom + len(columns)
        return centres, np.sqrt((variances + self.noise) * energy / freedom), freedom


class MetricModel:
    """Forecasts one metric. This base has no history, and goes by the session's values alone.

    `points` are the algorithms' encoded parameters, of shape (m, d).
    """

    has_history = False
    _typical: Floats = np.empty(0)

    def __init__(self, points: Floats, constants: Constants) -> None:
        self._points, self._constants = points, constants

    def forecast(self, query: Query, measured: Measured) -> Forecast | None:
        """None if nothing at all is known."""
        if not (measured or self.has_history):
            return None
        columns = np.array(list(measured), dtype=np.int64)
        values = np.clip(np.array(list(measured.values())), -MAX_SCORE, MAX_SCORE)
        warp, prior = self._prior(query, values)
        half, places = self._constants.metric_observations // 2, np.arange(len(columns))
        read = (places < half) | (places >= len(columns) - half)
        posterior = prior.given(columns[read], warp(values[read]), self._points, self._constants)
        return Forecast(*posterior, warp, np.union1d(self._typical, values))

    def _prior(self, query: Query, values: Floats) -> tuple[Warp, _Prior]:
        """Standardises the values, or their logs if all are positive, as costs are."""
        is_positive = values.min() > 0

        def straighten(raw: Floats) -> Floats:
            return np.log(np.maximum(raw, 1 / MAX_SCORE)) if is_positive else raw

        straight, m = straighten(values), len(self._points)
        centre = straight.mean()
        unit = straight.std() or (1.0 if is_positive else abs(centre) or 1.0)
        prior = _Prior(np.zeros(m), np.zeros((0, m)), 1.0, np.ones(m), self._constants.metric_noise)
        return lambda raw: (straighten(raw) - centre) / unit, prior


class LearnedMetricModel(MetricModel):
    """Starts from the history's (n, m) `values`, in which NaN is unknown.

    `predict` gives the (m,) warped values to expect, and the (n, m) errors of such a forecast.
    """

    has_history = True

    def __init__(
        self, values: Floats, warp: Warp, predict: Predict, points: Floats, constants: Constants
    ) -> None:
        super().__init__(points, constants)
        known = ~np.isnan(values)
        self._predict, self._warp = predict, warp
        self._typical = np.quantile(values[known], TYPICAL_VALUES, method="nearest")
        self._counts, self._variance = known.sum(0), max(float(warp(values[known]).var()), 1.0)
        self._noise, self._offset = constants.metric_noise, 0.0
        self._priors: WeakKeyDictionary[Query, _Prior] = WeakKeyDictionary()

    @classmethod
    def of_runtimes(cls, history: History, points: Floats, constants: Constants) -> Self:
        state = Regression.learn(history, constants, log_seconds(history.runtimes), points)
        timing = RuntimeModel(history, constants, state)
        model = cls(history.runtimes, log_seconds, timing.predict, points, constants)
        model._noise, model._offset = constants.runtime_noise, constants.machine_variance
        return model

    @classmethod
    def of_scores(cls, history: History, points: Floats, constants: Constants) -> Self:
        """A failed run measured nothing. At least one run must have succeeded."""
        measured = replace(history, scores=history.successes)
        measured = measured.take(np.flatnonzero(measured.known.any(1)))
        warping, sign = Warping.learn(measured, constants), history.sign
        state = Regression.learn(measured, constants, sign * warping.warp(measured.scores), points)
        regression, yardstick = Regression(measured, constants, state), Yardstick(measured)

        def warp(values: Floats) -> Floats:
            return sign * warping.warp(sign * values)

        def predict(query: Query) -> tuple[Floats, Floats]:
            anchor = yardstick.anchor(query.metafeatures)
            if not (anchor and anchor.has_landmark):
                return regression.predict(query)
            carried = yardstick.carried(measured.scores, query.metafeatures)
            assert carried is not None
            units = fill_additively(sign * warping.warp(carried))
            say = yardstick.likeness(anchor)
            centres = np.average(units, 0, say)
            return centres, (units - centres) * np.sqrt(say / say.mean())[:, None]

        return cls(sign * measured.scores, warp, predict, points, constants)

    def _prior(self, query: Query, values: Floats) -> tuple[Warp, _Prior]:
        if (prior := self._priors.get(query)) is None:
            constants, (centres, errors) = self._constants, self._predict(query)
            unknown = self._variance / (1 + self._counts) ** constants.exploration_decay
            # Filled cells lack the scatter of real ones.
            unseen = 1 - self._counts / (len(errors) + constants.metric_unseen_datasets)
            noise = self._noise + unseen * errors.var(1).mean()
            prior = self._priors[query] = _Prior(centres, errors, self._offset, unknown, noise)
        return self._warp, prior
