"""Runs the tests that a session asks for, and keeps the best pipeline so far."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import inf
from typing import Any

from sklearn.pipeline import Pipeline

from algorank.client.session import Session
from algorank.errors import InvalidInput
from algorank.records import Direction
from algorank.runner.child_process import CallFailed
from algorank.runner.tester import LocalTester, Measurement, Tester

_SHORTEST_TEST = 0.05
_REFIT_MARGIN = 1.25  # most fits grow faster than their rows


@dataclass(frozen=True)
class Attempt:
    algorithm: str
    parameters: Mapping[str, Any]
    estimator: Mapping[str, Any]
    sample_size: int | None
    measurement: Measurement  # its scores are the scorer's, so higher is better

    def score(self, direction: Direction) -> float | None:
        """The score as a scenario with this direction states it."""
        score = self.measurement.score
        return score if score is None or direction == "maximize" else -score

    @property
    def refusal(self) -> str | None:
        """Why the estimator was not even built, such as a class that is not allowed."""
        return self.measurement.error if self.measurement.status == "not_applicable" else None


class PipelineSearch:
    """`follow` a session to run its tests. It may be left at any moment, by Ctrl-C too.

    Each new best is fitted on all rows at once, so `pipeline` is always ready and always belongs
    to `best`. All work ends by `deadline`, a time of `time.monotonic`, and no test takes over
    `time_limit` seconds.
    """

    def __init__(
        self,
        tester: Tester | LocalTester,
        *,
        deadline: float = inf,
        time_limit: float = inf,
    ) -> None:
        assert tester.validation, "load a validation first"
        self._tester, self._validation = tester, tester.validation
        self._deadline, self._time_limit = deadline, time_limit
        self.attempts: list[Attempt] = []
        self._kept: tuple[Attempt, Pipeline] | None = None

    @property
    def best(self) -> Attempt | None:
        return self._kept[0] if self._kept else None

    @property
    def pipeline(self) -> Pipeline | None:
        return self._kept[1] if self._kept else None

    @property
    def has_time(self) -> bool:
        return self._deadline - time.monotonic() > _SHORTEST_TEST

    def follow(self, session: Session) -> Iterator[Attempt]:
        """Run the session's tests until it or the time ends. The caller finishes the session."""
        worker = session.worker
        while session.next and self.has_time:
            test = session.next
            attempt = self.attempt(
                test.algorithm, test.estimator, test.sample_size, test.parameters
            )
            yield attempt
            measurement = attempt.measurement
            if measurement.status == "cancelled" or attempt.refusal:
                # Neither counts against the algorithm, and a freed test would come straight back.
                # So it stays leased, and the search goes on under another name.
                session.worker = f"{worker}-{len(self.attempts)}"
                session.ask()
                continue
            session.tell(
                attempt.algorithm,
                attempt.score(session.step.direction),
                runtime=measurement.runtime,
                status=measurement.status,
                sample_size=attempt.sample_size,
            )

    def attempt(
        self,
        algorithm: str,
        estimator: Mapping[str, Any] | None,
        sample_size: int | None = None,
        parameters: Mapping[str, Any] | None = None,
    ) -> Attempt:
        measurement = self._run(estimator, sample_size)
        attempt = Attempt(algorithm, parameters or {}, estimator or {}, sample_size, measurement)
        if self._improves(attempt):
            try:
                self._kept = attempt, self._tester.fit(attempt.estimator, self._deadline)
            except CallFailed as failure:
                error = f"could not be fitted on all rows: {failure.message}"
                attempt = replace(attempt, measurement=replace(attempt.measurement, error=error))
        self.attempts.append(attempt)
        return attempt

    def _run(self, estimator: Mapping[str, Any] | None, sample_size: int | None) -> Measurement:
        if estimator is None:
            return Measurement("not_applicable", 0, error="It has no estimator description.")
        try:
            self._validation.pipeline(estimator)
        except InvalidInput as refusal:
            return Measurement("not_applicable", 0, error=str(refusal))
        # Leave time for one fit on all rows. The k folds together train on k − 1 times as many.
        folds = len(self._validation.splits)
        refit_share = _REFIT_MARGIN / max(folds - 1, 1)
        now = time.monotonic()
        deadline = now + (self._deadline - now) / (1 + refit_share)
        return self._tester.test(
            estimator, sample_size, seconds=self._time_limit, deadline=deadline
        )

    def _improves(self, attempt: Attempt) -> bool:
        score = attempt.measurement.score
        if score is None or attempt.sample_size is not None:
            return False
        best = self.best.measurement.score if self.best else None
        return best is None or score > best
