"""The one middleware that every request passes: its id, its address, its log line."""

import re
import secrets
import time
from dataclasses import dataclass
from http import HTTPMethod

import structlog
from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from algorank.access.callers import admit_without_key
from algorank.contract.validation import check_value
from algorank.db.store import OUTAGES
from algorank.server.metrics import Metrics, outage_report
from algorank.server.problems import answer_failure
from algorank.services.keys import Keyring
from algorank.settings import Settings

REQUEST_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")
NO_SNIFFING = (b"x-content-type-options", b"nosniff")
SCRAPE = ("GET", "/metrics")

log = structlog.get_logger()


@dataclass(frozen=True)
class Gate:
    app: ASGIApp
    settings: Settings
    keyring: Keyring
    metrics: Metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request, began, status = Request(scope, receive), time.perf_counter(), None
        request_id = _request_id(request)
        structlog.contextvars.bind_contextvars(request_id=request_id)

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                stamp = (b"x-request-id", request_id.encode())
                message["headers"] = [*message["headers"], stamp, NO_SNIFFING]
            await send(message)

        try:
            await admit_without_key(request, self.keyring)
            _check_address(request, self.settings)
            await self.app(scope, receive, send_with_id)
        except Exception as error:
            if status is not None:
                raise
            if isinstance(error, OUTAGES) and (request.method, scope["path"]) == SCRAPE:
                response = outage_report()
            else:
                response = await answer_failure(request, error)
            await response(scope, receive, send_with_id)
        finally:
            self._record(scope, status, time.perf_counter() - began)

    def _record(self, scope: Scope, status: int | None, seconds: float) -> None:
        """Neither headers, query nor body: they may hold keys or users' data."""
        method, path = scope["method"], scope["path"]
        route = getattr(scope.get("route"), "path", "other")
        known_method = method if method in HTTPMethod.__members__ else "other"
        self.metrics.latency.labels(known_method, route, status).observe(seconds)
        is_routine = status == 200 and path in ("/health", "/metrics")
        write = log.debug if is_routine else log.info
        write("request", method=method, path=path[:200], status=status, ms=round(seconds * 1000, 1))


def _check_address(request: Request, settings: Settings) -> None:
    check_value(request.scope["path"], settings, "The path")
    if request.scope["query_string"]:
        for name, value in request.query_params.multi_items():
            check_value(value, settings, name)


def _request_id(request: Request) -> str:
    given = request.headers.get("x-request-id", "")
    return given if REQUEST_ID.fullmatch(given) else secrets.token_hex(8)
