"""A scenario: its history, and its models and jobs."""

from uuid import UUID

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from algorank.access import READ, GuardedRoute
from algorank.core.metric_names import known_metric
from algorank.core.spaces.space import parse_space
from algorank.services import models, scenarios, status
from algorank.services.activity import active_jobs
from algorank.services.jobs import MODELS
from algorank.services.overview import get_overview
from algorank.services.overview.precedence import Precedence
from algorank.services.overview.studies import list_studies
from algorank.services.paging import Window
from algorank.web.charts.heat_map import heat_map
from algorank.web.charts.partial_order import partial_order
from algorank.web.pages.imports import import_context
from algorank.web.rendering import TheStore, render

JOBS_SHOWN = 20
MODELS_ON_A_PAGE = 10
STUDIES_SHOWN = 10

router = APIRouter(route_class=GuardedRoute)


@router.get("/scenarios/{name}", dependencies=[READ])
def scenario_page(
    request: Request,
    store: TheStore,
    name: str,
    metric: str = "",
    cursor: str | None = None,
    older_imports: str | None = None,
) -> HTMLResponse:
    scenario = scenarios.get_scenario(store, name)
    return render(
        request,
        "scenario.html",
        scenario=scenario,
        metric=metric and known_metric(metric, [scenario.metric, *scenario.metrics], "metric"),
        jobs=active_jobs(store, name, JOBS_SHOWN),
        has_worker=status.health(store).worker,
        models=MODELS.page(store, name, Window(MODELS_ON_A_PAGE, cursor)),
        cursor=cursor,
        **import_context(store, name, older_imports),
    )


@router.get("/scenarios/{name}/history", dependencies=[READ])
def history_charts(request: Request, store: TheStore, name: str, metric: str = "") -> HTMLResponse:
    """Apart from the page, which must not wait for a large history to be read."""
    scenario = scenarios.get_scenario(store, name)
    if scenario.space:
        space = parse_space(scenario.space)
        studies = list_studies(store, name, Window(STUDIES_SHOWN), metric)
        template = "parts/space_history.html"
        return render(
            request, template, scenario=scenario, space=space, studies=studies, metric=metric
        )
    overview = get_overview(store, name, metric)
    graph = overview and overview.precedence
    return render(
        request,
        "parts/history.html",
        scenario=scenario,
        metric=metric,
        overview=overview,
        heat_map=overview and heat_map(overview.heat_map),
        graph=partial_order(graph) if isinstance(graph, Precedence) else None,
    )


@router.get("/models/{id}", dependencies=[READ])
def model_page(request: Request, store: TheStore, id: UUID) -> HTMLResponse:
    job = MODELS.get(store, id)
    return render(
        request,
        "model.html",
        scenario=scenarios.get_scenario(store, job.scenario),
        job=job,
        has_worker=status.health(store).worker,
        text=models.describe_model(store, id).text if job.status == "ready" else None,
    )
