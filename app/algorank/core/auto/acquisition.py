"""The acquisition function, and its maximum among the tests that a session may start."""

from math import inf

import numpy as np
from scipy.special import ndtr

from algorank.core.arrays import Floats
from algorank.core.auto.constants import Constants
from algorank.core.auto.gains import Gains
from algorank.core.curves.samples import Samples
from algorank.core.query import Search
from algorank.core.scales import MIN_RUNTIME


def acquisition_values(gains: Gains, samples: Samples | None, constants: Constants) -> Floats:
    """Shape (m,): each test's expected improvement plus its portfolio gain, whatever it costs."""
    values = gains.improvement + gains.portfolio
    if samples is not None:
        # The portfolio gain cannot see an algorithm's own sample, so the other counts twice.
        values[samples.algorithms] = 2 * gains.improvement[samples.algorithms]
        values[samples.failing] *= constants.failed_sample_discount
    return values


def choose(
    search: Search, values: Floats, gains: Floats, seconds: Floats | None, constants: Constants
) -> int | None:
    """The untried candidate that maximises

        value · P(runtime ≤ seconds left) / (seconds + spent_share · spent)^runtime_exponent.

    A runtime is log-normal around its forecast. The divisor applies where the cost is seconds, and
    `spent` is the time of the finished tests.

    Parameters
    ----------
    values : array of shape (m,)
        The `acquisition_values`.
    gains : array of shape (m,)
        The expected gains in scores. Tests that reach the session's `min_gain` go first.
    seconds : array of shape (m,), or None
        The median runtimes. A test whose median exceeds the time left is not chosen.

    Returns
    -------
    The algorithm's column, or None if no test is left that fits the budget.
    """
    allowed = search.untried
    if seconds is not None and search.seconds_left < inf:
        allowed = allowed & (seconds <= search.seconds_left)
        slack = np.log(max(search.seconds_left, MIN_RUNTIME) / seconds)
        values = values * ndtr(slack / constants.runtime_deviation)
    if seconds is not None and search.cost == "seconds":
        spent = sum(each.runtime for each in search.outcomes if each.runtime > 0)  # never NaN
        values = values / (seconds + constants.spent_share * spent) ** constants.runtime_exponent
    if search.seconds_left <= 0 or not allowed.any():
        return None
    if search.min_gain and (worthwhile := allowed & (gains >= search.min_gain)).any():
        allowed = worthwhile
    values = np.where(allowed, values, -inf)
    for pick in search.pending:
        values[pick.algorithm] = min(values[pick.algorithm], 0)  # wait for its sample
    # Rounding differs between the columns of a product, and a tie goes to the first name.
    return int((values >= values.max() * (1 - constants.tie_tolerance)).argmax())
