"""What each untried algorithm may gain, under the weighted particles."""

from dataclasses import dataclass, fields
from math import exp

import numpy as np

from algorank.core.arrays import Floats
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
        The expected improvement over the incumbent, with the exploration bonus, in units.
    portfolio : array of shape (m,)
        The gain on the past datasets over the best there of all that was started, in units.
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
    session's results. The bar bᵢ is the incumbent, or a pending test's ẑᵢ if that is higher:

        EIⱼ = Σᵢ vᵢ · max(ẑᵢⱼ − bᵢ, 0) + exploration bonus.

    *Portfolio gain.* This is the step of a greedy portfolio that holds the started algorithms S.
    It keeps near-copies of an algorithm that has lost from being proposed:

        PGⱼ = Σᵢ vᵢ · max(uᵢⱼ − max(uᵢₛ for s in S), 0).

    The utility u is −(regret + regret_floor)^regret_exponent, scaled to the range of zᵢ. The
    weight vᵢ is the particle's, times (typical range / its range)^range_discount.

    *Within a limit*, both gains are multiplied by j's chance of being within it. Each particle
    draws which algorithms are, and only those set its bar, its regrets and what S has reached.
    """

    def __init__(self, scores: ScoreModel, constants: Constants) -> None:
        self._scores, self._constants = scores, constants
        self._result_counts = scores.history.result_counts
        self._evidence = ((1 + self._result_counts) ** constants.exploration_decay).astype("f4")
        self._log_ranges = np.log(np.ptp(scores.warped, axis=1) + constants.regret_floor)
        self._utility = self._utility_below(scores.warped, scores.warped.max(1))

    def estimate(
        self, search: Search, observed: Observations, rows: Rows, weights: Floats
    ) -> Gains:
        """From the particles `rows`, whose `weights` sum to 1."""
        past = self._scores.warped[rows]
        observed, equal = observed.take(rows), np.full(len(past), 1 / len(past))
        particles = observed.posterior_shift(observed.residuals.T, past, equal)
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
        warping = self._scores.warping
        pending = [pick.algorithm for pick in search.pending if pick.sample_size is None]
        started = [outcome.algorithm for outcome in search.full_outcomes] + pending

        within = (each for each in search.allowed if chances is None or chances[each.algorithm])
        if (best_score := max((each.score for each in within), default=None)) is None:
            incumbent = float(weights @ particles.min(1))
            best_score = float(warping.unwarp(incumbent))
        else:
            incumbent = float(warping.warp(best_score))
        log_ranges = self._log_ranges[rows]
        log_range = float(weights @ log_ranges)
        discounts = np.exp(self._constants.range_discount * (log_range - log_ranges))
        discounted = (weights * discounts).astype(np.float32)
        means = weights.astype(np.float32) @ particles
        bonus = self._exploration_bonus(means - incumbent, exp(log_range), started)

        attainable = particles
        utility = attained = self._utility[rows]
        if chances is not None:
            past, counts = self._scores.warped[rows], chances > spread_evenly(len(particles))
            attainable = np.where(counts, particles, incumbent)
            tops = np.where(counts, past, past.min(1, keepdims=True)).max(1)
            utility = self._utility_below(past, tops)
            attained = np.where(counts, utility, utility.min(1, keepdims=True))

        bars = attainable.T[pending].max(0, initial=incumbent)
        attainable[:, (~search.untried).nonzero()[0]] = incumbent
        maxima = np.maximum(attainable.max(1), bars)
        headroom = self._scores.headroom(best_score, search.full_outcomes)
        loss, score_per_unit = self._loss(maxima, best_score, headroom, weights)
        improvement = _mean_excess(particles, bars, discounted, scratch=particles) + bonus
        reached = attained.T[started].max(0) if started else utility.min(1)
        portfolio = _mean_excess(utility, reached, discounted, scratch=particles)
        if chances is not None:
            improvement, portfolio = chances * improvement, chances * portfolio
        in_scores = np.minimum(score_per_unit * improvement.astype(float), headroom)
        return Gains(improvement, portfolio, in_scores, loss)

    def _utility_below(self, warped: Floats, tops: Floats) -> Floats:
        """Shape (n, m): u, where regret is measured from each particle's top."""
        floor, exponent = self._constants.regret_floor, self._constants.regret_exponent
        ranges = tops - warped.min(1) + floor
        utility = floor**exponent - (np.maximum(tops[:, None] - warped, 0) + floor) ** exponent
        return utility * (ranges / np.maximum(-utility.min(1), SMALLEST_STEP))[:, None]

    def _loss(
        self, maxima: Floats, best_score: float, headroom: float, weights: Floats
    ) -> tuple[float, float]:
        """The expected loss from each particle's maximum, and the scores to a unit up to there."""
        warping = self._scores.warping
        incumbent = float(warping.warp(best_score))
        regrets = np.maximum(maxima.astype(np.float64) - incumbent, 0)
        steps = regrets + SMALLEST_STEP  # so that there is a slope where nothing is lost
        rises = np.clip(warping.unwarp(incumbent + steps) - best_score, 0, headroom)
        slope = float(weights @ rises / (weights @ steps))
        return slope * float(weights @ regrets), slope

    def _exploration_bonus(self, margins: Floats, score_range: float, started: list[int]) -> Floats:
        """Shape (m,): what an algorithm may gain because it has few past results.

        With d its mean's margin over the incumbent, this is what a Student's t with 2 degrees of
        freedom adds to the expected improvement: (√(d² + s²) − |d|) / 2, where

            s² = (exploration_deviation · range)² / ((1 + its results)^exploration_decay + k).

        It is never 0, so an algorithm without results gets its turn. k counts those that had it.
        """
        explored = len(started) - np.count_nonzero(self._result_counts[started])
        deviation = self._constants.exploration_deviation * score_range
        variances = deviation**2 / (self._evidence + explored)
        return (np.sqrt(margins**2 + variances) - np.abs(margins)) / 2


def _mean_excess(matrix: Floats, bars: Floats, weights: Floats, scratch: Floats) -> Floats:
    """Σᵢ weightsᵢ · max(matrixᵢⱼ − barsᵢ, 0) for each column j. Overwrites `scratch`."""
    np.maximum(matrix, bars[:, None], out=scratch)
    return np.maximum(weights @ scratch - weights @ bars, 0)
