"""The life of a job. Its row in `jobs` is the truth; procrastinate only gets a worker to it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

import procrastinate
import sqlalchemy as sa

from algorank.db.store import Store, driver_of, lock_name
from algorank.db.tables import jobs, upload_chunks
from algorank.errors import QueueFull

# A user asks for a "model". The service makes a "refit" of the default, and a "stopgap" until then.
Kind = Literal["model", "refit", "stopgap", "import", "evaluation"]
TASK = "algorank.run_job"
UNFINISHED = jobs.c.status.in_(("queued", "running"))
PROGRESS_SECONDS = 0.25

# It never connects: each job is deferred through the caller's own connection.
_deferrer = procrastinate.App(connector=procrastinate.SyncPsycopgConnector())


class Superseded(Exception):
    """The job was cancelled, deleted or given to another worker."""


def create(connection: sa.Connection, scenario: str, kind: Kind, request: dict[str, Any]) -> UUID:
    row = jobs.insert().values(scenario=scenario, kind=kind, request=request)
    return connection.execute(row.returning(jobs.c.id)).scalar_one()


def submit(store: Store, connection: sa.Connection, job: UUID, lock: str | None = None) -> None:
    """Queue a job that a user asked for. It starts only if the transaction commits."""
    lock_name(connection, "queue")
    require_room(store, connection, besides=job)
    defer(connection, job, lock)


def require_room(store: Store, connection: sa.Connection, besides: UUID | None = None) -> None:
    waiting = sa.select(sa.func.count()).where(
        jobs.c.status == "queued", jobs.c.kind != "refit", jobs.c.id != besides
    )
    if connection.execute(waiting).scalar_one() >= (most := store.settings.max_queued_jobs):
        raise QueueFull(
            f"{most} jobs are waiting already (ALGORANK_MAX_QUEUED_JOBS). "
            "Try again later, cancel some, or start more workers."
        )


def request_refit(connection: sa.Connection, scenario: str, delay: float) -> None:
    """Changes share a refit that is still waiting. The caller holds the scenario's lock."""
    # The row lock keeps that refit from starting before our change is visible to it.
    waiting = sa.select(jobs.c.id).where(
        jobs.c.scenario == scenario,
        jobs.c.kind == "refit",
        jobs.c.status == "queued",
        jobs.c.report.is_(None),  # one with a report is an old model that is being upgraded
    )
    if connection.execute(waiting.with_for_update(key_share=True)).first() is None:
        job = create(connection, scenario, "refit", {"method": "auto", "options": {}})
        defer(connection, job, lock=f"refit {scenario}", delay=delay)


def defer(connection: sa.Connection, job: UUID, lock: str | None = None, delay: float = 0) -> None:
    """Jobs with the same `lock` run one at a time, in order."""
    _deferrer.configure_task(
        TASK,
        connection=driver_of(connection),
        lock=lock,
        schedule_in={"milliseconds": round(delay * 1000)} if delay else None,
    ).defer(job=str(job))


@dataclass(frozen=True)
class Claim:
    """One attempt at a job. Once a later attempt has begun, this one can store nothing."""

    id: UUID
    scenario: str
    kind: Kind
    request: dict[str, Any]
    attempt: int

    def succeed(self, connection: sa.Connection, report: dict[str, Any]) -> None:
        """Call it in the transaction that stores the work, so that both happen or neither."""
        self._end(connection, status="ready", progress=1, report=report)

    def fail(self, connection: sa.Connection, error: str) -> None:
        self._end(connection, status="failed", error=error)

    def release(self, connection: sa.Connection) -> None:
        self._update(connection, status="queued", progress=0)

    def stands(self, connection: sa.Connection) -> bool:
        return connection.execute(sa.select(jobs.c.id).where(self._is_ours)).first() is not None

    def reporter(self, store: Store) -> Callable[[float], None]:
        """A progress callback that may be called as often as one likes."""
        due = 0.0

        def report(share: float) -> None:
            nonlocal due
            if time.monotonic() >= due:
                with store.transaction() as connection:
                    self._update(connection, progress=min(max(float(share), 0.0), 0.99))
                due = time.monotonic() + PROGRESS_SECONDS

        return report

    @property
    def _is_ours(self) -> sa.ColumnElement[bool]:
        return (
            (jobs.c.id == self.id) & (jobs.c.attempt == self.attempt) & (jobs.c.status == "running")
        )

    def _end(self, connection: sa.Connection, **values: Any) -> None:
        self._update(connection, finished_at=sa.func.clock_timestamp(), **values)
        connection.execute(upload_chunks.delete().where(upload_chunks.c.job_id == self.id))

    def _update(self, connection: sa.Connection, **values: Any) -> None:
        if connection.execute(jobs.update().where(self._is_ours).values(values)).rowcount == 0:
            raise Superseded


def claim(store: Store, job: UUID) -> Claim | None:
    """Begin the next attempt, unless the job has ended."""
    with store.transaction() as connection:
        row = connection.execute(
            jobs.update()
            .where(jobs.c.id == job, UNFINISHED)
            .values(status="running", progress=0, attempt=jobs.c.attempt + 1)
            .returning(jobs.c.id, jobs.c.scenario, jobs.c.kind, jobs.c.request, jobs.c.attempt)
        ).first()
    return Claim(*row) if row else None
