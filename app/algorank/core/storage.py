"""Arrays and JSON in one NumPy archive. Nothing here can run code when it is read."""

import io
import json
from typing import Any

import numpy as np

from algorank.core.history import History, Points, Results
from algorank.core.history.columns import Column, Columns, is_constant
from algorank.core.history.results import results_of_matrix
from algorank.core.method import State
from algorank.core.times import time_text, to_time
from algorank.errors import InvalidInput
from algorank.records import Algorithm, Dataset

ARRAY_TAG = "\0array"  # no user's key can hold a NUL
SNAPSHOT_VERSION = 2  # the first held matrices, and did not state its version


def pack(state: State) -> bytes:
    arrays: dict[str, Any] = {}

    def set_aside(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"a stored state holds arrays and JSON, not {type(value).__name__}")
        name = str(len(arrays))
        arrays[name] = value
        return {ARRAY_TAG: name}

    document = np.frombuffer(json.dumps(state, default=set_aside).encode(), dtype=np.uint8)
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, document=document, **arrays)
    return buffer.getvalue()


def unpack(packed: bytes) -> State:
    with np.load(io.BytesIO(packed), allow_pickle=False) as archive:
        return json.loads(
            archive["document"].tobytes(),
            object_hook=lambda node: archive[node[ARRAY_TAG]] if ARRAY_TAG in node else node,
        )


def pack_results(results: Results) -> bytes:
    """Every later release must be able to read this layout: models are refitted from it."""
    columns = dict(vars(results.columns))
    values = columns.pop("values")
    return pack(
        {
            "version": SNAPSHOT_VERSION,
            "metric": results.metric,
            "directions": dict(results.directions),
            "failure_score": results.failure_score,
            "failures_are_scored": results.failures_are_scored,
            "task": results.task,
            "space": results.space,
            "datasets": [_dataset_json(dataset) for dataset in results.datasets],
            "algorithms": [vars(algorithm) for algorithm in results.algorithms],
            "rows": len(results),
            "columns": {name: _stored(column) for name, column in columns.items()},
            "values": {name: _stored(column) for name, column in values.items()},
        }
    )


def unpack_results(packed: bytes, metric: str = "score") -> Results:
    """`metric` names the scores of a first-version snapshot, which did not name them itself."""
    stored = unpack(packed)
    version = stored.pop("version", 1)
    if version > SNAPSHOT_VERSION:
        raise InvalidInput(
            f"This history was stored by a newer algorank, as a snapshot of version {version}. "
            f"This one reads up to version {SNAPSHOT_VERSION}, so upgrade it."
        )
    stored["datasets"] = tuple(map(_dataset, stored["datasets"]))
    stored["algorithms"] = tuple(Algorithm(**algorithm) for algorithm in stored["algorithms"])
    if version == 1:
        stored |= {name: Points(**stored[name]) for name in ("curves", "fold_scores")}
        return results_of_matrix(History(**stored, metric=metric, task=None))
    rows = stored.pop("rows")
    columns, values = (
        {name: np.broadcast_to(column, rows) for name, column in stored.pop(part).items()}
        for part in ("columns", "values")
    )
    return Results(columns=Columns(**columns, values=values), **stored)


def _dataset_json(dataset: Dataset) -> dict[str, Any]:
    fields = dict(vars(dataset))
    time = fields.pop("time")
    return fields | {"time": time_text(time)} if time else fields


def _dataset(fields: dict[str, Any]) -> Dataset:
    time = fields.pop("time", None)
    return Dataset(**fields, time=to_time(time) if time else None)


def _stored(column: Column) -> Column:
    return column[:1] if is_constant(column) else column
