"""What to expect of each algorithm, going by a weighted set of past datasets."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from algorank.core.arrays import Floats, Ints, Mask, highest, known_max, scattered
from algorank.core.groups import group_codes
from algorank.core.growth import Growth, new_sizes, past_sizes
from algorank.core.history import History
from algorank.core.neighbours import QuantileSpace
from algorank.core.novelty import Extent
from algorank.core.query import Query
from algorank.core.scales import log_runtimes, possible_scores, seconds_from_logs
from algorank.core.score_forecast import TAIL, Neighbours, ScoreForecaster
from algorank.core.yardstick import Anchor, Yardstick

MAX_CELLS = 1_000_000  # of the score matrix that one answer reads, so that it stays quick
MIN_ROWS = 30
NEIGHBOURS = 20  # the fewest that leave two datasets in each tail of an 80% interval
CALIBRATING_ROWS = 200
EVEN_SAY = 1.0  # of all past datasets beside the similar ones, once landmarkers level their scores


class PredictiveDistribution:
    """Built once per model. `rows` are past datasets, and their `weights` sum to 1."""

    def __init__(self, history: History, held_out_weights: Callable[[Ints], Floats | None]) -> None:
        self.history = history
        self._held_out_weights = held_out_weights
        # By whether a query has an anchor, and whether that has a landmark.
        self._forecasters: dict[tuple[bool, bool], ScoreForecaster] = {}
        self._tails: dict[ScoreForecaster, float] = {}

    @cached_property
    def space(self) -> QuantileSpace:
        return QuantileSpace(self.history.metafeatures)

    @cached_property
    def yardstick(self) -> Yardstick:
        return Yardstick(self.history)

    @cached_property
    def extent(self) -> Extent:
        return Extent(self.history)

    @cached_property
    def possible_scores(self) -> tuple[float, float]:
        return possible_scores(self.history)

    def rows_to_go_by(self, weights: Floats | None, vector: Floats) -> Neighbours:
        """From a weight for every dataset, or else the nearest ones."""
        return self._heaviest(
            self.space.weights(vector, NEIGHBOURS) if weights is None else weights
        )

    def anchor(self, query: Query) -> Anchor | None:
        """What the scores are forecast relative to, if anything.

        A blind guess alone tells less than a metafeature that follows the scores as they are,
        such as another tool's landmarker. But that one cannot tell a unit, or leave its range.
        """
        anchor = self.yardstick.anchor(query.metafeatures)
        if anchor is None or anchor.has_landmark or self.yardstick.units_vary:
            return anchor
        trend = self._forecaster(None).trend
        is_told = trend and not np.isnan(query.vector(self.history)[trend.feature])
        return None if is_told and not self.extent.novelty(query).warnings else anchor

    def scores(
        self, weights: Floats | None, query: Query, anchor: Anchor | None, widening: float = 1
    ) -> Floats | None:
        """Shape (3, m): expected scores and 80% intervals. None if no test ever succeeded."""
        vector, forecaster, tail = query.vector(self.history), self._forecaster(anchor), TAIL
        if not forecaster.usable.any():
            return None
        if not np.isnan(vector).all():
            if forecaster not in self._tails:
                held_out = self._held_out(forecaster.usable, bool(anchor and anchor.has_landmark))
                self._tails[forecaster] = forecaster.tail_among(held_out)
            tail = self._tails[forecaster]
        weights = self.space.weights(vector, NEIGHBOURS) if weights is None else weights
        neighbours = self._comparable(weights, forecaster.usable, anchor)
        return forecaster.forecast(neighbours, vector, anchor, tail, widening)

    def runtimes(self, rows: Ints, weights: Floats, query: Query) -> Floats | None:
        """Geometric means in seconds, each past one scaled to the size of the new table."""
        if not self.history.has_runtimes:
            return None
        past, new = self._sizes[rows], new_sizes(query)
        both = [np.where(np.isnan(past + new), np.nan, sizes) for sizes in (new, past)]
        grown = np.subtract(*(self._growth.within(sizes) for sizes in both))
        logs = weights @ (self._log_runtimes[rows] + grown)
        return seconds_from_logs(logs + self._growth.beyond(new))

    def chance_failure(self, rows: Ints, weights: Floats) -> Floats:
        """The weighted share of failed runs, with one imagined dataset at the algorithm's rate."""
        history, imagined = self.history, weights @ weights
        failures = weights @ history.failure_shares(rows) + imagined * self._failure_rates
        return failures / (weights @ history.known[rows] + imagined)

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

    def _forecaster(self, anchor: Anchor | None) -> ScoreForecaster:
        kind = anchor is not None, anchor is not None and anchor.has_landmark
        if kind not in self._forecasters:
            yardstick = self.yardstick if anchor else None
            self._forecasters[kind] = ScoreForecaster(self.history, self._pairs, yardstick, kind[1])
        return self._forecasters[kind]

    def _heaviest(self, weights: Floats) -> Neighbours:
        most = max(MIN_ROWS, MAX_CELLS // len(self.history.algorithms))
        rows = highest(weights, min(most, int((weights > 0).sum())))
        return rows, weights[rows] / weights[rows].sum()

    def _comparable(self, weights: Floats, usable: Mask, anchor: Anchor | None) -> Neighbours:
        """Those whose scores can stand for the new dataset's. Some must be `usable`."""
        if anchor and anchor.has_landmark:
            weights = weights / weights.sum() + EVEN_SAY / len(weights)
            weights *= self.yardstick.likeness(anchor)
        return self._heaviest(weights * usable if weights[usable].any() else usable * 1.0)

    def _held_out(self, usable: Mask, by_landmark: bool) -> Iterator[tuple[int, Neighbours]]:
        """Some past datasets, each with the neighbours that it would go by if it were new."""
        held_out = self._held_out_weights(np.array([row for row, _ in self._neighbourhoods]))
        groups = group_codes(self.history)
        for at, (row, nearest) in enumerate(self._neighbourhoods):
            others = usable & (groups != groups[row])
            weights = (
                np.bincount(nearest, minlength=len(groups)) * 1.0
                if held_out is None
                else held_out[at]
            )
            if weights[others].any():
                anchor = self.yardstick.past.of(row) if by_landmark else None
                yield row, self._comparable(weights, others, anchor)

    @cached_property
    def _neighbourhoods(self) -> list[tuple[int, Ints]]:
        """Some past datasets, each with its nearest ones from other groups."""
        groups, points, found = group_codes(self.history), self.space.points, []
        for row in scattered(len(groups))[:CALIBRATING_ROWS]:
            known = points[:, ~np.isnan(self.history.metafeatures[row])]
            nearest = np.argsort(((known - known[row]) ** 2).sum(1), kind="stable")
            found.append((row, nearest[groups[nearest] != groups[row]][:NEIGHBOURS]))
        return found

    @cached_property
    def _pairs(self) -> Ints:
        pairs = [(row, other) for row, rows in self._neighbourhoods for other in rows]
        return np.array(pairs, dtype=np.int64).reshape(-1, 2)

    @cached_property
    def _failure_rates(self) -> Floats:
        failures = self.history.failure_shares(scattered(len(self.history.datasets))).sum(0)
        return failures / np.maximum(self.history.result_counts, 1)

    @cached_property
    def _log_runtimes(self) -> Floats:
        return log_runtimes(self.history)

    @cached_property
    def _sizes(self) -> Floats:
        return past_sizes(self.history)

    @cached_property
    def _growth(self) -> Growth:
        return Growth.learn(self.history)
