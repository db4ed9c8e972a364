"""Results in and out of Postgres by the million, as NumPy records in COPY's binary format."""

import io
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np
import numpy.typing as npt
import psycopg
import sqlalchemy as sa

from algorank.db.store import driver_of
from algorank.records import STATUSES

# No field is null, so every row has one length. NaN is a missing number; a status is its place.
FIELDS = {
    "dataset_id": ">i4",
    "algorithm_id": ">i4",
    "sample_size": ">i4",
    "repetition": ">i4",
    "fold": ">i4",
    "score": ">f8",
    "runtime": ">f8",
    "status": ">i4",
}
HEADER, TRAILER = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"
KEY = "dataset_id, algorithm_id, sample_size, repetition, fold"
VALUES = "score, runtime, status, metrics, note"

CREATE_STAGE = """
    CREATE TEMPORARY TABLE staged (
        dataset_id int, algorithm_id int, sample_size int, repetition int, fold int,
        score float8, runtime float8, status int, note text, arrival bigserial
    ) ON COMMIT DROP
"""
LATEST = f"""
    SELECT DISTINCT ON ({KEY}) {KEY},
        nullif(score, 'NaN') AS score,
        nullif(runtime, 'NaN') AS runtime,
        (CAST(:statuses AS text[]))[status + 1] AS status,
        {{metrics}} AS metrics,
        note
    FROM staged WHERE dataset_id BETWEEN :first AND :last
    ORDER BY {KEY}, arrival DESC
"""

# What becomes of a `stored` result that meets a staged one, which an upsert calls `excluded`.
STORED = "stored.score, stored.runtime, stored.status, stored.metrics, stored.note"
REPLACED = "excluded.score, excluded.runtime, excluded.status, excluded.metrics, excluded.note"
CORRECTED = """
    CASE WHEN :has_score AND excluded.status <> 'ok' THEN excluded.score
        ELSE coalesce(excluded.score, stored.score) END,
    coalesce(excluded.runtime, stored.runtime),
    CASE WHEN excluded.status <> 'ok' THEN excluded.status
        WHEN :has_status AND coalesce(excluded.score, stored.score) IS NOT NULL THEN 'ok'
        WHEN coalesce(excluded.score, stored.score) IS DISTINCT FROM stored.score THEN 'ok'
        ELSE stored.status END,
    coalesce(stored.metrics || excluded.metrics, excluded.metrics, stored.metrics),
    coalesce(excluded.note, stored.note)
"""
MERGE = f"""
    WITH latest AS ({{latest}}), {{set_aside}} written AS (
        INSERT INTO results AS stored ({KEY}, {VALUES}, revision)
        SELECT *, :revision FROM latest
        ON CONFLICT ON CONSTRAINT results_pkey DO UPDATE
        SET ({VALUES}, revision) = ({{new}}, excluded.revision)
        WHERE ({STORED}) IS DISTINCT FROM ({{new}})
        RETURNING xmax = 0 AS is_new
    )
    SELECT count(*) FILTER (WHERE is_new), count(*) FILTER (WHERE NOT is_new),
        (SELECT count(*) FROM latest) - count(*)
    FROM written
"""
SET_ASIDE = f"""
    INSERT INTO former_results (scenario_id, until_revision, was_removed, {KEY}, {VALUES}, revision)
"""
SET_ASIDE_CORRECTED = f"""
    set_aside AS (
        {SET_ASIDE} SELECT :scenario, :revision, false, {KEY}, {STORED}, stored.revision
        FROM results AS stored JOIN latest AS excluded USING ({KEY})
        WHERE stored.dataset_id = ANY(:datasets) AND ({STORED}) IS DISTINCT FROM ({CORRECTED})
    ),
"""
REMOVE_OTHER_RUNS = f"""
    WITH removed AS (
        DELETE FROM results AS stored
        WHERE dataset_id = ANY(:datasets)
            AND (dataset_id, algorithm_id, sample_size)
                IN (SELECT dataset_id, algorithm_id, sample_size FROM staged)
            AND NOT EXISTS (
                SELECT FROM staged WHERE ({KEY}) = (stored.dataset_id, stored.algorithm_id,
                    stored.sample_size, stored.repetition, stored.fold)
            )
        RETURNING {KEY}, {VALUES}, revision
    )
    {SET_ASIDE} SELECT :scenario, :revision, true, * FROM removed
"""
READ = f"""
    COPY (
        SELECT {KEY}, coalesce(score, 'NaN'), coalesce(runtime, 'NaN'),
            array_position(%s::text[], status) - 1 {{metrics}}
        FROM results WHERE dataset_id = ANY(%s::int[])
    ) TO STDOUT (FORMAT binary)
"""


def metric_field(position: int) -> str:
    """Further metrics go by their position, which keeps users' names out of statements."""
    return f"metric_{position}"


class Stage:
    """Rows on their way into one scenario's results, which they enter as of `revision`."""

    def __init__(self, connection: sa.Connection, scenario_id: int, revision: int) -> None:
        self._connection = connection
        self._origin = {"scenario": scenario_id, "revision": revision}
        self._field_of: dict[str, str] = {}
        connection.execute(sa.text(CREATE_STAGE))

    def add(
        self,
        columns: Mapping[str, npt.NDArray[Any]],
        metrics: Mapping[str, npt.NDArray[Any]],
        notes: Sequence[str | None] = (),
    ) -> None:
        """`columns` has those of `FIELDS`."""
        further = {self._field(name): values for name, values in metrics.items()}
        fields = {**columns, **further}
        if any(notes):  # rows of many lengths are no NumPy records, and take the slower way
            values = [np.asarray(column).tolist() for column in fields.values()]
            with self._copy([*fields, "note"], "text") as copy:
                for row in zip(*values, notes, strict=True):
                    copy.write_row(row)
            return
        rows = np.empty(len(columns["score"]), _row_type(further))
        rows["field_count"] = len(fields)
        for name, column in fields.items():
            rows[f"{name}_bytes"], rows[name] = rows.dtype[name].itemsize, column
        with self._copy([*FIELDS, *further], "binary") as copy:
            copy.write(HEADER + rows.tobytes() + TRAILER)

    def replace(self, datasets: Sequence[int]) -> Sequence[int]:
        """Store the rows of these ascending datasets. Counts added, replaced and unchanged."""
        return self._merge(datasets, REPLACED)

    def correct(self, datasets: Sequence[int], fields: Collection[str]) -> Sequence[int]:
        """As `replace`, but what a row lacks stays, and what it changes goes to `former_results`.

        `fields` are those that the rows' file has. Without a status, a new score means "ok".
        """
        has = {f"has_{field}": field in fields for field in ("score", "status")}
        with hash_joins(self._connection):
            return self._merge(datasets, CORRECTED, SET_ASIDE_CORRECTED, **has)

    def remove_other_runs(self, datasets: Sequence[int]) -> int:
        """Move to `former_results` the repetitions and folds that staged tests do not have."""
        with hash_joins(self._connection):
            parameters = self._origin | {"datasets": datasets}
            return self._connection.execute(sa.text(REMOVE_OTHER_RUNS), parameters).rowcount

    def _copy(self, fields: Sequence[str], format: str) -> AbstractContextManager[psycopg.Copy]:
        statement = f"COPY staged ({', '.join(fields)}) FROM STDIN (FORMAT {format})"
        return driver_of(self._connection).cursor().copy(statement)

    def _field(self, metric: str) -> str:
        if metric not in self._field_of:
            self._field_of[metric] = field = metric_field(len(self._field_of))
            self._connection.execute(sa.text(f"ALTER TABLE staged ADD {field} float8"))
        return self._field_of[metric]

    def _merge(
        self, datasets: Sequence[int], new: str, set_aside: str = "", **parameters: Any
    ) -> Sequence[int]:
        names = {field: metric for metric, field in self._field_of.items()}
        pairs = ", ".join(f"CAST(:{field} AS text), nullif({field}, 'NaN')" for field in names)
        metrics = f"nullif(jsonb_strip_nulls(jsonb_build_object({pairs})), '{{}}')"
        latest = LATEST.format(metrics=metrics if names else "CAST(NULL AS jsonb)")
        parameters |= {"datasets": datasets, "first": datasets[0], "last": datasets[-1]}
        parameters |= {"statuses": list(STATUSES), **self._origin, **names}
        statement = MERGE.format(latest=latest, new=new, set_aside=set_aside)
        return self._connection.execute(sa.text(statement), parameters).one()


@contextmanager
def hash_joins(connection: sa.Connection) -> Iterator[None]:
    """Statistics lag behind bulk writes, and a nested loop over "one" row can then take hours."""
    connection.execute(sa.text("SET LOCAL enable_nestloop = off"))
    yield
    connection.execute(sa.text("SET LOCAL enable_nestloop TO DEFAULT"))


def read(
    connection: sa.Connection, dataset_ids: Sequence[int], metrics: Sequence[str]
) -> npt.NDArray[np.void]:
    """The results of these datasets, in no order, with `FIELDS` and a `metric_field` each."""
    statement = READ.format(metrics=", coalesce((metrics ->> %s)::float8, 'NaN')" * len(metrics))
    parameters = (list(STATUSES), *metrics, list(dataset_ids))
    buffer = io.BytesIO()
    with driver_of(connection).cursor().copy(statement, parameters) as copy:
        buffer.writelines(copy)
    row = _row_type([metric_field(position) for position in range(len(metrics))])
    return np.frombuffer(buffer.getbuffer()[len(HEADER) : -len(TRAILER)], row)


def _row_type(further: Collection[str]) -> np.dtype[np.void]:
    fields = FIELDS | dict.fromkeys(further, ">f8")
    parts = [p for name, kind in fields.items() for p in ((f"{name}_bytes", ">i4"), (name, kind))]
    return np.dtype([("field_count", ">i2"), *parts])
