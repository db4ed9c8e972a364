"""The life of a job. Its row in `jobs` is the truth; procrastinate only gets a worker to it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

import procrastinate
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB

from algorank.db.store import Store, driver_of, lock_name
from algorank.db.tables import jobs, upload_chunks
from algorank.errors import QueueFull

# A user asks for a "model". The service makes a "refit" of the default, and a "stopgap" until then.
Kind = Literal["model", "refit", "stopgap", "import", "evaluation"]
TASK = "algorank.run_job"
UNFINISHED = jobs.c.status.in_(("queued", "running"))
PROGRESS_SECONDS = 0.25
# Imports and refits keep a history current, so they do not share a queue with other jobs.
UPKEEP, STUDY = "upkeep", "default"
LONG_QUEUE_OF = {UPKEEP: "long upkeep", STUDY: "long"}  # for jobs that have outlasted a trial

# procrastinate owns this table.
_tickets = sa.table(
    "procrastinate_jobs",
    sa.column("queue_name", sa.Text),
    sa.column("priority", sa.Integer),
    sa.column("status"),
    sa.column("args", JSONB),
)
_ITS_JOB = jobs.c.id == sa.cast(_tickets.c.args["job"].astext, sa.Uuid)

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
    query = sa.select(jobs.c.scenario, jobs.c.kind).where(jobs.c.id == job)
    scenario, kind = connection.execute(query).one()
    queue = UPKEEP if kind in ("import", "refit") else STUDY
    _deferrer.configure_task(
        TASK,
        queue=queue,
        priority=-_next_round(connection, queue, scenario),
        connection=driver_of(connection),
        lock=lock,
        schedule_in={"milliseconds": round(delay * 1000)} if delay else None,
    ).defer(job=str(job))


def drop_void_tickets(connection: sa.Connection) -> None:
    """A cancelled job's place in the queue would hold up the next one with its lock."""
    is_wanted = sa.exists().where(_ITS_JOB, UNFINISHED).correlate(_tickets)
    connection.execute(_tickets.delete().where(_has_status("todo"), ~is_wanted))


def _next_round(connection: sa.Connection, queue: str, scenario: str) -> int:
    """Fair queuing: a scenario has one job in each round, and a newcomer joins the current one."""
    turn = -_tickets.c.priority
    current = sa.func.coalesce(sa.func.max(turn).filter(_has_status("doing")), sa.func.min(turn), 0)
    after_own = sa.func.max(turn).filter(jobs.c.scenario == scenario) + 1
    query = sa.select(sa.func.greatest(current, after_own)).select_from(
        _tickets.join(jobs, _ITS_JOB)
    )
    query = query.where(_tickets.c.queue_name.in_((queue, LONG_QUEUE_OF[queue])))
    return connection.execute(query).scalar_one()


def _has_status(status: str) -> sa.ColumnElement[bool]:
    return sa.cast(_tickets.c.status, sa.Text) == status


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
