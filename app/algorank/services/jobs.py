"""Fits, imports and evaluations as their users see them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar
from uuid import UUID

import sqlalchemy as sa

from algorank.contract.common import Page
from algorank.contract.jobs import Evaluation, Import, Job, Model
from algorank.db.store import Store
from algorank.db.tables import jobs, upload_chunks
from algorank.errors import NotFound
from algorank.services import scenarios
from algorank.services.paging import Row, Window, fetch_page
from algorank.services.queue import UNFINISHED, Kind

JobT = TypeVar("JobT", bound=Job)


@dataclass(frozen=True)
class Jobs(Generic[JobT]):
    answer: type[JobT]
    kinds: tuple[Kind, ...]
    details: Callable[[Row], dict[str, Any]]

    def get(self, store: Store, job: UUID) -> JobT:
        with store.transaction() as connection:
            return self.read(connection, job)

    def read(self, connection: sa.Connection, job: UUID) -> JobT:
        row = connection.execute(jobs.select().where(self._is(job))).first()
        if row is None:
            noun = self.answer.__name__.lower()
            raise NotFound(f"There is no {noun} {job}. GET /v1/scenarios/NAME/{noun}s lists them.")
        return self._view(row)

    def page(self, store: Store, scenario: str, window: Window) -> Page[JobT]:
        """Newest first."""
        query = jobs.select().where(jobs.c.scenario == scenario, jobs.c.kind.in_(self.kinds))
        with store.transaction() as connection:
            key = [jobs.c.position]
            page = fetch_page(connection, query, key, window, self._view, newest_first=True)
            if not page.items:  # an import may be about to create the scenario
                scenarios.find(connection, scenario)
            return page

    def cancel(self, store: Store, job: UUID) -> JobT:
        """A job that has ended stays as it is. A worker stops a running one within a second."""
        with store.transaction() as connection:
            ended = jobs.update().values(status="cancelled", finished_at=sa.func.now())
            if connection.execute(ended.where(self._is(job), UNFINISHED)).rowcount:
                connection.execute(upload_chunks.delete().where(upload_chunks.c.job_id == job))
            return self.read(connection, job)

    def _is(self, job: UUID) -> sa.ColumnElement[bool]:
        return (jobs.c.id == job) & jobs.c.kind.in_(self.kinds)

    def _view(self, row: Row) -> JobT:
        return self.answer(
            **{name: getattr(row, name) for name in Job.model_fields}, **self.details(row)
        )


def _model_details(row: Row) -> dict[str, Any]:
    fitted: dict[str, Any] = {"revision": None, "warnings": []} | (row.report or {})
    return row.request | fitted | {"automatic": row.kind != "model"}


def _import_details(row: Row) -> dict[str, Any]:
    warnings = row.report["warnings"] if row.report else []
    stored = ("report", "created_by", "undone_at", "undone_by")
    details = {"filename": row.request["filename"], "warnings": warnings}
    return details | {name: getattr(row, name) for name in stored}


def _evaluation_details(row: Row) -> dict[str, Any]:
    asked = {name: row.request.get(name) for name in ("methods", "metric")}
    return asked | {"report": row.report}


MODELS = Jobs(Model, ("model", "refit", "stopgap"), _model_details)
IMPORTS = Jobs(Import, ("import",), _import_details)
EVALUATIONS = Jobs(Evaluation, ("evaluation",), _evaluation_details)
