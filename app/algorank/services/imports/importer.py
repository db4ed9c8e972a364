"""A file's records into a scenario, within the caller's transaction."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from uuid import UUID

import pandas as pd
import sqlalchemy as sa

from algorank import formats
from algorank.contract.jobs import ImportReport
from algorank.core.method import Progress, ignore_progress
from algorank.db import tables
from algorank.db.store import Store
from algorank.errors import Conflict, InvalidInput, quote_names
from algorank.formats.options import ImportOptions
from algorank.formats.readers.results import repeats_warning
from algorank.formats.source import Source
from algorank.records import Algorithm, Dataset, further_metrics, metric_column
from algorank.services import metrics, scenarios, uploads
from algorank.services.editor import Correction, Editor
from algorank.services.history_reader import HistoryReader
from algorank.services.imports import changes, settings
from algorank.services.imports.undo import keep_undo_record
from algorank.services.spellings import Spellings

PREVIEW_ROWS = 10
READING_SHARE = 0.3  # of an import's time; the rest goes to Postgres's indexes


def import_path(
    store: Store,
    connection: sa.Connection,
    scenario: str,
    path: Path,
    options: ImportOptions,
    progress: Progress = ignore_progress,
    job: UUID | None = None,
) -> ImportReport:
    """A dry run does all the same work and then undoes it, so its counts and errors are true.

    Only an import that has a `job` can be undone later.
    """
    named = tables.scenarios.select().where(tables.scenarios.c.name == scenario)
    stored = connection.execute(named).first()
    limits = uploads.read_limits(store.settings)

    def stored_datasets() -> Sequence[Dataset]:
        return HistoryReader(connection, stored).datasets if stored else ()

    def has_own_scale() -> bool:
        return stored is not None and metrics.has_own_scale(connection, stored, stored.metric)

    hinted = settings.hinted(options, stored)
    with (
        formats.open_source(path, hinted, limits, stored_datasets, has_own_scale) as source,
        connection.begin_nested() as savepoint,
    ):
        notes: list[str] = []
        wanted = settings.wanted_settings(scenario, options, source, stored, notes)
        is_new = scenarios.create_if_absent(connection, scenario, wanted)
        editor = Editor(store, connection, scenario)
        settings.require_agreement(editor.scenario, wanted)

        importer = _Importer(editor, source, options)
        importer.read(lambda share: progress(READING_SHARE * share))
        notes += settings.adopt_the_rest(editor, options, source, wanted)
        notes += importer.write(lambda share: progress(READING_SHARE + (1 - READING_SHARE) * share))
        if editor.conclude() == editor.revision and job:
            keep_undo_record(editor, job)
        report = ImportReport(
            format=source.format,
            dry_run=options.dry_run,
            scenario_existed=not is_new,
            understood=source.understood,
            left_out=source.left_out,
            preview=importer.preview,
            results=editor.results,
            removed_results=editor.removed_results,
            replacements=changes.first_replacements(editor),
            datasets=editor.datasets.changes,
            algorithms=editor.algorithms.changes,
            warnings=[*source.warnings, *notes],
        )
        if options.dry_run:
            savepoint.rollback()
        return report


class _Importer:
    def __init__(self, editor: Editor, source: Source, options: ImportOptions) -> None:
        self._editor, self._source, self._options = editor, source, options
        self.preview: list[dict[str, Any]] = []
        self._has_repetitions = "repetition" in source.understood
        are_same = options.similar_names == "same"
        self._datasets = Spellings(editor.datasets, "dataset", adopts=are_same)
        self._algorithms = Spellings(editor.algorithms, "algorithm", adopts=are_same)

    def read(self, progress: Progress) -> None:
        editor, source = self._editor, self._source
        settings.adopt_metrics(editor, source)
        for chunk in source.results():
            frame = settings.in_stored_metrics(editor, chunk).assign(
                dataset=self._datasets.of_column(chunk["dataset"]),
                algorithm=self._algorithms.of_column(chunk["algorithm"]),
            )
            self.preview += _as_json(frame.head(PREVIEW_ROWS - len(self.preview)))
            self._has_repetitions |= bool((frame["repetition"] != 1).any())
            editor.stage(frame)
            if not (self._options.space or source.space):
                editor.check_size()
            progress(source.progress)

    def write(self, progress: Progress) -> list[str]:
        """Returns warnings."""
        editor, source = self._editor, self._source
        datasets = list(_given_fields(source.datasets, self._datasets))
        algorithms = list(_given_fields(source.algorithms, self._algorithms))
        warnings = self._settle_spellings()
        editor.merge(progress, Correction(source.fields, self._options.replace))
        if source.if_replacing and editor.results.replaced and not self._options.replace:
            raise Conflict(source.if_replacing)
        editor.datasets.describe(datasets)
        self._require_same_times()
        editor.algorithms.describe(algorithms)
        if editor.repeated_rows:
            warnings.append(repeats_warning(editor.repeated_rows))
        if editor.scenario.result_count and not self._has_repetitions:
            warnings += changes.repetition_warning(editor)
        return warnings

    def _require_same_times(self) -> None:
        """Or this month's results would overwrite last month's, which bear the same name."""
        editor, names = self._editor, tables.datasets.c
        before = editor.datasets.before
        moved = [id for id in editor.staged_datasets if before.get(id, {}).get("time")]
        if moved and not self._options.replace:
            called = editor.connection.scalars(sa.select(names.name).where(names.id.in_(moved[:9])))
            raise Conflict(
                f"The file has results for {quote_names(called.all())} with another time than the "
                "stored one. Give each time's dataset a name of its own, or set group_column to "
                "the column of these names. To correct the stored ones instead, set replace."
            )

    def _settle_spellings(self) -> list[str]:
        if self._options.similar_names is not None:
            return []
        remedy = (
            "Set the option similar_names to same to use the stored names, or to distinct to "
            "keep them apart."
        )
        both = (self._datasets, self._algorithms)
        lookalikes = [sentence for each in both for sentence in each.lookalikes()]
        if lookalikes and not self._options.dry_run:
            raise InvalidInput(" ".join([*lookalikes, remedy]))
        renamed = [sentence for each in both for sentence in each.former_names()]
        return [f"{sentence} {remedy}" for sentence in (*lookalikes, *renamed)]


def _as_json(frame: pd.DataFrame) -> list[dict[str, Any]]:
    rows = json.loads(frame.to_json(orient="records", double_precision=15))
    if further := further_metrics(frame.columns):
        for row in rows:
            values = {name: row.pop(metric_column(name)) for name in further}
            row["metrics"] = {name: value for name, value in values.items() if value is not None}
    return rows


def _given_fields(
    records: Iterable[Dataset | Algorithm], spellings: Spellings
) -> Iterator[dict[str, Any]]:
    """What a file leaves empty keeps its stored value."""
    for record in records:
        empty = vars(type(record)(name=""))
        given = {field: value for field, value in vars(record).items() if value != empty[field]}
        yield given | {"name": spellings.of(record.name)}
