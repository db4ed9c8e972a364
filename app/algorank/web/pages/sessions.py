"""A scenario's sessions, and one of them as it runs."""

from collections import Counter
from typing import Any, get_args
from uuid import UUID

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from algorank.access import READ, GuardedRoute
from algorank.contract.common import Page
from algorank.contract.sessions import FinishedTest, SessionDetail, SessionFilter, SessionStatus
from algorank.core.goal import RUNTIME, Bounds
from algorank.services import scenarios, sessions
from algorank.services.overview.parameters import FEWEST_TESTS, full_scores, get_importance
from algorank.services.paging import Window, slice_page
from algorank.web.charts.front import measured, other_metrics, trade_offs
from algorank.web.charts.parameters import by_parameter
from algorank.web.charts.session import improvements, progress
from algorank.web.forms import Search
from algorank.web.rendering import TheStore, render
from algorank.web.wording import apart

SESSIONS_ON_A_PAGE = 25
TESTS_ON_A_PAGE = 100
FRONT_SHOWN = 20
METRICS_SHOWN = 6
NO_TIME = 1e-6  # what is left of a sum by rounding

router = APIRouter(route_class=GuardedRoute)


@router.get("/scenarios/{name}/sessions", dependencies=[READ])
def sessions_page(
    request: Request, store: TheStore, name: str, cursor: str | None = None
) -> HTMLResponse:
    search, window = Search.read(request, SessionFilter), Window(SESSIONS_ON_A_PAGE, cursor)
    return render(
        request,
        "sessions.html",
        scenario=scenarios.get_scenario(store, name),
        sessions=search.wanted and sessions.list_sessions(store, name, window, search.wanted),
        search=search,
        statuses=get_args(SessionStatus),
        cursor=cursor,
    )


@router.get("/sessions/{id}", dependencies=[READ])
def session_page(
    request: Request, store: TheStore, id: UUID, cursor: str | None = None
) -> HTMLResponse:
    session = sessions.get_session(store, id)
    tests = slice_page(list(enumerate(session.results))[::-1], Window(TESTS_ON_A_PAGE, cursor))
    importance = get_importance(store, session) if session.space else {}
    return render(
        request,
        "session.html",
        session=session,
        progress=progress(session),
        improvements=set(improvements(session)),
        tests=tests,
        time_elsewhere=_time_elsewhere(session, tests),
        cursor=cursor,
        importance=importance,
        fewest_tests=FEWEST_TESTS,
        by_parameter=by_parameter(session, importance) if session.space else {},
        **_several_metrics(session),
    )


def _time_elsewhere(
    session: SessionDetail, shown: Page[tuple[int, FinishedTest]]
) -> dict[str, float]:
    """What the rows of this page lack to the session's compute time."""
    here = sum(test.runtime or 0 for _, test in shown.items)
    reported = sum(test.runtime or 0 for test in session.results)
    parts = {
        "Tests on other pages": reported - here,
        "Cancelled tests, and the time on the clock of those without a runtime": (
            session.compute_seconds - reported
        ),
    }
    return {what: time for what, time in parts.items() if time > NO_TIME * max(reported, 1)}


def _several_metrics(session: SessionDetail) -> dict[str, Any]:
    full = [measured(session.results[at], session.metric) for at in full_scores(session.results)]
    limits = {name: Bounds(**bounds) for name, bounds in session.constraints.items()}
    met = Counter(
        name for values in full for name in limits.keys() & values if values[name] in limits[name]
    )
    others = other_metrics(session)
    columns = [name for name in others if name != RUNTIME][:METRICS_SHOWN]
    return {
        "has_several": bool(others or limits),
        "metrics": columns,
        "write_metric": {n: apart(t.metrics.get(n) for t in session.results) for n in columns},
        "trade_offs": trade_offs(session),
        "front": session.front[:FRONT_SHOWN],
        "full_tests": len(full),
        "met": met,
    }
