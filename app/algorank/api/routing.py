"""What all routes share: checked JSON, and the parameters that recur."""

import json
from collections.abc import Callable, Coroutine
from contextlib import ExitStack
from functools import partial
from typing import Annotated, Any, TypeVar, get_type_hints
from uuid import UUID

import fastapi
from fastapi import APIRouter, Depends, HTTPException, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, TypeAdapter, ValidationError

from algorank.access import GuardedRoute, in_turn
from algorank.contract.common import SCENARIO_NAME_PATTERN
from algorank.contract.validation import check_value
from algorank.db.store import Store
from algorank.errors import InvalidInput
from algorank.services.paging import Window
from algorank.settings import Settings

EXAMPLE_ID = "0b9e4d5c-6f0a-4c1e-9a57-3d2f8c7b1e60"
LARGE_BODY = 2**16  # from here on, reading it must not hold up other requests
PARSED_BYTES = 20  # for each byte of JSON, once it is objects

Handler = Callable[[Request], Coroutine[Any, Any, Response]]
BusyEndpoint = TypeVar("BusyEndpoint", bound=Callable[[Store, UUID, Any], BaseModel])


def called_directly(endpoint: BusyEndpoint) -> BusyEndpoint:
    """For the busiest routes, which take just a store, an id and a body.

    A valid request skips FastAPI's injection, its check of the answer and its second visit to a
    thread. FastAPI still documents the route, and words what is wrong with any other request.
    """
    vars(endpoint)["is_called_directly"] = True
    return endpoint


class CheckedRoute(GuardedRoute):
    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()
        if getattr(self.endpoint, "is_called_directly", False):
            assert not self.dependencies, "they would be skipped"
            handle = _direct_handler(self.endpoint, otherwise=handle)
        body = self.body_field
        takes_json = body is not None and not isinstance(body.field_info, fastapi.params.Form)

        async def checked(request: Request) -> Response:
            if not takes_json:
                return await handle(request)
            with ExitStack() as reservation:
                await _make_room(request, reservation)
                request = _JsonRequest(request.scope, request.receive)
                await request.parse()
                return await handle(request)

        return checked


def _direct_handler(endpoint: Callable[..., BaseModel], otherwise: Handler) -> Handler:
    ids, bodies = TypeAdapter(UUID), TypeAdapter(get_type_hints(endpoint)["body"])

    async def handle(request: Request) -> Response:
        try:
            id_ = ids.validate_python(request.path_params["id"])
            body = bodies.validate_python(await request.json())
        except ValidationError:
            return await otherwise(request)
        attempt = partial(run_in_threadpool, endpoint, request.app.state.store, id_, body)
        answer = await in_turn(request, attempt)
        return Response(answer.model_dump_json(by_alias=True), media_type="application/json")

    return handle


async def _make_room(request: Request, reservation: ExitStack) -> None:
    store, size = request.app.state.store, int(request.headers.get("content-length", 0))
    if "transfer-encoding" in request.headers:
        size = store.settings.max_body_bytes

    async def reserve() -> None:
        reservation.enter_context(store.memory.reserve(PARSED_BYTES * size))

    if size >= LARGE_BODY:
        await in_turn(request, reserve)


class _JsonRequest(Request):
    """Parses before FastAPI asks, which would hide the cause of any fault."""

    _document: Any = None

    async def parse(self) -> None:
        if not (body := await self.body()):
            return
        if "json" not in self.headers.get("content-type", "").lower():
            raise HTTPException(
                415, "Send the body with the header Content-Type: application/json."
            )
        settings = self.app.state.store.settings
        if len(body) < LARGE_BODY:
            self._document = _read_json(body, settings)
        else:
            self._document = await run_in_threadpool(_read_json, body, settings)

    async def json(self) -> Any:
        return self._document


def _read_json(body: bytes, settings: Settings) -> Any:
    try:
        document = json.loads(body)
    except RecursionError:
        raise InvalidInput("The body is nested too deeply (ALGORANK_MAX_NESTING).") from None
    except ValueError as error:
        raise InvalidInput(f"The body is not valid JSON: {error}.") from None
    check_value(document, settings)
    return document


def make_router(tag: str) -> APIRouter:
    return APIRouter(tags=[tag], route_class=CheckedRoute)


# These are coroutines because FastAPI would send a plain function to a thread.
async def _store(request: Request) -> Store:
    return request.app.state.store


async def _caller(request: Request) -> str:
    return request.state.caller


async def _window(
    limit: Annotated[int, Query(ge=1, le=10_000, description="Items on a page.")] = 100,
    cursor: Annotated[str | None, Query(description="The previous `next_cursor`.")] = None,
) -> Window:
    return Window(limit, cursor)


TheStore = Annotated[Store, Depends(_store)]
TheCaller = Annotated[str, Depends(_caller)]
TheWindow = Annotated[Window, Depends(_window)]
ScenarioName = Annotated[str, Path(pattern=SCENARIO_NAME_PATTERN, examples=["tabular"])]
Id = Annotated[UUID, Path(examples=[EXAMPLE_ID])]
