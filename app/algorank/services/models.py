"""Models: asking for a fit, running it, and loading what it stored."""

from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from algorank.contract import jobs as contract
from algorank.contract.answering import ServedModel
from algorank.contract.common import Page
from algorank.contract.service import MethodInfo
from algorank.core.history import History
from algorank.core.model import Model
from algorank.core.model_set import ModelSet, results_bytes, searches_space
from algorank.core.registry import METHODS, full_choice
from algorank.core.storage import pack, unpack
from algorank.db.store import MOST_VALUE_BYTES, Store, read_bytes
from algorank.db.tables import jobs, models, sessions
from algorank.errors import Conflict, LimitExceeded, Unavailable
from algorank.services import queue, scenarios
from algorank.services.jobs import MODELS
from algorank.services.metrics import metric_called
from algorank.services.paging import Window, slice_page
from algorank.services.snapshots import Snapshot, current_snapshot, stored_snapshot

# The state of a model that is fitted from its snapshot when it is first needed.
UNFITTED = b""


def list_methods(window: Window) -> Page[MethodInfo]:
    methods = [
        MethodInfo(
            name=name,
            description=" ".join((method.__doc__ or "").split("\n\n")[0].split()),
            options=method.options_type.model_json_schema(),
        )
        for name, method in METHODS.items()
    ]
    return slice_page(methods, window)


def start_fit(store: Store, scenario: str, choice: contract.NewModel) -> contract.Model:
    with store.transaction() as connection:
        row = scenarios.find(connection, scenario)
        request = full_choice(choice.method, choice.options)
        if choice.metric:
            request["metric"] = metric_called(row, choice.metric)
        job = queue.create(connection, scenario, "model", request)
        queue.submit(store, connection, job)
        return MODELS.read(connection, job)


def run_fit(store: Store, claim: queue.Claim) -> None:
    with store.frozen_view() as connection:
        earlier = connection.scalar(sa.select(models.c.snapshot_id).where(models.c.id == claim.id))
        snapshot = None if earlier is None else stored_snapshot(connection, earlier)
    snapshot = snapshot or current_snapshot(store, claim.scenario)
    method, options = claim.request["method"], claim.request["options"]
    model = None
    if not searches_space(snapshot.results, method):
        history = snapshot.results.matrix(claim.request.get("metric"))
        model = Model.fit(history, method, options, claim.reporter(store))
    with store.transaction() as connection:
        claim.succeed(connection, save_model(connection, claim.id, snapshot, model))


def save_model(
    connection: sa.Connection, job: UUID, snapshot: Snapshot, model: Model | None
) -> dict[str, Any]:
    """Returns the job's report. Without a `model`, one is fitted when it is first needed."""
    if len(state := pack(model.method.state) if model else UNFITTED) > MOST_VALUE_BYTES:
        raise LimitExceeded("The model is larger than 1 GB. Choose options that make it smaller.")
    row = insert(models).values(
        id=job,
        snapshot_id=snapshot.save(connection),
        state=state,
        state_version=model.method.state_version if model else 0,
    )
    renewed = {"state": row.excluded.state, "state_version": row.excluded.state_version}
    connection.execute(row.on_conflict_do_update(index_elements=["id"], set_=renewed))
    return {"revision": snapshot.revision, "warnings": model.method.warnings() if model else []}


def save_ready_model(
    connection: sa.Connection, job: UUID, snapshot: Snapshot, model: Model | None
) -> None:
    """Ends a job that no worker has claimed."""
    report = save_model(connection, job, snapshot, model)
    ready = jobs.update().values(
        status="ready", progress=1, finished_at=sa.func.now(), report=report
    )
    connection.execute(ready.where(jobs.c.id == job))


def load_model(store: Store, model_id: UUID, snapshot: Snapshot | None = None) -> ServedModel:
    """Of a model that is ready. Call it outside any transaction, since it may need a connection.

    A caller that has the model's `snapshot` saves reading it again.
    """
    return store.cache.get(model_id, lambda: _read_model(store, model_id, snapshot))


def load_ready_model(store: Store, model_id: UUID, scenario: str | None = None) -> ServedModel:
    job = MODELS.get(store, model_id)
    if scenario not in (None, job.scenario):
        # Its name is left out, since the caller's key may be limited to other scenarios.
        raise Conflict(f"Model {model_id} belongs to another scenario. Ask there.")
    if job.revision is None:
        remedy = job.error or f"Wait until GET /v1/models/{model_id} says ready, or fit another."
        raise Conflict(f"Model {model_id} is not ready: its status is {job.status}. {remedy}")
    return load_model(store, model_id)


def describe_model(store: Store, model_id: UUID) -> contract.ModelDescription:
    own = load_ready_model(store, model_id).models
    text = None if searches_space(own.results, own.method) else own.main.method.describe()
    return contract.ModelDescription(id=model_id, method=own.method, text=text)


def delete_model(store: Store, model_id: UUID) -> None:
    with store.transaction() as connection:
        if MODELS.read(connection, model_id).automatic:
            raise Conflict("The service fitted this model, and removes it once it is replaced.")
        connection.execute(sa.select(models.c.id).where(models.c.id == model_id).with_for_update())
        if connection.scalar(sa.select(sa.exists().where(sessions.c.model_id == model_id))):
            raise Conflict(f"Sessions use model {model_id}. Delete them first.")
        connection.execute(jobs.delete().where(jobs.c.id == model_id))


def _read_model(store: Store, model_id: UUID, snapshot: Snapshot | None) -> tuple[ServedModel, int]:
    with store.frozen_view() as connection:
        job = MODELS.read(connection, model_id)
        query = sa.select(*models.c["snapshot_id", "state_version"]).where(models.c.id == model_id)
        snapshot_id, version = connection.execute(query).one()
        state = read_bytes(connection, models.c.state, model_id)
        if state == UNFITTED or version == METHODS[job.method].state_version:
            return _served(store, job, snapshot or stored_snapshot(connection, snapshot_id), state)
    _queue_upgrade(store, model_id)
    raise Unavailable(
        f"Model {model_id} is from another release and is being refitted. Try again shortly."
    )


def _served(
    store: Store, job: contract.Model, snapshot: Snapshot, state: bytes
) -> tuple[ServedModel, int]:
    learned, results = None if state == UNFITTED else unpack(state), snapshot.results

    def restore(history: History) -> Model | None:
        return None if learned is None else Model.restore(history, job.method, job.options, learned)

    own = ModelSet(
        job.id, results, dict(job), store.cache, restore, (snapshot.scenario_id, snapshot.revision)
    )
    size = len(state) + results_bytes(results, has_matrix=not searches_space(results, job.method))
    return ServedModel(own, snapshot.revision, own.retired), size


def _queue_upgrade(store: Store, model_id: UUID) -> None:
    """The job runs again, on the snapshot that it had, and so keeps its id and its sessions."""
    again = jobs.update().values(status="queued", attempt=0, error=None, finished_at=None)
    with store.transaction() as connection:
        if connection.execute(again.where(jobs.c.id == model_id, ~queue.UNFINISHED)).rowcount:
            queue.defer(connection, model_id)
