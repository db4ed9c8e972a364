"""What each untried algorithm may gain, under the weighted particles."""

from dataclasses import dataclass, fields
from math import exp

import numpy as np

from algorank.core.arrays import Floats, Mask
from algorank.core.auto.constants import Constants
from algorank.core.auto.limits import spread_evenly
from algorank.core.auto.observations import Observations, Rows
from algorank.core.auto.scores import ScoreModel
from algorank.core.query import Search

SMALLEST_STEP = 1e-3  # in units; keeps divisors above 0


@dataclass(frozen=True, eq=False)
class Gains:
    """An algorithm's entries mean something only if it is untried.

    Attributes
    ----------
    improvement : array of shape (m,)
        The expected improvement over the incumbent, in units and discounted for the odds.
    portfolio : array of shape (m,)
        The gain on the past datasets over the best there of all that was started, likewise.
    expected_gain : array of shape (m,)
        The improvement in the metric's scores.
    expected_loss : float
        The best candidate's score less the incumbent's.
    """

    improvement: Floats
    portfolio: Floats
    expected_gain: Floats
    expected_loss: float


class GainModel:
    """Two estimates of the gain from testing algorithm j, each a weighted mean over the particles.

    *Expected improvement.* Let z be the history's warped scores, and ẑ the same conditioned on the
    session's results. The bar bᵢ is the incumbent, or a pending test's ẑᵢ if that is higher. The
    margin dᵢⱼ = ẑᵢⱼ − bᵢ is blurred by a Student's t with 2 degrees of freedom, which gives

        EIⱼ = Σᵢ vᵢ · (dᵢⱼ + √(dᵢⱼ² + sⱼ²)) / 2.

    The width s is `particle_width`, and more for an algorithm with few past results.

    *Portfolio gain.* This is the step of a greedy portfolio that holds the started algorithms S.
    It keeps near-copies of an algorithm that has lost from being proposed:

        PGⱼ = Σᵢ vᵢ · max(uᵢⱼ − max(uᵢₛ for s in S), 0).

    The utility u is −(regret + regret_floor)^regret_exponent, scaled to the range of zᵢ. The
    weight vᵢ is the particle's, times (typical range / its range)^range_discount.

    *The odds.* Both means overrate a long shot, whose gain rests on a few particles. So both are
    multiplied by min(odds, 1)^odds_exponent, where the odds that j passes the bar are those of
    such a t with d's mean and spread.

    *Within a limit*, both gains are multiplied by j's chance of being within it. Each particle
    draws which algorithms are, and only those set its bar, its regrets and what S has reached.
    """

    def __init__(self, scores: ScoreModel, constants: Constants) -> None:
        self._scores, self._constants = scores, constants
        self._result_counts = scores.history.result_counts
        self._evidence = ((1 + self._result_counts) ** constants.exploration_decay).astype("f4")
        self._log_ranges = np.log(np.ptp(scores.warped, axis=1) + constants.regret_floor)
        self._utility = utilities(scores.warped, scores.warped.max(1), constants)

    def estimate(
        self, search: Search, observed: Observations, rows: Rows, weights: Floats
    ) -> Gains:
        """From the particles `rows`, whose `weights` sum to 1."""
        past = self._scores.warped[rows]
        observed, locality = observed.take(rows), self._constants.score_locality
        shrunk = locality * weights + (1 - locality) / len(weights)
        particles = observed.posterior_shift(observed.residuals.T, past, shrunk)
        particles += past
        if search.chances is None:
            return self._within(None, search, particles, rows, weights)
        each = [
            self._within(row, search, particles.copy(), rows, weights) for row in search.chances
        ]
        return Gains(*(np.mean([vars(one)[f.name] for one in each], 0) for f in fields(Gains)))

    def _within(
        self, chances: Floats | None, search: Search, particles: Floats, rows: Rows, weights: Floats
    ) -> Gains:
        """The gains within one limit, or without any. Overwrites `particles`.

        Until a result is within the limit, the incumbent is the worst score to be expected.
        """
        constants, warping = self._constants, self._scores.warping
        finished = [outcome.algorithm for outcome in search.full_outcomes]
        pending = [pick.algorithm for pick in search.pending if pick.sample_size is None]

        within = (each for each in search.allowed if chances is None or chances[each.algorithm])
        if found := [each.score for each in within]:
            best_score = max(found)
            incumbent = float(warping.warp(best_score))
        else:
            incumbent = float(weights @ particles.min(1))
            best_score = float(warping.unwarp(incumbent))
        log_ranges = self._log_ranges[rows]
        score_range = exp(weights @ log_ranges)
        discounted = weights * np.exp(-constants.range_discount * log_ranges)
        discounted = (discounted / discounted.sum()).astype(np.float32)

        attainable = particles
        utility = attained = self._utility[rows]
        if chances is not None:
            past, counts = self._scores.warped[rows], chances > spread_evenly(len(particles))
            attainable = np.where(counts, particles, incumbent)
            tops = np.where(counts, past, past.min(1, keepdims=True)).max(1)
            utility = utilities(past, tops, constants)
            attained = np.where(counts, utility, utility.min(1, keepdims=True))

        bars = attainable.T[pending].max(0, initial=incumbent)
        attainable[:, (~search.untried).nonzero()[0]] = incumbent
        regrets = np.maximum(attainable.max(1), bars).astype(np.float64) - np.float32(incumbent)
        headroom = self._scores.headroom(best_score, search.full_outcomes)
        score_per_unit, most = self._rises(best_score, incumbent, regrets, headroom, weights)

        particles -= bars[:, None] if pending else bars[0]  # all alike, and one number is quicker
        unknown = self._unknown_variances(score_range, finished + pending)
        improvement, odds = self._improvement(particles, unknown, discounted)
        held = attained.T[finished].max(0) if finished else utility.min(1)
        reached = np.maximum(held, attained.T[pending].max(0)) if pending else held
        portfolio = _mean_excess(utility, reached, discounted, scratch=particles)

        gains, loss = improvement, float(weights @ regrets)
        if found:
            # The best of all has a utility of 0.
            reachable = 0 if search.candidates.all() else _best_of(attained, search.candidates)
            left = float(weights @ np.maximum(reachable - held, 0))
            gains = constants.gain_law(improvement, portfolio, score_range, len(finished))
            if pending or search.untried.any():
                loss = constants.loss_law(loss, left, score_range, len(finished))
            improvement, portfolio = odds * improvement, odds * portfolio
        if chances is not None:
            improvement, portfolio, gains = (chances * x for x in (improvement, portfolio, gains))
        gains = np.minimum(score_per_unit * gains.astype(float), most)
        return Gains(improvement, portfolio, gains, min(score_per_unit * loss, most))

    def _improvement(
        self, margins: Floats, unknown: Floats, weights: Floats
    ) -> tuple[Floats, Floats]:
        """EI and the discount for the odds, each of shape (m,). Overwrites the (n, m) `margins`."""
        means = weights @ margins
        squares = np.square(margins, out=margins)
        variances = np.maximum(weights @ squares - means**2, 0) + unknown + SMALLEST_STEP
        squares += self._constants.particle_width**2 + unknown
        improvement = np.maximum(weights @ np.sqrt(squares, out=squares) + means, 0) / 2
        log_odds = 2 * np.arcsinh(np.minimum(means, 0) / np.sqrt(variances))
        return improvement, np.exp(self._constants.odds_exponent * log_odds)

    def _rises(
        self, best_score: float, incumbent: float, regrets: Floats, headroom: float, weights: Floats
    ) -> tuple[float, float]:
        """From the incumbent up to the particles' maxima: the scores to a unit, and the most."""
        steps = regrets + SMALLEST_STEP  # so that there is a slope where nothing is lost
        rises = self._scores.warping.unwarp(incumbent + steps) - best_score
        rises = np.minimum(np.maximum(rises, 0), headroom)
        slope = float(weights @ rises / (weights @ steps))
        return slope, min(float(rises.max()) + slope * self._constants.particle_width, headroom)

    def _unknown_variances(self, score_range: float, started: list[int]) -> Floats:
        """Shape (m,): what an algorithm with few past results adds to s², so that it gets its turn:

            (exploration_deviation · range)² / ((1 + its results)^exploration_decay + k),

        where k counts the algorithms without results that have had theirs.
        """
        explored = len(started) - int(np.count_nonzero(self._result_counts[started]))
        deviation = self._constants.exploration_deviation * score_range
        return deviation**2 / (self._evidence + explored)


def utilities(warped: Floats, tops: Floats, constants: Constants) -> Floats:
    """Shape (n, m): the u of `GainModel`, where regret is measured from each particle's top."""
    floor, exponent = constants.regret_floor, constants.regret_exponent
    ranges = tops - warped.min(1) + floor
    utility = floor**exponent - (np.maximum(tops[:, None] - warped, 0) + floor) ** exponent
    return utility * (ranges / np.maximum(-utility.min(1), SMALLEST_STEP))[:, None]


def _best_of(matrix: Floats, columns: Mask) -> Floats:
    return matrix.max(1, where=columns, initial=-np.inf)


def _mean_excess(matrix: Floats, bars: Floats, weights: Floats, scratch: Floats) -> Floats:
    """Σᵢ weightsᵢ · max(matrixᵢⱼ − barsᵢ, 0) for each column j. Overwrites `scratch`."""
    np.maximum(matrix, bars[:, None], out=scratch)
    return np.maximum(weights @ scratch - weights @ bars, 0)
