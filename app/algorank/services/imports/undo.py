"""Undoing an import.

Every row carries the revision that last wrote it, so an import's own rows need no list: they are
those that still carry its revision. If fewer do than it wrote, a later write has touched them.
What it replaced or removed waits in `former_results`, with the revision that it had, which lets
imports be undone one after the other, from the newest back.
"""

from typing import Any
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel

from algorank.contract.jobs import Import
from algorank.db import bulk
from algorank.db.store import Store
from algorank.db.tables import algorithms, datasets, former_results, jobs, results, undo_records
from algorank.errors import Conflict, quote_names
from algorank.records import typed_text
from algorank.services import scenarios
from algorank.services.editor import Editor, editing
from algorank.services.jobs import IMPORTS
from algorank.services.metrics import is_measured

_ITS_FORMER = "scenario_id = :scenario AND until_revision = :revision"
_OF_SCENARIO = "dataset_id IN (SELECT id FROM datasets WHERE scenario_id = :scenario)"
_STILL_ITS_OWN = f"SELECT count(*) FROM results WHERE {_OF_SCENARIO} AND revision = :revision"
_STILL_REMOVED = f"""
    SELECT count(*) FROM former_results
    JOIN datasets ON datasets.id = dataset_id JOIN algorithms ON algorithms.id = algorithm_id
    LEFT JOIN (SELECT * FROM results WHERE {_OF_SCENARIO}) AS taken USING ({bulk.KEY})
    WHERE former_results.{_ITS_FORMER} AND was_removed AND taken.status IS NULL
"""
_RESTORE = f"""
    WITH former AS (DELETE FROM former_results WHERE {_ITS_FORMER} RETURNING *)
    INSERT INTO results AS stored ({bulk.KEY}, {bulk.VALUES}, revision)
    SELECT {bulk.KEY}, {bulk.VALUES}, revision FROM former
    ON CONFLICT ON CONSTRAINT results_pkey
    DO UPDATE SET ({bulk.VALUES}, revision) = ({bulk.REPLACED}, excluded.revision)
"""
_NAMED = {
    "datasets": (datasets, results.c.dataset_id),
    "algorithms": (algorithms, results.c.algorithm_id),
}


class _Record(BaseModel):
    """Later releases must read what this one stored."""

    written: int  # results that it added or replaced
    removed: int
    descriptions: dict[str, dict[int, dict[str, Any]]]  # by table and id, the fields as they were
    settings: dict[str, tuple[Any, Any]]  # before and after


def keep_undo_record(editor: Editor, job: UUID) -> None:
    record = _Record(
        written=editor.results.added + editor.results.replaced,
        removed=editor.removed_results,
        descriptions={"datasets": editor.datasets.before, "algorithms": editor.algorithms.before},
        settings={k: (getattr(editor.scenario, k), new) for k, new in editor.settings.items()},
    )
    row = {"id": job, "revision": editor.revision, "record": record.model_dump(mode="json")}
    editor.connection.execute(undo_records.insert(), row)


def undo_import(store: Store, job: UUID, caller: str | None = None) -> Import:
    """All or nothing. The same call again changes nothing, so it may be retried."""
    found = IMPORTS.get(store, job)
    if found.report is None or found.report.dry_run:
        state = "a dry run" if found.report else found.status
        remedy = " Cancel it instead." if state in ("queued", "running") else ""
        raise Conflict(f"This import is {state}, and has stored nothing to undo.{remedy}")
    if found.report.scenario_existed is None:
        raise Conflict("An earlier release made this import, and kept no record to undo it by.")
    with editing(store, found.scenario) as editor:
        connection = editor.connection
        mark = jobs.update().values(undone_at=sa.func.now(), undone_by=caller)
        is_first = connection.execute(mark.where(jobs.c.id == job, jobs.c.undone_at.is_(None)))
        stored = connection.execute(undo_records.select().where(undo_records.c.id == job)).first()
        if is_first.rowcount and stored:
            _Undo(editor, stored.revision, _Record(**stored.record)).run()
        return IMPORTS.read(connection, job)


class _Undo:
    def __init__(self, editor: Editor, revision: int, record: _Record) -> None:
        self._editor, self._connection = editor, editor.connection
        self._revision, self._record = revision, record

    def run(self) -> None:
        editor = self._editor
        with bulk.hash_joins(self._connection):
            self._require_untouched_results()
            self._execute(_RESTORE)
            editor.removed_results -= self._record.removed
            its_own = sa.select(datasets.c.id).where(datasets.c.scenario_id == editor.scenario.id)
            editor.delete(
                results, results.c.dataset_id.in_(its_own), results.c.revision == self._revision
            )
        for name, (table, reference) in _NAMED.items():
            self._restore_descriptions(table, self._record.descriptions[name])
            self._remove_added(table, reference)
        self._restore_settings()
        editor.outdate_models()
        editor.conclude()

    def _execute(self, statement: str) -> sa.CursorResult[Any]:
        parameters = {"scenario": self._editor.scenario.id, "revision": self._revision}
        return self._connection.execute(sa.text(statement), parameters)

    def _require_untouched_results(self) -> None:
        touched = self._record.written - self._execute(_STILL_ITS_OWN).scalar_one()
        if self._record.removed:
            touched += self._record.removed - self._execute(_STILL_REMOVED).scalar_one()
        if touched:
            raise Conflict(
                f"Later writes have changed, merged or deleted {touched:,} of this import's "
                f"results, so undoing it would lose their work. {self._remedy()}"
            )

    def _remedy(self) -> str:
        former = former_results.c
        replacing = sa.select(former.until_revision).where(
            former.scenario_id == self._editor.scenario.id, former.revision == self._revision
        )
        later = self._imports(jobs.c.id).where(undo_records.c.revision.in_(replacing))
        if ids := self._connection.scalars(later.order_by(undo_records.c.revision.desc())).all():
            return f"First undo the imports {quote_names(ids)}, in that order."
        return "Undo the later imports first, or correct or delete the results instead."

    def _imports(self, column: sa.Column[Any]) -> sa.Select[Any]:
        query = sa.select(column).select_from(undo_records.join(jobs))
        return query.where(jobs.c.scenario == self._editor.scenario.name)

    def _restore_descriptions(self, table: sa.Table, before: dict[int, dict[str, Any]]) -> None:
        for row_id, fields in before.items():
            its_own = table.update().where(table.c.id == row_id, table.c.revision == self._revision)
            if not self._connection.execute(its_own.values(fields)).rowcount:
                name = self._connection.scalar(sa.select(table.c.name).where(table.c.id == row_id))
                if name is not None:  # one that is deleted has no description to restore
                    raise Conflict(
                        f"A later write has described {name!r} anew, so undoing this import would "
                        "lose its work. Undo the later imports first."
                    )

    def _remove_added(self, table: sa.Table, reference: sa.Column[int]) -> None:
        """A name stays while later results need it, and goes with the undo of the last of them."""
        undone = self._imports(undo_records.c.revision).where(jobs.c.undone_at.is_not(None))
        former = former_results.c
        waiting = sa.select(former[reference.name]).where(
            former.scenario_id == self._editor.scenario.id
        )
        self._editor.delete(
            table,
            table.c.scenario_id == self._editor.scenario.id,
            table.c.revision.in_(undone),
            ~sa.exists().where(reference == table.c.id),
            table.c.id.not_in(waiting.distinct()),
        )

    def _restore_settings(self) -> None:
        """A setting that has been changed again stays, as does a metric that results have."""
        editor = self._editor
        for name, (before, after) in self._record.settings.items():
            now = getattr(editor.scenario, name)
            if name == "metrics":
                kept = {
                    metric: direction
                    for metric, direction in now.items()
                    if metric in before
                    or metric not in after
                    or is_measured(self._connection, editor.scenario, metric)
                }
                editor.change_settings(metrics=kept)
            elif typed_text(now) == typed_text(after):
                editor.change_settings(**{name: before})
        if editor.scenario.space and editor.setting("space") is None:
            scenarios.check_size(editor.store, self._connection, editor.scenario)
