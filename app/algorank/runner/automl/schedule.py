"""What a search runs next, and for how long.

It explores first: the session's tests, and then new settings for the leaders. If those ran on a
sample, the leaders grow to as many rows as the time pays for. Last, the ensemble's members are
fitted on all rows, for which the earlier stages leave time.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from math import inf
from statistics import median

from algorank.interface.session import Session
from algorank.processes import CallFailed
from algorank.records import Algorithm
from algorank.runner.automl.final_model import for_all_rows
from algorank.runner.automl.leaderboard import Candidate, Leaderboard
from algorank.runner.automl.race import Race
from algorank.runner.automl.tuning import Tuner
from algorank.runner.evaluators import ProcessEvaluator
from algorank.runner.loop import FixedTrials, SessionTrials, run_trials
from algorank.runner.trials import Measurement, Trial

# Shares of the time that there is at the start.
_ONE_TEST, _FINAL_FITS, _TESTS_ON_SAMPLES = 0.2, 0.4, 0.35
_GRACE = 0.04  # for work that is nearly done when its time is up
_SHORTEST_TEST, _SHORTEST_SHARE_OF_USUAL = 0.05, 0.4
_FITTING_SHARE = 0.8  # of a test's time; predicting takes the rest
_COST_EXPONENT = 1.2  # a fit's seconds grow as this power of its rows
_THREADS_EXPONENT = 0.6  # and fall as this power of its threads
_LARGER_MODEL = 2  # times as long to predict, once it has grown
_LEAST_GROWTH, _MOST_GROWTH = 1.5, 8
_WEIGHT_WORTH_WAITING_FOR = 0.09
_SECONDS_PER_BYTE = 2e-8  # to open a model's pickle, and to save it again


class Schedule:
    """Plans to end by `deadline`, a time of `time.monotonic`. It may be left at any moment."""

    def __init__(
        self,
        race: Race,
        board: Leaderboard,
        evaluator: ProcessEvaluator,
        sample_size: int | None,
        deadline: float,
        time_limit: float,
    ) -> None:
        self._race, self._board, self._evaluator = race, board, evaluator
        self._sample_size, self._deadline, self._time_limit = sample_size, deadline, time_limit
        self._seconds = deadline - time.monotonic()
        self._grace = _GRACE * self._seconds
        self._tuner = Tuner(race, board)
        self._session: SessionTrials | None = None
        self._tuned: set[Trial] = set()
        self.running: list[Trial] = []
        self.stage = "testing"
        self.ran_out_of_time = False
        self.refitted: dict[Candidate, object] = {}

    def explore(self, session: Session, join: Callable[[], Session]) -> None:
        self._session = SessionTrials(session, self._plan, join)
        run_trials(self, self._evaluator, self._record)

    def ask(self) -> Trial | None:
        if self._session and (trial := self._session.ask()):
            return trial
        self.ran_out_of_time |= bool(self._session and self._session.ran_out_of_time)
        if self._test_seconds() is None or not (algorithm := self._tuner.propose()):
            return None
        if trial := self._plan(algorithm, None):
            self._tuned.add(trial)
        return trial

    def tell(self, trial: Trial, measurement: Measurement) -> None:
        if trial in self._tuned:
            self._tuned.remove(trial)
            self._tuner.tell(trial.algorithm, measurement)
        elif self._session:
            self._session.tell(trial, self._board.results[-1].measurement)

    def grow(self) -> None:
        """One test at a time, on all cores."""
        self.stage, tried = "growing the samples", set[Candidate]()
        while self._sample_size and (trial := self._larger_test(tried)):
            self.running.append(trial)
            run_trials(FixedTrials([trial]), self._evaluator, self._record)

    def refit(self) -> None:
        """The weightiest members first, as far as the time goes."""
        self.stage, fits = "fitting on all rows", {}
        free_at = [time.monotonic()] * self._evaluator.workers
        for member in self._board.members:
            end = min(free_at) + self._refit_seconds(member)
            if end <= self._end:
                free_at[free_at.index(min(free_at))] = end
                algorithm = for_all_rows(member, self._growth(member))
                fits[member] = self._evaluator.fit(
                    self._race, algorithm, self._deadline + self._grace
                )
        for member, fit in fits.items():
            if not isinstance(fit.exception(), CallFailed):  # then the folds' models stand in
                self.refitted[member] = fit.result()

    def rows_fitted(self, member: Candidate) -> int:
        """Fold models together have seen every row, unless there is just one."""
        is_bagged = self._board.bags and sum(fold.model is not None for fold in member.folds) > 1
        return len(self._race.y) if member in self.refitted or is_bagged else self._rows(member)

    @property
    def _end(self) -> float:
        return self._deadline - _SECONDS_PER_BYTE * sum(m.nbytes for m in self._board.members)

    def _record(self, trial: Trial, measurement: Measurement) -> None:
        self.running.remove(trial)
        self.ran_out_of_time |= measurement.status == "cancelled"
        self._board.add(trial.algorithm, trial.sample_size, measurement)

    def _plan(self, algorithm: Algorithm, sample_size: int | None) -> Trial | None:
        if (seconds := self._test_seconds()) is None:
            return None
        deadline = max(self._exploring_ends(), time.monotonic() + seconds)
        trial = self._trial(algorithm, sample_size or self._sample_size, seconds, deadline)
        self.running.append(trial)
        return trial

    def _test_seconds(self) -> float | None:
        """What the next test should take, or None if no useful one would end in time."""
        left = self._exploring_ends() - time.monotonic()
        if not self._sample_size:  # the test may bring a member, which needs its own final fit
            left /= 1 + 0.7 / len(self._race.splits)
        runtimes = [member.result.measurement.runtime for member in self._board.members]
        if left < max(_SHORTEST_TEST, _SHORTEST_SHARE_OF_USUAL * median(runtimes or [0])):
            self.ran_out_of_time = True
            return None
        share = _ONE_TEST * min(self._evaluator.workers, 2) / (2 if self._sample_size else 1)
        return min(left, share * self._seconds, self._time_limit)

    def _exploring_ends(self) -> float:
        if not self._board.members:
            return self._deadline
        if self._sample_size:
            return self._deadline - (1 - _TESTS_ON_SAMPLES) * self._seconds
        members = self._board.members.items()
        fits = [
            self._refit_seconds(m) for m, weight in members if weight > _WEIGHT_WORTH_WAITING_FOR
        ]
        needed = max(sum(fits) / self._evaluator.workers, *fits, 0)
        return self._end - min(needed, _FINAL_FITS * self._seconds)

    def _larger_test(self, tried: set[Candidate]) -> Trial | None:
        """Of the weightiest member that can grow, or else of the best other candidate."""
        board, left, most = self._board, self._end - time.monotonic(), len(self._race.splits[0][0])
        threads = self._evaluator.workers
        for leader in [*board.members, *sorted(board.candidates, key=lambda each: each.loss)]:
            rows, predicting = self._rows(leader), leader.folds[0].score_seconds
            seconds = max(left - _LARGER_MODEL * predicting, 0)
            work = _FITTING_SHARE * seconds * threads**_THREADS_EXPONENT / leader.fit_seconds
            size = int(min(most, rows * work ** (1 / _COST_EXPONENT)))
            if size > _MOST_GROWTH**2 * rows / 2:  # too far to forecast in one step
                size = _MOST_GROWTH * rows
            if leader not in tried and size >= _LEAST_GROWTH * rows:
                tried.add(leader)
                sample_size = size if size < most else None
                trial = self._trial(leader.algorithm, sample_size, seconds, self._end)
                return replace(trial, time_limit=inf, options={**trial.options, "threads": threads})
        return None

    def _trial(
        self, algorithm: Algorithm, sample_size: int | None, seconds: float, deadline: float
    ) -> Trial:
        folds = self._race.fold_count(sample_size)
        options = {
            "fit_seconds": _FITTING_SHARE * seconds / folds,
            "rival": self._board.rival() if folds > 1 else None,
            "times_predictions": self._board.predict_seconds < inf,
        }
        return Trial(
            self._race, algorithm, sample_size, self._time_limit, deadline + self._grace, options
        )

    def _rows(self, candidate: Candidate) -> int:
        return candidate.result.sample_size or len(self._race.splits[0][0])

    def _growth(self, candidate: Candidate) -> float:
        return len(self._race.y) / self._rows(candidate)

    def _refit_seconds(self, candidate: Candidate) -> float:
        return candidate.fit_seconds * self._growth(candidate) ** _COST_EXPONENT
