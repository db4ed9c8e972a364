"""Retrieve the past learning curves nearest to partial ones, and adapt them (§5.4.2)."""

from collections.abc import Iterable
from functools import cached_property
from typing import TypeVar

import numpy as np
from pydantic import Field

from algorank.core.arrays import Floats, Ints, known_mean
from algorank.core.curves.base import SampleMethod, SampleSize
from algorank.core.curves.samples import Samples
from algorank.core.curves.table import CurveTable
from algorank.core.history import MAX_SCORE, History
from algorank.core.method import Options
from algorank.core.query import Pick, Search
from algorank.core.scales import log_seconds
from algorank.errors import MissingData


class MatchingOptions(Options):
    k: int = Field(5, ge=1, le=1000, description="How many of the nearest curves count.")
    adapt: bool = Field(True, description="Scale each past curve onto the new one (eq. 5.8).")
    sample_sizes: tuple[SampleSize, ...] = Field(
        (91, 128, 181),
        min_length=1,
        max_length=20,
        description="The samples that a session asks of every candidate.",
    )


MatchingOptionsT = TypeVar("MatchingOptionsT", bound=MatchingOptions)


class MatchingMethod(SampleMethod[MatchingOptionsT]):
    @cached_property
    def table(self) -> CurveTable:
        return CurveTable(self.history)

    def wanted_samples(self, search: Search) -> Iterable[Pick]:
        return self.missing_samples(search, self.usual_order, self.options.sample_sizes)


def require_curves(method: str, history: History) -> None:
    if not len(history.curves):
        raise MissingData(
            f"{method} needs past learning curves. Add results with a sample_size beside the "
            "full ones, or use best_on_sample or successive_halving."
        )


class Matches:
    """Matrices have a row per past dataset and a column per algorithm of `samples.algorithms`.

    Past curves are read at `rows`, the new dataset's size, or at their end if that comes first or
    the size is unknown. An algorithm without any past curve is expected to stay as it is.
    """

    def __init__(
        self, table: CurveTable, samples: Samples, rows: int | None, options: MatchingOptions
    ) -> None:
        self._table, self._samples, self._options = table, samples, options
        self._target = (samples.algorithms, np.full(len(samples.algorithms), rows or np.inf))
        past = table.scores(samples.algorithm, samples.size, hold_ends=True)
        forecasts = table.scores(*self._target, hold_ends=True)
        if options.adapt:
            forecasts = np.clip(forecasts * _scale(past, samples), -MAX_SCORE, MAX_SCORE)
        distances = samples.total((past - samples.score) ** 2)  # eq. 5.7, with squares
        unmatched = np.isnan(distances).all(0)
        self.distances = np.where(unmatched, 0.0, distances)
        self.forecasts = np.where(unmatched, samples.last(samples.score), forecasts)

    def expected(self) -> Floats:
        """Each algorithm's mean forecast over its own k nearest curves."""
        nearest = self._nearest(self.distances)
        return known_mean(np.take_along_axis(self.forecasts, nearest, 0), 0)

    def leads(self, values: Floats, column: int) -> Floats:
        """Shape (k, algorithms): each one's value less that of `column`; NaN where unknown.

        The datasets are those nearest on the two curves together (eq. 5.6).
        """
        nearest = self._nearest(self.distances + self.distances[:, [column]])
        return np.take_along_axis(values, nearest, 0) - values[nearest, column]

    def log_runtimes(self) -> Floats:
        """Of the full tests. Adaptation shifts them onto the runtimes of the samples."""
        samples = self._samples
        logs = self._table.log_runtimes(*self._target, hold_ends=True)
        if not self._options.adapt:
            return logs
        past = self._table.log_runtimes(samples.algorithm, samples.size, hold_ends=True)
        shifts = samples.last(log_seconds(samples.runtime) - past)
        return logs + np.nan_to_num(shifts)

    def _nearest(self, distances: Floats) -> Ints:
        return np.argsort(distances, axis=0, kind="stable")[: self._options.k]  # NaN sorts last


def _scale(past: Floats, samples: Samples) -> Floats:
    """Eq. 5.8, with the sample size as the weight. It never turns a curve upside down."""
    weights = samples.size.astype(np.float64) ** 2
    cross, square = samples.total(past * samples.score * weights), samples.total(past**2 * weights)
    return np.divide(cross, square, out=np.ones_like(cross), where=(square > 0) & (cross >= 0))
