"""A goal as limits on its other metrics, and each algorithm's chance to be within them."""

import threading
from functools import cached_property
from math import inf, nan

import numpy as np

from algorank.core.arrays import Floats, Mask
from algorank.core.auto.constants import Constants
from algorank.core.auto.metric_forecast import Forecast, LearnedMetricModel, MetricModel
from algorank.core.goal import RUNTIME, Goal, sign_of
from algorank.core.history import History, Results
from algorank.core.query import Search
from algorank.core.spaces.encoding import encode_parameters

LEAST_CHANCE = 1e-9  # of an untried algorithm, so that its gain still orders it among the hopeless


class LimitModel:
    """Serves any method. It learns a metric from the history when a goal first names it.

    Constraints are one limit. A front is the best score within *every* limit on the other
    objectives, and its hypervolume is the mean of that score over the limits (the ε-constraint
    method). So a search for a front is one for the mean gain within limits that are spread over
    the objectives' ranges. They move at each step, so that no stretch of the front is passed over.

    Metrics are taken to be independent, given the history and the session's values of each.
    """

    def __init__(self, history: History, results: Results | None) -> None:
        self._history, self._results, self._constants = history, results, Constants()
        self._models: dict[str, MetricModel] = {}
        self._learning = threading.Lock()

    def chances(self, search: Search, goal: Goal) -> Floats:
        """The `Search.chances`. A metric of which nothing is known yet limits nothing."""
        names = dict.fromkeys([*goal.constraints, *goal.objectives])
        forecasts = {name: found for name in names if (found := self.forecast(name, search))}
        objectives = [name for name in goal.objectives if name in forecasts]
        count = self._constants.front_limits if objectives else 0
        places = spread_evenly(count, len(objectives), start=count * len(search.full_outcomes))

        chances = np.ones((1 + count, len(search.candidates)))
        met = np.ones((1 + count, len(search.allowed)), dtype=bool)
        for name, forecast in forecasts.items():
            ends = np.tile([-inf, inf], (1 + count, 1))
            if name in objectives:
                sign, place = sign_of(goal.objectives[name]), places[:, objectives.index(name)]
                limits = _limits(forecast, search.candidates, sign, place)
                ends[1:, int(sign < 0)] = limits
                values = np.array([each.values.get(name, nan) for each in search.allowed])
                met[1:] &= sign * forecast.warp(values) >= sign * limits[:, None]
            if name in goal.constraints:
                ends = ends.clip(*forecast.interval(goal.constraints[name]))
            chances *= [forecast.chances(low, high) for low, high in ends]

        chances = np.maximum(chances, LEAST_CHANCE)
        chances[:, [outcome.algorithm for outcome in search.full_outcomes]] = 0
        chances[:, [outcome.algorithm for outcome in search.allowed]] = met
        return chances.astype(np.float32)

    def forecast(self, metric: str, search: Search) -> Forecast | None:
        """None if neither the history nor the session has a value of it."""
        return self._model(metric).forecast(search.query, self._measured(metric, search))

    def knows(self, metric: str, search: Search) -> bool:
        return self._model(metric).has_history or bool(self._measured(metric, search))

    def _measured(self, metric: str, search: Search) -> dict[int, float]:
        results = (each for each in search.full_outcomes if metric in each.values)
        measured = {each.algorithm: each.values[metric] for each in results if not each.failed}
        if metric == RUNTIME != self._history.metric:
            measured |= self._long_failures(search)
        return measured

    def _long_failures(self, search: Search) -> dict[int, float]:
        """A failure that outlasted the limit shows what is slow. A quick crash shows nothing."""
        bounds = search.goal.constraints.get(RUNTIME) if search.goal else None
        longest = bounds.interval[1] if bounds else inf
        failures = (each for each in search.full_outcomes if each.failed)
        return {each.algorithm: each.runtime for each in failures if each.runtime > longest}

    def _model(self, metric: str) -> MetricModel:
        with self._learning:
            if metric not in self._models:
                self._models[metric] = self._learn(metric)
            return self._models[metric]

    def _learn(self, metric: str) -> MetricModel:
        history, results, given = self._history, self._results, (self._points, self._constants)
        if results is not None and metric in results.directions:
            history = results.matrix(metric)
        if metric == history.metric and (history.known & ~history.failed).any():
            return LearnedMetricModel.of_scores(history, *given)
        if metric == RUNTIME and history.has_runtimes:
            return LearnedMetricModel.of_runtimes(history, *given)
        return MetricModel(*given)

    @cached_property
    def _points(self) -> Floats:
        return encode_parameters(self._history.algorithms)


def spread_evenly(count: int, dimensions: int = 1, start: int = 0) -> Floats:
    """Shape (count, dimensions): a stretch of a Kronecker sequence, which fills the unit cube."""
    ratio = 2.0
    for _ in range(30):  # to the root of x^(d + 1) = x + 1, which is the golden ratio for d = 1
        ratio = (1 + ratio) ** (1 / (dimensions + 1))
    steps = ratio ** -np.arange(1, dimensions + 1)
    return (0.5 + np.outer(np.arange(start, start + count), steps)) % 1


def _limits(forecast: Forecast, candidates: Mask, sign: int, places: Floats) -> Floats:
    """In units: at these places from 0 to 1 between the worst and the best forecast."""
    merits = sign * forecast.centres[candidates if candidates.any() else slice(None)]
    margin = np.median(forecast.scales)
    return sign * (merits.min() + places * (np.ptp(merits) + margin))
