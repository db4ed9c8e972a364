"""Parquet, read a batch at a time."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from algorank.errors import InvalidInput, LimitExceeded
from algorank.formats.options import ReadLimits
from algorank.formats.tables.table import CHUNK_CELLS, Chunks, Table

_MAX_BATCH_BYTES = 128 * 2**20


def read_parquet(path: Path, name: str, limits: ReadLimits) -> Table:
    too_large = LimitExceeded(
        f"{name} unpacks to more than the limit of {limits.max_unpacked_bytes:,} bytes, or to "
        f"more than {_MAX_BATCH_BYTES // 2**20} MiB at a time. Split it."
    )
    with _explaining_damage(name), pq.ParquetFile(path) as file:
        schema, height = file.schema_arrow, file.metadata.num_rows
    if height * len(schema) > limits.max_unpacked_bytes:
        raise too_large
    # Text stays in its dictionary until its size is known: one long value may fill every row.
    texts = [field.name for field in schema if _is_text(field.type)]

    def read() -> Chunks:
        done = size = 0
        with (
            _explaining_damage(name),
            pq.ParquetFile(
                path, read_dictionary=texts, buffer_size=2**20, pre_buffer=False
            ) as file,
        ):
            rows = max(1, CHUNK_CELLS // max(1, len(schema)))
            for batch, batch_size in _joined(file.iter_batches(rows, use_threads=False), rows):
                size += batch_size
                if size > limits.max_unpacked_bytes or batch_size > _MAX_BATCH_BYTES:
                    raise too_large
                cells = pd.DataFrame(dict(enumerate(map(_to_pandas, batch.columns, schema.types))))
                yield cells.set_axis(range(done + 1, done + len(cells) + 1)), done / height
                done += len(cells)

    return Table(name, schema.names, read, typed=True)


def _joined(batches: Iterable[pa.RecordBatch], rows: int) -> Iterator[tuple[pa.Table, int]]:
    """Tables of up to `rows` rows, with their unpacked bytes.

    A batch ends with its row group, which may be tiny, and each chunk costs its reader some 30 ms.
    """
    held: list[pa.RecordBatch] = []
    height = size = 0
    for batch in batches:
        batch_size = sum(map(_unpacked_bytes, batch.columns))
        if held and (height + len(batch) > rows or size + batch_size > _MAX_BATCH_BYTES):
            yield pa.Table.from_batches(held), size
            held, height, size = [], 0, 0
        held.append(batch)
        height, size = height + len(batch), size + batch_size
    if held:
        yield pa.Table.from_batches(held), size


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def _unpacked_bytes(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type) and _is_text(column.type.value_type):
        lengths = pc.binary_length(column.dictionary).take(column.indices)
        return int(pc.sum(lengths).as_py() or 0)
    return int(column.nbytes)


def _to_pandas(column: pa.ChunkedArray, kind: pa.DataType) -> pd.Series | np.ndarray:
    if kind == pa.float64():
        return column.to_numpy()  # a Series for each of many metafeatures is slow
    if pa.types.is_nested(kind):
        values = column.to_pylist()
        texts = [None if value is None else json.dumps(value, default=str) for value in values]
        return pd.Series(texts, dtype="str")
    if _is_text(kind):
        return column.cast(pa.large_string()).combine_chunks().to_pandas()
    return (column.cast(pa.float64()) if pa.types.is_decimal(kind) else column).to_pandas()


@contextmanager
def _explaining_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InvalidInput(f"{name} is not sound Parquet ({error}). Write it again.") from None
