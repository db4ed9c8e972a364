"""How the service is doing."""

from dataclasses import dataclass
from datetime import timedelta
from typing import get_args

import sqlalchemy as sa

from algorank import __version__
from algorank.contract.service import Health
from algorank.db.store import Store
from algorank.db.tables import jobs, queue_workers, scenarios
from algorank.services.queue import UNFINISHED, Kind
from algorank.services.scenarios import DEFAULT_MODEL
from algorank.services.sessions.listing import count_sessions


@dataclass(frozen=True)
class Gauges:
    workers: int
    jobs: dict[str, int]  # by status, of those that have not ended
    failed_jobs: dict[str, int]  # by kind
    open_sessions: dict[str, int]  # by scenario
    stalled_sessions: dict[str, int]
    model_age: dict[str, float]  # by scenario: seconds since its default model was fitted
    model_lag: dict[str, int]  # by scenario: revisions since then


def health(store: Store) -> Health:
    with store.transaction() as connection:
        return Health(version=__version__, worker=_live_workers(store, connection) > 0)


def gauges(store: Store) -> Gauges:
    unfinished = sa.select(jobs.c.status, sa.func.count()).where(UNFINISHED).group_by(jobs.c.status)
    failed = sa.select(jobs.c.kind, sa.func.count()).where(jobs.c.status == "failed")
    no_failures = {kind: 0 for kind in get_args(Kind) if kind != "stopgap"}  # that is never queued
    defaults = sa.select(
        scenarios.c.name,
        (sa.func.now() - jobs.c.finished_at).label("age"),
        (scenarios.c.revision - DEFAULT_MODEL.c.fitted_revision).label("lag"),
    ).select_from(
        scenarios.join(DEFAULT_MODEL, sa.true()).join(
            jobs, jobs.c.id == DEFAULT_MODEL.c.default_model
        )
    )
    with store.transaction() as connection:
        models = connection.execute(defaults).all()
        return Gauges(
            workers=_live_workers(store, connection),
            jobs={"queued": 0, "running": 0} | dict(connection.execute(unfinished).all()),
            failed_jobs=no_failures | dict(connection.execute(failed.group_by(jobs.c.kind)).all()),
            open_sessions=count_sessions(connection, "open"),
            stalled_sessions=count_sessions(connection, "stalled"),
            model_age={model.name: model.age.total_seconds() for model in models},
            model_lag={model.name: model.lag for model in models},
        )


def _live_workers(store: Store, connection: sa.Connection) -> int:
    since = sa.func.now() - timedelta(seconds=store.settings.worker_timeout_seconds)
    alive = sa.select(sa.func.count()).where(queue_workers.c.last_heartbeat > since)
    return connection.execute(alive).scalar_one()
