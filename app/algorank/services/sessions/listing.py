"""List and delete sessions. Neither needs their models or their tests."""

from dataclasses import replace
from uuid import UUID

import sqlalchemy as sa

from algorank.contract.common import Page
from algorank.contract.sessions import SessionSummary
from algorank.db.store import Store
from algorank.db.tables import sessions
from algorank.services import scenarios
from algorank.services.paging import Row, Window, fetch_page
from algorank.services.sessions.rows import SESSIONS, header_of, no_such_session, tally_of


def list_sessions(store: Store, scenario: str, window: Window) -> Page[SessionSummary]:
    """Newest first. One that is waiting counts as running, since only its model can tell."""
    with store.transaction() as connection:
        query = SESSIONS.where(sessions.c.scenario_id == scenarios.find(connection, scenario).id)
        query = query.add_columns(sa.func.now().label("now"))
        key = [sessions.c.position]
        return fetch_page(connection, query, key, window, _summary, newest_first=True)


def delete_session(store: Store, session: UUID) -> None:
    with store.transaction() as connection:
        if connection.execute(sessions.delete().where(sessions.c.id == session)).rowcount == 0:
            raise no_such_session(session)


def _summary(row: Row) -> SessionSummary:
    """Of all limits, only the wall clock's is reached without a step."""
    header, tally = header_of(row), tally_of(row)
    if not tally.stop_reason and header.study.budget.is_overdue(header.seconds_at(row.now)):
        tally = replace(tally, stop_reason="wall_seconds")
    return header.summary(tally, row.published_as)
