"""Runs a session's tests: through joblib, or in children where they must end by a deadline."""

import time
from functools import partial
from math import ceil, inf
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.utils.parallel import Parallel

from algorank.core.goal import Goal
from algorank.errors import InvalidInput, quote_names
from algorank.integrations.sklearn.callbacks import Step
from algorank.integrations.sklearn.timed_search import TimedSearch
from algorank.integrations.sklearn.validation import BatchEvaluator, CrossValidation
from algorank.interface.recommender import Recommender
from algorank.interface.session import Session
from algorank.runner.evaluators import ProcessEvaluator
from algorank.runner.loop import SessionTrials, run_trials
from algorank.runner.trials import Measurement, Result, Trial


class SessionRun:
    """Finishes the session when it is left."""

    def __init__(
        self,
        recommender: Recommender,
        session: Session,
        validation: CrossValidation,
        goal: Goal,
        *,
        in_space: bool,
    ) -> None:
        self.validation, self.goal = validation, goal
        self._session, self._join = session, partial(recommender.join_session, session.id)
        self._in_space = in_space
        self._results: list[Result] = []
        self._refitting: TimedSearch | None = None  # which has fitted its best on all rows already

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._session.finish()

    @property
    def results(self) -> list[Result]:
        """Of the tests on all rows that had time to end."""
        ended = (each for each in self._results if each.measurement.status != "cancelled")
        return [each for each in ended if each.sample_size is None]

    def with_joblib(self, n_jobs: int | None, pre_dispatch: int | str, step: Step) -> None:
        size = ceil(effective_n_jobs(n_jobs) / len(self.validation.splits))
        trials = SessionTrials(self._session, partial(Trial, self.validation), self._join)
        with Parallel(n_jobs=n_jobs, pre_dispatch=pre_dispatch) as parallel:
            run_trials(trials, BatchEvaluator(self.validation, parallel, size, step), self._record)

    def in_children(self, n_jobs: int | None, deadline: float, refit: bool) -> None:
        """Only a child process can be stopped in the middle of a fit."""
        with ProcessEvaluator(effective_n_jobs(n_jobs)) as evaluator:
            search = TimedSearch(
                self.validation, evaluator, deadline=deadline, refit=refit, goal=self.goal
            )
            search.follow(self._session, self._join)
        self._results, self._refitting = search.results, search if refit else None

    def best_index(self, ranks: np.ndarray) -> int:
        """In `results`, which have these ranks."""
        results = self.results
        if self.goal.constraints:
            allowed = [result.measurement.meets(self.goal) for result in results]
            if not any(allowed):
                raise InvalidInput(
                    f"None of the {len(results)} candidates met the constraints on "
                    f"{quote_names(self.goal.constraints)}; `cv_results_` has their figures. "
                    "Loosen the constraints, or test more."
                )
            ranks = np.where(allowed, ranks, inf)
        if self._refitting is None:
            return int(ranks.argmin())
        if self._refitting.best is None:
            raise InvalidInput(f"The best {results[ranks.argmin()].measurement.error}.")
        return results.index(self._refitting.best)  # a better one may have failed on all rows

    def refit(self, index: int, step: Step) -> tuple[Any, float]:
        """The model on all rows, and the seconds that it took."""
        if self._refitting:
            return self._refitting.model, self._refitting.refit_seconds
        candidate = self.validation.configuration(self.results[index].algorithm)
        started = time.monotonic()
        return self.validation.fit(candidate, step), time.monotonic() - started

    def _record(self, trial: Trial, measurement: Measurement) -> None:
        # A skipped point costs no budget, and a space never runs out of them.
        if self._in_space and measurement.refusal:
            raise InvalidInput(
                f"The scenario's space does not suit the estimator. {measurement.refusal} "
                "Pass param_distributions to search another."
            )
        self._results.append(Result(trial.algorithm, trial.sample_size, measurement))
