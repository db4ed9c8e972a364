"""The import form, and what an import or its dry run found."""

import re
from typing import Any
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
from algorank.db.store import Store
from algorank.errors import Conflict
from algorank.formats.options import ImportOptions
from algorank.services import imports, scenarios, status
from algorank.services.jobs import IMPORTS
from algorank.services.paging import Window
from algorank.web.fields import fields_of
from algorank.web.forms import TheForm, blaming, refusal
from algorank.web.rendering import TheStore, render

IMPORT_FIELDS = fields_of(ImportOptions, skip={"dry_run"})  # that one is the choice of button
IMPORTS_ON_A_PAGE = 5
QUOTED_ID = re.compile(r"'([0-9a-f]{8}(?:-[0-9a-f]+){4})'")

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
def import_page(
    request: Request, store: TheStore, id: UUID, older_imports: str | None = None
) -> HTMLResponse:
    job = IMPORTS.get(store, id)
    return render(
        request,
        "import.html",
        job=job,
        has_worker=status.health(store).worker,
        **import_context(store, job.scenario, older_imports),
    )


@router.post("/imports/{id}/undo", dependencies=[WRITE])
def submit_undo(request: Request, store: TheStore, id: UUID) -> RedirectResponse:
    def as_listed(quoted: re.Match[str]) -> str:
        return f"{IMPORTS.get(store, UUID(quoted[1])).filename} ({quoted[1][:8]})"

    try:
        imports.undo_import(store, id, request.state.caller)
    except Conflict as conflict:
        raise Conflict(QUOTED_ID.sub(as_listed, str(conflict))) from None
    return RedirectResponse(f"/imports/{id}", 303)


def import_context(store: Store, scenario: str, cursor: str | None) -> dict[str, Any]:
    """For the form, and for the list of the imports so far."""
    page = IMPORTS.page(store, scenario, Window(IMPORTS_ON_A_PAGE, cursor))
    return {"import_fields": IMPORT_FIELDS, "imports": page, "older_imports": cursor}
