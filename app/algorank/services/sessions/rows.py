"""A session's rows. Calls on one session take turns, across all replicas, by locking its own."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any
from uuid import UUID

import sqlalchemy as sa

from algorank.contract.answering import SessionHeader
from algorank.core.sessions.state import SessionState, StopReason, Trial
from algorank.core.sessions.study import Study
from algorank.db.tables import scenarios, session_tests, sessions
from algorank.errors import NotFound
from algorank.records import Algorithm
from algorank.services.paging import Row

SESSIONS = sa.select(sessions, scenarios.c.name.label("scenario")).join(scenarios)
TRIAL_FIELDS = [field.name for field in fields(Trial)]
# The outer query reads the clock once the lock is ours.
LOCK = """
    SELECT locked.*, clock_timestamp() FROM (
        SELECT stamp, stop_reason, published_as FROM sessions WHERE id = %s FOR NO KEY UPDATE
    ) AS locked
"""
STAMP = "UPDATE sessions SET stamp = %s, stop_reason = %s WHERE id = %s"
STAMP_AND_WRITE = f"""
    WITH stamped AS ({STAMP})
    INSERT INTO session_tests (session_id, {", ".join(TRIAL_FIELDS)}) VALUES {{rows}}
    ON CONFLICT (session_id, number) DO UPDATE SET status = excluded.status,
        ends_at = excluded.ends_at, score = excluded.score, runtime = excluded.runtime
"""
ONE_ROW = f"(%s{', %s' * len(TRIAL_FIELDS)})"


@dataclass(frozen=True)
class Locked:
    stamp: int
    stop_reason: StopReason | None
    published_as: str | None
    now: float  # by the database's clock


def header_of(row: Row) -> SessionHeader:
    return SessionHeader(row.id, row.scenario, row.model_id, row.created_at, Study(**row.plan))


def read_header(connection: sa.Connection, session: UUID) -> SessionHeader:
    if (row := connection.execute(SESSIONS.where(sessions.c.id == session)).first()) is None:
        raise no_such_session(session)
    return header_of(row)


def lock(connection: sa.Connection, header: SessionHeader) -> Locked:
    if (row := connection.exec_driver_sql(LOCK, (header.id,)).first()) is None:
        raise no_such_session(header.id)
    stamp, stop_reason, published_as, moment = row
    return Locked(stamp, stop_reason, published_as, header.seconds_at(moment))


def read_state(
    connection: sa.Connection,
    header: SessionHeader,
    stop_reason: StopReason | None,
    algorithm_called: Callable[[str], Algorithm] = Algorithm,
) -> SessionState:
    """Rows hold names, so by default the algorithms have no parameters."""
    query = sa.select(*session_tests.c[*TRIAL_FIELDS]).where(
        session_tests.c.session_id == header.id
    )
    trials = []
    for row in connection.execute(query):
        values: dict[str, Any] = row._asdict() | {"algorithm": algorithm_called(row.algorithm)}
        values |= {name: header.seconds_at(values[name]) for name in ("asked_at", "ends_at")}
        trials.append(Trial(**values))
    return SessionState.of(header.study.sign, trials, stop_reason)


def write_state(
    connection: sa.Connection, header: SessionHeader, before: SessionState, after: SessionState
) -> int:
    """Store what a step changed, in one statement. Returns the new stamp."""
    changed = [t for number, t in after.trials.items() if before.trials.get(number) is not t]
    statement = STAMP_AND_WRITE.format(rows=", ".join([ONE_ROW] * len(changed)))
    stamp = secrets.randbits(63)
    values = [value for trial in changed for value in _row_of(header, trial)]
    connection.exec_driver_sql(
        statement if changed else STAMP, (stamp, after.stop_reason, header.id, *values)
    )
    return stamp


def no_such_session(session: UUID) -> NotFound:
    return NotFound(f"There is no session {session}. GET /v1/scenarios/NAME/sessions lists them.")


def _row_of(header: SessionHeader, trial: Trial) -> list[Any]:
    values = {name: getattr(trial, name) for name in TRIAL_FIELDS}
    times = {name: header.moment_at(values[name]) for name in ("asked_at", "ends_at")}
    return [header.id, *(values | times | {"algorithm": trial.algorithm.name}).values()]
