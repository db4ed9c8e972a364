"""What each untried algorithm may gain, going by the past datasets that fit the results so far."""

from dataclasses import dataclass
from math import exp

import numpy as np

from algorank.core.arrays import Floats
from algorank.core.query import Search
from algorank.core.strategies.planning.comparison import Comparison, Rows
from algorank.core.strategies.planning.scores import ScoreTable

# Closing the last of a regret counts for more than its size: that is what ends a search.
REGRET_POWER, REGRET_FLOOR = 0.25, 0.1
WIDE_DATASET_DISCOUNT = 0.3  # so that a few datasets with huge ranges do not decide alone
NEWCOMER_DEVIATION = 0.25  # of an algorithm without results, as a share of the score range
EXPERIENCE_POWER = 1.5  # how fast that doubt falls with the number of its results
SMALLEST_STEP = 1e-3  # in units


@dataclass(frozen=True, eq=False)
class Outlook:
    """Arrays have an entry per algorithm, which means something only if it is untried."""

    lead: Floats  # the expected gain, in units
    cover: Floats  # the gain on past datasets over the best there of all that was tried
    score_per_unit: float
    loss: float  # in scores


class GainModel:
    def __init__(self, table: ScoreTable) -> None:
        self._table, units = table, table.units
        self._results = table.history.result_counts
        self._experience = ((1 + self._results) ** EXPERIENCE_POWER).astype(np.float32)
        ranges = np.ptp(units, axis=1) + REGRET_FLOOR
        self._log_ranges = np.log(ranges)
        regrets = units.max(1, keepdims=True) - units
        worth = REGRET_FLOOR**REGRET_POWER - (regrets + REGRET_FLOOR) ** REGRET_POWER
        self._worth = worth * (ranges / np.maximum(-worth.min(1), SMALLEST_STEP))[:, None]

    def outlook(self, search: Search, results: Comparison, rows: Rows, weights: Floats) -> Outlook:
        """`weights` sum to 1 over the past datasets `rows`."""
        scale, units, results = self._table.scale, self._table.units[rows], results.take(rows)
        # Each past dataset, moved onto the results so far, is one guess at all the new scores.
        guesses = results.shift(results.gaps.T, units, np.full(len(units), 1 / len(units)))
        guesses += units
        pending = [trial.algorithm for trial in search.pending if trial.sample_size is None]
        started = [outcome.algorithm for outcome in search.full_outcomes] + pending

        if search.best is None:
            best = float(weights @ guesses.min(1))
            best_score = float(scale.to_scores(best))
        else:
            best_score = search.best.score
            best = float(scale.to_units(best_score))
        log_ranges = self._log_ranges[rows]
        log_range = float(weights @ log_ranges)
        tempered = weights * np.exp(WIDE_DATASET_DISCOUNT * (log_range - log_ranges))
        tempered = tempered.astype(np.float32)
        doubt = self._doubt(weights.astype(np.float32) @ guesses - best, exp(log_range), started)

        promised = guesses.T[pending].max(0, initial=best)
        guesses[:, (~search.untried).nonzero()[0]] = best
        loss, score_per_unit = self._loss(np.maximum(guesses.max(1), promised), best_score, weights)
        lead = _excess(guesses, promised, tempered, scratch=guesses) + doubt
        worth = self._worth[rows]
        covered = worth.T[started].max(0) if started else worth.min(1)
        cover = _excess(worth, covered, tempered, scratch=guesses)
        return Outlook(lead, cover, score_per_unit, loss)

    def _loss(self, tops: Floats, best_score: float, weights: Floats) -> tuple[float, float]:
        """The expected loss from each guess's top, and the scores to a unit up to there."""
        scale = self._table.scale
        best = float(scale.to_units(best_score))
        shortfalls = np.maximum(tops.astype(np.float64) - best, 0)
        steps = shortfalls + SMALLEST_STEP  # so that there is a slope where nothing is lost
        slope = float(weights @ scale.gains(best + steps, best_score) / (weights @ steps))
        return slope * float(weights @ shortfalls), slope

    def _doubt(self, distances: Floats, score_range: float, started: list[int]) -> Floats:
        """What an algorithm may gain because its history is short: Student's t, with 2 degrees.

        It is never 0, and it gives an algorithm without results its turn. Each of those that has
        had its turn lowers the hopes for the rest.
        """
        newcomers = len(started) - np.count_nonzero(self._results[started])
        variances = (NEWCOMER_DEVIATION * score_range) ** 2 / (self._experience + newcomers)
        return (np.sqrt(distances**2 + variances) - np.abs(distances)) / 2


def _excess(matrix: Floats, bars: Floats, weights: Floats, scratch: Floats) -> Floats:
    """Per column, the weighted sum of how far each row's cell is above the row's bar."""
    np.maximum(matrix, bars[:, None], out=scratch)
    return np.maximum(weights @ scratch - weights @ bars, 0)
