"""A file into a scenario, as a background job and one transaction."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
import sqlalchemy as sa

from algorank import formats
from algorank.contract.history import ScenarioSettings
from algorank.contract.jobs import Import, ImportReport
from algorank.contract.validation import check_value
from algorank.core.method import Progress, ignore_progress
from algorank.db.store import Store
from algorank.db.tables import scenarios as scenarios_table
from algorank.errors import Conflict, InvalidInput
from algorank.formats.options import ImportOptions
from algorank.formats.readers.results import Objective, repeats_warning, settle_objective
from algorank.formats.source import Source
from algorank.records import Algorithm, Dataset
from algorank.services import queue, scenarios, uploads
from algorank.services.editor import Editor
from algorank.services.jobs import IMPORTS
from algorank.services.paging import Row

PREVIEW_ROWS = 10
READING_SHARE = 0.3  # of an import's time; the rest goes to Postgres's indexes


def start_import(
    store: Store, scenario: str, filename: str | None, file: BinaryIO, options: ImportOptions
) -> Import:
    scenarios.check_name(scenario)
    given = options.model_dump(exclude_defaults=True)
    check_value(given, store.settings)
    request = {"filename": uploads.safe_filename(filename), "options": given}
    with store.transaction() as connection:
        queue.require_room(store, connection)  # before the slow part, and again after it
        job = queue.create(connection, scenario, "import", request)
        uploads.save_upload(connection, job, file)
        # Imports into one scenario apply in the order in which they came.
        queue.submit(store, connection, job, lock=f"import {scenario}")
        return IMPORTS.read(connection, job)


def run_import(store: Store, claim: queue.Claim) -> None:
    options = ImportOptions(**claim.request["options"])
    with tempfile.TemporaryDirectory() as scratch, store.transaction() as connection:
        path = Path(scratch, claim.request["filename"])
        uploads.fetch_upload(connection, claim.id, path)
        report = import_path(
            store, connection, claim.scenario, path, options, claim.reporter(store)
        )
        claim.succeed(connection, report.model_dump(mode="json"))


def import_path(
    store: Store,
    connection: sa.Connection,
    scenario: str,
    path: Path,
    options: ImportOptions,
    progress: Progress = ignore_progress,
) -> ImportReport:
    """A dry run does all the same work and then undoes it, so its counts and errors are true."""
    named = scenarios_table.select().where(scenarios_table.c.name == scenario)
    stored = connection.execute(named).first()
    known = {"metric": stored.metric, "direction": stored.direction} if stored else {}
    hinted = ImportOptions(**known | options.model_dump(exclude_none=True))
    limits = uploads.read_limits(store.settings)

    with (
        formats.open_source(path, hinted, limits) as source,
        connection.begin_nested() as savepoint,
    ):
        notes: list[str] = []
        wanted = _settings(scenario, options, source, stored, notes)
        scenarios.create_if_absent(connection, scenario, wanted)
        editor = Editor(store, connection, scenario)
        _require_agreement(editor.scenario, wanted)

        preview: list[dict[str, Any]] = []
        editor.put_results(
            _watched(source, preview, progress),
            lambda share: progress(READING_SHARE + (1 - READING_SHARE) * share),
        )
        editor.datasets.describe(_given_fields(source.datasets))
        editor.algorithms.describe(_given_fields(source.algorithms))
        changes: dict[str, Any] = _failure_score(editor.scenario, source.failure_score, notes)
        if wanted.task != editor.scenario.task and not editor.scenario.result_count:
            changes["task"] = wanted.task
        editor.conclude(**changes)
        if editor.repeated_rows:
            notes.append(repeats_warning(editor.repeated_rows))
        if options.dry_run:
            savepoint.rollback()
        return ImportReport(
            format=source.format,
            dry_run=options.dry_run,
            understood=source.understood,
            preview=preview,
            results=editor.results,
            datasets=editor.datasets.changes,
            algorithms=editor.algorithms.changes,
            warnings=[*source.warnings, *notes],
        )


def _settings(
    scenario: str, options: ImportOptions, source: Source, stored: Row | None, notes: list[str]
) -> ScenarioSettings:
    """A preview goes on without a metric or direction, so that it can show what the file holds."""
    stated = settle_objective(options, source)
    if stored:
        stated = stated.completed_by(Objective(stored.metric, stored.direction, stored.task))
    if stated.lacking:
        message = f"The scenario {scenario} does not exist, and {stated.lacking}"
        if not options.dry_run:
            raise InvalidInput(message)
        notes.append(message)
    return ScenarioSettings(
        metric=stated.metric or "score", direction=stated.direction or "maximize", task=stated.task
    )


def _require_agreement(stored: Row, wanted: ScenarioSettings) -> None:
    if stored.task and wanted.task not in (None, stored.task):
        raise Conflict(
            f"{stored.name} is for {stored.task}, but this import is for {wanted.task}. "
            "Import it into another scenario."
        )
    if (stored.metric.casefold(), stored.direction) != (wanted.metric.casefold(), wanted.direction):
        remedy = "Import it into another scenario"
        if stored.direction == wanted.direction:
            remedy += f" or, if the two are one metric, set the option metric to {stored.metric!r}"
        raise Conflict(
            f"{stored.name} measures {stored.metric!r}, to {stored.direction}, but this import "
            f"brings {wanted.metric!r}, to {wanted.direction}. {remedy}."
        )


def _failure_score(stored: Row, stated: float | None, notes: list[str]) -> dict[str, float]:
    if stated is None or stated == stored.failure_score:
        return {}
    if stored.failure_score is None and not stored.result_count:
        return {"failure_score": stated}
    notes.append(f"The file counts a failed run as {stated:g}. The scenario keeps its own rule.")
    return {}


def _watched(
    source: Source, preview: list[dict[str, Any]], progress: Progress
) -> Iterator[pd.DataFrame]:
    for frame in source.results():
        if missing := PREVIEW_ROWS - len(preview):
            preview += json.loads(
                frame.head(missing).to_json(orient="records", double_precision=15)
            )
        progress(READING_SHARE * source.progress)
        yield frame


def _given_fields(records: Iterable[Dataset | Algorithm]) -> Iterator[dict[str, Any]]:
    """What a file leaves empty keeps its stored value."""
    for record in records:
        empty = vars(type(record)(name=""))
        yield {field: value for field, value in vars(record).items() if value != empty[field]}
