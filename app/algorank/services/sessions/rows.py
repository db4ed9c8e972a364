"""A session's rows. A step changes them only if they still have the stamp that it read."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import fields
from datetime import timedelta
from typing import Any, NamedTuple
from uuid import UUID

import psycopg
import sqlalchemy as sa
from pydantic_core import to_json

from algorank.contract.answering import SessionHeader, Tally
from algorank.contract.sessions import Best
from algorank.core.sessions.state import SessionState, StopReason, Trial
from algorank.core.sessions.study import Study
from algorank.db.tables import scenarios, session_tests, sessions
from algorank.errors import NotFound
from algorank.records import Algorithm, Direction
from algorank.services.paging import Row

SESSIONS = sa.select(sessions, scenarios.c.name.label("scenario")).join(scenarios)
COLUMNS = [*(field.name for field in fields(Trial)), "parameters"]
CLOCK_SLACK = timedelta(seconds=5)  # how far a guessed time may lag, the step's own time included
# The outer query reads the clock once the lock is ours.
LOCK = """
    SELECT locked.*, reset_revision, metrics, clock_timestamp() FROM (
        SELECT scenario_id, stamp, stop_reason, published_as FROM sessions
        WHERE id = %s FOR NO KEY UPDATE
    ) AS locked JOIN scenarios ON scenarios.id = scenario_id
"""
WRITE = f"""
    WITH stamped AS (
        UPDATE sessions SET stamp = %(stamp)s, stop_reason = %(stop_reason)s, tests = %(tests)s,
            compute_seconds = %(compute_seconds)s, best = %(best)s
        WHERE id = %(id)s AND stamp = %(old_stamp)s AND (%(guessed)s::timestamptz IS NULL OR (
            clock_timestamp() - %(guessed)s BETWEEN '0' AND '{CLOCK_SLACK}'
            AND (SELECT reset_revision FROM scenarios WHERE id = scenario_id) <= %(revision)s
        ))
        RETURNING id, published_as
    ), written AS (
        INSERT INTO session_tests (session_id, {", ".join(COLUMNS)})
        SELECT id, {", ".join(COLUMNS)}
        FROM stamped, json_populate_recordset(NULL::session_tests, %(trials)s)
        ON CONFLICT (session_id, number) DO UPDATE SET status = excluded.status,
            ends_at = excluded.ends_at, score = excluded.score, runtime = excluded.runtime,
            metrics = excluded.metrics, repeats = excluded.repeats, note = excluded.note,
            fold_scores = excluded.fold_scores, is_published = false
    )
    SELECT published_as, clock_timestamp() FROM stamped
"""


class Locked(NamedTuple):
    scenario_id: int
    stamp: int
    stop_reason: StopReason | None
    published_as: str | None
    reset_revision: int  # of the scenario: its last rename, retirement or undo
    metrics: Mapping[str, Direction]  # the scenario's further ones
    now: float  # by the database's clock


class Guess(NamedTuple):
    """What a step that holds no lock took to be so."""

    revision: int  # that the scenario has not been curated since
    now: float


class Written(NamedTuple):
    stamp: int
    published_as: str | None
    now: float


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
    return Locked._make([*row[:-1], header.seconds_at(row[-1])])


def read_state(
    connection: sa.Connection,
    header: SessionHeader,
    stop_reason: StopReason | None,
    algorithm_called: Callable[[str, None], Algorithm] = lambda name, _: Algorithm(name),
) -> SessionState:
    """A listed algorithm's row holds only its name, so by default it has no parameters."""
    query = sa.select(*session_tests.c[*COLUMNS]).where(session_tests.c.session_id == header.id)
    trials = []
    for row in connection.execute(query):
        values: dict[str, Any] = row._asdict()
        if (parameters := values.pop("parameters")) is None:
            values["algorithm"] = algorithm_called(row.algorithm, None)
        else:
            values["algorithm"] = Algorithm(row.algorithm, parameters=parameters)
        values |= {name: values[name] or {} for name in ("metrics", "leans_on")}
        values["fold_scores"] = tuple(row.fold_scores or ())
        values |= {name: header.seconds_at(values[name]) for name in ("asked_at", "ends_at")}
        trials.append(Trial(**values))
    return header.study.state(trials, stop_reason)


def write_state(
    cursor: psycopg.Cursor[Any],
    header: SessionHeader,
    stamp: int,
    before: SessionState,
    after: SessionState,
    guess: Guess | None = None,
) -> Written | None:
    """Store what a step changed, in one statement, unless `stamp` or the `guess` is out of date."""
    changed = [t for number, t in after.trials.items() if before.trials.get(number) is not t]
    tally, new_stamp = header.tally(after), secrets.randbits(63)
    values = vars(tally) | {
        "id": header.id,
        "stamp": new_stamp,
        "old_stamp": stamp,
        "guessed": guess and header.moment_at(guess.now),
        "revision": guess and guess.revision,
        "best": tally.best and tally.best.model_dump_json(),
        "trials": to_json([_row_of(header, trial) for trial in changed]).decode(),
    }
    if (row := cursor.execute(WRITE, values).fetchone()) is None:
        return None
    return Written(new_stamp, row[0], header.seconds_at(row[1]))


def no_such_session(session: UUID) -> NotFound:
    return NotFound(f"There is no session {session}. GET /v1/scenarios/NAME/sessions lists them.")


def _row_of(header: SessionHeader, trial: Trial) -> dict[str, Any]:
    return {name: getattr(trial, name) for name in COLUMNS[:-1]} | {
        "algorithm": trial.algorithm.name,
        "parameters": trial.algorithm.parameters if header.study.space else None,
        "asked_at": header.moment_at(trial.asked_at),
        "ends_at": header.moment_at(trial.ends_at),
        "metrics": trial.metrics or None,
        "leans_on": trial.leans_on or None,
        "fold_scores": trial.fold_scores or None,
    }
