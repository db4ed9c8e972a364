"""A route declares its role and its body limit, and both hold before any of the body is read.

@router.post("/v1/things", dependencies=[WRITE])
@body_limit("max_upload_bytes")
def add_things(...): ...
"""

from collections.abc import Callable, Coroutine, Sequence
from typing import Any, Literal, TypeVar

from fastapi import HTTPException, Request, Response, Security, params
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import Receive, Scope, Send

from algorank.access.callers import BEARER, ROLES, require_role
from algorank.access.queries import require_known_parameters
from algorank.access.waiting import in_turn
from algorank.contract.service import Role

PUBLIC = Security(BEARER, scopes=[])
READ = Security(BEARER, scopes=["read"])
SESSION = Security(BEARER, scopes=["session"])
WRITE = Security(BEARER, scopes=["write"])
ADMIN = Security(BEARER, scopes=["admin"])

API_PREFIX = "/v1/"  # links to pages, and probes of /health, gain parameters from elsewhere

BodySetting = Literal["max_body_bytes", "max_upload_bytes", "max_data_file_bytes"]
Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])


def body_limit(setting: BodySetting) -> Callable[[Endpoint], Endpoint]:
    """Names the setting that limits the route's body, in place of `max_body_bytes`."""

    def declare(endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["body_setting"] = setting
        return endpoint

    return declare


def for_limited_keys(endpoint: Endpoint) -> Endpoint:
    """Lets in a key that is limited to some scenarios, although the path leads to none.

    The endpoint must then touch no scenario, or itself heed `request.state.scenarios`.
    """
    vars(endpoint)["takes_limited_keys"] = True
    return endpoint


class GuardedRoute(APIRoute):
    """A route that declares no role is for admins, so a new one is never left open by mistake.

    FastAPI resolves dependencies only after it has read the body, which may be gigabytes from a
    stranger. So the route takes its `Security` out of them, and checks it first.
    """

    def __init__(
        self,
        path: str,
        endpoint: Callable[..., Any],
        *,
        dependencies: Sequence[params.Depends] | None = None,
        **options: Any,
    ) -> None:
        declared = [each for each in dependencies or () if each.dependency is BEARER]
        others = [each for each in dependencies or () if each.dependency is not BEARER]
        super().__init__(path, endpoint, dependencies=others, **options)
        self.role = _strictest(declared or [ADMIN])
        self.body_setting: BodySetting = getattr(endpoint, "body_setting", "max_body_bytes")
        self.takes_limited_keys: bool = getattr(endpoint, "takes_limited_keys", False)
        fields = get_flat_params(self.dependant)
        self.query_names = [each.alias for each in fields if _is_in_query(each.field_info)]
        if self.role:
            security = [{BEARER.scheme_name: [self.role]}, {}]  # an open server needs no key
            self.openapi_extra = {"security": security, **(self.openapi_extra or {})}

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        """An endpoint that meets a lock is run again, so it stores its work in one transaction."""
        handle = super().get_route_handler()

        async def handle_in_turn(request: Request) -> Response:
            return await in_turn(request, lambda: handle(request))

        return handle_in_turn

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        if self.role:
            await require_role(request, self.role, takes_limited_keys=self.takes_limited_keys)
        if scope["query_string"] and self.path.startswith(API_PREFIX):
            require_known_parameters(request, self.query_names)
        most = getattr(request.app.state.store.settings, self.body_setting)
        stated = request.headers.get("content-length")
        # Starlette would refuse a stated length too, but in plain text that names no remedy.
        if stated and int(stated) > most:
            raise HTTPException(413)
        if stated and "transfer-encoding" not in request.headers:  # HTTP ends the body there
            await super().handle(scope, receive, send)
        else:
            await RequestBodyLimitMiddleware(super().handle, most)(scope, receive, send)


def explain_body_limit(request: Request) -> str:
    setting = request.scope["route"].body_setting
    most = getattr(request.app.state.store.settings, setting)
    return (
        f"The body may have {most:,} bytes (ALGORANK_{setting.upper()}). Send it in parts, or as "
        "a compressed file."
    )


def _is_in_query(field: object) -> bool:
    """The fields of a model that stands for the whole query are plain ones."""
    return not isinstance(field, params.Path | params.Header | params.Cookie)


def _strictest(declared: Sequence[Any]) -> Role | None:
    return max((role for each in declared for role in each.scopes), key=ROLES.index, default=None)
