"""Who may call a route, and with how large a body. The API and the pages declare both alike."""

from algorank.access.callers import KEY_COOKIE, require_scenario
from algorank.access.routes import (
    ADMIN,
    PUBLIC,
    READ,
    SESSION,
    WRITE,
    GuardedRoute,
    body_limit,
    for_limited_keys,
)
from algorank.access.waiting import in_turn

__all__ = [
    "ADMIN",
    "KEY_COOKIE",
    "PUBLIC",
    "READ",
    "SESSION",
    "WRITE",
    "GuardedRoute",
    "body_limit",
    "for_limited_keys",
    "in_turn",
    "require_scenario",
]
