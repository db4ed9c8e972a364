"""Which model answers: the one that is named, the default, or a stopgap until that is ready."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

import sqlalchemy as sa

from algorank.contract.answering import ServedModel
from algorank.contract.rankings import Question
from algorank.core.model import Model
from algorank.core.registry import full_choice
from algorank.db.store import Store, lock_name
from algorank.db.tables import algorithms, jobs, models, snapshots
from algorank.errors import Unavailable
from algorank.records import Cost
from algorank.services import queue, scenarios
from algorank.services.models import (
    LoadedModel,
    load_model,
    load_ready_model,
    save_ready_model,
)
from algorank.services.named_rows import named
from algorank.services.paging import Row
from algorank.services.snapshots import Snapshot, current_snapshot

TIME_AWARE = {"q": 1 / 16}


def select_model(
    store: Store, name: str, question: Question, cost: Cost | None
) -> tuple[Row, ServedModel]:
    """The scenario, and its model. A `cost` of None means seconds where there are runtimes."""
    with store.transaction() as connection:
        scenario = scenarios.find(connection, name, scenarios.WITH_DEFAULT)
    loaded, warnings = _select(store, scenario, question, cost)
    return scenario, ServedModel(loaded.id, loaded.model, loaded.revision, warnings)


def _select(
    store: Store, scenario: Row, question: Question, cost: Cost | None
) -> tuple[LoadedModel, list[str]]:
    if question.model is not None:
        return load_ready_model(store, question.model, scenario.name), []
    if default := _usable_default(store, scenario, question):
        if default.revision == scenario.revision:
            return default, []
        return default, [
            f"The history has changed since the default model was fitted (revision "
            f"{default.revision} of {scenario.revision}). {_refit_news(store, scenario.name)}"
        ]
    stopgap = _stopgap(store, scenario, cost)
    reason = "The scenario has no results"
    if stopgap.model.history.datasets:
        reason = "The default model is not ready"
    news = _refit_news(store, scenario.name)
    return stopgap, [f"{reason}, so {stopgap.model.method.name} answers. {news}".strip()]


def _usable_default(store: Store, scenario: Row, question: Question) -> LoadedModel | None:
    """None also if it predates an algorithm that the request names."""
    if scenario.default_model is None:
        return None
    try:
        default = load_model(store, scenario.default_model)
    except Unavailable:
        return None
    wanted = {*(question.candidates or ()), *(point.algorithm for point in question.curves or ())}
    if unknown := wanted - default.model.history.algorithm_index.keys():
        with store.transaction() as connection:
            if connection.scalar(
                sa.exists().where(named(algorithms, scenario.id, unknown)).select()
            ):
                return None
    return default


def _refit_news(store: Store, scenario: str) -> str:
    refits = sa.select(jobs.c.status, jobs.c.error).where(
        jobs.c.scenario == scenario, jobs.c.kind == "refit"
    )
    with store.transaction() as connection:
        latest = connection.execute(refits.order_by(jobs.c.position.desc()).limit(1)).first()
    if latest is None or latest.status == "ready":
        return ""
    if latest.status == "failed":
        return f"Its fit failed: {latest.error}"
    return f"Its fit is {latest.status}."


def _stopgap(store: Store, scenario: Row, cost: Cost | None) -> LoadedModel:
    """It is stored like any model, since a session keeps the one that it began with."""

    def read() -> tuple[Snapshot, int]:
        snapshot = current_snapshot(store, scenario.name)
        return snapshot, snapshot.results.nbytes + 4 * snapshot.history.scores.nbytes + 2**16

    snapshot = store.cache.get(("snapshot", scenario.id, scenario.revision), read)
    history = snapshot.history
    if history.datasets:
        by_time = cost != "tests" and history.has_runtimes
        request = full_choice("average_rank", TIME_AWARE if by_time else {})
    else:
        request = full_choice("surrogate", {})

    with store.transaction() as connection:
        lock_name(connection, f"stopgap {scenario.name}")
        model_id = _stored_stopgap(connection, snapshot, request)
        if model_id is None:
            model = Model.fit(history, request["method"], request["options"])
            model_id = queue.create(connection, scenario.name, "stopgap", request)
            save_ready_model(connection, model_id, snapshot, model)
    return load_model(store, model_id)


def _stored_stopgap(
    connection: sa.Connection, snapshot: Snapshot, request: Mapping[str, Any]
) -> UUID | None:
    stopgaps = (
        sa.select(jobs.c.id, jobs.c.request)
        .select_from(jobs.join(models).join(snapshots))
        .where(jobs.c.kind == "stopgap", snapshots.c.scenario_id == snapshot.scenario_id)
        .where(snapshots.c.revision == snapshot.revision)
    )
    return next((row.id for row in connection.execute(stopgaps) if row.request == request), None)
