"""The one loop of tests: take a trial from a source, evaluate it, and report the result."""

from collections.abc import Callable, Collection, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Protocol

from algorank.interface.session import Session
from algorank.records import Algorithm
from algorank.runner.trials import Measurement, Trial


class TrialSource(Protocol):
    def ask(self) -> Trial | None:
        """None if there is no trial for now. The next result may bring more."""

    def tell(self, trial: Trial, measurement: Measurement, /) -> None: ...


class Evaluator(Protocol):
    @property
    def workers(self) -> int:
        """How many trials it should have at once."""

    def submit(self, trial: Trial) -> Future[Measurement]:
        """Whatever the algorithm does, there is a measurement."""

    def wait(self, running: Collection[Future[Measurement]]) -> None:
        """Until one of them is done."""
        wait(running, return_when=FIRST_COMPLETED)


def run_trials(
    source: TrialSource, evaluator: Evaluator, report: Callable[[Trial, Measurement], None]
) -> None:
    """Until the source has no more. `report` hears first, so a source that fails loses nothing."""
    running: dict[Future[Measurement], Trial] = {}
    while True:
        while len(running) < evaluator.workers and (trial := source.ask()):
            running[evaluator.submit(trial)] = trial
        if not running:
            return
        evaluator.wait(running)
        # One at a time, so that a test which a result brings is taken up at once.
        ended = next(future for future in running if future.done())
        trial, measurement = running.pop(ended), ended.result()
        report(trial, measurement)
        source.tell(trial, measurement)


class FixedTrials:
    """Trials that no result changes. Each is drawn only when a worker is free for it."""

    def __init__(self, trials: Iterable[Trial]) -> None:
        self._trials = iter(trials)

    def ask(self) -> Trial | None:
        return next(self._trials, None)

    def tell(self, trial: Trial, measurement: Measurement) -> None:
        pass


class SessionTrials:
    """The tests that a session asks for, made into trials by `plan` until that gives None.

    A worker of a session holds one test, so running several at once takes `join`, which adds one.
    """

    def __init__(
        self,
        session: Session,
        plan: Callable[[Algorithm, int | None], Trial | None],
        join: Callable[[], Session] | None = None,
    ) -> None:
        self._plan, self._join = plan, join
        self._idle = [session]
        self._busy: dict[Trial, tuple[Session, int | None]] = {}

    @property
    def ran_out_of_time(self) -> bool:
        return any(worker.step.stop_reason == "wall_seconds" for worker in self._idle)

    def ask(self) -> Trial | None:
        if not self._idle and self._join:
            self._idle.append(self._join())
        if not self._idle:
            return None
        worker = self._idle[-1]
        if worker.step.state == "finished" or not (test := worker.next or worker.ask()):
            return None
        algorithm = Algorithm(test.algorithm, parameters=test.parameters, estimator=test.estimator)
        if trial := self._plan(algorithm, test.sample_size):
            self._busy[trial] = self._idle.pop(), test.sample_size
        return trial

    def tell(self, trial: Trial, measurement: Measurement) -> None:
        (worker, sample_size), name = self._busy.pop(trial), trial.algorithm.name
        self._idle.append(worker)
        if measurement.status == "cancelled" or measurement.refusal:
            # Neither counts against the algorithm, and a cancelled test would come straight back.
            worker.tell(name, status="skipped")
            return
        worker.tell(
            name,
            measurement.score_in(worker.step.direction),
            metrics=measurement.metrics or None,
            fold_scores=measurement.fold_scores_in(worker.step.direction),
            runtime=measurement.runtime,
            status=measurement.status,
            sample_size=sample_size,
        )
