"""List, count and delete sessions. None of that needs their models."""

from dataclasses import replace
from datetime import timedelta
from uuid import UUID

import sqlalchemy as sa

from algorank.contract.common import Page
from algorank.contract.sessions import SessionFilter, SessionStatus, SessionSummary
from algorank.db import tables
from algorank.db.store import Store
from algorank.db.tables import Timestamp, session_tests, sessions
from algorank.services import scenarios
from algorank.services.paging import Row, Window, between, fetch_page
from algorank.services.sessions.rows import SESSIONS, header_of, no_such_session, tally_of


def _planned_seconds(*path: str) -> sa.ColumnElement[timedelta]:
    return sa.literal(timedelta(seconds=1)).op("*", return_type=sa.Interval)(
        sessions.c.plan[path].as_float()
    )


_DATASET = sa.func.coalesce(sessions.c.published_as, sessions.c.plan["dataset"].as_string())
_GROUP = sessions.c.plan["question", "group"].as_string()
_TIME = sa.func.coalesce(
    sessions.c.plan["question", "time"].as_string().cast(Timestamp), sessions.c.created_at
)
_AGE = sa.func.now() - sessions.c.created_at
_LEASE = _planned_seconds("lease_seconds")
_IS_RUNNING = sessions.c.stop_reason.is_(None) & (
    (_planned_seconds("budget", "wall_seconds") <= _AGE).is_not(True)
)
# A lease ends that long after its worker last called, and any other test when it was reported.
_SILENT_FROM = sa.case(
    (session_tests.c.status == "leased", session_tests.c.ends_at),
    else_=session_tests.c.ends_at + _LEASE,
)
_IS_TENDED = sa.exists().where(
    session_tests.c.session_id == sessions.c.id, sa.func.now() < _SILENT_FROM
)
_IS_OPEN = _IS_RUNNING & sessions.c.published_as.is_(None)
_HAS_STATUS: dict[SessionStatus, sa.ColumnElement[bool]] = {
    "running": _IS_RUNNING,
    "finished": ~_IS_RUNNING,
    "open": _IS_OPEN,
    "stalled": _IS_OPEN & (_AGE > _LEASE) & ~_IS_TENDED,
    "published": sessions.c.published_as.is_not(None),
    "unpublished": sessions.c.published_as.is_(None),
}


def list_sessions(
    store: Store, scenario: str, window: Window, wanted: SessionFilter | None = None
) -> Page[SessionSummary]:
    """Newest first. One that is waiting counts as running, since only its model can tell."""
    with store.transaction() as connection:
        query = SESSIONS.where(sessions.c.scenario_id == scenarios.find(connection, scenario).id)
        query = query.where(*_matching(wanted or SessionFilter()))
        query = query.add_columns(sa.func.now().label("now"))
        key = [sessions.c.position]
        return fetch_page(connection, query, key, window, _summary, newest_first=True)


def count_sessions(connection: sa.Connection, status: SessionStatus) -> dict[str, int]:
    """For every scenario."""
    name = tables.scenarios.c.name
    has_status = (sessions.c.scenario_id == tables.scenarios.c.id) & _HAS_STATUS[status]
    query = sa.select(name, sa.func.count(sessions.c.id))
    query = query.outerjoin_from(tables.scenarios, sessions, has_status)
    return dict(connection.execute(query.group_by(name)).all())


def delete_session(store: Store, session: UUID) -> None:
    with store.transaction() as connection:
        if connection.execute(sessions.delete().where(sessions.c.id == session)).rowcount == 0:
            raise no_such_session(session)


def _matching(wanted: SessionFilter) -> list[sa.ColumnElement[bool]]:
    named = ((_DATASET, wanted.dataset), (_GROUP, wanted.group))
    return [
        *(field == name for field, name in named if name is not None),
        *between(_TIME, wanted.since, wanted.until),
        *([_HAS_STATUS[wanted.status]] if wanted.status else []),
    ]


def _summary(row: Row) -> SessionSummary:
    """Of all limits, only the wall clock's is reached without a step."""
    header, tally = header_of(row), tally_of(row)
    if not tally.stop_reason and header.study.budget.is_overdue(header.seconds_at(row.now)):
        tally = replace(tally, stop_reason="wall_seconds")
    return header.summary(tally, row.published_as)
