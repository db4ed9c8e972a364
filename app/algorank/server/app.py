"""The ASGI application."""

from functools import cache

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from algorank import __version__, api, web
from algorank.api import openapi
from algorank.db.store import Store
from algorank.server.access import role_needed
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
    for router in api.ROUTERS:
        app.include_router(router)
    web.add_pages(app)

    plain = app.openapi
    app.openapi = cache(lambda: openapi.complete(plain(), role_needed))
    return app
