"""One scenario on a server, and the sessions that the server keeps."""

from functools import cached_property
from uuid import UUID, uuid4

from algorank.client.transport import Transport, scenario_path
from algorank.contract.common import Page
from algorank.contract.history import Algorithm, Scenario
from algorank.contract.jobs import Evaluation
from algorank.contract.rankings import Ranking
from algorank.contract.sessions import Published, SessionDetail, SessionStep
from algorank.interface.bodies import Body, given
from algorank.interface.recommender import OnProgress, Recommender
from algorank.interface.session import Action


class RemoteSessions:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def step(self, session: UUID, action: Action, body: Body) -> SessionStep:
        return self._transport.post_often(SessionStep, f"/v1/sessions/{session}/{action}", body)

    def details(self, session: UUID | str, worker: str | None = None) -> SessionDetail:
        path = f"/v1/sessions/{session}"
        return self._transport.call(SessionDetail, "GET", path, params=given(worker=worker))

    def publish(self, session: UUID, body: Body) -> Published:
        return self._transport.call(Published, "POST", f"/v1/sessions/{session}/publish", body)


class RemoteScenario(Recommender):
    def __init__(self, transport: Transport, name: str) -> None:
        self._transport, self._path = transport, scenario_path(name)
        self._sessions = RemoteSessions(transport)

    @cached_property
    def scenario(self) -> Scenario:
        return self._transport.call(Scenario, "GET", self._path)

    def algorithms(self) -> list[Algorithm]:
        return list(self._transport.pages(Page[Algorithm], f"{self._path}/algorithms"))

    def close(self) -> None:
        self._transport.close()

    def _rank(self, body: Body) -> Ranking:
        return self._transport.call(Ranking, "POST", f"{self._path}/rankings", body)

    def _start(self, body: Body) -> SessionStep:
        path, once = f"{self._path}/sessions", {"Idempotency-Key": uuid4().hex}
        return self._transport.call(SessionStep, "POST", path, body, headers=once)

    def _evaluate(self, body: Body, on_progress: OnProgress) -> Evaluation:
        started = self._transport.send("POST", f"{self._path}/evaluations", body, repeatable=False)
        return self._transport.wait(Evaluation, started, on_progress)
