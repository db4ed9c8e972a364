"""A key is entered once, and the browser keeps it where no script can read it."""

import re
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from algorank.access import KEY_COOKIE, PUBLIC, READ, GuardedRoute, for_limited_keys
from algorank.errors import AccessDenied
from algorank.web.forms import TheForm
from algorank.web.rendering import render

COOKIE_SECONDS = 365 * 86_400
# Browsers read a backslash as a slash and drop tabs and line ends, so these could name a host.
OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")

router = APIRouter(route_class=GuardedRoute)


@router.get("/sign-in", dependencies=[PUBLIC])
def sign_in_page(request: Request, back: Annotated[str, Query(alias="next")] = "/") -> Response:
    if request.app.state.keyring.is_open():
        return RedirectResponse(_own_path(back), 303)
    return sign_in_form(request, back)


@router.post("/sign-in", dependencies=[PUBLIC])
def sign_in(request: Request, form: TheForm) -> Response:
    if request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        raise AccessDenied("A page of another origin may not sign you in. Open /sign-in yourself.")
    key, back = form.text("key"), form.text("next")
    # No header, and so no cookie, carries other characters.
    if not key.isascii() or request.app.state.keyring.identify(key) is None:
        return sign_in_form(request, back, 401, "That key is unknown, expired or revoked.")
    # Behind a proxy that ends TLS, only the browser's Origin tells of it.
    is_https = request.url.scheme == "https" or request.headers.get("origin", "")[:6] == "https:"
    response = RedirectResponse(_own_path(back), 303)
    response.set_cookie(
        KEY_COOKIE, key, max_age=COOKIE_SECONDS, secure=is_https, httponly=True, samesite="strict"
    )
    return response


@router.post("/sign-out", dependencies=[READ])
@for_limited_keys
def sign_out() -> RedirectResponse:
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(KEY_COOKIE, httponly=True, samesite="strict")
    return response


def sign_in_form(request: Request, back: str, status: int = 200, error: str = "") -> HTMLResponse:
    return render(
        request,
        "sign_in.html",
        status,
        back=_own_path(back),
        error=error,
        # A strict cookie stays behind when a link on another site is followed.
        from_elsewhere=request.headers.get("sec-fetch-site") == "cross-site",
    )


def _own_path(address: str) -> str:
    return address if OWN_PATH.fullmatch(address) else "/"
