"""Who may make a request. It is settled before any of the body is read."""

import ipaddress
import re
from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool

from algorank import web
from algorank.contract.service import Role
from algorank.db.store import OUTAGES
from algorank.errors import AccessDenied
from algorank.services.keys import Keyring

ROLES: tuple[Role, ...] = ("read", "write", "admin")
SAFE_METHODS = ("GET", "HEAD")
OPEN = re.compile(r"/(health|docs|openapi\.json|sign-in|static/.*|static-offline-docs/.*)")
STORES_NOTHING = re.compile(
    r"/(v1/scenarios/[^/]+/rankings|v1/metafeatures|recommend(/.*)?|sign-out)"
)
ONE_SCENARIO = re.compile(r"/v1/scenarios/[^/]+/?")


def role_needed(method: str, path: str) -> Role | None:
    """A route that is not named here needs a key, so a new one cannot be left open by mistake."""
    if OPEN.fullmatch(path):
        return None
    if path.startswith("/v1/keys") or (method == "DELETE" and ONE_SCENARIO.fullmatch(path)):
        return "admin"
    return "read" if method in SAFE_METHODS or STORES_NOTHING.fullmatch(path) else "write"


async def admit(request: Request, keyring: Keyring) -> Role | None:
    """The role that the request has, which is None on an open route."""
    needed = role_needed(request.method, request.scope["path"])
    try:
        if keyring.needs_check:
            await run_in_threadpool(keyring.is_open)
    except OUTAGES:
        if needed is not None:  # another replica may have made the first key
            raise
    if keyring.was_open:
        _require_loopback_names(request)
        return "admin"
    if needed is None:
        return None

    key = _key_of(request)
    role = "admin" if keyring.is_configured(key) else await run_in_threadpool(keyring.role_of, key)
    if role is None:
        raise HTTPException(401, "That key is unknown or revoked. Ask an admin for a new one.")
    if ROLES.index(role) < ROLES.index(needed):
        raise AccessDenied(f"This needs a key with the role {needed}, and yours has {role}.")
    return role


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def _key_of(request: Request) -> str:
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and key.strip():
        return key.strip()
    if not (key := request.cookies.get(web.KEY_COOKIE, "")):
        raise HTTPException(
            401, "This server needs a key. Send Authorization: Bearer KEY, or set ALGORANK_API_KEY."
        )
    # SameSite lets the cookie through from another port or subdomain.
    if request.method not in SAFE_METHODS and not _is_same_origin(request):
        raise AccessDenied("A page of another origin may not act with your sign-in.")
    return key


def _is_same_origin(request: Request) -> bool:
    headers = request.headers
    if "sec-fetch-site" in headers:  # true even where a proxy rewrites Host
        return headers["sec-fetch-site"] == "same-origin"
    return "origin" not in headers or _address(headers["origin"]) == _own_address(request)


def _require_loopback_names(request: Request) -> None:
    """Otherwise any web page could reach an open server through its visitor's browser."""
    host, port = _own_address(request)
    if not is_loopback(host):
        raise AccessDenied(
            "Without a key this server answers only under the Host localhost or 127.0.0.1. "
            "Set ALGORANK_API_KEY to reach it by another name."
        )
    if (origin := request.headers.get("origin")) is not None:
        origin_host, origin_port = _address(origin)
        if not is_loopback(origin_host) or origin_port != port:
            raise AccessDenied("Without a key this server refuses pages of another Origin.")


def _own_address(request: Request) -> tuple[str | None, int | None]:
    return _address(f"//{request.headers.get('host', '')}")


def _address(url: str) -> tuple[str | None, int | None]:
    try:
        parts = urlsplit(url)
        return parts.hostname, parts.port
    except ValueError:
        return None, None
