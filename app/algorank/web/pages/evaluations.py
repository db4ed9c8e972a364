"""Starting a back-test, and reading its report."""

from datetime import datetime
from functools import cache
from typing import Any
from uuid import UUID

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import BaseModel, Field

from algorank.access import READ, WRITE, GuardedRoute
from algorank.contract.common import INT32_MAX
from algorank.contract.history import Scenario
from algorank.contract.jobs import Evaluation, MethodChoice, NewEvaluation
from algorank.core.evaluation.entries import usual_methods
from algorank.core.evaluation.report import BacktestSettings, Measure, Report
from algorank.core.registry import METHODS, resolve
from algorank.errors import InvalidInput
from algorank.services import evaluations, models, scenarios, status
from algorank.services.activity import evaluation_lines
from algorank.services.jobs import EVALUATIONS
from algorank.services.overview.lookups import has_periods
from algorank.services.paging import Window
from algorank.web.charts import evaluation as charts
from algorank.web.fields import fields_of, filled
from algorank.web.forms import Form, TheForm, blaming, refusal
from algorank.web.pages.imports import IMPORT_FIELDS
from algorank.web.rendering import TheStore, render
from algorank.web.wording import apart

EVALUATIONS_ON_A_PAGE = 10
IN_A_SPACE = {
    "auto": "The default: learns from the other studies, and from its own trials.",
    "no_history": "The same search without the other studies.",
    "random": "Random search.",
}
NOT_FOR_STUDIES = ("rankings", "sessions", "curve_sizes", "allow_samples")

router = APIRouter(route_class=GuardedRoute)


class Folds(BaseModel):
    folds: int | None = Field(
        None, ge=2, le=INT32_MAX, description="By default, the stored ones, or ten."
    )


@router.get("/scenarios/{name}/evaluations", dependencies=[READ])
def evaluations_page(
    request: Request, store: TheStore, name: str, cursor: str | None = None
) -> HTMLResponse:
    scenario = scenarios.get_scenario(store, name)
    return render(
        request,
        "evaluations.html",
        scenario=scenario,
        evaluations=evaluation_lines(store, name, Window(EVALUATIONS_ON_A_PAGE, cursor)),
        cursor=cursor,
        form=_blank_form(has_space=scenario.space is not None),
        has_periods=has_periods(store, name),
        obstacle=_obstacle(scenario),
        import_fields=IMPORT_FIELDS,
    )


@router.post("/scenarios/{name}/evaluations", dependencies=[WRITE])
def submit_evaluation(store: TheStore, name: str, form: TheForm) -> RedirectResponse:
    if not (methods := dict.fromkeys(form.texts("methods"))):
        raise refusal("methods", "Choose at least one method.")
    if obstacle := _obstacle(scenarios.get_scenario(store, name)):
        raise InvalidInput(obstacle)
    settings = form.read(BacktestSettings)
    if not (settings.rankings or settings.sessions):
        raise refusal("sessions", "There is nothing to measure. Set rankings or sessions to yes.")
    if is_forward := bool(form.text("forward")):
        methods["last_best"] = None  # the baseline to beat
    wanted = NewEvaluation(
        methods=[_choice(form, method) for method in methods],
        metric=next(iter(form.texts("metric")), None),
        folds="forward" if is_forward else form.read(Folds).folds,
        settings=settings,
    )
    job = evaluations.start_evaluation(store, name, wanted)
    return RedirectResponse(f"/evaluations/{job.id}", 303)


@router.get("/evaluations/{id}", dependencies=[READ])
def evaluation_page(request: Request, store: TheStore, id: UUID, measure: str = "") -> HTMLResponse:
    job = EVALUATIONS.get(store, id)
    scenario = scenarios.get_scenario(store, job.scenario)
    return render(
        request,
        "evaluation.html",
        scenario=scenario,
        job=job,
        has_periods=has_periods(store, job.scenario),
        form=_form_like(job, has_space=scenario.space is not None),
        has_worker=status.health(store).worker,
        **_findings(job.report, measure) if job.report else {},
    )


@cache
def _blank_form(has_space: bool) -> dict[str, Any]:
    """Built once: it takes every method's schema, and an open page is fetched again and again."""
    methods, options = IN_A_SPACE, {}
    if not has_space:
        methods = {m.name: m.description for m in models.list_methods(Window(len(METHODS))).items}
        options = {key: fields_of(each.options_type, f"{key}.") for key, each in METHODS.items()}
    settings = fields_of(BacktestSettings, skip=NOT_FOR_STUDIES if has_space else ())
    return {
        "methods": methods,
        "options": options,
        "chosen": usual_methods(has_space),
        "metric": None,
        "is_forward": False,
        "settings": [*fields_of(Folds), *settings],
    }


def _form_like(job: Evaluation, has_space: bool) -> dict[str, Any]:
    """To run it again with a change."""
    blank, chosen = _blank_form(has_space), {m["method"]: m["options"] or {} for m in job.methods}
    settings = job.report.settings.model_dump(mode="json") if job.report else {}
    return blank | {
        "chosen": list(chosen),
        "options": {
            name: filled(fields, chosen.get(name, {})) for name, fields in blank["options"].items()
        },
        "metric": job.metric,
        "is_forward": bool(job.report and job.report.forward),
        "settings": filled(blank["settings"], settings | {"tolerance": None}),
    }


def _obstacle(scenario: Scenario) -> str | None:
    counts = scenario.counts
    if counts.results and min(counts.datasets, counts.algorithms) >= 2:
        return None
    return (
        "There is nothing to measure yet. A back-test takes results of two or more algorithms on "
        "two or more datasets. Import some."
    )


def _choice(form: Form, name: str) -> MethodChoice:
    if name in IN_A_SPACE:
        return MethodChoice(method=name, options={})
    with blaming("methods"):
        method, _ = resolve(name, None)
    options = form.read(method.options_type, f"{name}.")
    return MethodChoice(method=name, options=options.model_dump(mode="json", exclude_defaults=True))


def _findings(report: Report, wanted: str) -> dict[str, Any]:
    compared = {m.name: m for m in report.measures if m.critical_difference is not None}
    measure = compared.get(wanted) or next(iter(compared.values()), None)
    return {
        "best": {each.name: _best_value(report, each) for each in report.measures},
        "write": {
            each.name: apart(e.value for row in report.rows if (e := row.estimates.get(each.name)))
            for each in report.measures
        },
        "by_tests": charts.loss_by_tests(report),
        "by_time": charts.loss_by_time(report),
        "by_trials": charts.regret_by_trials(report),
        "compared": list(compared.values()),
        "measure": measure,
        "periods": _periods(report),
        "differences": measure and charts.critical_differences(report, measure),
    }


def _periods(report: Report) -> list[list[datetime]]:
    """For each fold of a forward back-test, the times of its datasets."""
    periods: list[list[datetime]] = [[] for _ in range(report.folds if report.forward else 0)]
    for dataset in report.held_out:
        if periods and dataset.time:
            periods[dataset.fold].append(dataset.time)
    return periods


def _best_value(report: Report, measure: Measure) -> float | None:
    if measure.higher_is_better is None:
        return None
    rows = [row for row in report.rows if row.role != "baseline" and measure.name in row.estimates]
    values = [row.estimates[measure.name].value for row in rows]
    return (max if measure.higher_is_better else min)(values, default=None)
