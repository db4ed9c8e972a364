"""The ranking from partial learning curves: a forecast of each algorithm's full score."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from algorank.core.arrays import Floats, Ints, Mask, average_ranks, highest, known_mean
from algorank.core.auto.constants import Constants
from algorank.core.auto.dataset_regression import DatasetRegression
from algorank.core.curves.samples import Samples
from algorank.core.curves.table import CurveTable
from algorank.core.growth import ROWS_METAFEATURE, Growth, new_sizes
from algorank.core.history import MAX_SCORE, History, Points
from algorank.core.learners.imputation import fill_additively
from algorank.core.method import Prediction
from algorank.core.neighbours import QuantileSpace
from algorank.core.query import Outcome, Query
from algorank.core.scales import (
    log_runtimes,
    log_seconds,
    rank_merit,
    seconds_from_logs,
)
from algorank.core.score_forecast import NORMAL_TAIL
from algorank.core.yardstick import Yardstick


@dataclass(frozen=True, eq=False)
class Forecast:
    """Arrays have the shape (m,), but for the (n,) `dataset_weights`, and no NaN."""

    merit: Floats  # the expected rank, on the scale of `rank_merit`
    expected: Floats
    deviation: Floats
    sampled: Mask  # it has a curve of its own
    runtime: Floats | None  # of the full test
    dataset_weights: Floats | None  # None where the history has no curves
    score_range: tuple[float, float]  # of all that was ever seen

    def prediction(self) -> Prediction:
        reach = NORMAL_TAIL * self.deviation
        low, high = np.clip([self.expected - reach, self.expected + reach], *self.score_range)
        reason = f"Forecast from the learning curves of {self.sampled.sum()} algorithms."
        return Prediction(
            self.merit,
            self.expected,
            low,
            high,
            runtime=self.runtime,
            dataset_weights=self.dataset_weights,
            reasons=[reason],
        )


class CurveForecaster:
    """Reads the past datasets at the very points that the new one has, and regresses on those.

    For a target y (the rank, the score or the log runtime of the full test),

        yᵢⱼ = xᵢⱼ · β + fⱼ(i).

    The features x are algorithm j's own curve: its last point and its rise, alone and times how
    much larger the dataset is than the sample. So the trend β learns how far a curve can be
    trusted and extended. f is a Gaussian process over datasets, which corrects the trend by those
    with like curves and metafeatures. It also answers for algorithms without a curve.

    It needs no fit. Where the history has no curves, its full scores stand in as flat ones.
    Matrices have a row for each past dataset that is read, and a last row for the new one.
    """

    def __init__(self, history: History, constants: Constants) -> None:
        self._history, self._constants = history, constants

    def forecast(self, query: Query, outcomes: Iterable[Outcome] = ()) -> Forecast | None:
        """From the query's curves and those outcomes that are samples; None if there are none."""
        samples = Samples(query, outcomes)
        if not len(samples) or not self._history.datasets:
            return None
        points, scores = np.vstack([self._past_points(samples), samples.score]), self._scores
        if self._units_vary:  # the curves themselves show the units
            sizes = np.maximum(np.abs(points).mean(1, keepdims=True), 1 / MAX_SCORE)
            points, scores = points * (sizes[-1] / sizes), scores * (sizes[-1] / sizes[:-1])
        last = samples.last(points)
        rise, level = last - samples.mean(points), last.mean(1, keepdims=True)
        growth = self._growth(query, samples)
        extended = [_ranks(last + times * rise) for times in self._constants.curve_extrapolations]
        views = [extended[0], _ranks(rise), growth, _outline(last, rise), self._metafeatures(query)]
        regression = DatasetRegression(views, self._constants)

        def forecast(targets: Floats, own: list[Floats]) -> tuple[Floats, Floats]:
            """The first of the curves' `own` features is taken at face value, and corrected."""
            features = np.zeros((len(points), targets.shape[1], len(own)))
            features[:, samples.algorithms] = np.stack(own, axis=-1)
            features = np.concatenate([features, features * growth[..., None]], axis=-1)
            correction, errors = regression.predict(targets - features[:-1, :, 0], features)
            return features[-1, :, 0] + correction, errors

        merit, _ = forecast(self._merits, [*extended, _ranks(rise), _standardize(last.T).T])
        above_level, errors = forecast(scores - level[:-1], [last - level, rise])
        seen = np.append(scores[self._succeeded], samples.score)
        expected = np.clip(level[-1] + above_level, seen.min(), seen.max())
        merit = np.round(merit, 10)  # equal merits must tie exactly
        merit[samples.failing], expected[samples.failing] = merit.min() - 0.01, expected.min()
        return Forecast(
            merit=merit,
            expected=expected,
            deviation=self._deviation(errors, scores, regression.weights),
            sampled=np.isin(np.arange(len(merit)), samples.algorithms),
            runtime=self._runtimes(query, samples, regression, growth),
            dataset_weights=self._weights_of_all(regression.weights),
            score_range=(float(seen.min()), float(seen.max())),
        )

    @cached_property
    def _rows(self) -> Ints:
        """The datasets with the most curve points, as many as keep an answer quick."""
        n, m = self._history.scores.shape
        points = np.bincount(self._history.curves.dataset, minlength=n)
        rows = np.flatnonzero(points) if points.any() else np.arange(n)
        most = np.clip(self._constants.curve_cells // m, *self._constants.curve_dataset_range)
        return np.sort(rows[highest(points[rows], int(most))])

    @cached_property
    def _past(self) -> History:
        """Without the points of failed samples, whose penalty is no score."""
        past = self._history.take(self._rows)
        kept = past.curves.score != past.failure_score
        return replace(past, curves=Points(*(each[kept] for each in vars(past.curves).values())))

    @cached_property
    def _succeeded(self) -> Mask:
        """Or, in a history of failures alone, those."""
        succeeded = ~np.isnan(self._past.successes)
        return succeeded if succeeded.any() else self._past.known

    @cached_property
    def _units_vary(self) -> bool:
        return Yardstick(self._history).units_vary

    @cached_property
    def _law(self) -> Growth:
        return Growth.learn(self._past)

    @cached_property
    def _table(self) -> CurveTable:
        return CurveTable(self._past)

    @cached_property
    def _scores(self) -> Floats:
        return fill_additively(self._past.successes)

    @cached_property
    def _merits(self) -> Floats:
        return fill_additively(rank_merit(self._past.scores, self._past.failed))

    @cached_property
    def _log_runtimes(self) -> Floats:
        return log_runtimes(self._past)

    @cached_property
    def _space(self) -> QuantileSpace:
        return QuantileSpace(self._past.metafeatures)

    def _past_points(self, samples: Samples) -> Floats:
        points = self._table.scores(samples.algorithm, samples.size, hold_ends=True)
        never_drawn = np.isnan(points).all(0)
        points[:, never_drawn] = self._scores[:, samples.algorithm[never_drawn]]
        return fill_additively(points)

    def _growth(self, query: Query, samples: Samples) -> Floats:
        """A column: how much larger each dataset is than the sample, in standardised logs."""
        rows = query.rows or query.metafeatures.get(ROWS_METAFEATURE) or np.nan
        sizes = np.append(self._table.full_sizes, rows)
        logs = np.log(np.maximum(sizes, np.median(samples.last(samples.size))))
        # The trend is linear in it, so it must not run past what the history has seen.
        logs[-1] = np.clip(logs[-1], np.fmin.reduce(logs[:-1]), np.fmax.reduce(logs[:-1]))
        return _standardize(np.where(np.isnan(logs), known_mean(logs, default=0), logs)[:, None])

    def _metafeatures(self, query: Query) -> Floats:
        new = self._space.scale(query.vector(self._past))
        return np.vstack([self._space.points, new])[:, ~np.isnan(new)]

    def _deviation(self, errors: Floats, scores: Floats, weights: Floats) -> Floats:
        """From the errors on like datasets. Their mean size, since a few of them are huge."""
        known = self._succeeded
        if not len(self._past.curves):  # flat stand-ins are forecast far too well
            errors = scores - scores.mean(1, keepdims=True)
        typical = np.abs(errors[known]).mean()
        one_more = weights @ weights  # a dataset with the typical error, for rare algorithms
        total = weights @ (np.abs(errors) * known) + one_more * typical
        return np.sqrt(np.pi / 2) * total / (weights @ known + one_more)

    def _runtimes(
        self, query: Query, samples: Samples, regression: DatasetRegression, growth: Floats
    ) -> Floats | None:
        if not self._past.has_runtimes:
            return None
        logs = self._log_runtimes
        past = self._table.log_runtimes(samples.algorithm, samples.size, hold_ends=True)
        points = np.vstack([past, log_seconds(samples.runtime)])
        points[:, np.isnan(points[-1]) | np.isnan(past).all(0)] = np.nan
        own = samples.last(points)
        timed = ~np.isnan(own[-1])
        features = np.zeros((len(points), logs.shape[1], 3))
        features[..., 0] = growth
        if timed.any():
            own = fill_additively(own[:, timed])
            own -= own[:-1].mean(0)
            features[..., 1] = own.mean(1, keepdims=True)
            features[:, samples.algorithms[timed], 2] = own
        usual = logs.mean(0)
        offsets, _ = regression.predict(logs - usual, features)
        rows_alone = new_sizes(query) * [1, np.nan, np.nan]  # the samples' timings show the rest
        return seconds_from_logs(usual + offsets + self._law.beyond(rows_alone))

    def _weights_of_all(self, weights: Floats) -> Floats | None:
        spread = np.zeros(len(self._history.datasets))
        spread[self._rows] = weights
        return spread if len(self._past.curves) else None


def _ranks(values: Floats) -> Floats:
    """Each row on the scale of `rank_merit`."""
    return average_ranks(values) / (values.shape[1] + 1) - 0.5


def _standardize(columns: Floats) -> Floats:
    centred = columns - columns.mean(0)
    deviations = centred.std(0)
    varies = deviations > 1e-9 * np.abs(columns).max(0)
    return centred / np.where(varies, deviations, np.inf)


def _outline(last: Floats, rise: Floats) -> Floats:
    """How high, how far apart and how steep each dataset's curves are, as quantiles."""
    return _ranks(np.array([last.mean(1), last.std(1), rise.mean(1)])).T
