"""Which model answers: the one that is named, the default, or a stopgap until that is ready."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from uuid import UUID

import sqlalchemy as sa

from algorank.contract.answering import ServedModel
from algorank.contract.rankings import Question
from algorank.contract.sessions import NewSession
from algorank.core.metric_names import known_metric
from algorank.core.model_set import SPACE_METHOD, WITHOUT_RESULTS, results_bytes
from algorank.core.registry import full_choice
from algorank.db.store import Store, lock_name
from algorank.db.tables import algorithms, jobs, models, snapshots
from algorank.errors import InvalidInput, Unavailable
from algorank.records import Cost
from algorank.services import queue, scenarios
from algorank.services.curated import curated_since
from algorank.services.models import load_model, load_ready_model, save_ready_model
from algorank.services.named_rows import named
from algorank.services.paging import Row
from algorank.services.snapshots import Snapshot, current_snapshot

TIME_AWARE = {"q": 1 / 16}
QUICK_METHODS = ("auto", "average_rank")  # to fit for another metric while a request waits


def select_model(
    store: Store, name: str, question: Question, cost: Cost | None
) -> tuple[Row, ServedModel]:
    """The scenario, and its model. A `cost` of None means seconds where there are runtimes."""
    with store.transaction() as connection:
        scenario = scenarios.find(connection, name, scenarios.WITH_DEFAULT)
    if question.model is not None:
        return scenario, _named(store, scenario, question.model, question.metric)
    if question.space is not None or scenario.space is not None:
        return scenario, _up_to_date(store, scenario)
    return scenario, _default_or_stopgap(store, scenario, question, cost)


def _named(store: Store, scenario: Row, model_id: UUID, metric: str | None) -> ServedModel:
    served = load_ready_model(store, model_id, scenario.name)
    own = served.models
    metric = known_metric(metric or own.metric, own.results.directions, "metric")
    if metric != own.metric and own.method not in QUICK_METHODS:
        raise InvalidInput(
            f"metric: model {model_id} was fitted for {own.metric!r}. Fit one for {metric!r}, or "
            "use the default model."
        )
    if served.revision >= scenario.reset_revision:
        return served
    with store.transaction() as connection:
        return replace(
            served, retired=curated_since(connection, scenario.id, served.revision).retired
        )


def _up_to_date(store: Store, scenario: Row) -> ServedModel:
    """Nothing is fitted in advance for a space, so there is no refit to wait for."""
    if scenario.fitted_revision == scenario.revision and (default := _default(store, scenario)):
        return default
    return _stopgap(store, scenario.name, _snapshot(store, scenario), full_choice(SPACE_METHOD, {}))


def _default_or_stopgap(
    store: Store, scenario: Row, question: Question, cost: Cost | None
) -> ServedModel:
    default = _default(store, scenario)
    if default and default.revision == scenario.revision:
        return default
    if default and _still_serves(store, default, scenario, question):
        warning = (
            f"The history has changed since the default model was fitted (revision "
            f"{default.revision} of {scenario.revision}). {_refit_news(store, scenario.name)}"
        )
        return replace(default, warnings=[warning])
    snapshot = _snapshot(store, scenario)
    if snapshot.history.datasets:
        by_time = cost != "tests" and snapshot.history.has_runtimes
        reason = "The default model is not ready"
        choice = full_choice("average_rank", TIME_AWARE if by_time else {})
    else:
        reason, choice = "The scenario has no results", full_choice(WITHOUT_RESULTS, {})
    stopgap = _stopgap(store, scenario.name, snapshot, choice)
    warning = f"{reason}, so {choice['method']} answers. {_refit_news(store, scenario.name)}"
    return replace(stopgap, warnings=[warning.strip()])


def _default(store: Store, scenario: Row) -> ServedModel | None:
    try:
        return scenario.default_model and load_model(store, scenario.default_model)
    except Unavailable:
        return None


def _still_serves(store: Store, old: ServedModel, scenario: Row, question: Question) -> bool:
    """Not if it predates one of the scenario's metrics, or an algorithm that the request names."""
    results = old.models.results
    if results.space is not None or scenario.metrics.keys() - results.directions.keys():
        return False
    on_samples = (point.algorithm for point in question.curves or ())
    wanted = {*(question.candidates or ()), *(question.exclude or ()), *on_samples}
    if isinstance(question, NewSession):
        wanted.update(wish for wish in question.first or () if isinstance(wish, str))
    if not (unknown := wanted and wanted.difference(each.name for each in results.algorithms)):
        return True
    with store.transaction() as connection:
        return not connection.scalar(
            sa.exists().where(named(algorithms, scenario.id, unknown)).select()
        )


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


def _snapshot(store: Store, scenario: Row) -> Snapshot:
    def read() -> tuple[Snapshot, int]:
        snapshot = current_snapshot(store, scenario.name)
        return snapshot, results_bytes(snapshot.results, has_matrix=scenario.space is None)

    return store.cache.get(("snapshot", scenario.id, scenario.revision), read)


def _stopgap(
    store: Store, scenario: str, snapshot: Snapshot, choice: dict[str, Any]
) -> ServedModel:
    """It is stored like any model, since a session keeps the one that it began with."""
    with store.transaction() as connection:
        lock_name(connection, f"stopgap {scenario}")
        model_id = _stored_stopgap(connection, snapshot, choice)
        if model_id is None:
            model_id = queue.create(connection, scenario, "stopgap", choice)
            save_ready_model(connection, model_id, snapshot, None)
    return load_model(store, model_id, snapshot)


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
