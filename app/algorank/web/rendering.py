"""Templates become responses here, each under the same security policy."""

from typing import Annotated, Any

import jinja2
from fastapi import Depends, Request
from fastapi.responses import HTMLResponse

from algorank import __version__
from algorank.access import KEY_COOKIE
from algorank.db.store import Store
from algorank.web import assets, wording

POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self' 'unsafe-inline'",  # plotly.js writes styles
    "img-src 'self' data: blob:",  # and draws a heat map as an image
    "connect-src 'self'",
    "form-action 'self'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
)
HEADERS = {
    "Content-Security-Policy": "; ".join(POLICY),
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("algorank.web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(wording.FILTERS)
_templates.globals.update(version=__version__, plotly_url=assets.PLOTLY_URL)
_templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


def render(request: Request, template: str, status: int = 200, **context: Any) -> HTMLResponse:
    role = getattr(request.state, "role", None)
    html = _templates.get_template(template).render(
        may_write=role in ("write", "admin"),
        may_finish=role in ("session", "write", "admin"),
        signed_in=KEY_COOKIE in request.cookies,
        **context,
    )
    # A file's own text can hold half of a surrogate pair, which no encoding carries.
    return HTMLResponse(html.encode(errors="replace"), status, HEADERS)


def _store(request: Request) -> Store:
    return request.app.state.store


TheStore = Annotated[Store, Depends(_store)]
