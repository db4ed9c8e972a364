"""The import form, and what an import or its dry run found."""

from uuid import UUID

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from algorank.access import (
    READ,
    WRITE,
    GuardedRoute,
    body_limit,
    for_limited_keys,
    require_scenario,
)
from algorank.formats.options import ImportOptions
from algorank.services import imports, scenarios, status
from algorank.services.jobs import IMPORTS
from algorank.web.fields import fields_of
from algorank.web.forms import TheForm, blaming, refusal
from algorank.web.rendering import TheStore, render

IMPORT_FIELDS = fields_of(ImportOptions, skip={"dry_run"})  # that one is the choice of button

router = APIRouter(route_class=GuardedRoute)


@router.get("/imports", dependencies=[READ])
@for_limited_keys
def new_scenario_page(request: Request) -> HTMLResponse:
    return render(request, "new_scenario.html", import_fields=IMPORT_FIELDS)


@router.post("/imports", dependencies=[WRITE])
@body_limit("max_upload_bytes")
@for_limited_keys
def submit_import(request: Request, store: TheStore, form: TheForm) -> RedirectResponse:
    if not (scenario := form.text("scenario")):
        raise refusal("scenario", "Give the scenario a name.")
    with blaming("scenario"):
        scenarios.check_name(scenario)
    require_scenario(request, scenario)
    file, options = form.file("file"), form.read(ImportOptions)
    job = imports.start_import(store, scenario, *file, options, caller=request.state.caller)
    return RedirectResponse(f"/imports/{job.id}", 303)


@router.get("/imports/{id}", dependencies=[READ])
def import_page(request: Request, store: TheStore, id: UUID) -> HTMLResponse:
    job = IMPORTS.get(store, id)
    return render(request, "import.html", job=job, has_worker=status.health(store).worker)


@router.post("/imports/{id}/undo", dependencies=[WRITE])
def submit_undo(request: Request, store: TheStore, id: UUID) -> RedirectResponse:
    imports.undo_import(store, id, request.state.caller)
    return RedirectResponse(f"/imports/{id}", 303)
