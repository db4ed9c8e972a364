"""A prior for the next study of a group that has past ones."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

import numpy as np

from algorank.core.arrays import Floats, Ints
from algorank.core.groups import Timeline
from algorank.core.learners.gaussian_process import whitener
from algorank.core.recurrence.constants import Constants as RecurrenceConstants
from algorank.core.recurrence.forecast import GroupForecaster, NextDataset
from algorank.core.spaces.constants import Constants
from algorank.core.spaces.prior import Prior, leading_components
from algorank.records import Dataset

# A belief adds a smooth process of its own to each particle, so they need no smoothing.
UNSMOOTHED = RecurrenceConstants(particles=1, white=0, first_white=0)
RIDGE = 1e-3


class GroupPriors:
    """The studies' functions at the landmarks are a matrix of scores, as for listed algorithms.

    The particles of `GroupForecaster` then take the studies' places. `datasets` and the numbers
    of `trials` are those of the `usual` prior's studies.
    """

    def __init__(
        self, usual: Prior, datasets: Sequence[Dataset], trials: Ints, constants: Constants
    ) -> None:
        self.usual, self.timeline = usual, Timeline(datasets)
        self._trials, self._constants = trials, constants

    def next_study(self, group: str, time: datetime | None) -> tuple[Prior, NextDataset | None]:
        """The usual prior for a new group, and where groups do not predict."""
        usual = self.usual
        if group not in self.timeline.series or not (
            coming := self._forecaster.forecast(group, time)
        ):
            return usual, None
        levels = coming.particles.mean(1) - usual.at_landmarks().mean()
        weights = self._inverse @ (coming.particles - levels[:, None]).T
        mean = weights.mean(1)
        deviations = weights - mean[:, None]
        values = usual.basis(usual.landmarks) @ deviations
        components = self._inverse @ leading_components(values, usual.kernel, self._constants)
        parts = (each.astype(np.float32) for each in (mean, deviations, components))
        return Prior(usual.kernel, levels, usual.landmarks, *parts), coming

    @cached_property
    def _forecaster(self) -> GroupForecaster:
        """The function of a short study is mostly borrowed, so it counts as filled in."""
        scores = self.usual.levels[:, None] + self.usual.at_landmarks()
        is_long = self._trials >= min(self._constants.telling_trials, self._trials.max())
        known = np.broadcast_to(is_long[:, None], scores.shape)
        return GroupForecaster(self.timeline, scores, known, UNSMOOTHED)

    @cached_property
    def _inverse(self) -> Floats:
        """From a function's values at the landmarks to its weights."""
        kernel = self.usual.basis(self.usual.landmarks).astype(float)
        white = whitener(kernel + RIDGE * np.eye(len(kernel)))
        return white.T @ white
