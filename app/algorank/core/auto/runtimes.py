"""How long each test will take: from the metafeatures, corrected by the tests so far."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from statistics import median

import numpy as np

from algorank.core.arrays import Floats
from algorank.core.auto.constants import Constants
from algorank.core.auto.observations import Observations, Rows
from algorank.core.query import Outcome, Search
from algorank.core.scales import MIN_RUNTIME, log_seconds, seconds_from_logs


@dataclass(frozen=True, eq=False)
class RuntimePrior:
    """The new dataset's log runtimes before any test, as their `Regression` forecasts them.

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
