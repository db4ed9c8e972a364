"""A scenario's algorithms and datasets: finding, renaming, retiring and deleting them."""

from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import BaseModel

from algorank.access import READ, WRITE, GuardedRoute
from algorank.contract.common import DatasetFilter, Time
from algorank.contract.history import AlgorithmEdit, DatasetEdit, NewDataset
from algorank.errors import NotFound
from algorank.services import curation, history, scenarios
from algorank.services.overview import get_overview
from algorank.services.overview.lookups import Kind, find_named
from algorank.services.overview.studies import list_studies
from algorank.services.paging import Window, slice_page
from algorank.web.forms import Search, TheForm, blaming, refusal
from algorank.web.rendering import TheStore, render

ROWS_ON_A_PAGE = 100
# It is in the address, since a form would change the spaces and line ends in a name.
Edited = Annotated[str, Query(min_length=1)]

router = APIRouter(route_class=GuardedRoute)


class Origin(BaseModel):
    group: str | None = None
    time: Time | None = None


@router.get("/scenarios/{name}/algorithms", dependencies=[READ])
def algorithms_page(
    request: Request,
    store: TheStore,
    name: str,
    metric: str = "",
    find: str = "",
    edit: str = "",
    cursor: str | None = None,
) -> HTMLResponse:
    scenario, window = scenarios.get_scenario(store, name), Window(ROWS_ON_A_PAGE, cursor)
    shared: dict[str, Any] = {"scenario": scenario, "metric": metric, "cursor": cursor}
    if scenario.space:
        studies = list_studies(store, name, window, metric)
        return render(request, "studies.html", studies=studies, **shared)
    overview, words = get_overview(store, name, metric), find.casefold().split()
    found = [
        standing
        for standing in (overview.standings if overview else [])
        if all(word in standing.algorithm.casefold() for word in words)
    ]
    return render(
        request,
        "algorithms.html",
        overview=overview,
        find=find,
        found=len(found),
        standings=slice_page(found, window),
        edited=find_named(store, name, "algorithms", edit),
        **shared,
    )


@router.get("/scenarios/{name}/datasets", dependencies=[READ])
def datasets_page(
    request: Request, store: TheStore, name: str, edit: str = "", cursor: str | None = None
) -> HTMLResponse:
    search, window = Search.read(request, DatasetFilter), Window(ROWS_ON_A_PAGE, cursor)
    return render(
        request,
        "datasets.html",
        scenario=scenarios.get_scenario(store, name),
        datasets=search.wanted and history.list_datasets(store, name, search.wanted, window),
        search=search,
        edited=find_named(store, name, "datasets", edit),
        cursor=cursor,
    )


@router.post("/scenarios/{name}/{kind}/rename", dependencies=[WRITE])
def submit_rename(
    store: TheStore, name: str, kind: Kind, edit: Edited, form: TheForm
) -> RedirectResponse:
    if not (new_name := form.text("new_name")):
        raise refusal("new_name", "Give it a name.")
    if new_name != edit and not form.text("merge") and find_named(store, name, kind, new_name):
        raise refusal("new_name", "That name is taken. Choose another, or tick the box to merge.")
    with blaming("new_name"):
        if kind == "algorithms":
            curation.edit_algorithms(store, name, [AlgorithmEdit(name=edit, new_name=new_name)])
        else:
            curation.edit_datasets(store, name, [DatasetEdit(name=edit, new_name=new_name)])
    return _back_to(name, kind, new_name)


@router.post("/scenarios/{name}/algorithms/retire", dependencies=[WRITE])
def submit_retirement(store: TheStore, name: str, edit: Edited, form: TheForm) -> RedirectResponse:
    change = AlgorithmEdit(name=edit, retired=form.text("retired") == "yes")
    curation.edit_algorithms(store, name, [change])
    return _back_to(name, "algorithms", edit)


@router.post("/scenarios/{name}/datasets/origin", dependencies=[WRITE])
def submit_origin(store: TheStore, name: str, edit: Edited, form: TheForm) -> RedirectResponse:
    origin = form.read(Origin, "new_")
    if not find_named(store, name, "datasets", edit):
        raise NotFound("That dataset has been renamed or deleted meanwhile. Reload the page.")
    history.add_datasets(store, name, [NewDataset(name=edit, **dict(origin))])
    return _back_to(name, "datasets", edit)


@router.post("/scenarios/{name}/{kind}/delete", dependencies=[WRITE])
def submit_deletion(
    store: TheStore, name: str, kind: Kind, edit: Edited, form: TheForm
) -> RedirectResponse:
    if not form.text("sure"):
        raise refusal("sure", "Tick the box first, since this cannot be undone.")
    delete = history.delete_algorithm if kind == "algorithms" else history.delete_dataset
    delete(store, name, edit)
    return RedirectResponse(f"/scenarios/{name}/{kind}", 303)


def _back_to(scenario: str, kind: Kind, changed: str) -> RedirectResponse:
    """To the list, narrowed so that it shows the change."""
    query = urlencode({"find" if kind == "algorithms" else "dataset": changed})
    return RedirectResponse(f"/scenarios/{scenario}/{kind}?{query}", 303)
