"""How long each test will take: from the metafeatures, corrected by the tests so far."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

import numpy as np
from scipy.special import ndtr

from algorank.core.arrays import Floats
from algorank.core.history import History
from algorank.core.method import State
from algorank.core.query import Outcome, Query
from algorank.core.scales import MIN_RUNTIME, log_seconds, seconds_from_logs
from algorank.core.strategies.planning.comparison import Comparison, Rows
from algorank.core.strategies.planning.completion import complete
from algorank.core.strategies.planning.design import Design, find_drivers
from algorank.core.strategies.planning.ridge import Ridge

FACTORS = 8
FEWEST_DATASETS = 10  # to learn from metafeatures
# Variances of log runtimes: the jitter of one timing, and another machine's speed.
JITTER, MACHINE = 0.03, 0.3
DEVIATION = 0.6  # of a log runtime around its forecast
LOCAL_SHARE = 0.5  # how far like datasets, and not all, set the mean and the covariance


def chance_within(limit: float, seconds: Floats) -> Floats:
    """That tests with these forecasts end in time."""
    return ndtr(np.log(max(limit, MIN_RUNTIME) / seconds) / DEVIATION)


@dataclass(frozen=True, eq=False)
class Baseline:
    """Log runtimes as expected before any test, and how far each past dataset's were off."""

    logs: Floats  # (m,)
    errors: Floats  # (n, m)

    def compare(self, outcomes: Sequence[Outcome]) -> Comparison:
        """A failure counts only if it took long: a crash says nothing of the time that it saved."""
        columns = np.array([outcome.algorithm for outcome in outcomes], dtype=np.int64)
        errors = log_seconds([outcome.runtime for outcome in outcomes]) - self.logs[columns]
        telling = errors > [0 if outcome.failed else -inf for outcome in outcomes]  # never NaN
        past = self.errors.T[columns[telling]].astype(np.float64)
        gaps = errors[telling, None] - past
        return Comparison(past, gaps, JITTER * np.eye(len(past)), MACHINE)

    def seconds(self, timings: Comparison, rows: Rows, weights: Floats) -> Floats:
        """Each algorithm's median runtime, from the weighted past datasets `rows`."""
        errors, timings = self.errors[rows], timings.take(rows)
        local = LOCAL_SHARE * weights + (1 - LOCAL_SHARE) / len(weights)
        logs = self.logs + local.astype(np.float32) @ errors
        logs += timings.shift(timings.gaps @ local, errors, local)
        return seconds_from_logs(logs)


class RuntimeModel:
    """Ridge regression of log runtimes, chiefly on the few metafeatures that drive them."""

    def __init__(self, history: History, state: State) -> None:
        self._history, self._state = history, state
        self._usual = state["logs"].mean(0, dtype=np.float64)
        self._undescribed = Baseline(self._usual, (state["logs"] - self._usual).astype(np.float32))
        self._design = Design(history, state["drivers"]) if "drivers" in state else None

    @staticmethod
    def learn(history: History, descriptions: Floats) -> State:
        logs = log_seconds(history.runtimes)
        timed = ~np.isnan(logs).all(1)
        logs = complete(logs, descriptions, FACTORS)
        state = {"logs": logs.astype(np.float32)}
        if timed.sum() < FEWEST_DATASETS or not history.metafeature_names:
            return state
        drivers = find_drivers(history, logs.mean(1))
        ridge = Ridge(Design(history, drivers)(history.metafeatures))
        # How slow a dataset is can be told far better than which algorithms it slows down most.
        level = logs.mean(1, keepdims=True)
        parts = [(part, ridge.best_penalty(part)) for part in (level, logs - level)]
        slopes = np.add(*(ridge.coefficients(*part) for part in parts))
        errors = np.add(*(ridge.held_out_errors(*part) for part in parts))
        return state | {
            "drivers": drivers,
            "centre": ridge.centre,
            "slopes": slopes.astype(np.float32),
            "errors": errors.astype(np.float32),
        }

    def baseline(self, query: Query) -> Baseline:
        vector = query.vector(self._history)
        if self._design is None or not self._design.can_read(vector):
            return self._undescribed
        offsets = (self._design(vector) - self._state["centre"]) @ self._state["slopes"]
        return Baseline(self._usual + offsets, self._state["errors"])
