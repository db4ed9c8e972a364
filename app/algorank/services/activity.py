"""A scenario's jobs as lines of a list, without their reports, which may be large."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

import sqlalchemy as sa

from algorank.contract.common import Page
from algorank.contract.jobs import JobStatus
from algorank.db.store import Store
from algorank.db.tables import jobs
from algorank.services.paging import Row, Window, fetch_page
from algorank.services.queue import UNFINISHED

_LINES = sa.select(*jobs.c["id", "position", "kind", "request", "status", "progress", "created_at"])


@dataclass(frozen=True)
class JobLine:
    id: UUID
    noun: str  # model, import or evaluation
    subject: str  # its method, file or methods
    status: JobStatus
    progress: float
    created_at: datetime


def active_jobs(store: Store, scenario: str, most: int) -> list[JobLine]:
    """Those that are running, and then the queue in its order."""
    query = _LINES.where(jobs.c.scenario == scenario, UNFINISHED)
    query = query.order_by(jobs.c.status == "queued", jobs.c.position).limit(most)
    with store.transaction() as connection:
        return [_line(row) for row in connection.execute(query)]


def evaluation_lines(store: Store, scenario: str, window: Window) -> Page[JobLine]:
    """Newest first."""
    query = _LINES.where(jobs.c.scenario == scenario, jobs.c.kind == "evaluation")
    with store.transaction() as connection:
        return fetch_page(connection, query, [jobs.c.position], window, _line, newest_first=True)


def _line(row: Row) -> JobLine:
    return JobLine(row.id, *_describe(row), row.status, row.progress, row.created_at)


def _describe(row: Row) -> tuple[str, str]:
    if row.kind == "import":
        return "import", row.request["filename"]
    if row.kind == "evaluation":
        methods = ", ".join(choice["method"] for choice in row.request["methods"])
        return "evaluation", methods + (
            ", forward" if row.request.get("folds") == "forward" else ""
        )
    return "model", row.request["method"]
