"""Active-testing sessions. `ledger` holds the rules; the other modules store and serve them."""

from algorank.services.sessions.listing import delete_session, list_sessions
from algorank.services.sessions.publishing import publish
from algorank.services.sessions.steps import ask, finish, get_session, start_session, tell

__all__ = [
    "ask",
    "delete_session",
    "finish",
    "get_session",
    "list_sessions",
    "publish",
    "start_session",
    "tell",
]
