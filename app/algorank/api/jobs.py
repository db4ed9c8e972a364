"""Routes of long work: fits, imports and evaluations."""

from typing import Annotated, Any

from fastapi import Form, Header, Response, UploadFile

from algorank.access import READ, WRITE, body_limit
from algorank.api.routing import Id, ScenarioName, TheCaller, TheStore, TheWindow, make_router
from algorank.contract.common import Page
from algorank.contract.jobs import (
    Evaluation,
    Import,
    Model,
    ModelDescription,
    NewEvaluation,
    NewModel,
)
from algorank.formats.options import ImportOptions
from algorank.services import evaluations, imports, models
from algorank.services.jobs import EVALUATIONS, IMPORTS, MODELS, Jobs

router = make_router("jobs")


class ImportForm(ImportOptions):
    file: UploadFile


@router.post("/v1/scenarios/{scenario}/models", dependencies=[WRITE], status_code=202)
def fit_model(store: TheStore, scenario: ScenarioName, body: NewModel, response: Response) -> Model:
    """Fit a method to the history. The default model needs no such call."""
    job = models.start_fit(store, scenario, body)
    response.headers["Location"] = f"/v1/models/{job.id}"
    return job


@router.get("/v1/models/{id}/description", dependencies=[READ])
def describe_model(store: TheStore, id: Id) -> ModelDescription:
    """A model's tree, rules or portfolio as text."""
    return models.describe_model(store, id)


@router.delete("/v1/models/{id}", dependencies=[WRITE], status_code=204)
def delete_model(store: TheStore, id: Id) -> None:
    """Refused while a session uses it."""
    models.delete_model(store, id)


@router.post("/v1/scenarios/{scenario}/imports", dependencies=[WRITE], status_code=202)
@body_limit("max_upload_bytes")
def import_file(
    store: TheStore,
    caller: TheCaller,
    scenario: ScenarioName,
    form: Annotated[ImportForm, Form(media_type="multipart/form-data")],
    response: Response,
    idempotency_key: Annotated[str | None, Header(min_length=1, max_length=255)] = None,
) -> Import:
    """Import a file or a zipped folder, all or nothing.

    The scenario is created if the file or the options state its metric and direction. The same
    upload under the same Idempotency-Key gives the import that it started the first time.
    """
    options = ImportOptions(**form.model_dump(exclude={"file"}))
    job = imports.start_import(
        store,
        scenario,
        form.file.filename,
        form.file.file,
        options,
        caller=caller,
        idempotency_key=idempotency_key,
    )
    response.headers["Location"] = f"/v1/imports/{job.id}"
    return job


@router.post("/v1/imports/{id}/undo", dependencies=[WRITE])
def undo_import(store: TheStore, caller: TheCaller, id: Id) -> Import:
    """Restore what it replaced and remove what it added. 409 if later writes changed those."""
    return imports.undo_import(store, id, caller)


@router.post("/v1/scenarios/{scenario}/evaluations", dependencies=[WRITE], status_code=202)
def evaluate(
    store: TheStore, scenario: ScenarioName, body: NewEvaluation, response: Response
) -> Evaluation:
    """Back-test methods on the history, holding out whole datasets."""
    job = evaluations.start_evaluation(store, scenario, body)
    response.headers["Location"] = f"/v1/evaluations/{job.id}"
    return job


def _add_routes_of(jobs: Jobs[Any], noun: str) -> None:
    one, many = jobs.answer, Page[jobs.answer]  # type: ignore[name-defined]

    @router.get(
        f"/v1/scenarios/{{scenario}}/{noun}s",
        dependencies=[READ],
        name=f"list_{noun}s",
        response_model=many,
    )
    def page(store: TheStore, scenario: ScenarioName, window: TheWindow) -> Any:
        """Newest first."""
        return jobs.page(store, scenario, window)

    @router.get(f"/v1/{noun}s/{{id}}", dependencies=[READ], name=f"get_{noun}", response_model=one)
    def get(store: TheStore, id: Id) -> Any:
        """Poll it until `status` is `ready`, `failed` or `cancelled`."""
        return jobs.get(store, id)

    @router.post(
        f"/v1/{noun}s/{{id}}/cancel",
        dependencies=[WRITE],
        name=f"cancel_{noun}",
        response_model=one,
    )
    def cancel(store: TheStore, id: Id) -> Any:
        """Nothing of a cancelled job is stored. One that has ended stays as it is."""
        return jobs.cancel(store, id)


_add_routes_of(MODELS, "model")
_add_routes_of(IMPORTS, "import")
_add_routes_of(EVALUATIONS, "evaluation")
