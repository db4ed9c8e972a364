"""What to expect of each algorithm, going by a weighted set of past datasets."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from algorank.core.arrays import Floats, Ints, Mask, known_max, known_mean
from algorank.core.difficulty import DifficultyTrend
from algorank.core.groups import group_codes
from algorank.core.history import History
from algorank.core.learners.imputation import additive_effects
from algorank.core.neighbours import QuantileSpace
from algorank.core.scales import log_runtimes, possible_scores

TAIL = 0.1  # on either side of an 80% interval
NORMAL_TAIL = 1.2816  # the standard deviations that leave that tail
MAX_CELLS = 1_000_000  # of the score matrix that one answer reads, so that it stays quick
MIN_ROWS = 30
NEIGHBOURS = 20  # the fewest that leave two datasets in each tail of an 80% interval
CALIBRATING_ROWS, CALIBRATING_COLUMNS = 100, 100


class PredictiveDistribution:
    """Built once per model. `rows` are past datasets, and their `weights` sum to 1."""

    def __init__(self, history: History, held_out_weights: Callable[[Ints], Floats | None]) -> None:
        self.history = history
        self._held_out_weights = held_out_weights

    @cached_property
    def space(self) -> QuantileSpace:
        return QuantileSpace(self.history.metafeatures)

    @cached_property
    def possible_scores(self) -> tuple[float, float]:
        return possible_scores(self.history)

    def rows_to_go_by(self, weights: Floats | None, vector: Floats) -> tuple[Ints, Floats]:
        """With their weights. From a weight for every dataset, or else the nearest ones."""
        return self._heaviest(
            self.space.weights(vector, NEIGHBOURS) if weights is None else weights
        )

    def _heaviest(self, weights: Floats) -> tuple[Ints, Floats]:
        most = max(MIN_ROWS, MAX_CELLS // len(self.history.algorithms))
        # Equal weights are thinned in a scattered order, since similar datasets have similar names.
        scattered = np.random.default_rng(0).permutation(np.flatnonzero(weights > 0))
        rows = scattered[np.argsort(-weights[scattered], kind="stable")[:most]]
        return rows, weights[rows] / weights[rows].sum()

    def scores(self, rows: Ints, weights: Floats, vector: Floats) -> tuple[Floats, Floats, Floats]:
        """Each algorithm's expected score, and the two ends of an 80% interval."""
        datasets, algorithms, deviation = self._additive_model
        known = self.history.known[rows]
        scores = np.where(known, self.history.scores[rows], datasets[rows, None] + algorithms)
        scores += self._shifts(vector, rows)
        tail = TAIL if np.isnan(vector).all() else self._tail_among_similar
        expected = weights @ scores
        low, high = prediction_interval(scores, weights, tail)
        # Filled cells lack the scatter of real ones.
        lacking = NORMAL_TAIL * deviation * np.sqrt(weights @ ~known)
        low, high = np.minimum(low, expected), np.maximum(high, expected)
        low -= np.hypot(expected - low, lacking) - (expected - low)
        high += np.hypot(high - expected, lacking) - (high - expected)
        expected, low, high = np.clip([expected, low, high], *self._score_range)
        return expected, low, high

    def runtimes(self, rows: Ints, weights: Floats) -> Floats | None:
        """Geometric means, in seconds."""
        return np.exp(weights @ self._log_runtimes[rows]) if self.history.has_runtimes else None

    def chance_best(self, rows: Ints, weights: Floats, candidates: Mask) -> Floats:
        """The weighted share of datasets that each candidate won. Sums to 1; ties are shared.

        A win among few rivals counts for less, and one imagined dataset on which all candidates
        tie keeps every chance above 0.
        """
        ran = self.history.known[rows] & candidates
        scores = np.where(ran & ~self.history.failed[rows], self.history.scores[rows], np.nan)
        won = scores == known_max(scores, 1)[:, None]
        count = max(candidates.sum(), 1)
        credit = weights * ran.sum(1) / count / np.maximum(won.sum(1), 1)
        imagined = weights @ weights
        chances = (credit @ won + imagined / count) / (weights @ ran + imagined) * candidates
        return chances / (chances.sum() or 1)

    def _shifts(self, vector: Floats, rows: Ints) -> Floats:
        trend = self._level_trend
        return np.zeros((1, 1)) if trend is None else trend.shifts(vector, rows)[:, None]

    @cached_property
    def _neighbourhoods(self) -> list[tuple[int, Ints]]:
        """Some past datasets, each with its nearest ones from other groups."""
        groups, found = group_codes(self.history), []
        for row in np.random.default_rng(0).permutation(len(groups))[:CALIBRATING_ROWS]:
            nearest = self.space.nearest(self.history.metafeatures[row], len(groups))
            found.append((row, nearest[groups[nearest] != groups[row]][:NEIGHBOURS]))
        return found

    @cached_property
    def _level_trend(self) -> DifficultyTrend | None:
        pairs = [(row, other) for row, rows in self._neighbourhoods for other in rows]
        levels, metafeatures = self._additive_model[0], self.history.metafeatures
        return DifficultyTrend.find(
            metafeatures, levels, np.array(pairs, dtype=np.int64).reshape(-1, 2)
        )

    @cached_property
    def _tail_among_similar(self) -> float:
        """How much of similar datasets' scores to cut off on either side for an 80% interval.

        A dataset tends to lie in the middle of its neighbours, so cutting a tenth leaves too much.
        This asks past datasets how deep they lie among their own.
        """
        history, rng = self.history, np.random.default_rng(0)
        columns = rng.permutation(len(history.algorithms))[:CALIBRATING_COLUMNS]
        scores, depths = history.scores[:, columns], []
        for row, rows, weights in self._held_out_neighbours():
            others = scores[rows] + self._shifts(history.metafeatures[row], rows)
            others, known = np.clip(others, *self._score_range), ~np.isnan(others)
            ran = (history.known[row] & ~history.failed[row])[columns]
            ran &= 2 * known.sum(0) >= NEIGHBOURS
            own, others, known = scores[row, ran], others[:, ran], known[:, ran]
            beyond = np.minimum(weights @ (others <= own), weights @ (others >= own))
            total = weights @ known
            one_more = weights**2 @ known / total
            # A score lies anywhere in its gap between two neighbours.
            depths += list((beyond + one_more * rng.random(len(columns))[ran]) / (total + one_more))
        if not depths:
            return TAIL
        return float(np.clip(np.quantile(depths, 2 * TAIL), TAIL / 2, 3 * TAIL))

    def _held_out_neighbours(self) -> Iterator[tuple[int, Ints, Floats]]:
        """Some past datasets, each with the rows and weights that it would go by if it were new."""
        held_out = self._held_out_weights(np.array([row for row, _ in self._neighbourhoods]))
        groups = group_codes(self.history)
        for at, (row, nearest) in enumerate(self._neighbourhoods):
            if held_out is None:
                yield row, nearest, np.ones(len(nearest))
            elif (weights := held_out[at] * (groups != groups[row])).any():
                yield row, *self._heaviest(weights)

    @cached_property
    def _additive_model(self) -> tuple[Floats, Floats, float]:
        datasets, algorithms = additive_effects(self.history.scores, shrinkage=1.0)
        residuals = self.history.scores - datasets[:, None] - algorithms
        return datasets, algorithms, float(np.sqrt(known_mean(residuals**2)))

    @cached_property
    def _score_range(self) -> tuple[float, float]:
        return float(np.nanmin(self.history.scores)), float(np.nanmax(self.history.scores))

    @cached_property
    def _log_runtimes(self) -> Floats:
        return log_runtimes(self.history)


def prediction_interval(values: Floats, weights: Floats, tail: float) -> tuple[Floats, Floats]:
    """Per column, the range that one more row misses with a chance of `tail` on either side.

    k equal rows leave k + 1 gaps that are equally likely, so few rows give a wider interval than
    their plain quantiles. Unequal rows count as their effective number.
    """
    order = np.argsort(values, axis=0, kind="stable")
    ordered, shares = np.take_along_axis(values, order, 0), weights[order]
    one_more = weights @ weights
    levels = (shares.cumsum(0) - shares / 2 + one_more / 2) / (1 + one_more)
    columns = np.arange(values.shape[1])

    def quantile(level: float) -> Floats:
        passed = (levels <= level).sum(0)
        below, above = (np.clip(at, 0, len(values) - 1) for at in (passed - 1, passed))
        start, width = levels[below, columns], levels[above, columns] - levels[below, columns]
        share = (level - start) / np.where(width > 0, width, np.inf)
        return ordered[below, columns] + share * (ordered[above, columns] - ordered[below, columns])

    return quantile(tail), quantile(1 - tail)
