"""Keeps sessions in memory: it locks and remembers around `core.sessions`."""

import threading
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cached_property
from uuid import UUID

from pydantic import BaseModel

from algorank.advisor.requests import read_request
from algorank.contract import sessions as contract
from algorank.contract.answering import SessionHeader
from algorank.contract.sessions import Published, SessionDetail, SessionStep
from algorank.core.model_set import ModelSet
from algorank.core.sessions.events import Ask, Begin, Event, Finish, Look, Renew, Tell
from algorank.core.sessions.state import SessionState, StopReason, Trial
from algorank.core.sessions.study import View
from algorank.errors import Conflict, NotFound
from algorank.interface.bodies import Body
from algorank.interface.session import Action

EVENT_OF: dict[Action, tuple[type[BaseModel], type[Event]]] = {
    "results": (contract.Tell, Tell),
    "ask": (contract.Ask, Ask),
    "renew": (contract.Worker, Renew),
    "finish": (contract.Worker, Finish),
}


class SavedSession(BaseModel):
    """A session in a pickled `Advisor`, as JSON, so a field that is added needs a default."""

    header: SessionHeader
    stop_reason: StopReason | None = None
    trials: list[Trial] = []


class LocalSession:
    def __init__(self, saved: SavedSession, models: ModelSet) -> None:
        self.header, self._models = saved.header, models
        self._state = self.header.study.state(saved.trials, saved.stop_reason)
        self._lock = threading.Lock()

    def advance(self, event: Event) -> tuple[SessionState, SessionStep, float]:
        """The new state, the answer, and the time of the step."""
        with self._lock:
            study = self.header.study
            engine = study.engine(study.policy(self._models, self._view, event))
            now = self.header.seconds_at(datetime.now(UTC))
            self._state, step = engine.advance(self._state, event, now)
            return self._state, self.header.step(self._state, step), now

    def save(self) -> SavedSession:
        state = self._state
        trials = list(state.trials.values())
        return SavedSession(header=self.header, stop_reason=state.stop_reason, trials=trials)

    @cached_property
    def _view(self) -> View:
        return self.header.study.view(self._models)


class LocalSessions:
    def __init__(self, models: ModelSet, saved: Iterable[SavedSession] = ()) -> None:
        self._models = models
        self._sessions = {str(each.header.id): LocalSession(each, models) for each in saved}

    def start(self, header: SessionHeader, worker: str | None, ask: bool) -> SessionStep:
        session = LocalSession(SavedSession(header=header), self._models)
        _, step, _ = session.advance(Begin(worker) if ask else Look(worker))
        self._sessions[str(header.id)] = session
        return step

    def step(self, session: UUID, action: Action, body: Body) -> SessionStep:
        request, event = EVENT_OF[action]
        return self._find(session).advance(event(**vars(read_request(request, body))))[1]

    def details(self, session: UUID | str, worker: str | None = None) -> SessionDetail:
        found = self._find(session)
        state, step, now = found.advance(Look(worker))
        return found.header.detail(state, step, found.header.study.method(self._models), now)

    def publish(self, session: UUID, body: Body) -> Published:
        raise Conflict(
            "An Advisor writes no history. Add the table from `session.trials()` to your own "
            "files, or run the session on a server."
        )

    def save(self) -> list[SavedSession]:
        return [session.save() for session in list(self._sessions.values())]

    def _find(self, session: UUID | str) -> LocalSession:
        if (found := self._sessions.get(str(session))) is None:
            raise NotFound(f"There is no session {session}. An Advisor knows only its own.")
        return found
