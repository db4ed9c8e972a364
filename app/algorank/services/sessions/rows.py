"""A session's rows. Calls on one session take turns, across all replicas, by locking its own."""

import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any
from uuid import UUID

import sqlalchemy as sa

from algorank.contract.answering import SessionHeader, Tally
from algorank.contract.sessions import Best
from algorank.core.sessions.state import SessionState, StopReason, Trial
from algorank.core.sessions.study import Study
from algorank.db.tables import scenarios, session_tests, sessions
from algorank.errors import NotFound
from algorank.records import Algorithm
from algorank.services.paging import Row

SESSIONS = sa.select(sessions, scenarios.c.name.label("scenario")).join(scenarios)
TRIAL_FIELDS = [field.name for field in fields(Trial)]
COLUMNS = [*TRIAL_FIELDS, "parameters"]
# The outer query reads the clock once the lock is ours.
LOCK = """
    SELECT locked.*, scenarios.revision, clock_timestamp() FROM (
        SELECT scenario_id, stamp, stop_reason, published_as FROM sessions
        WHERE id = %s FOR NO KEY UPDATE
    ) AS locked JOIN scenarios ON scenarios.id = scenario_id
"""
STAMP = """
    UPDATE sessions SET stamp = %s, stop_reason = %s, tests = %s, compute_seconds = %s, best = %s
    WHERE id = %s
"""
STAMP_AND_WRITE = f"""
    WITH stamped AS ({STAMP})
    INSERT INTO session_tests (session_id, {", ".join(COLUMNS)}) VALUES {{rows}}
    ON CONFLICT (session_id, number) DO UPDATE SET status = excluded.status,
        ends_at = excluded.ends_at, score = excluded.score, runtime = excluded.runtime,
        metrics = excluded.metrics, repeats = excluded.repeats
"""
ONE_ROW = f"(%s{', %s' * len(COLUMNS)})"


@dataclass(frozen=True)
class Locked:
    scenario_id: int
    stamp: int
    stop_reason: StopReason | None
    published_as: str | None
    revision: int  # of the scenario
    now: float  # by the database's clock


def header_of(row: Row) -> SessionHeader:
    return SessionHeader(row.id, row.scenario, row.model_id, row.created_at, Study(**row.plan))


def tally_of(row: Row) -> Tally:
    return Tally(row.stop_reason, row.tests, row.compute_seconds, row.best and Best(**row.best))


def read_header(connection: sa.Connection, session: UUID) -> SessionHeader:
    if (row := connection.execute(SESSIONS.where(sessions.c.id == session)).first()) is None:
        raise no_such_session(session)
    return header_of(row)


def lock(connection: sa.Connection, header: SessionHeader) -> Locked:
    if (row := connection.exec_driver_sql(LOCK, (header.id,)).first()) is None:
        raise no_such_session(header.id)
    scenario_id, stamp, stop_reason, published_as, revision, moment = row
    return Locked(
        scenario_id, stamp, stop_reason, published_as, revision, header.seconds_at(moment)
    )


def read_state(
    connection: sa.Connection,
    header: SessionHeader,
    stop_reason: StopReason | None,
    algorithm_called: Callable[[str], Algorithm] = Algorithm,
) -> SessionState:
    """A listed algorithm's row holds only its name, so by default it has no parameters."""
    query = sa.select(*session_tests.c[*COLUMNS]).where(session_tests.c.session_id == header.id)
    trials = []
    for row in connection.execute(query):
        values: dict[str, Any] = row._asdict()
        if (parameters := values.pop("parameters")) is None:
            values["algorithm"] = algorithm_called(row.algorithm)
        else:
            values["algorithm"] = Algorithm(row.algorithm, parameters=parameters)
        values |= {name: values[name] or {} for name in ("metrics", "leans_on")}
        values |= {name: header.seconds_at(values[name]) for name in ("asked_at", "ends_at")}
        trials.append(Trial(**values))
    return header.study.state(trials, stop_reason)


def write_state(
    connection: sa.Connection, header: SessionHeader, before: SessionState, after: SessionState
) -> int:
    """Store what a step changed, in one statement. Returns the new stamp."""
    changed = [t for number, t in after.trials.items() if before.trials.get(number) is not t]
    statement = STAMP_AND_WRITE.format(rows=", ".join([ONE_ROW] * len(changed)))
    stamp = secrets.randbits(63)
    values = [value for trial in changed for value in _row_of(header, trial)]
    tally = header.tally(after)
    best = tally.best and tally.best.model_dump_json()
    stamped = stamp, tally.stop_reason, tally.tests, tally.compute_seconds, best, header.id
    connection.exec_driver_sql(statement if changed else STAMP, (*stamped, *values))
    return stamp


def no_such_session(session: UUID) -> NotFound:
    return NotFound(f"There is no session {session}. GET /v1/scenarios/NAME/sessions lists them.")


def _row_of(header: SessionHeader, trial: Trial) -> list[Any]:
    values = {name: getattr(trial, name) for name in TRIAL_FIELDS}
    times = {name: header.moment_at(values[name]) for name in ("asked_at", "ends_at")}
    documents = {
        name: json.dumps(values[name]) if values[name] else None for name in ("metrics", "leans_on")
    }
    values |= times | documents | {"algorithm": trial.algorithm.name}
    parameters = json.dumps(trial.algorithm.parameters) if header.study.space else None
    return [header.id, *values.values(), parameters]
