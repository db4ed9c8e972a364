"""How far a group's past has predicted its next dataset, over the whole history."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, product

import numpy as np
from scipy.special import expit, logit, logsumexp, softmax

from algorank.core.arrays import highest
from algorank.core.recurrence.constants import Constants
from algorank.core.recurrence.kalman import Departures, Dynamics, run_filter


def learn_dynamics(
    data: Departures, series: Sequence[Sequence[int]], constants: Constants
) -> tuple[Dynamics, float]:
    """Their posterior mean if groups mean something, and the chance that they do not.

    The likelihood is that of each dataset's forecast from the earlier ones of its group. Until a
    group has recurred there is none, and groups are taken at their word.
    """
    if all(len(rows) < 2 for rows in series):
        return Dynamics.of(np.array([constants.assumed])), 0.0
    grid = np.array(list(product(constants.shares, constants.persistences, constants.hazards)))
    hypotheses = Dynamics.of(np.vstack([grid, constants.meaningless]))
    fits = run_filter(*_sample(data, series, constants), hypotheses, constants).log_likelihood
    meaningful, meaningless = np.split(fits, [len(grid)])
    odds = logsumexp(meaningless, b=1 / len(meaningless)) - logsumexp(meaningful, b=1 / len(grid))
    doubt = float(expit(odds + logit(constants.doubt)))
    return Dynamics.of((softmax(meaningful) @ grid)[None]), doubt


def _sample(
    data: Departures, series: Sequence[Sequence[int]], constants: Constants
) -> tuple[Departures, list[range]]:
    """The latest datasets of some groups that recur, and the columns that are known most."""
    recurring = [rows for rows in series if len(rows) > 1]
    some = recurring[:: 1 + len(recurring) // constants.most_groups]
    latest = [rows[-constants.most_datasets // len(some) :] for rows in some]
    rows = [row for each in latest for row in each]
    cells = np.ix_(np.array(rows, int), highest(data.known[rows].sum(0), constants.most_columns))
    taken = replace(data, values=data.values[cells], known=data.known[cells], gaps=data.gaps[rows])
    ends = accumulate(map(len, latest))
    return taken, [range(end - len(each), end) for each, end in zip(latest, ends, strict=True)]
