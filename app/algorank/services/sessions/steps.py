"""The calls that drive a session. Each is one transaction, and each may be retried."""

import hashlib
from dataclasses import dataclass
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from algorank.contract.answering import SessionHeader
from algorank.contract.sessions import NewSession, SessionDetail, SessionStep
from algorank.core.model import Model
from algorank.core.sessions.events import Begin, Event, Look
from algorank.core.sessions.policy import ColumnView
from algorank.core.sessions.state import SessionState
from algorank.db.store import Store
from algorank.db.tables import models, sessions
from algorank.errors import Conflict, Unavailable
from algorank.services.model_selection import select_model
from algorank.services.models import load_model
from algorank.services.sessions import rows

STATE_BYTES = 2**18  # what the cache reckons for a session's trials: some hundreds of them


@dataclass
class CachedSession:
    """What this process remembers of a session. It holds no model, so the cache can drop that."""

    header: SessionHeader
    view: ColumnView
    latest: tuple[int, SessionState] | None = None  # good while the row has this stamp

    def advance(
        self, connection: sa.Connection, model: Model, event: Event
    ) -> tuple[SessionState, SessionStep, float]:
        """The new state, the answer, and the time of the step."""
        header, locked = self.header, rows.lock(connection, self.header)
        stamp, before = self.latest or (None, None)
        if before is None or stamp != locked.stamp:
            before = rows.read_state(connection, header, locked.stop_reason, self.view.algorithm)
        after, step = header.study.engine(model, self.view).advance(before, event, locked.now)
        stamp = (
            locked.stamp if after is before else rows.write_state(connection, header, before, after)
        )
        self.latest = stamp, after
        return after, header.step(after, step, locked.published_as), locked.now


def start_session(
    store: Store, scenario: str, request: NewSession, idempotency_key: str | None = None
) -> SessionStep:
    stored, served = select_model(store, scenario, request, request.cost)
    study = served.plan(request, chosen_by_caller=request.model is not None)
    view = study.view(served.model.history)
    first = Begin(request.worker) if request.ask else Look(request.worker)
    digest = hashlib.sha256(request.model_dump_json().encode()).hexdigest()
    row = insert(sessions).values(
        scenario_id=stored.id,
        model_id=served.id,
        plan=study.model_dump(mode="json"),
        idempotency_key=idempotency_key,
        request_digest=digest,
    )
    row = row.on_conflict_do_nothing()
    with store.transaction() as connection:
        _hold_model(connection, served.id)
        if new := connection.execute(row.returning(*sessions.c["id", "created_at"])).first():
            header = SessionHeader(new.id, scenario, served.id, new.created_at, study)
            session = store.cache.get(new.id, lambda: _sized(CachedSession(header, view)))
            return session.advance(connection, served.model, first)[1]
        earlier = connection.execute(
            sa.select(sessions.c.id, sessions.c.request_digest)
            .where(sessions.c.scenario_id == stored.id)
            .where(sessions.c.idempotency_key == idempotency_key)
        ).one()
    if earlier.request_digest != digest:
        raise Conflict("That Idempotency-Key was used with another body. Use a new key.")
    return advance(store, earlier.id, first)


def advance(store: Store, session: UUID, event: Event) -> SessionStep:
    cached, model = _load(store, session)
    with store.transaction() as connection:
        return cached.advance(connection, model, event)[1]


def get_session(store: Store, session: UUID, worker: str | None = None) -> SessionDetail:
    """`next` is the test that `worker` holds, if any."""
    cached, model = _load(store, session)
    with store.transaction() as connection:
        state, step, now = cached.advance(connection, model, Look(worker))
    return cached.header.detail(state, step, model.method.name, now)


def _load(store: Store, session: UUID) -> tuple[CachedSession, Model]:
    """Call it outside any transaction, since it may need a connection."""

    def read() -> tuple[CachedSession, int]:
        with store.transaction() as connection:
            header = rows.read_header(connection, session)
        history = load_model(store, header.model).model.history
        return _sized(CachedSession(header, header.study.view(history)))

    cached = store.cache.get(session, read)
    return cached, load_model(store, cached.header.model).model


def _sized(session: CachedSession) -> tuple[CachedSession, int]:
    """Methods keep a few vectors for each query."""
    study = 8 * len(session.header.study.model_dump_json())
    return session, study + 64 * len(session.view.algorithms) + STATE_BYTES


def _hold_model(connection: sa.Connection, model: UUID) -> None:
    held = sa.select(models.c.id).where(models.c.id == model)
    if connection.scalar(held.with_for_update(read=True, key_share=True)) is None:
        raise Unavailable("The model was removed a moment ago. Try again.")
