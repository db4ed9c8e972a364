"""A group's next dataset, as particles: hypotheses of all its scores."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial
from math import ceil

import numpy as np

from algorank.core.arrays import Floats, Ints, Mask, known_mean
from algorank.core.groups import Timeline
from algorank.core.recurrence.constants import CONSTANTS, Constants
from algorank.core.recurrence.dynamics import learn_dynamics
from algorank.core.recurrence.kalman import Departures, Filtered, run_filter


@dataclass(frozen=True, eq=False)
class NextDataset:
    particles: Floats  # (c · n, m), in the scores' units: c rounds through the past datasets
    explained: float  # the share of a new dataset's variance that the group's past removes
    past: list[int]  # the group's rows that it rests on, earliest first
    recency: Floats  # how far each of those still holds; sums to 1

    def credit(self, weights: Floats) -> Floats:
        """The past datasets' (n,) weights, of which the share `explained` goes to the group's."""
        credited = (1 - self.explained) * weights
        credited[self.past] += self.explained * weights.sum() * self.recency
        return credited


class GroupForecaster:
    """From (n, m) scores without gaps, of which the `known` ones were measured.

    How hard a dataset is and which algorithms suit it may recur to different degrees. So a row's
    mean (its level) and the rest (its shape) are each followed by a filter of their own.
    """

    def __init__(
        self, timeline: Timeline, scores: Floats, known: Mask, constants: Constants = CONSTANTS
    ) -> None:
        self._timeline, self._constants = timeline, constants
        self._means = scores.mean(0)
        self._levels = (scores - self._means).mean(1, keepdims=True)
        n, m = scores.shape
        wanted = min(constants.particles, constants.particle_cells // m + 1)
        self._part = partial(_Part, timeline, np.tile(np.arange(n), ceil(wanted / n)), constants)
        self._shape = self._part(scores - self._means - self._levels, known, has_level=True)

    @property
    def predicts(self) -> bool:
        """False once the history shows that a group says nothing of which algorithms suit it."""
        return self._shape.doubt <= self._constants.most_doubt

    def forecast(self, group: str | None, time: datetime | None) -> NextDataset | None:
        """None for a group without a past, and where groups do not predict."""
        if not (past := self._timeline.past(group, time)) or not self.predicts:
            return None
        gap = self._timeline.gap(past[-1], time)
        shapes, explained = self._shape.particles(past[-1], gap)
        levels, _ = self._level.particles(past[-1], gap)
        return NextDataset(
            self._means + levels + shapes, explained, past, self._shape.recency(past)
        )

    @cached_property
    def _level(self) -> "_Part":
        """Gaps were filled without regard to groups, so the shape corrects a short row's level."""
        levels = self._levels + self._shape.offsets()
        return self._part(levels, np.ones(levels.shape, bool), has_level=False)


class _Part:
    """A particle is the forecast, plus a past dataset's forecast error at the new forecast's scale.

    Where that dataset broke with its group's past, the particle is the dataset itself: it stands
    for such a break. So do as many as there is `doubt` that groups mean anything.
    """

    def __init__(
        self,
        timeline: Timeline,
        sources: Ints,
        constants: Constants,
        values: Floats,
        known: Mask,
        has_level: bool,
    ) -> None:
        """`sources` has the past dataset of each particle."""
        self._timeline, self._sources, self._constants = timeline, sources, constants
        self._unit = float(np.sqrt(np.mean(values[known] ** 2))) or 1.0
        scaled = (values / self._unit).astype(np.float32)
        self._data = Departures(scaled, known, timeline.gaps, has_level)
        self._series = list(timeline.series.values())
        self._dynamics, self.doubt = learn_dynamics(self._data, self._series, constants)

    def particles(self, latest: int, gap: float) -> tuple[Floats, float]:
        """For the dataset that follows this row, with the share of the variance that is gone."""
        filtered, dynamics, breaks = self._filtered, self._dynamics, self._breaks[:, None]
        mean, variance = filtered.means[:, [latest]], filtered.variances[:, [latest]]
        mean = self._denoised(mean, float(variance.mean()))
        mean, variance = dynamics.advance(mean, variance, np.array([gap]))
        left = np.minimum(variance + 1 - dynamics.share, 1)[0]
        following = mean[0] + np.sqrt(left) * self._errors
        particles = following + breaks * (self._data.values[self._sources] - following)
        return self._unit * particles, float((1 - left.mean()) * (1 - breaks.mean()))

    def offsets(self) -> Floats:
        """Shape (n, 1): how far each row's known values lie above its group's state."""
        above = np.where(self._data.known, self._data.values - self._filtered.means[0], np.nan)
        return self._unit * known_mean(above, 1, default=0)[:, None]

    def recency(self, past: list[int]) -> Floats:
        lasted = self._dynamics.persistence.item() ** self._data.gaps[past[1:]]
        lasted *= 1 - self._filtered.changed[0, past[1:]]
        weights = np.append(np.cumprod(lasted[::-1])[::-1], 1)
        return weights / weights.sum()

    def _denoised(self, mean: Floats, variance: float) -> Floats:
        """A Wiener filter on the history's principal components, since noise fills the small ones.

        So like algorithms share what the group has shown, which the Kalman filter keeps apart.
        """
        if not 1 < mean.shape[-1] <= self._constants.most_denoised:
            return mean
        (sizes, directions), share = self._components, self._dynamics.share.item()
        signals = np.maximum(sizes - (1 - share), self._constants.least_signal * (1 - share))
        kept = signals / (signals * max(1 - variance / share, 0) + variance)
        return ((mean @ directions * np.minimum(kept, 1)) @ directions.T).astype(np.float32)

    @cached_property
    def _filtered(self) -> Filtered:
        alone = np.setdiff1d(np.arange(len(self._data.gaps)), np.concatenate(self._series))
        series = [*self._series, *alone[:, None].tolist()]
        return run_filter(self._data, series, self._dynamics, self._constants)

    @cached_property
    def _components(self) -> tuple[Floats, Floats]:
        values = self._data.values.astype(float)
        return np.linalg.eigh(values.T @ values / len(values))

    @cached_property
    def _errors(self) -> Floats:
        """Partly drawn afresh, as in a smoothed bootstrap: few errors show too little of a tail."""
        constants, errors = self._constants, self._filtered.errors[0, self._sources]
        is_first = self._timeline.previous[self._sources, None] < 0
        white = np.where(is_first, constants.first_white, constants.white)
        draws = np.random.default_rng(self._data.has_level).standard_normal(errors.shape)
        return (np.sqrt(1 - white) * errors + np.sqrt(white) * draws).astype(np.float32)

    @cached_property
    def _breaks(self) -> Floats:
        """For each particle, from 0 to 1. First datasets show none, so some are drawn to be one."""
        sources = self._sources
        draws = (np.random.default_rng(0).permutation(len(sources)) + 0.5) / len(sources)
        drawn = draws > 1 - self._dynamics.hazard.item()
        shown = self._filtered.changed[0, sources]
        breaks = np.where(self._timeline.previous[sources] < 0, drawn, shown)
        return np.where(draws < self.doubt, 1, breaks).astype(np.float32)
