"""One change to a scenario's history. Every write goes through here, and is all or nothing."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from algorank.contract.history import Changes
from algorank.core.method import Progress, ignore_progress
from algorank.db import bulk, tables
from algorank.db.store import Store
from algorank.errors import Conflict, quote_names
from algorank.records import (
    NOTE,
    RESULT_DTYPES,
    STATUSES,
    further_metrics,
    metric_column,
    typed_text,
)
from algorank.services import scenarios
from algorank.services.named_rows import NamedRows

MERGE_ROWS = 100_000  # between two reports of progress, which is also when a cancel takes effect
MOST_MERGES = 25  # since each reads all staged rows


@dataclass(frozen=True)
class Correction:
    """How an import's rows meet stored ones. What they change is set aside for an undo."""

    fields: Collection[str]  # those that the file has
    removes_other_runs: bool = False


class Editor:
    def __init__(self, store: Store, connection: sa.Connection, scenario: str) -> None:
        self.store, self.connection = store, connection
        self.scenario = scenarios.lock(connection, scenario)
        self.revision = self.scenario.revision + 1  # if anything changes
        self.datasets = NamedRows(connection, tables.datasets, self.scenario.id, self.revision)
        self.algorithms = NamedRows(connection, tables.algorithms, self.scenario.id, self.revision)
        self.settings: dict[str, Any] = {}  # of the scenario, to change with its history
        self.results = Changes()
        self.removed_results = 0
        self.repeated_rows = 0
        self._is_changed = False
        self._rows_of: Counter[int] = Counter()  # staged, by dataset

    def put_results(self, frames: Iterable[pd.DataFrame]) -> None:
        """Call it once, or else `stage` and `merge`. Of rows with one key the last counts."""
        for frame in frames:
            self.stage(frame)
        self.merge()

    def stage(self, frame: pd.DataFrame) -> None:
        columns = self._as_columns(frame)
        notes = frame[NOTE].to_numpy(object, na_value=None).tolist() if NOTE in frame else ()
        self._stage.add(columns, self._further_metrics(frame), notes)
        self._rows_of.update(pd.Series(columns["dataset_id"]).value_counts().to_dict())

    @property
    def staged_datasets(self) -> list[int]:
        return sorted(self._rows_of)

    def merge(
        self, progress: Progress = ignore_progress, correction: Correction | None = None
    ) -> None:
        if correction and correction.removes_other_runs:
            self.removed_results += self._stage.remove_other_runs(self.staged_datasets)
        total, merged = self._rows_of.total(), np.zeros(3, dtype=int)
        batches = list(_batches(self._rows_of, max(MERGE_ROWS, total // MOST_MERGES)))
        for done, batch in enumerate(batches):
            progress(done / len(batches))
            if correction and self.scenario.result_count:
                merged += self._stage.correct(batch, correction.fields)
            else:
                merged += self._stage.replace(batch)
        added, replaced, unchanged = merged.tolist()
        self.results = Changes(added=added, replaced=replaced, unchanged=unchanged)
        self.repeated_rows = total - added - replaced - unchanged

    def check_size(self) -> None:
        has_grown = self.datasets.changes.added or self.algorithms.changes.added
        if has_grown and self.setting("space") is None:
            scenarios.check_size(self.store, self.connection, self.scenario)

    def setting(self, name: str) -> Any:
        return self.settings.get(name, getattr(self.scenario, name))

    def change_settings(self, **settings: Any) -> None:
        for name, value in settings.items():
            if typed_text(value) != typed_text(self.setting(name)):
                self.settings[name] = value

    def delete(self, table: sa.Table, *conditions: sa.ColumnElement[bool]) -> int:
        deleted = self.connection.execute(table.delete().where(*conditions)).rowcount
        self._is_changed |= deleted > 0
        self.removed_results += deleted if table is tables.results else 0
        return deleted

    def outdate_models(self) -> None:
        """For a change after which the default model must not answer until it is refitted."""
        self.change_settings(reset_revision=self.revision)

    def conclude(self) -> int:
        """Returns the revision, which rises only if something changed."""
        written = (self.results, self.datasets.changes, self.algorithms.changes)
        is_written = any(changes.added or changes.replaced for changes in written)
        if not (is_written or self.settings or self.removed_results or self._is_changed):
            return self.scenario.revision
        self.check_size()
        if any("retired" in fields for fields in self.algorithms.before.values()):
            self.outdate_models()
        count = self.scenario.result_count + self.results.added - self.removed_results
        return scenarios.record_change(
            self.store, self.connection, self.scenario, count, **self.settings
        )

    @cached_property
    def _stage(self) -> bulk.Stage:
        return bulk.Stage(self.connection, self.scenario.id, self.revision)

    def _further_metrics(self, frame: pd.DataFrame) -> dict[str, Any]:
        names = further_metrics(frame.columns)
        if unknown := [name for name in names if name not in self.setting("metrics")]:
            raise Conflict(
                f"{self.scenario.name} has no metric {quote_names(unknown)}. "
                f"PUT /v1/scenarios/{self.scenario.name} adds it under `metrics`."
            )
        return {name: frame[metric_column(name)].to_numpy() for name in names}

    def _as_columns(self, frame: pd.DataFrame) -> dict[str, Any]:
        return {
            "dataset_id": self.datasets.ids(frame["dataset"]),
            "algorithm_id": self.algorithms.ids(frame["algorithm"]),
            "sample_size": frame["sample_size"].to_numpy(np.int64, na_value=tables.WHOLE),
            "repetition": frame["repetition"].to_numpy(),
            "fold": frame["fold"].to_numpy(np.int64, na_value=tables.WHOLE),
            "score": frame["score"].to_numpy(),
            "runtime": frame["runtime"].to_numpy(),
            "status": pd.Categorical(frame["status"], STATUSES).codes,
        }


@contextmanager
def editing(store: Store, scenario: str) -> Iterator[Editor]:
    with store.transaction() as connection:
        yield Editor(store, connection, scenario)


def results_frame(results: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """From rows with some of the fields of a posted result."""
    rows = list(results)
    frame = pd.DataFrame(rows, columns=list(RESULT_DTYPES))
    frame["repetition"] = frame["repetition"].astype("Int64").fillna(1)
    frame[NOTE] = pd.Series([row.get(NOTE) or None for row in rows], dtype=object)
    further = pd.DataFrame([row.get("metrics") or {} for row in rows], dtype=np.float64)
    return frame.astype(RESULT_DTYPES).join(further.rename(columns=metric_column))


def _batches(rows_of: Mapping[int, int], size: int) -> Iterator[list[int]]:
    """Ascending dataset ids, in groups that hold about `size` rows each."""
    batch, rows = [], 0
    for dataset in sorted(rows_of):
        batch.append(dataset)
        rows += rows_of[dataset]
        if rows >= size:
            yield batch
            batch, rows = [], 0
    if batch:
        yield batch
