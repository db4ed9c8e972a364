"""How long each test will take: from the metafeatures, corrected by the tests so far."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from statistics import median

import numpy as np

from algorank.core.arrays import Floats
from algorank.core.auto.completion import complete
from algorank.core.auto.constants import Constants
from algorank.core.auto.observations import Observations, Rows
from algorank.core.auto.runtime_features import RuntimeFeatures, select_predictors
from algorank.core.history import History
from algorank.core.learners.ridge import Ridge
from algorank.core.method import State
from algorank.core.query import Outcome, Query, Search
from algorank.core.scales import MIN_RUNTIME, log_seconds, seconds_from_logs


@dataclass(frozen=True, eq=False)
class RuntimePrior:
    """The new dataset's log runtimes before any test.

    Attributes
    ----------
    logs : array of shape (m,)
        Their mean.
    errors : array of shape (n, m)
        How far each past dataset's were from such a forecast. Row i belongs to particle i.
    """

    logs: Floats
    errors: Floats
    constants: Constants

    def observe(self, outcomes: Sequence[Outcome]) -> Observations:
        """A failure counts only if it took long: a crash says nothing of the time that it saved."""
        columns = np.array([outcome.algorithm for outcome in outcomes], dtype=np.int64)
        errors = log_seconds([outcome.runtime for outcome in outcomes]) - self.logs[columns]
        counted = errors > [0 if outcome.failed else -inf for outcome in outcomes]  # never NaN
        past = self.errors.T[columns[counted]].astype(np.float64)
        residuals = errors[counted, None] - past
        noise, machine = self.constants.runtime_noise, self.constants.machine_variance
        return Observations(past, residuals, noise, machine)

    def seconds(self, timings: Observations, rows: Rows, weights: Floats) -> Floats:
        """Shape (m,): the posterior median runtimes, from the weighted particles `rows`.

        The errors are taken as Gaussian, with their weighted mean and covariance, and conditioned
        on the timings. The weights are first shrunk towards equal ones.
        """
        errors, timings = self.errors[rows], timings.take(rows)
        locality = self.constants.runtime_locality
        shrunk = locality * weights + (1 - locality) / len(weights)
        logs = self.logs + shrunk.astype(np.float32) @ errors
        logs += timings.posterior_shift(timings.residuals @ shrunk, errors, shrunk)
        return seconds_from_logs(logs)


class RuntimeModel:
    """Ridge regression of all algorithms' log runtimes on the `RuntimeFeatures`.

    How slow a dataset is can be told far better than which algorithms it slows down most. So a
    dataset's mean log runtime and the departures from it each get a penalty of their own. With few
    timed datasets, or without metafeatures, the forecast is each algorithm's mean.
    """

    def __init__(self, history: History, constants: Constants, state: State) -> None:
        self._history, self._constants, self._state = history, constants, state
        self._means = state["logs"].mean(0, dtype=np.float64)
        self._departures = (state["logs"] - self._means).astype(np.float32)
        self._features = None
        if "drivers" in state:
            projections = state.get("projections")  # a model stored by 0.1.0 has none
            self._features = RuntimeFeatures(history, constants, state["drivers"], projections)

    @staticmethod
    def learn(history: History, constants: Constants, parameters: Floats) -> State:
        """`parameters` are the algorithms' encoded ones, of shape (m, d)."""
        logs = log_seconds(history.runtimes)
        timed = ~np.isnan(logs).all(1)
        logs = complete(logs, parameters, constants.runtime_factors, constants)
        state = {"logs": logs.astype(np.float32)}
        if timed.sum() < constants.runtime_min_datasets or not history.metafeature_names:
            return state
        predictors = select_predictors(history, constants, logs.mean(1))
        features = RuntimeFeatures(history, constants, predictors)
        ridge = Ridge(features(history.metafeatures))

        def penalty(targets: Floats) -> float:
            some = targets[:, :: 1 + targets.shape[1] // constants.runtime_tuning_algorithms]
            return ridge.penalty_by_leave_one_out(some, constants.runtime_penalties)

        level = logs.mean(1, keepdims=True)
        parts = [(part, penalty(part)) for part in (level, logs - level)]
        slopes = np.add(*(ridge.coefficients(*part) for part in parts))
        errors = np.add(*(ridge.leave_one_out_errors(*part) for part in parts))
        return state | {
            "drivers": predictors,
            "projections": features.projections,
            "centre": ridge.centre,
            "slopes": slopes.astype(np.float32),
            "errors": errors.astype(np.float32),
        }

    def prior(self, query: Query) -> RuntimePrior:
        vector = query.vector(self._history)
        if self._features is None or not self._features.can_read(vector):
            return RuntimePrior(self._means, self._departures, self._constants)
        offsets = (self._features(vector) - self._state["centre"]) @ self._state["slopes"]
        return RuntimePrior(self._means + offsets, self._state["errors"], self._constants)


def median_so_far(search: Search) -> Floats | None:
    """For a history without runtimes: every test takes as long as this session's median one."""
    timed = [each.runtime for each in search.full_outcomes if each.runtime >= 0 and not each.failed]
    return np.full(len(search.candidates), max(median(timed), MIN_RUNTIME)) if timed else None
