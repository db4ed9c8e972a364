"""A scenario's sessions, and one of them as it runs."""

from uuid import UUID

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from algorank.access import READ, GuardedRoute
from algorank.services import scenarios, sessions
from algorank.services.paging import Window, slice_page
from algorank.web.charts.session import improvements, progress
from algorank.web.rendering import TheStore, render

SESSIONS_ON_A_PAGE = 25
TESTS_ON_A_PAGE = 100

router = APIRouter(route_class=GuardedRoute)


@router.get("/scenarios/{name}/sessions", dependencies=[READ])
def sessions_page(
    request: Request, store: TheStore, name: str, cursor: str | None = None
) -> HTMLResponse:
    return render(
        request,
        "sessions.html",
        scenario=scenarios.get_scenario(store, name),
        sessions=sessions.list_sessions(store, name, Window(SESSIONS_ON_A_PAGE, cursor)),
        cursor=cursor,
    )


@router.get("/sessions/{id}", dependencies=[READ])
def session_page(
    request: Request, store: TheStore, id: UUID, cursor: str | None = None
) -> HTMLResponse:
    session = sessions.get_session(store, id)
    newest_first = list(enumerate(session.results))[::-1]
    return render(
        request,
        "session.html",
        session=session,
        progress=progress(session),
        improvements=set(improvements(session)),
        tests=slice_page(newest_first, Window(TESTS_ON_A_PAGE, cursor)),
        cursor=cursor,
    )
