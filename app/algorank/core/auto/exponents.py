"""How far each kind of evidence is trusted, learned from sessions simulated inside the history."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.special import softmax

from algorank.core.arrays import Floats, Ints, Mask, highest
from algorank.core.auto.constants import Constants
from algorank.core.auto.gains import utilities
from algorank.core.auto.observations import Observations
from algorank.core.groups import group_codes
from algorank.core.history import History
from algorank.core.strategies.portfolio import greedy_cover

MAX_EXPONENT = 4.0
HeldOutWeights = Callable[[Ints], Floats | None]


def log_prior(dataset_weights: Floats, constants: Constants) -> Floats:
    """From the ranker's weights, which sum to 1 along the last axis."""
    return np.log(dataset_weights.shape[-1] * dataset_weights + constants.prior_floor)


def factors(
    prior: Floats, scores: Floats | float, runtimes: Floats | float, t: int, constants: Constants
) -> list[Floats | float]:
    """The logs of the four factors of a particle's weight, each of which has an exponent.

    The prior is two of them: the first gives way to the second as the t results come in.
    """
    later = t / (t + constants.prior_half_life)
    return [(1 - later) * prior, later * prior, scores, runtimes]


@dataclass(frozen=True, eq=False)
class _Stage:
    """k held-out datasets after the same tests, beside n particles and for m algorithms."""

    factors: Floats  # (4, k, n)
    past_gains: Floats  # (n, m)
    real_gains: Floats  # (k, m)
    counts: Floats  # (k, m): the weight of each real gain

    def deviance(
        self, exponents: Floats, is_other: Mask, constants: Constants
    ) -> tuple[float, Floats]:
        """Poisson's, of the real gains from the weighted means of past ones; and its gradient."""
        log_weights = np.tensordot(exponents.astype(np.float32), self.factors, 1)
        weights = softmax(np.where(is_other, log_weights, -np.inf), axis=1)
        floor = constants.simulated_gain_floor * self.past_gains.mean(0) + 1e-9
        expected = weights @ self.past_gains + floor
        costs = self.counts * (expected - self.real_gains * np.log(expected))
        slopes = (self.counts * (1 - self.real_gains / expected)) @ self.past_gains.T
        slopes = weights * (slopes - (weights * slopes).sum(1, keepdims=True))
        return float(costs.sum(dtype=float)), np.tensordot(self.factors, slopes, 2).astype(float)


def learn_exponents(
    history: History,
    warped: Floats,
    runtime_errors: Floats | None,
    held_out_weights: HeldOutWeights,
    constants: Constants,
) -> list[float]:
    """The exponents under which the other groups best foresee a dataset's portfolio gains.

    Each dataset plays the new one in a session that runs the greedy portfolio. Since all run the
    same tests, a stage of all sessions is a few matrix products. A ridge penalty draws the answer
    to `usual_exponents`, so a short history changes them little.

    `warped` and `runtime_errors` have the shape (n, m), and no gaps.
    """
    from scipy.optimize import minimize  # slow to import, and only a fit needs it

    groups, usual = group_codes(history), np.array(constants.usual_exponents)
    if groups.max() + 1 < constants.min_groups:
        return usual.tolist()
    rows = np.sort(highest(history.known.sum(1), constants.simulated_sessions))
    columns = np.sort(highest(history.result_counts, constants.max_tested_algorithms))
    utility = utilities(warped, warped.max(1), constants)[:, columns]
    known, weights = history.known[np.ix_(rows, columns)], held_out_weights(rows)
    prior = np.zeros((len(rows), len(groups))) if weights is None else log_prior(weights, constants)
    most = min(max(constants.simulated_stages), len(columns) // 2)
    cover = greedy_cover(utility - utility.min(1, keepdims=True))
    portfolio = [column for column, _ in islice(cover, most)]

    def likelihood(matrix: Floats | None, tests: Ints, noise: float, offset: float) -> Floats:
        if matrix is None or not len(tests):
            return np.zeros(prior.shape)
        past = matrix.T[columns[tests]].astype(np.float64)
        residuals = past.T[rows, :, None] - past
        return np.asarray(Observations(past, residuals, noise, offset).log_likelihood(constants))

    def stage(t: int) -> _Stage:
        tests = np.array(portfolio[:t], dtype=np.int64)
        scores = likelihood(warped, tests, constants.score_noise, constants.score_offset_variance)
        times = likelihood(
            runtime_errors, tests, constants.runtime_noise, constants.machine_variance
        )
        reached = utility[:, tests].max(1) if t else np.median(utility, axis=1)
        gains = np.maximum(utility - reached[:, None], 0)
        counts = known & known[:, tests].all(1, keepdims=True)  # a filled cell proves nothing
        real = gains[rows]
        per_dataset = len(columns) * real[counts].sum() / max(int(counts.sum()), 1) or np.float32(1)
        evidence = np.array(factors(prior, scores, times, t, constants), dtype=np.float32)
        return _Stage(evidence, gains, real, counts / per_dataset)

    stages = [stage(t) for t in {min(t, len(portfolio)) for t in constants.simulated_stages}]
    is_other = groups[rows, None] != groups

    def cost(exponents: Floats) -> tuple[float, Floats]:
        costs, gradients = zip(
            *(each.deviance(exponents, is_other, constants) for each in stages), strict=True
        )
        pull = constants.exponent_penalty * (exponents - usual)
        return sum(costs) + pull @ (exponents - usual) / 2, np.sum(gradients, 0) + pull

    bounds = [(0, MAX_EXPONENT)] * len(usual)
    best = minimize(cost, usual, jac=True, bounds=bounds, options={"maxfun": 20, "ftol": 1e-5})
    return best.x.round(2).tolist()
