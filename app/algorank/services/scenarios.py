"""Scenarios: one body of history each, with a main metric and its direction."""

import re
from collections.abc import Collection
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from algorank.contract.common import SCENARIO_NAME_PATTERN, Page
from algorank.contract.history import Counts, Scenario, ScenarioSettings
from algorank.core.metrics import check_direction, sign_between
from algorank.db.store import Store
from algorank.db.tables import (
    algorithms,
    datasets,
    former_results,
    jobs,
    models,
    scenarios,
    sessions,
    snapshots,
)
from algorank.errors import Conflict, InvalidInput, LimitExceeded, NotFound
from algorank.records import typed_text
from algorank.services import queue
from algorank.services.metrics import with_further_metrics
from algorank.services.paging import Row, Window, fetch_page

# The newest refit of each scenario, as a subquery that is joined to `scenarios`.
DEFAULT_MODEL = (
    sa.select(models.c.id.label("default_model"), snapshots.c.revision.label("fitted_revision"))
    .select_from(models.join(jobs).join(snapshots))
    .where(snapshots.c.scenario_id == scenarios.c.id, jobs.c.kind == "refit")
    .where(snapshots.c.revision >= scenarios.c.reset_revision, jobs.c.status == "ready")
    .order_by(snapshots.c.revision.desc(), jobs.c.position.desc())
    .limit(1)
    .lateral()
)
WITH_DEFAULT = sa.select(scenarios, DEFAULT_MODEL).outerjoin(DEFAULT_MODEL, sa.true())


def _count(table: sa.Table) -> sa.Label[int]:
    rows = sa.select(sa.func.count()).where(table.c.scenario_id == scenarios.c.id)
    return rows.scalar_subquery().label(table.name)


WITH_COUNTS = WITH_DEFAULT.add_columns(_count(datasets), _count(algorithms))


def get_scenario(store: Store, name: str) -> Scenario:
    with store.transaction() as connection:
        return _view(find(connection, name, WITH_COUNTS))


def list_scenarios(
    store: Store, window: Window, among: Collection[str] | None = None
) -> Page[Scenario]:
    query = WITH_COUNTS if among is None else WITH_COUNTS.where(scenarios.c.name.in_(among))
    with store.transaction() as connection:
        return fetch_page(connection, query, [scenarios.c.id], window, _view)


def put_scenario(store: Store, name: str, wanted: ScenarioSettings) -> Scenario:
    with store.transaction() as connection:
        if create_if_absent(connection, name, wanted):
            check_direction(wanted.metric, wanted.direction)
        stored = lock(connection, name)
        changes = wanted.model_dump(mode="json", exclude_unset=True)
        if not agrees(stored, wanted):
            if stored.result_count:
                raise Conflict(
                    f"{name} holds results for {stored.metric!r}, to {stored.direction}, so that "
                    "is its main metric. Add one under `metrics`, or use another name for these."
                )
            check_direction(wanted.metric, wanted.direction)
        elif stored.result_count:
            changes["metric"] = stored.metric
        changes["metrics"] = with_further_metrics(connection, stored, wanted.metric, wanted.metrics)
        if stored.space and changes.get("space", stored.space) is None:
            check_size(store, connection, stored)
        if any(typed_text(getattr(stored, k)) != typed_text(v) for k, v in changes.items()):
            record_change(store, connection, stored, stored.result_count, **changes)
        return _view(find(connection, name, WITH_COUNTS))


def agrees(stored: Row, wanted: ScenarioSettings) -> bool:
    """Whether both have one main metric, however they spell it."""
    return sign_between(stored.metric, wanted.metric) == 1 and stored.direction == wanted.direction


def delete_scenario(store: Store, name: str) -> None:
    with store.transaction() as connection:
        stored = find(connection, name, scenarios.select().with_for_update())
        connection.execute(sessions.delete().where(sessions.c.scenario_id == stored.id))
        connection.execute(former_results.delete().where(former_results.c.scenario_id == stored.id))
        connection.execute(jobs.delete().where(jobs.c.scenario == name))
        connection.execute(scenarios.delete().where(scenarios.c.id == stored.id))


def find(
    connection: sa.Connection, name: str, query: sa.Select[*tuple[Any, ...]] | None = None
) -> Row:
    query = scenarios.select() if query is None else query
    row = connection.execute(query.where(scenarios.c.name == name)).first()
    if row is None:
        raise NotFound(
            f"There is no scenario {name!r}. GET /v1/scenarios lists them; PUT /v1/scenarios/NAME "
            "or `algorank import NAME FILE --metric M --direction D` creates one."
        )
    return row


def lock(connection: sa.Connection, name: str) -> Row:
    """Writers of one scenario take turns. Readers and sessions are not held up."""
    return find(connection, name, scenarios.select().with_for_update(key_share=True))


def check_name(name: str) -> None:
    if not re.fullmatch(SCENARIO_NAME_PATTERN, name):
        raise InvalidInput(
            f"{name[:120]!r} cannot name a scenario. Use up to 100 letters (A to Z), digits, dots, "
            "hyphens and underscores, and begin with a letter or a digit."
        )


def check_size(store: Store, connection: sa.Connection, scenario: Row) -> None:
    """Without a space, the methods need a matrix of all its datasets and algorithms."""
    counts = sa.select(_count(datasets), _count(algorithms)).where(scenarios.c.id == scenario.id)
    rows, columns = connection.execute(counts).one()
    if rows * columns > (most := store.settings.max_matrix_cells):
        raise LimitExceeded(
            f"{rows:,} datasets by {columns:,} algorithms is more than a scenario without a space "
            f"may have: {most:,} cells (ALGORANK_MAX_MATRIX_CELLS). Check which columns name "
            "them, give it a space, or split the history into scenarios."
        )


def create_if_absent(connection: sa.Connection, name: str, settings: ScenarioSettings) -> bool:
    """Whether it was absent. Its further metrics are left to the caller."""
    check_name(name)
    given = settings.model_dump(mode="json", exclude_unset=True, exclude={"metrics"})
    row = insert(scenarios).values(name=name, **given).on_conflict_do_nothing()
    return connection.scalar(row.returning(scenarios.c.id)) is not None


def record_change(
    store: Store, connection: sa.Connection, locked: Row, result_count: int, **settings: Any
) -> int:
    """Raise the revision, which is returned, and see that the default model follows."""
    revision = locked.revision + 1
    values = {"revision": revision, "result_count": result_count, **settings}
    if not result_count:
        values["reset_revision"] = revision
    connection.execute(scenarios.update().where(scenarios.c.id == locked.id).values(values))
    if result_count:
        queue.request_refit(connection, locked.name, store.settings.refit_delay_seconds)
    return revision


def refit_outdated(store: Store) -> None:
    """After a migration, which can raise a revision but cannot queue a job."""
    has_refit = sa.exists().where(
        jobs.c.scenario == scenarios.c.name, jobs.c.kind == "refit", queue.UNFINISHED
    )
    outdated = WITH_DEFAULT.where(
        DEFAULT_MODEL.c.fitted_revision < scenarios.c.revision, ~has_refit
    )
    with store.transaction() as connection:
        unlocked = outdated.with_for_update(of=scenarios, key_share=True, skip_locked=True)
        for row in connection.execute(unlocked).all():
            queue.request_refit(connection, row.name, delay=0)


def _view(row: Row) -> Scenario:
    return Scenario(
        name=row.name,
        metric=row.metric,
        direction=row.direction,
        failure_score=row.failure_score,
        task=row.task,
        metrics=row.metrics,
        space=row.space,
        revision=row.revision,
        counts=Counts(datasets=row.datasets, algorithms=row.algorithms, results=row.result_count),
        default_model=row.default_model,
        default_model_revision=row.fitted_revision,
    )
