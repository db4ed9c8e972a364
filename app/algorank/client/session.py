"""One worker's handle on an active-testing session."""

import time
from collections.abc import Iterator
from typing import Any
from uuid import UUID

from algorank.client.transport import Transport, given
from algorank.contract.sessions import Best, NextTest, Published, SessionDetail, SessionStep


class Session:
    """Iterate over it for tests, and `tell` each result:

    for test in session:
        session.tell(test.algorithm, cross_validate(test), sample_size=test.sample_size)
    """

    def __init__(self, transport: Transport, step: SessionStep, worker: str) -> None:
        self._transport = transport
        self.step = step  # the server's latest answer
        self.worker = worker

    @property
    def id(self) -> UUID:
        return self.step.id

    @property
    def next(self) -> NextTest | None:
        return self.step.next

    @property
    def best(self) -> Best | None:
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
        algorithm: str,
        score: float | None = None,
        *,
        runtime: float | None = None,
        status: str = "ok",
        sample_size: int | None = None,
        ask: bool = True,
        replace: bool = False,
    ) -> NextTest | None:
        """Post a result and get the next test."""
        result = given(algorithm=algorithm, score=score, runtime=runtime, sample_size=sample_size)
        return self._step("results", **result, status=status, ask=ask, replace=replace)

    def ask(self) -> NextTest | None:
        """Lease a test, or renew the lease on this worker's."""
        return self._step("ask")

    def finish(self) -> None:
        self.step = SessionStep.model_validate_json(self._post("finish", None))

    def details(self) -> SessionDetail:
        """All results and pending tests, of all workers."""
        response = self._transport.send("GET", f"/v1/sessions/{self.id}")
        return SessionDetail.model_validate_json(response.content)

    def publish(self, dataset: str | None = None, *, merge: bool = False) -> Published:
        """Add the results and metafeatures to the scenario's history."""
        body = given(dataset=dataset, merge=merge)
        return Published.model_validate_json(self._post("publish", body))

    def _step(self, action: str, **body: Any) -> NextTest | None:
        answer = self._post(action, {**body, "worker": self.worker})
        self.step = SessionStep.model_validate_json(answer)
        return self.step.next

    def _post(self, action: str, body: dict[str, Any] | None) -> bytes:
        return self._transport.send("POST", f"/v1/sessions/{self.id}/{action}", body).content
