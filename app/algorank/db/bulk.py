"""Results in and out of Postgres by the million, as NumPy records in COPY's binary format."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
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
ROW = np.dtype(
    [("field_count", ">i2")]
    + [part for name, kind in FIELDS.items() for part in ((f"{name}_bytes", ">i4"), (name, kind))]
)
HEADER, TRAILER = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"

CREATE_STAGE = sa.text("""
    CREATE TEMPORARY TABLE staged (
        dataset_id int, algorithm_id int, sample_size int, repetition int, fold int,
        score float8, runtime float8, status int, arrival bigserial
    ) ON COMMIT DROP
""")
MERGE = sa.text("""
    WITH latest AS (
        SELECT DISTINCT ON (1, 2, 3, 4, 5)
            dataset_id, algorithm_id, sample_size, repetition, fold,
            nullif(score, 'NaN'), nullif(runtime, 'NaN'), (CAST(:statuses AS text[]))[status + 1]
        FROM staged WHERE dataset_id BETWEEN :first AND :last
        ORDER BY 1, 2, 3, 4, 5, arrival DESC
    ), written AS (
        INSERT INTO results AS stored
            (dataset_id, algorithm_id, sample_size, repetition, fold, score, runtime, status)
        SELECT * FROM latest
        ON CONFLICT ON CONSTRAINT results_pkey DO UPDATE
        SET score = excluded.score, runtime = excluded.runtime, status = excluded.status
        WHERE (stored.score, stored.runtime, stored.status)
            IS DISTINCT FROM (excluded.score, excluded.runtime, excluded.status)
        RETURNING xmax = 0 AS is_new
    )
    SELECT count(*) FILTER (WHERE is_new), count(*) FILTER (WHERE NOT is_new),
        (SELECT count(*) FROM latest) - count(*)
    FROM written
""")
READ = """
    COPY (
        SELECT dataset_id, algorithm_id, sample_size, repetition, fold,
            coalesce(score, 'NaN'), coalesce(runtime, 'NaN'), array_position(%s::text[], status) - 1
        FROM results WHERE dataset_id = ANY(%s::int[])
    ) TO STDOUT (FORMAT binary)
"""


def create_stage(connection: sa.Connection) -> None:
    connection.execute(CREATE_STAGE)


def stage(connection: sa.Connection, columns: Mapping[str, npt.NDArray[Any]]) -> None:
    rows = np.empty(len(columns["score"]), ROW)
    rows["field_count"] = len(FIELDS)
    for name in FIELDS:
        rows[f"{name}_bytes"], rows[name] = ROW[name].itemsize, columns[name]
    statement = f"COPY staged ({', '.join(FIELDS)}) FROM STDIN (FORMAT binary)"
    with driver_of(connection).cursor().copy(statement) as copy:
        copy.write(HEADER + rows.tobytes() + TRAILER)


def merge(connection: sa.Connection, first: int, last: int) -> tuple[int, int, int]:
    """Store the staged rows of a range of dataset ids. Counts added, replaced and unchanged."""
    parameters = {"statuses": list(STATUSES), "first": first, "last": last}
    added, replaced, unchanged = connection.execute(MERGE, parameters).one()
    return added, replaced, unchanged


def read(connection: sa.Connection, dataset_ids: Sequence[int]) -> npt.NDArray[np.void]:
    """The results of these datasets, in no order, with the fields of `FIELDS`."""
    buffer = io.BytesIO()
    with driver_of(connection).cursor().copy(READ, (list(STATUSES), list(dataset_ids))) as copy:
        buffer.writelines(copy)
    return np.frombuffer(buffer.getbuffer()[len(HEADER) : -len(TRAILER)], ROW)
