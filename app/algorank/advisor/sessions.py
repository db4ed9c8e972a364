"""Keeps sessions in memory: it locks and remembers around `core.sessions`."""

import threading
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import cached_property
from uuid import UUID

from pydantic import BaseModel

from algorank.advisor.requests import read_request
from algorank.contract import sessions as contract
from algorank.contract.answering import SessionHeader
from algorank.contract.sessions import Published, SessionDetail, SessionStep
from algorank.core.model import Model
from algorank.core.sessions.engine import Engine
from algorank.core.sessions.events import Ask, Begin, Event, Finish, Look, Renew, Tell
from algorank.core.sessions.state import SessionState, StopReason, Trial
from algorank.errors import Conflict, NotFound
from algorank.interface.bodies import Body
from algorank.interface.session import Action

EVENT_OF: dict[Action, tuple[type[BaseModel], type[Event]]] = {
    "results": (contract.Tell, Tell),
    "ask": (contract.Ask, Ask),
    "renew": (contract.Ask, Renew),
    "finish": (contract.Ask, Finish),
}


class SavedSession(BaseModel):
    """A session in a pickled `Advisor`, as JSON, so a field that is added needs a default."""

    header: SessionHeader
    stop_reason: StopReason | None = None
    trials: list[Trial] = []


class LocalSession:
    def __init__(self, saved: SavedSession, model: Callable[[], Model]) -> None:
        self.header, self._model = saved.header, model
        self._state = SessionState.of(self.header.study.sign, saved.trials, saved.stop_reason)
        self._lock = threading.Lock()

    def advance(self, event: Event) -> tuple[SessionState, SessionStep, float]:
        """The new state, the answer, and the time of the step."""
        with self._lock:
            now = self.header.seconds_at(datetime.now(UTC))
            self._state, step = self._engine.advance(self._state, event, now)
            return self._state, self.header.step(self._state, step), now

    def save(self) -> SavedSession:
        state = self._state
        trials = list(state.trials.values())
        return SavedSession(header=self.header, stop_reason=state.stop_reason, trials=trials)

    @cached_property
    def _engine(self) -> Engine:
        study, model = self.header.study, self._model()
        return study.engine(model, study.view(model.history))


class LocalSessions:
    def __init__(self, model: Callable[[], Model], saved: Iterable[SavedSession] = ()) -> None:
        self._model = model
        self._sessions = {str(each.header.id): LocalSession(each, model) for each in saved}

    def start(self, header: SessionHeader, worker: str | None, ask: bool) -> SessionStep:
        session = LocalSession(SavedSession(header=header), self._model)
        _, step, _ = session.advance(Begin(worker) if ask else Look(worker))
        self._sessions[str(header.id)] = session
        return step

    def step(self, session: UUID, action: Action, body: Body) -> SessionStep:
        request, event = EVENT_OF[action]
        return self._find(session).advance(event(**vars(read_request(request, body))))[1]

    def details(self, session: UUID | str, worker: str | None = None) -> SessionDetail:
        found = self._find(session)
        state, step, now = found.advance(Look(worker))
        return found.header.detail(state, step, self._model().method.name, now)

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
