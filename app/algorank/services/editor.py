"""One change to a scenario's history. Every write goes through here, and is all or nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from algorank.contract.history import Changes
from algorank.core.method import Progress, ignore_progress
from algorank.db import bulk, tables
from algorank.db.store import Store
from algorank.errors import LimitExceeded
from algorank.records import RESULT_DTYPES, STATUSES
from algorank.services import scenarios
from algorank.services.named_rows import NamedRows

MERGE_ROWS = 100_000  # between two reports of progress, which is also when a cancel takes effect
MOST_MERGES = 25  # since each reads all staged rows


class Editor:
    def __init__(self, store: Store, connection: sa.Connection, scenario: str) -> None:
        self.store, self.connection = store, connection
        self.scenario = scenarios.lock(connection, scenario)
        self.datasets = NamedRows(connection, tables.datasets, self.scenario.id)
        self.algorithms = NamedRows(connection, tables.algorithms, self.scenario.id)
        self.results = Changes()
        self.repeated_rows = 0
        self._deleted_results = 0
        self._deleted_any = False

    def put_results(
        self, frames: Iterable[pd.DataFrame], progress: Progress = ignore_progress
    ) -> None:
        """Call it once. Of rows with one key the last counts. `progress` starts after reading."""
        bulk.create_stage(self.connection)
        rows_of: Counter[int] = Counter()
        for frame in frames:
            columns = self._as_columns(frame)
            self._check_size()
            bulk.stage(self.connection, columns)
            rows_of.update(pd.Series(columns["dataset_id"]).value_counts().to_dict())

        total, merged = rows_of.total(), np.zeros(3, dtype=int)
        batches = list(_batches(rows_of, max(MERGE_ROWS, total // MOST_MERGES)))
        for done, (first, last) in enumerate(batches):
            progress(done / len(batches))
            merged += bulk.merge(self.connection, first, last)
        added, replaced, unchanged = merged.tolist()
        self.results = Changes(added=added, replaced=replaced, unchanged=unchanged)
        self.repeated_rows = total - added - replaced - unchanged

    def next_repetition(self, dataset_id: int) -> int:
        """The lowest number from 1 that no result on this dataset has."""
        results = tables.results.c
        query = sa.select(results.repetition).where(results.dataset_id == dataset_id).distinct()
        used = set(self.connection.scalars(query))
        return min(set(range(1, len(used) + 2)) - used)

    def delete(self, table: sa.Table, *conditions: sa.ColumnElement[bool]) -> int:
        deleted = self.connection.execute(table.delete().where(*conditions)).rowcount
        self._deleted_any |= deleted > 0
        self._deleted_results += deleted if table is tables.results else 0
        return deleted

    def conclude(self, **settings: Any) -> int:
        """Returns the revision, which rises only if something changed."""
        written = (self.results, self.datasets.changes, self.algorithms.changes)
        if not (settings or self._deleted_any or any(c.added or c.replaced for c in written)):
            return self.scenario.revision
        if self.datasets.changes.added or self.algorithms.changes.added:
            self._check_size()
        count = self.scenario.result_count + self.results.added - self._deleted_results
        return scenarios.record_change(
            self.store, self.connection, self.scenario, count, **settings
        )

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

    def _check_size(self) -> None:
        datasets, algorithms = self.datasets.count(), self.algorithms.count()
        if datasets * algorithms > (most := self.store.settings.max_matrix_cells):
            raise LimitExceeded(
                f"{datasets:,} datasets by {algorithms:,} algorithms is more than a scenario may "
                f"have: {most:,} cells (ALGORANK_MAX_MATRIX_CELLS). Check which columns name "
                "them, or split the history into scenarios."
            )


@contextmanager
def editing(store: Store, scenario: str) -> Iterator[Editor]:
    with store.transaction() as connection:
        scenarios.limit_lock_wait(connection)
        yield Editor(store, connection, scenario)


def results_frame(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    frame = pd.DataFrame(list(rows), columns=list(RESULT_DTYPES))
    frame["repetition"] = frame["repetition"].astype("Int64").fillna(1)
    return frame.astype(RESULT_DTYPES)


def _batches(rows_of: Mapping[int, int], size: int) -> Iterator[tuple[int, int]]:
    """Ranges of dataset ids that hold about `size` rows each."""
    first, rows = 0, 0
    for dataset in sorted(rows_of):
        rows += rows_of[dataset]
        if rows >= size:
            yield first, dataset
            first, rows = dataset + 1, 0
    if rows:
        yield first, max(rows_of)
