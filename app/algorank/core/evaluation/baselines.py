"""The two ends of every comparison: the single best algorithm, and an oracle."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from scipy.stats import rankdata

from algorank.core.arrays import Floats
from algorank.core.evaluation.recording import Recording
from algorank.core.evaluation.replay import Step, Trace
from algorank.core.learners.imputation import additive_effects
from algorank.core.method import Method, Options, Prediction, Proposal
from algorank.core.query import Pick, Query


class SingleBest(Method[Options]):
    """Orders the algorithms by their mean training score."""

    @cached_property
    def _merit(self) -> Floats:
        """Missing a hard dataset does not raise an algorithm's mean."""
        _, means = additive_effects(self.history.scores)
        return rankdata(np.where(self.history.known.any(0), means, -np.inf))

    def predict(self, query: Query) -> Prediction:
        return Prediction(self._merit)


def oracle_ranking(recording: Recording) -> Prediction:
    return Prediction(-np.nan_to_num(recording.ranks, nan=len(recording.ranks)))


def oracle_by_tests(recording: Recording) -> Trace:
    return _at_once(recording, [int(np.nanargmin(recording.ranks))])


def oracle_by_time(recording: Recording) -> Trace:
    """At any time it has the best test that could have ended by then."""
    columns = np.flatnonzero(recording.candidates)
    columns = columns[np.argsort(recording.durations[columns], kind="stable")]
    losses = recording.losses[columns]
    beats_all_faster = losses < np.minimum.accumulate([np.inf, *losses[:-1]])
    return _at_once(recording, columns[beats_all_faster].tolist())


def _at_once(recording: Recording, algorithms: Iterable[int]) -> Trace:
    """The session in which these tests, given fastest first, all start at time zero."""
    picks = [Pick(algorithm) for algorithm in algorithms]
    steps = (
        Step(Proposal(pick), recording.outcome(pick), recording.durations[pick.algorithm])
        for pick in picks
    )
    return Trace(recording, tuple(steps))
