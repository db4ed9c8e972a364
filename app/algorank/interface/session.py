"""One worker's handle on an active-testing session."""

import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Literal, Protocol
from uuid import UUID, uuid4

from algorank.contract.sessions import Best, NextTest, Published, SessionDetail, SessionStep
from algorank.interface.bodies import Body, given
from algorank.interface.heartbeat import Heartbeat

if TYPE_CHECKING:
    import pandas as pd

Action = Literal["results", "ask", "renew", "finish"]
RENEWALS_PER_LEASE = 3  # so that one may fail
TRIAL_COLUMNS = ["algorithm", "sample_size", "status", "score", "runtime", "worker", "finished_at"]
DETAIL_COLUMNS = ["fold_scores", "note"]  # shown where any result has them


class SessionHost(Protocol):
    """Where sessions are kept: on a server, or in an `Advisor`. Bodies are those of the routes."""

    def step(self, session: UUID, action: Action, body: Body) -> SessionStep: ...

    def details(self, session: UUID | str, worker: str | None = None) -> SessionDetail: ...

    def publish(self, session: UUID, body: Body) -> Published: ...


def new_worker_name() -> str:
    return f"python-{uuid4().hex[:12]}"


class Session:
    """One worker's handle on a session, from `start_session` or `join_session`.

    Iterating yields this worker's tests until the session ends, and waits while other workers hold
    the rest. `tell` the result of each:

        for test in session:
            session.tell(test.algorithm, cross_validate(test), sample_size=test.sample_size)

    While it holds a test, a thread renews the lease, so the test may take any time. The renewals
    end with the object, its client or its process, and the test is free `lease_seconds` later.

    Attributes
    ----------
    worker : this worker's name, to resume under
    step : the latest answer to this worker, with `state`, `stop_reason` and `warnings`
    """

    def __init__(self, host: SessionHost, step: SessionStep, worker: str) -> None:
        self._host = host
        self._heartbeat: Heartbeat | None = None
        self.worker = worker
        self.step = step
        self._keep_lease()

    @classmethod
    def join(cls, host: SessionHost, session: UUID | str, worker: str | None = None) -> "Session":
        """Become a worker of a session that `host` keeps."""
        worker = worker or new_worker_name()
        return cls(host, SessionStep(**dict(host.details(session, worker))), worker)

    @property
    def id(self) -> UUID:
        """The session's id, for `join_session`."""
        return self.step.id

    @property
    def next(self) -> NextTest | None:
        """The test that this worker holds, if any."""
        return self.step.next

    @property
    def best(self) -> Best | None:
        """The best result so far that meets the constraints."""
        return self.step.best

    def __iter__(self) -> Iterator[NextTest]:
        """This worker's tests until the session ends, waiting while others hold the rest."""
        while self.step.state != "finished":
            if self.step.next is None:
                time.sleep(self.step.retry_after or 0)
                self.ask()
                continue
            offered = self.step
            yield self.step.next
            if self.step is offered:
                raise RuntimeError("Call tell() for each test, with a status if it did not end.")

    def tell(
        self,
        algorithm: str | None = None,
        score: float | None = None,
        *,
        parameters: Mapping[str, Any] | None = None,
        metrics: Mapping[str, float | None] | None = None,
        fold_scores: Sequence[float] | None = None,
        note: str | None = None,
        runtime: float | None = None,
        status: str = "ok",
        sample_size: int | None = None,
        ask: bool = True,
        replace: bool = False,
    ) -> NextTest | None:
        """Post a result and get the next test.

        Parameters
        ----------
        algorithm, score : the test's name, and its value of the session's metric
        parameters : may stand for the name, also for a point of a space that was never asked for
        metrics : the values of the further metrics
        fold_scores : those behind `score`, which is by default their mean
        note : free text, such as where the model is stored
        runtime : the test's seconds on the clock
        status : a test that gave no score needs one: a failure such as "crash", "pruned" if it was
            stopped early as unpromising, "cancelled" to have it offered again, or "skipped" for an
            algorithm that this program cannot run
        sample_size : that of the test, if it ran on a sample
        ask : False takes no next test
        replace : corrects the result that stands
        """
        result = given(algorithm=algorithm, score=score, runtime=runtime, sample_size=sample_size)
        result |= given(parameters=parameters, metrics=metrics, fold_scores=fold_scores, note=note)
        return self._step("results", **result, status=status, ask=ask, replace=replace)

    def ask(self, *, space: Mapping[str, Any] | None = None) -> NextTest | None:
        """Lease a test, or renew the lease on this worker's.

        A session with `define_by_run` takes a `space` to choose this one test from.
        """
        return self._step("ask", **given(space=space))

    def refresh(self) -> None:
        """Bring `step` and `best` up to date with what other workers did. It takes no test."""
        self._step("renew")

    def finish(self) -> None:
        """End the session for all workers. It still accepts results."""
        self._step("finish")

    def details(self) -> SessionDetail:
        """All results and pending tests, of all workers, and the front."""
        return self._host.details(self.id)

    def trials(self) -> "pd.DataFrame":
        """The results of all workers in order of arrival.

        It has a `params_` column for each parameter, and a `metrics_` one for each further metric.
        """
        import pandas as pd

        results = self.details().results
        details = [name for name in DETAIL_COLUMNS if any(getattr(r, name) for r in results)]
        table = pd.DataFrame(list(map(dict, results)), columns=TRIAL_COLUMNS + details)
        parameters = pd.DataFrame([result.parameters for result in results]).add_prefix("params_")
        metrics = pd.DataFrame([result.metrics for result in results]).add_prefix("metrics_")
        numbers = {"sample_size": "Int64", "score": "float64", "runtime": "float64"}
        return table.astype(numbers).join(parameters).join(metrics)

    def publish(self, dataset: str | None = None, *, merge: bool = False) -> Published:
        """Add the results to the scenario's history. Again, it adds what is new or corrected."""
        return self._host.publish(self.id, given(dataset=dataset, merge=merge))

    def _step(self, action: Action, **body: Any) -> NextTest | None:
        self.step = self._host.step(self.id, action, {**body, "worker": self.worker})
        self._keep_lease()
        return self.next

    def _keep_lease(self) -> None:
        if self.next and not self._heartbeat:
            # A worker that resumes may find little of its lease left.
            left = (self.next.expires_at - datetime.now(UTC)).total_seconds()
            pause = self.step.lease_seconds / RENEWALS_PER_LEASE
            self._heartbeat = Heartbeat(self._renew, min(left / RENEWALS_PER_LEASE, pause), pause)
        elif self._heartbeat and not self.next:
            self._heartbeat.stop()
            self._heartbeat = None

    def _renew(self) -> None:
        self._host.step(self.id, "renew", {"worker": self.worker})
