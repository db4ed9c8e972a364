"""How `auto` leans on the past of the new dataset's group."""

from dataclasses import replace
from datetime import datetime
from functools import cached_property, lru_cache

import numpy as np

from algorank.core.auto.policy import Policy
from algorank.core.groups import Timeline
from algorank.core.history import History
from algorank.core.method import Prediction
from algorank.core.query import Query
from algorank.core.recurrence.constants import CONSTANTS
from algorank.core.recurrence.forecast import GroupForecaster, NextDataset
from algorank.core.recurrence.recognition import GroupRecogniser
from algorank.core.score_forecast import TAIL

KEPT_CELLS, MOST_KEPT = 2_000_000, 64  # of the particles of the groups that were last asked about


class GroupPast:
    """For a known group, the particles are those of `GroupForecaster`, and all else is as usual.

    For a new group, and where groups do not predict, it changes nothing.
    """

    def __init__(self, history: History, policy: Policy) -> None:
        self._history, self._policy = history, policy
        self._timeline = Timeline(history.datasets)
        self._recurs = bool((self._timeline.previous >= 0).any())
        n, m = history.scores.shape
        kept = min(KEPT_CELLS // (max(n, CONSTANTS.particles) * m) + 1, MOST_KEPT)
        self._next = lru_cache(kept)(self._forecast)
        self._policies = lru_cache(kept)(self._policy_for)

    def to_learn_from(self) -> History:
        """Without groups if they mean nothing: holding them out whole would only waste datasets."""
        if not self._recurs or self._forecaster.predicts:
            return self._history
        datasets = tuple(replace(each, group=None) for each in self._history.datasets)
        return replace(self._history, datasets=datasets)

    def group_of(self, query: Query) -> str | None:
        """The known group to lean on, if any.

        Until a group has recurred, the scores cannot show whether groups predict. A group is then
        taken at its word, unless the dataset's metafeatures are unlike those of its past.
        """
        if query.group is None:
            return self._recogniser.group_of(query.vector(self._history)) if self._recurs else None
        if (rows := self._timeline.series.get(query.group)) is None:
            return None
        if not self._recurs and self._recogniser.contradicts(query.vector(self._history), rows):
            return None
        return query.group

    def policy(self, group: str | None, time: datetime | None) -> Policy:
        return self._policies(group, time) if group is not None else self._policy

    def refine(self, usual: Prediction, query: Query) -> Prediction:
        """Ranks by the particles' mean. The `usual` order counts for what that leaves open."""
        group = self.group_of(query)
        if group is None or not (coming := self._next(group, query.time)):
            return usual
        scores, particles = self._policy.scores, coming.particles
        means, by_usual_order = scores.warped.mean(0), np.empty(particles.shape[1])
        by_usual_order[np.argsort(-usual.merit, kind="stable")] = np.sort(means)[::-1]
        particles = particles + (1 - coming.explained) * (by_usual_order - means)
        merit = particles.mean(0, dtype=np.float64)
        n = len(scores.warped)
        weights = np.full(n, 1 / n) if usual.dataset_weights is None else usual.dataset_weights
        reasons = [_reason(group, query, coming), *usual.reasons]
        ranked = Prediction(merit, dataset_weights=coming.credit(weights), reasons=reasons)
        if self._history.failure_score is not None and self._history.failed.any():
            return ranked  # the particles hold penalties, which are no scores to expect
        low, high = scores.warping.unwarp(np.quantile(particles, [TAIL, 1 - TAIL], axis=0))
        expected = np.clip(scores.warping.unwarp(merit), low, high)
        return replace(ranked, expected=expected, low=low, high=high)

    def _forecast(self, group: str, time: datetime | None) -> NextDataset | None:
        return self._forecaster.forecast(group, time)

    def _policy_for(self, group: str, time: datetime | None) -> Policy:
        coming = self._next(group, time)
        return self._policy.with_particles(coming.particles) if coming else self._policy

    @cached_property
    def _forecaster(self) -> GroupForecaster:
        return GroupForecaster(self._timeline, self._policy.scores.warped, self._history.known)

    @cached_property
    def _recogniser(self) -> GroupRecogniser:
        return GroupRecogniser(self._history)


def _reason(group: str, query: Query, coming: NextDataset) -> str:
    known = "" if query.group else "The metafeatures are those of a known group. "
    return (
        f"{known}It leans on the past of {group!r}, which by the history explains "
        f"{coming.explained:.0%} of how a dataset differs from the usual one."
    )
