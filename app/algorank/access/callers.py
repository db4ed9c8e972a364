"""Who makes a request, by its key or cookie, and from which page."""

import ipaddress
from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPBearer

from algorank.contract.service import Role
from algorank.db.store import OUTAGES
from algorank.errors import AccessDenied
from algorank.services.keys import CONFIGURED, LOCAL, Caller, Keyring

ROLES: tuple[Role, ...] = ("read", "write", "admin")
BEARER = HTTPBearer(scheme_name="key", auto_error=False)
KEY_COOKIE = "algorank_key"
SAFE_METHODS = ("GET", "HEAD")


async def admit_without_key(request: Request, keyring: Keyring) -> None:
    """Every request passes here. While the server has no keys, a local caller is an admin."""
    request.state.caller = request.state.role = request.state.outage = None
    try:
        if keyring.needs_check:
            await run_in_threadpool(keyring.is_open)
    except OUTAGES as error:
        request.state.outage = error  # public routes still answer
    if keyring.was_open:
        _require_loopback_names(request)
        request.state.caller, request.state.role = LOCAL


async def require_role(request: Request, needed: Role) -> None:
    """Leaves the key's name in `request.state.caller`, and its role in `request.state.role`."""
    if request.state.outage:  # another replica may have made the first key
        raise request.state.outage
    caller = LOCAL if request.state.role else await _owner_of_key(request)
    if ROLES.index(caller.role) < ROLES.index(needed):
        raise AccessDenied(f"This needs a key with the role {needed}, and yours has {caller.role}.")
    request.state.caller, request.state.role = caller


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


async def _owner_of_key(request: Request) -> Caller:
    keyring, key = request.app.state.keyring, await _key_of(request)
    if keyring.is_configured(key):
        return CONFIGURED
    if (caller := await run_in_threadpool(keyring.identify, key)) is None:
        raise HTTPException(401, "That key is unknown or revoked. Ask an admin for a new one.")
    return caller


async def _key_of(request: Request) -> str:
    if bearer := await BEARER(request):
        return bearer.credentials.strip()
    if not (key := request.cookies.get(KEY_COOKIE, "")):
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
