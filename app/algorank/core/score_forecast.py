"""Each algorithm's score on a new dataset, given that its test succeeds, with an 80% interval."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from algorank.core.arrays import Floats, Ints, known_mean
from algorank.core.difficulty import DifficultyTrend
from algorank.core.history import History
from algorank.core.learners.imputation import additive_effects, joint_regression
from algorank.core.yardstick import Anchor, Yardstick

TAIL = 0.1  # on either side of an 80% interval
NORMAL_TAIL = 1.2816  # the standard deviations that leave that tail
TAILS = np.linspace(0.04, 0.32, 8)  # that are tried on past datasets
CALIBRATING_COLUMNS = 32
FEWEST_CALIBRATING_NEIGHBOURS = 10
SAY_OF_A_FAILURE = 1e-3  # its filled cell only counts where all neighbours failed

Neighbours = tuple[Ints, Floats]  # past datasets, and their weights


class ScoreForecaster:
    """Moves similar datasets' scores to the new one's level, and takes their mean and quantiles.

    With a `yardstick` this is done on its scale of progress, and otherwise on the scores as they
    are. `by_landmark` takes the level from the landmarker. Otherwise any metafeature may tell it,
    going by the (k, 2) `pairs` of similar past datasets.
    """

    def __init__(
        self, history: History, pairs: Ints, yardstick: Yardstick | None, by_landmark: bool
    ) -> None:
        self._history, self._pairs = history, pairs
        self._yardstick = yardstick if by_landmark else None
        successes = history.successes
        self._values = yardstick.past.progress(successes) if yardstick else successes
        self.usable = np.asarray(~np.isnan(self._values).all(1))  # the datasets to go by

    def forecast(
        self,
        neighbours: Neighbours,
        vector: Floats,
        anchor: Anchor | None,
        tail: float,
        widening: float,
    ) -> Floats:
        """Shape (3, m): the expected scores, and the ends of their intervals."""
        columns = np.arange(self._values.shape[1])
        expected, reach = self._figures(neighbours, columns, vector, anchor, tail)
        reach += (widening - 1) * np.maximum(reach, self._usual_reach(anchor))
        figures = np.array([expected, expected - reach[0], expected + reach[1]])
        if anchor is not None:
            return anchor.scores(figures)
        seen = np.clip(figures, *self._range)
        return np.vstack([seen[:1], figures[1:]]) if widening > 1 else seen

    def tail_among(self, held_out: Iterable[tuple[int, Neighbours]]) -> float:
        """How much of similar datasets' scores to cut off on either side for an 80% interval.

        A dataset tends to lie in the middle of its neighbours, so cutting a tenth leaves too much.
        This finds the cut that would have left four in five of past datasets' own scores inside.
        """
        rng, covered = np.random.default_rng(0), []
        for row, neighbours in held_out:
            ran = np.flatnonzero(~np.isnan(self._values[row]))
            if len(ran) and len(neighbours[0]) >= FEWEST_CALIBRATING_NEIGHBOURS:
                columns = rng.permutation(ran)[:CALIBRATING_COLUMNS]
                anchor = self._yardstick.past.of(row) if self._yardstick else None
                vector = self._history.metafeatures[row]
                expected, (down, up) = self._figures(neighbours, columns, vector, anchor, TAILS)
                misses = self._values[row, columns] - expected
                covered.append(((-down <= misses) & (misses <= up)).mean(1))
        if not covered:
            return TAIL
        return float(np.interp(2 * TAIL, 1 - np.mean(covered, 0), TAILS))

    def _figures(
        self,
        neighbours: Neighbours,
        columns: Ints,
        vector: Floats,
        anchor: Anchor | None,
        tail: Floats | float,
    ) -> tuple[Floats, Floats]:
        """The columns' means, and how far the interval of each `tail` reaches down and up."""
        rows, weights = neighbours
        cells = np.ix_(rows, columns)
        unknown = np.isnan(values := self._values[cells])
        if unknown.any():
            levels, slopes, effects = self._filling_model
            filled = levels[rows, None] + slopes[rows, None] * effects[columns]
            values = np.where(unknown, filled, values)
        values = self._moved(values, rows, vector, anchor)
        say = weights[:, None] * np.where(
            unknown & self._history.failed[cells], SAY_OF_A_FAILURE, 1
        )
        say /= say.sum(0)
        expected = (say * (anchor.likely(values) if anchor else values)).sum(0)
        low, high = prediction_interval(values, say, tail)
        # Filled cells lack the scatter of real ones.
        lacking = self._usual_reach(anchor) * np.sqrt((say * unknown).sum(0))
        return expected, np.hypot(np.maximum([expected - low, high - expected], 0), lacking)

    def _usual_reach(self, anchor: Anchor | None) -> float:
        """Of an interval around a score that is filled in."""
        spread = float(anchor.spread) if anchor and anchor.has_landmark else 1
        return NORMAL_TAIL * self._additive_model[2] * spread

    def _moved(self, values: Floats, rows: Ints, vector: Floats, anchor: Anchor | None) -> Floats:
        if self._yardstick and anchor:
            return self._yardstick.carry(values, rows, anchor)
        return values + self.trend.shifts(vector, rows)[:, None] if self.trend else values

    @cached_property
    def trend(self) -> DifficultyTrend | None:
        pairs = self._pairs[self.usable[self._pairs].all(1)]
        return DifficultyTrend.find(self._history.metafeatures, self._additive_model[0], pairs)

    @cached_property
    def _additive_model(self) -> tuple[Floats, Floats, float]:
        datasets, algorithms = additive_effects(self._values, shrinkage=1.0)
        residuals = self._values - datasets[:, None] - algorithms
        return datasets, algorithms, float(np.sqrt(known_mean(residuals**2)))

    @cached_property
    def _filling_model(self) -> tuple[Floats, Floats, Floats]:
        _, algorithms, _ = self._additive_model
        return joint_regression(self._values, algorithms, shrinkage=1.0)

    @cached_property
    def _range(self) -> tuple[float, float]:
        return float(np.nanmin(self._values)), float(np.nanmax(self._values))


def prediction_interval(
    values: Floats, weights: Floats, tail: Floats | float
) -> tuple[Floats, Floats]:
    """Per column, the range that one more row misses with a chance of `tail` on either side.

    k equal rows leave k + 1 gaps that are equally likely, so few rows give a wider interval than
    their plain quantiles. Unequal rows count as their effective number. The `weights` are
    for the rows or for the cells, and sum to 1 in each column. Several tails give a row each.
    """
    weights = np.broadcast_to(weights.reshape(len(values), -1), values.shape)
    order = np.argsort(values, axis=0, kind="stable")
    ordered, shares = (np.take_along_axis(each, order, 0) for each in (values, weights))
    one_more = (weights**2).sum(0)
    levels = (shares.cumsum(0) - shares / 2 + one_more / 2) / (1 + one_more)
    columns = np.arange(values.shape[1])

    def quantile(level: Floats) -> Floats:
        passed = (levels <= level[..., None]).sum(-2)
        below, above = (np.clip(at, 0, len(values) - 1) for at in (passed - 1, passed))
        start, width = levels[below, columns], levels[above, columns] - levels[below, columns]
        share = (level - start) / np.where(width > 0, width, np.inf)
        return ordered[below, columns] + share * (ordered[above, columns] - ordered[below, columns])

    tails = np.asarray(tail)[..., None]
    return quantile(tails), quantile(1 - tails)
