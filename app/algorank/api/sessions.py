"""Routes of active-testing sessions."""

from typing import Annotated

from fastapi import Depends, Header, Request, Response

from algorank.access import READ, SESSION, WRITE
from algorank.api.routing import Id, ScenarioName, TheStore, TheWindow, called_directly, make_router
from algorank.contract.common import Page
from algorank.contract.sessions import (
    Ask,
    NewSession,
    Publish,
    Published,
    SessionDetail,
    SessionFilter,
    SessionStep,
    SessionSummary,
    Tell,
    Worker,
)
from algorank.core.sessions import events
from algorank.services import sessions

router = make_router("sessions")


@router.post("/v1/sessions/{id}/results", dependencies=[SESSION])
@called_directly
def post_result(store: TheStore, id: Id, body: Tell) -> SessionStep:
    """Post one test's result and get the next test. Posting it again changes nothing."""
    return sessions.advance(store, id, events.Tell(**vars(body)))


@router.post("/v1/sessions/{id}/ask", dependencies=[SESSION])
@called_directly
def ask(store: TheStore, id: Id, body: Ask | None = None) -> SessionStep:
    """Lease a test for this worker, or renew the lease on the one that it has."""
    return sessions.advance(store, id, events.Ask(**vars(body or Ask())))


@router.post("/v1/sessions/{id}/renew", dependencies=[SESSION])
def renew_lease(store: TheStore, id: Id, body: Worker | None = None) -> SessionStep:
    """Say that this worker is still at its test. It leases no new one."""
    return sessions.advance(store, id, events.Renew(body.worker if body else None))


@router.post("/v1/scenarios/{scenario}/sessions", dependencies=[SESSION], status_code=201)
def start_session(
    store: TheStore,
    scenario: ScenarioName,
    response: Response,
    body: NewSession | None = None,
    idempotency_key: Annotated[str | None, Header(min_length=1, max_length=255)] = None,
) -> SessionStep:
    """Begin a search on a new dataset. `next` is the first test."""
    step = sessions.start_session(store, scenario, body or NewSession(), idempotency_key)
    response.headers["Location"] = f"/v1/sessions/{step.id}"
    return step


@router.get("/v1/scenarios/{scenario}/sessions", dependencies=[READ])
def list_sessions(
    store: TheStore,
    scenario: ScenarioName,
    wanted: Annotated[SessionFilter, Depends()],
    window: TheWindow,
) -> Page[SessionSummary]:
    """Those that match every filter given, newest first.

    `since` and `until` bound a session's `time` or, if it has none, its start.
    """
    return sessions.list_sessions(store, scenario, window, wanted)


@router.get("/v1/sessions/{id}", dependencies=[READ])
def get_session(store: TheStore, id: Id, worker: str | None = None) -> SessionDetail:
    """All results and pending tests. It leases nothing: `next` is what `worker` already holds."""
    return sessions.get_session(store, id, worker)


@router.post("/v1/sessions/{id}/finish", dependencies=[SESSION])
def finish_session(store: TheStore, id: Id) -> SessionStep:
    """Hand out no more tests. Results are still accepted."""
    return sessions.advance(store, id, events.Finish())


@router.post("/v1/sessions/{id}/publish", dependencies=[SESSION])
def publish_session(
    request: Request, store: TheStore, id: Id, body: Publish | None = None
) -> Published:
    """Add the results to the scenario's history. Again, it adds what is new or corrected."""
    may_overwrite = request.state.role != "session"
    return sessions.publish(store, id, body or Publish(), may_overwrite=may_overwrite)


@router.delete("/v1/sessions/{id}", dependencies=[WRITE], status_code=204)
def delete_session(store: TheStore, id: Id) -> None:
    """What it published stays in the history."""
    sessions.delete_session(store, id)
