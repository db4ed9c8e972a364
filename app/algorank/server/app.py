"""The ASGI application."""

from functools import cache

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.routing import iter_route_contexts
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.routing import BaseRoute

from algorank import __version__, api, web
from algorank.access import GuardedRoute
from algorank.api import openapi
from algorank.db.store import Store
from algorank.server.gate import Gate
from algorank.server.metrics import Metrics
from algorank.server.problems import answer_failure
from algorank.services.keys import Keyring

DESCRIPTION = """
Which algorithm to run on a new dataset, and which one next.

Create a **scenario** and give it past **results**. Then ask for a **ranking**, or start a
**session**: post each cross-validation result and get the next competitor.
"""


def create_app(store: Store, keyring: Keyring) -> FastAPI:
    app = FastAPIOffline(
        title="algorank",
        version=__version__,
        description=DESCRIPTION,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None, "defaultModelsExpandDepth": 0},
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={HTTPException: answer_failure, RequestValidationError: answer_failure},
    )
    metrics = Metrics(store)
    app.state.store, app.state.keyring, app.state.metrics = store, keyring, metrics
    app.add_middleware(Gate, store.settings, keyring, metrics)
    unused = app.swagger_ui_oauth2_redirect_url
    app.routes[:] = documentation = [r for r in app.routes if getattr(r, "path", "") != unused]
    app.router.route_class = GuardedRoute
    for router in api.ROUTERS:
        app.include_router(router)
    web.add_pages(app)
    _require_guards(app, documentation)
    web.add_assets(app)  # static files are public too

    plain = app.openapi
    app.openapi = cache(lambda: openapi.complete(plain()))
    return app


def _require_guards(app: FastAPI, public: list[BaseRoute]) -> None:
    """A route of another class would check no key, so the server does not start with one."""
    for route in iter_route_contexts(app.routes):
        if (
            not isinstance(route.original_route, GuardedRoute)
            and route.original_route not in public
        ):
            raise TypeError(f"The router of {route.path} needs route_class=GuardedRoute.")
