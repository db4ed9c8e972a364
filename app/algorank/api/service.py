"""Routes about the service itself."""

import prometheus_client
from fastapi import Request
from fastapi.responses import PlainTextResponse

from algorank.access import PUBLIC, READ, for_limited_keys
from algorank.api.routing import TheStore, TheWindow, make_router
from algorank.contract.common import Page
from algorank.contract.service import Health, MethodInfo
from algorank.services import models, status

router = make_router("service")


@router.get("/health", dependencies=[PUBLIC])
def health(store: TheStore) -> Health:
    """200 when the database answers, else 503."""
    return status.health(store)


@router.get("/metrics", dependencies=[READ], response_class=PlainTextResponse)
def metrics(request: Request) -> PlainTextResponse:
    """For Prometheus: this replica's latency, and the store's jobs, sessions and model ages."""
    return exposition(request.app.state.metrics)


def exposition(registry: prometheus_client.CollectorRegistry) -> PlainTextResponse:
    text = prometheus_client.generate_latest(registry)
    return PlainTextResponse(text, media_type="text/plain; version=0.0.4")


@router.get("/v1/methods", dependencies=[READ])
@for_limited_keys
def list_methods(window: TheWindow) -> Page[MethodInfo]:
    """Every method that a model or an evaluation can name, with its options."""
    return models.list_methods(window)
