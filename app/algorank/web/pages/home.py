"""The scenarios, and a ranking for a data file."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, get_args

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from pydantic import BaseModel

from algorank.access import READ, GuardedRoute, body_limit, for_limited_keys, require_scenario
from algorank.contract.rankings import Ranking, RankingRequest, Task
from algorank.errors import NotFound
from algorank.formats.options import DataFileOptions
from algorank.runner.snippets import python_code, search_command
from algorank.services import data_files, rankings, scenarios
from algorank.services.paging import Window
from algorank.services.starter import newest_starter
from algorank.services.uploads import safe_filename
from algorank.starter import STARTERS
from algorank.web.charts.ranking import interval_bars, trade_off
from algorank.web.fields import fields_of
from algorank.web.forms import Form, TheForm, blaming, refusal
from algorank.web.rendering import TheStore, render

SCENARIOS_ON_A_PAGE = 100
Length = Literal[10, 50, 250]
_SPELLING = ("decimal", "date_order", "na")  # the other options may change the columns

router = APIRouter(route_class=GuardedRoute)


class Wishes(BaseModel):
    task: Task | None = None
    top: Length = 10


@router.get("/", dependencies=[READ])
@for_limited_keys
def home_page(request: Request, store: TheStore, cursor: str | None = None) -> HTMLResponse:
    page = scenarios.list_scenarios(
        store, Window(SCENARIOS_ON_A_PAGE, cursor), request.state.scenarios
    )
    return render(
        request,
        "home.html",
        scenarios=page,
        cursor=cursor,
        has_starter=any(scenario.name.startswith(tuple(STARTERS)) for scenario in page.items),
        metrics=list(dict.fromkeys(name for each in page.items for name in each.metrics)),
        lengths=get_args(Length),
        layout_fields=fields_of(DataFileOptions, skip=_SPELLING),
        spelling_fields=[field for field in fields_of(DataFileOptions) if field.key in _SPELLING],
    )


@router.post("/recommend/columns", dependencies=[READ])
@body_limit("max_data_file_bytes")
@for_limited_keys
def target_choices(request: Request, store: TheStore, form: TheForm) -> HTMLResponse:
    """The server keeps no data file, so the browser sends it here and again for the ranking."""
    file, chosen = _data_file(form), form.text("target")
    with blaming("file"):
        columns, rows = data_files.outline(store, file)
    return render(request, "parts/targets.html", columns=columns, rows=rows, chosen=chosen)


@router.post("/recommend", dependencies=[READ])
@body_limit("max_data_file_bytes")
@for_limited_keys
def ranking_of_file(request: Request, store: TheStore, form: TheForm) -> HTMLResponse:
    wishes, file = form.read(Wishes), _data_file(form)
    with blaming("file"):
        if not (target := form.text("target")):
            data_files.outline(store, file)  # a file that cannot be read offers no choice
            raise refusal("target", "Choose the column to predict.")
        try:
            described = data_files.describe(store, file, target, wishes.task)
        except data_files.UnusableTarget as error:
            raise refusal("target", str(error)) from None

    scenario = form.text("scenario") or newest_starter(store, described.task)
    require_scenario(request, scenario)
    question = RankingRequest(
        metafeatures=described.metafeatures,
        columns=described.columns,
        task=described.task,
        metric=form.text("metric") or None,
        top=wishes.top,
    )
    with blaming("scenario"):
        try:
            answer = rankings.rank(store, scenario, question)
        except NotFound:
            raise NotFound(f"There is no scenario {scenario!r}. Choose another.") from None
    flags = {"task": wishes.task, "metric": question.metric, **file.options.model_dump()}
    if form.text("scenario"):  # by default the command finds a starter, and needs no server
        flags |= {"scenario": scenario, "url": request.headers.get("origin")}
    filename = safe_filename(file.name)
    return render(
        request,
        "parts/ranking.html",
        filename=filename,
        scenario=scenario,
        target=target,
        described=described,
        answer=answer,
        bars=interval_bars(answer),
        trade_off=trade_off(answer),
        **_ways_to_run(answer, partial(search_command, filename, target, **flags)),
    )


def _ways_to_run(answer: Ranking, command: Callable[..., str]) -> dict[str, Any]:
    """`search` runs only the algorithms that the history describes."""
    snippets = {
        entry.rank: (
            command(only=entry.algorithm) if entry.estimator else None,
            python_code(entry.estimator, entry.parameters),
        )
        for entry in answer.ranking
    }
    is_runnable = any(entry.estimator for entry in answer.ranking)
    return {"snippets": snippets, "full_search": command() if is_runnable else None}


def _data_file(form: Form) -> data_files.DataFile:
    return data_files.DataFile(*form.file("file"), form.read(DataFileOptions))
