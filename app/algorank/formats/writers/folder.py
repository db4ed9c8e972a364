"""The folder format, as CSV or Parquet."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from algorank.core.times import time_text
from algorank.formats import layout
from algorank.formats.escaping import escape
from algorank.formats.writers.content import ScenarioContent
from algorank.records import NOTE, metric_column

_TEXT, _NUMBER, _WHOLE = pa.string(), pa.float64(), pa.int64()
_RESULTS = {
    "dataset": _TEXT,
    "algorithm": _TEXT,
    "score": _NUMBER,
    "runtime": _NUMBER,
    "status": _TEXT,
    "repetition": _WHOLE,
    "fold": _WHOLE,
}
Write = Callable[[pa.Table], None]


def write_manifest(content: ScenarioContent, folder: Path, **more: object) -> None:
    manifest = {
        "format_version": layout.FORMAT_VERSION,
        "name": content.name,
        "metric": content.metric,
        "direction": content.direction,
        "failure_score": content.failure_score,
        **({"task": content.task} if content.task else {}),
        **({"metrics": dict(content.metrics)} if content.metrics else {}),
        **({"space": dict(content.space)} if content.space else {}),
        **more,
    }
    (folder / layout.MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", "ascii")


def write_tables(content: ScenarioContent, suffix: str, folder: Path) -> None:
    for name, table in _descriptions(content).items():
        if table.num_rows:
            with _writer(folder / f"{name}.{suffix}", table.schema) as write:
                write(table)
    further = dict.fromkeys(map(metric_column, content.metrics), _NUMBER)
    further |= {NOTE: _TEXT} if content.has_notes else {}
    results = pa.schema(_RESULTS | further)
    curves = pa.schema(_RESULTS | {"sample_size": _WHOLE} | further)
    with ExitStack() as stack:
        write_results = stack.enter_context(_writer(folder / f"results.{suffix}", results))
        write_curves = None
        for chunk in content.results:
            is_curve = chunk["sample_size"].notna()
            write_results(_to_arrow(chunk[~is_curve], results))
            if is_curve.any():
                write_curves = write_curves or stack.enter_context(
                    _writer(folder / f"curves.{suffix}", curves)
                )
                write_curves(_to_arrow(chunk[is_curve], curves))


def _to_arrow(results: pd.DataFrame, schema: pa.Schema) -> pa.Table:
    results = results.reindex(columns=schema.names)  # a chunk may lack a further metric
    columns = [pa.array(results[name], from_pandas=True) for name in schema.names]
    return pa.table(columns, names=schema.names).cast(schema)


def _descriptions(content: ScenarioContent) -> dict[str, pa.Table]:
    datasets, algorithms, names = content.datasets, content.algorithms, content.metafeature_names
    measured = [dataset for dataset in datasets if dataset.metafeatures]
    in_folds = [dataset for dataset in datasets if dataset.evaluation_fold is not None]
    key = "dataset"
    while key in names:
        key += "_"
    # An empty cell is a metafeature that has no value, so those that were never given are listed.
    absent = [
        [n for n in names if n not in d.metafeatures] if d.metafeatures else [] for d in datasets
    ]
    return {
        "metafeatures": pa.table(
            {key: pa.array([dataset.name for dataset in measured], _TEXT)}
            | {
                n: pa.array([_float(d.metafeatures.get(n)) for d in measured], _NUMBER)
                for n in names
            }
        ),
        "folds": pa.table(
            {
                "dataset": pa.array([dataset.name for dataset in in_folds], _TEXT),
                "fold": pa.array([dataset.evaluation_fold for dataset in in_folds], _WHOLE),
            }
        ),
        "datasets": _texts(
            dataset=[dataset.name for dataset in datasets],
            group=[dataset.group for dataset in datasets],
            time=[time_text(dataset.time) if dataset.time else None for dataset in datasets],
            columns=[_json(dataset.columns) for dataset in datasets],
            absent_metafeatures=[_json(missing or None) for missing in absent],
        ),
        "algorithms": _texts(
            algorithm=[algorithm.name for algorithm in algorithms],
            family=[algorithm.family for algorithm in algorithms],
            parameters=[_json(algorithm.parameters) for algorithm in algorithms],
            estimator=[_json(algorithm.estimator) for algorithm in algorithms],
            traits=[_json(algorithm.traits) for algorithm in algorithms],
            retired=["true" if algorithm.retired else None for algorithm in algorithms],
        ),
    }


def _float(value: float | None) -> float | None:
    return None if value is None else float(value)


def _texts(**columns: list[str | None]) -> pa.Table:
    return pa.table({name: pa.array(cells, _TEXT) for name, cells in columns.items()})


def _json(value: Any) -> str | None:
    return None if value is None else json.dumps(value, ensure_ascii=False)


@contextmanager
def _writer(path: Path, schema: pa.Schema) -> Iterator[Write]:
    if path.suffix == ".parquet":
        with pq.ParquetWriter(path, schema, compression="zstd") as parquet:
            yield parquet.write_table
        return
    safe = pa.schema([field.with_name(escape(field.name)) for field in schema])
    with path.open("wb") as file:
        file.write(b"\xef\xbb\xbf")  # without a BOM, Excel does not take the file for UTF-8
        with pyarrow.csv.CSVWriter(file, safe) as csv:
            yield lambda table: csv.write_table(
                pa.table(list(map(_escaped, table.columns)), schema=safe)
            )


def _escaped(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    if column.type != _TEXT:
        return column
    coded = column.combine_chunks().dictionary_encode()
    return pa.array(map(escape, coded.dictionary.to_pylist()), _TEXT).take(coded.indices)
