"""The calls that drive a session. Each is one transaction, and each may be retried."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from algorank.contract.answering import ServedModel, SessionHeader
from algorank.contract.sessions import NewSession, SessionDetail, SessionStep
from algorank.core.sessions.events import Begin, Event, Look, Tell
from algorank.core.sessions.policy import ColumnView, Policy
from algorank.core.sessions.state import SessionState
from algorank.core.sessions.study import View
from algorank.db.store import Store
from algorank.db.tables import models, scenarios, sessions
from algorank.errors import Conflict, Unavailable
from algorank.services.curated import curated_since
from algorank.services.model_selection import select_model
from algorank.services.models import load_model
from algorank.services.sessions import rows

STATE_BYTES = 2**18  # what the cache reckons for a session's trials: some hundreds of them
POINT_BYTES, USUAL_POINTS = 4096, 500  # and for those in a space, which have their own parameters


@dataclass
class CachedSession:
    """What this process remembers of a session. It holds no model, so the cache can drop that."""

    header: SessionHeader
    view: View
    began_at_revision: int
    followed_to_revision: int = -1
    former_names: Mapping[str, str] = field(default_factory=dict)  # by today's
    latest: tuple[int, SessionState] | None = None  # good while the row has this stamp

    def policy(self, served: ServedModel, event: Event) -> Policy:
        """Call it outside any transaction, since it may fit a model."""
        return self.header.study.policy(served.models, self.view, event)

    def advance(
        self, connection: sa.Connection, policy: Policy, event: Event
    ) -> tuple[SessionState, SessionStep, float]:
        """The new state, the answer, and the time of the step."""
        locked = rows.lock(connection, self.header)
        if locked.revision not in (self.began_at_revision, self.followed_to_revision):
            self._follow_scenario(connection, locked)
        header, (stamp, before) = self.header, self.latest or (None, None)
        if before is None or stamp != locked.stamp:
            before = rows.read_state(
                connection, header, locked.stop_reason, lambda name: policy.algorithm(name, None)
            )
        if isinstance(event, Tell) and (former := self.former_names.get(event.algorithm or "")):
            event = replace(event, algorithm=former)
        after, step = header.study.engine(policy).advance(before, event, locked.now)
        stamp = (
            locked.stamp if after is before else rows.write_state(connection, header, before, after)
        )
        self.latest = stamp, after
        return after, header.step(after, step, locked.published_as), locked.now

    def _follow_scenario(self, connection: sa.Connection, locked: rows.Locked) -> None:
        """Its history stays as it was, but it learns of retirements, new names and new metrics."""
        curated = curated_since(connection, locked.scenario_id, self.began_at_revision)
        self.view.retired = curated.retired
        if isinstance(self.view, ColumnView):
            own = {algorithm.name for algorithm in self.view.algorithms}
            renamed = curated.renamed.items()
            self.former_names = {new: old for old, new in renamed if old in own and new not in own}
        query = sa.select(scenarios.c.metrics).where(scenarios.c.id == locked.scenario_id)
        study = self.header.study
        metrics = connection.execute(query).scalar_one() | study.metrics
        self.header = replace(self.header, study=study.model_copy(update={"metrics": metrics}))
        self.followed_to_revision = locked.revision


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
            return session.advance(connection, policy, first)[1]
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
    policy = cached.policy(served, event)
    with store.transaction() as connection:
        return cached.advance(connection, policy, event)[1]


def get_session(store: Store, session: UUID, worker: str | None = None) -> SessionDetail:
    """`next` is the test that `worker` holds, if any."""
    cached, served = _load(store, session)
    policy = cached.policy(served, look := Look(worker))
    with store.transaction() as connection:
        state, step, now = cached.advance(connection, policy, look)
    return cached.header.detail(state, step, cached.header.study.method(served.models), now)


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
    """Methods keep a few vectors for each query."""
    study = 8 * len(session.header.study.model_dump_json())
    if isinstance(session.view, ColumnView):
        return session, study + 64 * len(session.view.algorithms) + STATE_BYTES
    return session, study + POINT_BYTES * (session.header.study.budget.tests or USUAL_POINTS)


def _hold_model(connection: sa.Connection, model: UUID) -> None:
    held = sa.select(models.c.id).where(models.c.id == model)
    if connection.scalar(held.with_for_update(read=True, key_share=True)) is None:
        raise Unavailable("The model was removed a moment ago. Try again.")
