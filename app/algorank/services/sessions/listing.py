"""List and delete sessions. Neither needs their models."""

from uuid import UUID

import sqlalchemy as sa

from algorank.contract.common import Page
from algorank.contract.sessions import SessionSummary
from algorank.db.store import Store
from algorank.db.tables import sessions
from algorank.services import scenarios
from algorank.services.paging import Row, Window, fetch_page
from algorank.services.sessions.rows import SESSIONS, header_of, no_such_session, read_state


def list_sessions(store: Store, scenario: str, window: Window) -> Page[SessionSummary]:
    """Newest first. One that is waiting counts as running, since only its model can tell."""
    with store.frozen_view() as connection:
        query = SESSIONS.where(sessions.c.scenario_id == scenarios.find(connection, scenario).id)
        query = query.add_columns(sa.func.now().label("now"))
        key = [sessions.c.position]
        return fetch_page(
            connection, query, key, window, lambda row: _summary(connection, row), newest_first=True
        )


def delete_session(store: Store, session: UUID) -> None:
    with store.transaction() as connection:
        if connection.execute(sessions.delete().where(sessions.c.id == session)).rowcount == 0:
            raise no_such_session(session)


def _summary(connection: sa.Connection, row: Row) -> SessionSummary:
    header = header_of(row)
    state = read_state(connection, header, row.stop_reason)
    spent = header.study.budget.spent(state, header.seconds_at(row.now))
    return header.summary(state.stopping(spent), row.published_as)
