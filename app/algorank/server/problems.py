"""Every failure becomes an RFC 9457 problem document, or a page that says the same."""

from http import HTTPStatus

import structlog
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from algorank import errors, web
from algorank.access.routes import explain_body_limit
from algorank.contract.common import NO_EFFECT, Fault, Problem
from algorank.contract.validation import UNSTORABLE, faults_of, summarise
from algorank.db.disk import disk_fault, lack_of_room
from algorank.db.embedded import is_embedded
from algorank.db.store import OUTAGES

STATUS_OF: dict[type[Exception], int] = {
    errors.AccessDenied: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.LimitExceeded: 413,
    errors.InvalidInput: 422,
    errors.QueueFull: 429,
    errors.Unavailable: 503,
    errors.Busy: 503,
    errors.DiskFull: 507,
}
HEADERS_OF = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "5"},
    503: {"Retry-After": "1"},
}
REMEDY_OF = {
    404: "There is no such route. /docs lists them.",
    405: "This route does not take that method. /docs lists those that it does.",
}

log = structlog.get_logger()


async def answer_failure(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException) and error.status_code == 413:
        error = errors.LimitExceeded(explain_body_limit(request))
    problem = problem_of(_disk_fault(request, error) or error)
    if web.wants_page(request):
        response = web.problem_page(request, problem)
    else:
        body = problem.model_dump_json()
        response = Response(body, problem.status, media_type="application/problem+json")
    response.headers.update(HEADERS_OF.get(problem.status, {}))
    response.headers.update(getattr(error, "headers", None) or {})
    if isinstance(error, errors.Busy):
        response.headers[NO_EFFECT] = "true"
    return response


def problem_of(error: Exception) -> Problem:
    if isinstance(error, RequestValidationError):
        faults = faults_of(error.errors())
        return _problem(422, summarise(faults), faults)
    if isinstance(error, HTTPException):
        is_bare = error.detail == HTTPStatus(error.status_code).phrase
        remedy = REMEDY_OF.get(error.status_code) if is_bare else None
        return _problem(error.status_code, remedy or error.detail)
    if status := next((STATUS_OF[k] for k in type(error).__mro__ if k in STATUS_OF), None):
        return _problem(status, str(error))
    if isinstance(error, ClientDisconnect):
        return _problem(400, "The request ended before its body did.")
    if isinstance(error, OUTAGES):
        log.warning("database unavailable", error=str(getattr(error, "orig", error)))
        return _problem(
            503, "The service is unavailable, as its database is away or busy. Try again shortly."
        )
    if isinstance(error, MemoryError):
        return _problem(503, "The server is out of memory. Try again shortly.")
    log.error("request crashed", exc_info=error)
    return _problem(500, "A fault in algorank. The server's log has it under this X-Request-ID.")


def _disk_fault(request: Request, error: Exception) -> errors.DiskFull | None:
    store, fault = request.app.state.store, disk_fault(error)
    if isinstance(error, OUTAGES) and is_embedded(store.conninfo):
        fault = fault or lack_of_room(store.settings.data_dir.expanduser())
    if fault:
        log.error("disk refuses writes", error=str(fault))
    return fault


def _problem(status: int, detail: str, faults: list[Fault] | None = None) -> Problem:
    detail = UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", detail)
    title = HTTPStatus(status).phrase
    return Problem(title=title, status=status, detail=detail, errors=faults or [])
