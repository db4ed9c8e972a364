"""The jobs of a scenario that have not ended, of whatever kind."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

import sqlalchemy as sa

from algorank.contract.jobs import JobStatus
from algorank.db.store import Store
from algorank.db.tables import jobs
from algorank.services.paging import Row
from algorank.services.queue import UNFINISHED


@dataclass(frozen=True)
class ActiveJob:
    id: UUID
    noun: str  # model, import or evaluation
    subject: str  # its method, file or methods
    status: JobStatus
    progress: float
    created_at: datetime


def active_jobs(store: Store, scenario: str, most: int) -> list[ActiveJob]:
    """Those that are running, and then the queue in its order."""
    query = sa.select(jobs).where(jobs.c.scenario == scenario, UNFINISHED)
    query = query.order_by(jobs.c.status == "queued", jobs.c.position).limit(most)
    with store.transaction() as connection:
        return [
            ActiveJob(row.id, *_describe(row), row.status, row.progress, row.created_at)
            for row in connection.execute(query)
        ]


def _describe(row: Row) -> tuple[str, str]:
    if row.kind == "import":
        return "import", row.request["filename"]
    if row.kind == "evaluation":
        return "evaluation", ", ".join(choice["method"] for choice in row.request["methods"])
    return "model", row.request["method"]
