"""All that a scenario holds, read in bulk. Use a `frozen_view`, so that the parts agree."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from algorank.core.history import Results
from algorank.db import bulk, tables
from algorank.records import NOTE, RESULT_KEY, STATUSES, Algorithm, Dataset, metric_column
from algorank.services.named_rows import NAMED_RESULTS
from algorank.services.paging import Row

FRAME_ROWS = 200_000
_NOTED = NAMED_RESULTS.where(tables.results.c.note.is_not(None))


class HistoryReader:
    def __init__(self, connection: sa.Connection, scenario: Row) -> None:
        self._connection, self._scenario = connection, scenario
        self._dataset_ids, self.datasets = self._records(tables.datasets, Dataset)
        self._algorithm_ids, self.algorithms = self._records(tables.algorithms, Algorithm)
        self._dataset_names = pd.CategoricalDtype([dataset.name for dataset in self.datasets])
        self._algorithm_names = pd.CategoricalDtype([each.name for each in self.algorithms])

    def history(self) -> Results:
        return Results.of(
            map(self._frame, self._batches()),
            self.datasets,
            self.algorithms,
            metric=self._scenario.metric,
            direction=self._scenario.direction,
            failure_score=self._scenario.failure_score,
            task=self._scenario.task,
            metrics=self._scenario.metrics,
            space=self._scenario.space,
        )

    def results(self) -> Iterator[pd.DataFrame]:
        """Sorted frames of whole datasets."""
        for batch in self._batches():
            frame = self._with_notes(self._frame(batch), batch)
            yield frame.sort_values(RESULT_KEY, na_position="first", ignore_index=True)

    @cached_property
    def has_notes(self) -> bool:
        noted = _NOTED.where(tables.datasets.c.scenario_id == self._scenario.id)
        return self._connection.execute(noted.exists().select()).scalar_one()

    def _with_notes(self, frame: pd.DataFrame, dataset_ids: Sequence[int]) -> pd.DataFrame:
        if not self.has_notes:
            return frame
        noted = self._connection.execute(_NOTED.where(tables.datasets.c.id.in_(dataset_ids)))
        notes = pd.DataFrame(noted.mappings().all(), columns=[*RESULT_KEY, NOTE])
        return frame.merge(notes.astype(frame.dtypes[RESULT_KEY]), "left", RESULT_KEY)

    def _batches(self) -> Iterator[Sequence[int]]:
        ids = self._dataset_ids
        step = max(1, FRAME_ROWS * len(ids) // max(self._scenario.result_count, 1))
        for start in range(0, len(ids), step):
            yield ids[start : start + step]

    def _records(self, table: sa.Table, record: type[Any]) -> tuple[list[int], list[Any]]:
        query = sa.select(table.c.id, *(table.c[field.name] for field in fields(record)))
        query = query.where(table.c.scenario_id == self._scenario.id).order_by(table.c.id)
        rows = self._connection.execute(query).all()
        return [row.id for row in rows], [record(*row[1:]) for row in rows]

    def _frame(self, dataset_ids: Sequence[int]) -> pd.DataFrame:
        metrics = list(self._scenario.metrics)
        rows = bulk.read(self._connection, dataset_ids, metrics)

        def names(field: str, ids: list[int], dtype: pd.CategoricalDtype) -> pd.Categorical:
            return pd.Categorical.from_codes(np.searchsorted(ids, rows[field]), dtype=dtype)

        def optional(field: str) -> pd.arrays.IntegerArray:
            return pd.arrays.IntegerArray(rows[field].astype(np.int64), rows[field] == tables.WHOLE)

        columns = {
            "dataset": names("dataset_id", self._dataset_ids, self._dataset_names),
            "algorithm": names("algorithm_id", self._algorithm_ids, self._algorithm_names),
            "score": rows["score"].astype(np.float64),
            "runtime": rows["runtime"].astype(np.float64),
            "status": pd.Categorical.from_codes(rows["status"].astype(np.int8), STATUSES),
            "repetition": rows["repetition"].astype(np.int64),
            "fold": optional("fold"),
            "sample_size": optional("sample_size"),
        }
        for position, metric in enumerate(metrics):
            columns[metric_column(metric)] = rows[bulk.metric_field(position)].astype(np.float64)
        return pd.DataFrame(columns, copy=False)
