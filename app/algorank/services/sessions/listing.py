"""List and delete sessions. Neither needs their models."""

from uuid import UUID

import sqlalchemy as sa

from algorank.contract.common import Page
from algorank.contract.sessions import SessionSummary
from algorank.db.store import Store
from algorank.db.tables import sessions
from algorank.services import scenarios
from algorank.services.paging import Row, Window, fetch_page
from algorank.services.sessions.plan import SESSIONS, Heading, no_such_session
from algorank.services.sessions.turn import read_ledger


def list_sessions(store: Store, scenario: str, window: Window) -> Page[SessionSummary]:
    """Newest first. One that is waiting counts as running, since only its model can tell."""
    with store.frozen_view() as connection:
        query = SESSIONS.where(sessions.c.scenario_id == scenarios.find(connection, scenario).id)
        key = [sessions.c.position]
        return fetch_page(
            connection, query, key, window, lambda row: _summary(connection, row), newest_first=True
        )


def delete_session(store: Store, session: UUID) -> None:
    with store.transaction() as connection:
        if connection.execute(sessions.delete().where(sessions.c.id == session)).rowcount == 0:
            raise no_such_session(session)


def _summary(connection: sa.Connection, row: Row) -> SessionSummary:
    heading = Heading.of(row)
    ledger = read_ledger(connection, heading)
    stop_reason = row.stop_reason or ledger.spent(heading.plan.budget, heading.created_at)
    return SessionSummary(
        **heading.summary(ledger, row.published_as),
        state="finished" if stop_reason else "running",
        stop_reason=stop_reason,
    )
