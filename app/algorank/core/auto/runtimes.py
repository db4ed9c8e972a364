"""How long each test will take: from the metafeatures, corrected by the tests so far."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from statistics import median

import numpy as np

from algorank.core.arrays import Floats
from algorank.core.auto.constants import Constants
from algorank.core.auto.observations import Observations, Rows
from algorank.core.auto.regression import Regression
from algorank.core.growth import Growth, new_sizes, past_sizes
from algorank.core.history import History
from algorank.core.method import State
from algorank.core.query import Outcome, Query, Search
from algorank.core.scales import MIN_RUNTIME, log_seconds, seconds_from_logs


class RuntimeModel:
    """A `Regression` of log runtimes, which `Growth` carries on past the history's largest table.

    For a query that gives little but its size, the law answers alone.
    """

    def __init__(self, history: History, constants: Constants, state: State) -> None:
        self._growth, self._sizes = Growth.learn(history), past_sizes(history)
        is_sized = not np.isnan(self._growth.median[0])
        self._regression = Regression(history, constants, state, extrapolates=not is_sized)

    def predict(self, query: Query) -> tuple[Floats, Floats]:
        """The (m,) log runtimes, and the (n, m) errors of such a forecast on the past datasets."""
        growth, sizes = self._growth, new_sizes(query)
        if self._regression.knows_predictors(query) or np.isnan(sizes + growth.median).all():
            logs, errors = self._regression.predict(query)
            described = new_sizes(replace(query, rows=None))  # maybe a sample of the rows
            logs = logs + growth.within(sizes) - growth.within(described)
        else:
            logs, errors = self._regression.predict(Query())
            past = growth.within(np.where(np.isnan(sizes), np.nan, self._sizes))
            logs = logs + growth.within(sizes) - past.mean(0)
            errors = errors - (past - past.mean(0)).astype(np.float32)
        return logs + growth.beyond(sizes), errors


@dataclass(frozen=True, eq=False)
class RuntimePrior:
    """The new dataset's log runtimes before any test, as a `RuntimeModel` forecasts them.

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


def median_so_far(search: Search) -> Floats | None:
    """For a history without runtimes: every test takes as long as this session's median one."""
    timed = [each.runtime for each in search.full_outcomes if each.runtime >= 0 and not each.failed]
    return np.full(len(search.candidates), max(median(timed), MIN_RUNTIME)) if timed else None
