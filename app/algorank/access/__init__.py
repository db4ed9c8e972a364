"""Who may call a route, and with how large a body. The API and the pages declare both alike."""

from algorank.access.callers import KEY_COOKIE
from algorank.access.routes import ADMIN, PUBLIC, READ, WRITE, GuardedRoute, body_limit
from algorank.access.waiting import in_turn

__all__ = [
    "ADMIN",
    "KEY_COOKIE",
    "PUBLIC",
    "READ",
    "WRITE",
    "GuardedRoute",
    "body_limit",
    "in_turn",
]
