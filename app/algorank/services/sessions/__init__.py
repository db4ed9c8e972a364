"""Keeps sessions in Postgres: it loads, locks and saves around `core.sessions`."""

from algorank.services.sessions.listing import delete_session, list_sessions
from algorank.services.sessions.publishing import publish
from algorank.services.sessions.steps import advance, get_session, start_session

__all__ = ["advance", "delete_session", "get_session", "list_sessions", "publish", "start_session"]
