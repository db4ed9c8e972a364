"""Runs a session's tests until a deadline, and keeps the best model so far."""

import time
from collections.abc import Callable
from dataclasses import replace
from math import inf
from typing import Any

from algorank.core.goal import Goal
from algorank.interface.session import Session
from algorank.processes import CallFailed
from algorank.records import Algorithm
from algorank.runner.evaluators import ProcessEvaluator
from algorank.runner.loop import SessionTrials, TrialSource, run_trials
from algorank.runner.trials import Measurement, Objective, Result, Trial

_SHORTEST_TEST = 0.05
_REFIT_MARGIN = 1.25  # most fits grow faster than their rows


class TimedSearch:
    """`follow` a session to run its tests. It may be left at any moment, by Ctrl-C too.

    With `refit`, each new best is fitted on all rows at once, so `model` is always ready and always
    belongs to `best`. All work ends by `deadline`, a time of `time.monotonic`. The best meets the
    constraints of `goal`.
    """

    def __init__(
        self,
        objective: Objective,
        evaluator: ProcessEvaluator,
        *,
        deadline: float = inf,
        refit: bool = True,
        goal: Goal | None = None,
    ) -> None:
        self._objective, self._evaluator, self._goal = objective, evaluator, goal
        self._deadline, self._refit = deadline, refit
        self.results: list[Result] = []
        self.refit_seconds = 0.0  # of `model`
        self._kept: tuple[Result, Any] | None = None

    @property
    def best(self) -> Result | None:
        return self._kept[0] if self._kept else None

    @property
    def model(self) -> Any:
        return self._kept[1] if self._kept else None

    @property
    def has_time(self) -> bool:
        return self._deadline - time.monotonic() > _SHORTEST_TEST

    def follow(self, session: Session, join: Callable[[], Session] | None = None) -> None:
        """Until the session or the time ends. The caller finishes the session."""
        self.run(SessionTrials(session, self.plan, join))
        if join:  # the last result may have been another worker's
            session.refresh()

    def run(self, source: TrialSource) -> None:
        run_trials(source, self._evaluator, self._record)

    def plan(self, algorithm: Algorithm, sample_size: int | None = None) -> Trial | None:
        """A trial that leaves time for one fit on all rows, or None if the time is up."""
        if not self.has_time:
            return None
        # The k folds together train on k − 1 times as many rows as that fit.
        refit_share = _REFIT_MARGIN / max(len(self._objective.splits) - 1, 1)
        now = time.monotonic()
        deadline = now + (self._deadline - now) / (1 + refit_share)
        return Trial(self._objective, algorithm, sample_size, deadline=deadline)

    def _record(self, trial: Trial, measurement: Measurement) -> None:
        result = Result(trial.algorithm, trial.sample_size, measurement)
        if self._improves(result):
            try:
                self._kept = result, self._fit(trial.algorithm) if self._refit else None
            except CallFailed as failure:
                error = f"could not be fitted on all rows: {failure.message}"
                result = result._replace(measurement=replace(measurement, error=error))
        self.results.append(result)

    def _fit(self, algorithm: Algorithm) -> Any:
        started = time.monotonic()
        model = self._evaluator.fit(self._objective, algorithm, self._deadline).result()
        self.refit_seconds = time.monotonic() - started
        return model

    def _improves(self, result: Result) -> bool:
        score = result.measurement.score
        if score is None or result.sample_size is not None:
            return False
        if self._goal and not result.measurement.meets(self._goal):
            return False
        best = self.best.measurement.score if self.best else None
        return best is None or score > best
