"""Who makes a request, by its key or cookie, and from which page."""

import ipaddress
from typing import get_args
from urllib.parse import urlsplit
from uuid import UUID

import pydantic
import structlog
from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPBearer

from algorank.contract.service import Role
from algorank.db.store import OUTAGES
from algorank.errors import AccessDenied, quote_names
from algorank.services.keys import CONFIGURED, LOCAL, Caller, Keyring

ROLES: tuple[Role, ...] = get_args(Role)
BEARER = HTTPBearer(scheme_name="key", auto_error=False)
KEY_COOKIE = "algorank_key"
SAFE_METHODS = ("GET", "HEAD")
_ID = pydantic.TypeAdapter(UUID)  # as routes read theirs, in every spelling


async def admit_without_key(request: Request, keyring: Keyring) -> None:
    """Every request passes here. While the server has no keys, a local caller is an admin."""
    request.state.caller = request.state.role = request.state.outage = None
    request.state.scenarios = None
    structlog.contextvars.unbind_contextvars("key")
    try:
        if keyring.needs_check:
            await run_in_threadpool(keyring.is_open)
    except OUTAGES as error:
        request.state.outage = error  # public routes still answer
    if keyring.was_open:
        _require_loopback_names(request)
        request.state.caller, request.state.role = LOCAL.name, LOCAL.role


async def require_role(request: Request, needed: Role, *, takes_limited_keys: bool) -> None:
    """Leaves the key's name in `request.state.caller`, beside its `role` and its `scenarios`.

    A key that is limited to some scenarios passes if the path leads to one of them. Where the
    path leads to none, it passes only with `takes_limited_keys`.
    """
    if request.state.outage:  # another replica may have made the first key
        raise request.state.outage
    caller = LOCAL if request.state.role else await _owner_of_key(request)
    if ROLES.index(caller.role) < ROLES.index(needed):
        raise AccessDenied(f"This needs a key with the role {needed}, and yours has {caller.role}.")
    request.state.caller, request.state.role = caller.name, caller.role
    request.state.scenarios = caller.scenarios
    if caller.scenarios is None:
        return
    path = request.path_params
    if scenario := path.get("scenario") or path.get("name") or caller.subject_scenario:
        require_scenario(request, scenario)
    elif not (takes_limited_keys or "id" in path):  # an id of nothing gets its route's 404
        raise AccessDenied("This spans all scenarios, and your key is limited to some.")


def require_scenario(request: Request, scenario: str) -> None:
    if (own := request.state.scenarios) is not None and scenario not in own:
        raise AccessDenied(f"Your key is only for the scenarios {quote_names(own)}.")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


async def _owner_of_key(request: Request) -> Caller:
    keyring, key = request.app.state.keyring, await _key_of(request)
    if keyring.is_configured(key):
        caller = CONFIGURED
    elif (caller := await run_in_threadpool(keyring.identify, key, _id_in_path(request))) is None:
        raise HTTPException(401, "That key is unknown, expired or revoked. Ask an admin for one.")
    structlog.contextvars.bind_contextvars(key=caller.name)
    return caller


def _id_in_path(request: Request) -> UUID | None:
    try:
        return _ID.validate_python(request.path_params.get("id"))
    except pydantic.ValidationError:
        return None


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
