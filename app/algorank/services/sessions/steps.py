"""The calls that drive a session. Each is one transaction, and each may be retried."""

import hashlib
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from algorank.contract.answering import ServedModel, SessionHeader
from algorank.contract.sessions import NewSession, SessionDetail, SessionStep
from algorank.core.sessions.events import Begin, Event, Look
from algorank.db.store import Store
from algorank.db.tables import models, sessions
from algorank.errors import Conflict, Unavailable
from algorank.services.model_selection import select_model
from algorank.services.models import load_model
from algorank.services.sessions import rows
from algorank.services.sessions.cached import CachedSession


def start_session(
    store: Store, scenario: str, request: NewSession, idempotency_key: str | None = None
) -> SessionStep:
    stored, served = select_model(store, scenario, request, request.cost)
    study = served.plan(request, chosen_by_caller=request.model is not None)
    view = study.view(served.models)
    first = Begin(request.worker) if request.ask else Look(request.worker)
    policy = study.policy(served.models, view, first)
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
            session = store.cache.get(
                new.id, lambda: _sized(CachedSession(header, view, served.revision))
            )
            return session.advance_in(connection, policy, first).step
        earlier = connection.execute(
            sa.select(sessions.c.id, sessions.c.request_digest)
            .where(sessions.c.scenario_id == stored.id)
            .where(sessions.c.idempotency_key == idempotency_key)
        ).one()
    if earlier.request_digest != digest:
        raise Conflict("That Idempotency-Key was used with another body. Use a new key.")
    return advance(store, earlier.id, first)


def advance(store: Store, session: UUID, event: Event) -> SessionStep:
    cached, served = _load(store, session)
    policy = cached.header.study.policy(served.models, cached.view, event)
    return cached.advance(store, policy, event).step


def get_session(store: Store, session: UUID, worker: str | None = None) -> SessionDetail:
    """`next` is the test that `worker` holds, if any."""
    cached, served = _load(store, session)
    study, look = cached.header.study, Look(worker)
    state, step, now = cached.advance(store, study.policy(served.models, cached.view, look), look)
    return cached.header.detail(state, step, study.method(served.models), now)


def _load(store: Store, session: UUID) -> tuple[CachedSession, ServedModel]:
    """Call it outside any transaction, since it may need a connection."""

    def read() -> tuple[CachedSession, int]:
        with store.transaction() as connection:
            header = rows.read_header(connection, session)
        served = load_model(store, header.model)
        return _sized(CachedSession(header, header.study.view(served.models), served.revision))

    cached = store.cache.get(session, read)
    return cached, load_model(store, cached.header.model)


def _sized(session: CachedSession) -> tuple[CachedSession, int]:
    return session, session.nbytes


def _hold_model(connection: sa.Connection, model: UUID) -> None:
    held = sa.select(models.c.id).where(models.c.id == model)
    if connection.scalar(held.with_for_update(read=True, key_share=True)) is None:
        raise Unavailable("The model was removed a moment ago. Try again.")
