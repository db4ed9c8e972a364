"""The plain records of a scenario, as files, the database and the methods exchange them."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, get_args

Direction = Literal["maximize", "minimize"]
Task = Literal["classification", "regression"]
Cost = Literal["tests", "seconds"]  # what a session economises
# Snapshots store a status as its position, so a new one goes last.
Status = Literal["ok", "timeout", "memout", "crash", "not_applicable", "other", "pruned"]
STATUSES: tuple[Status, ...] = get_args(Status)

Scalar = bool | int | float | str | None
# One column of a data file, such as {"name": "age", "kind": "numeric", "missing": 0.02}.
ColumnDescription = Mapping[str, Scalar]

# Results travel in bulk as DataFrames with these columns, and one for each further metric.
RESULT_DTYPES = {
    "dataset": "category",
    "algorithm": "category",
    "score": "float64",  # in the metric's own direction; NaN if it failed or was not measured
    "runtime": "float64",  # seconds; NaN if unknown
    "status": "category",
    "repetition": "int64",  # 1 unless given
    "fold": "Int64",  # null for a whole test
    "sample_size": "Int64",  # null for the full dataset
}
NOTE = "note"  # a further column, of text, in the frames that have any
# What tells results apart, in the order in which they are sorted.
RESULT_KEY = ["dataset", "algorithm", "sample_size", "repetition", "fold"]
_METRIC_PREFIX = "metric:"


def metric_column(metric: str) -> str:
    """The column of a further metric in a frame of results: float64, with NaN for absent."""
    return _METRIC_PREFIX + metric


def further_metrics(columns: Iterable[str]) -> list[str]:
    """The further metrics that a frame of results with these columns holds."""
    return [c.removeprefix(_METRIC_PREFIX) for c in columns if c.startswith(_METRIC_PREFIX)]


@dataclass(frozen=True)
class Dataset:
    name: str
    metafeatures: Mapping[str, float | None] = field(default_factory=dict)
    columns: Sequence[ColumnDescription] | None = None
    group: str | None = None  # whose data it is
    evaluation_fold: int | None = None
    time: datetime | None = None  # of when; in UTC


@dataclass(frozen=True)
class Algorithm:
    name: str
    family: str | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    estimator: Mapping[str, Any] | None = None
    traits: Mapping[str, Scalar] = field(default_factory=dict)
    retired: bool = False  # it keeps its results, but is neither ranked nor proposed


def typed_text(value: object) -> str:
    """Tells 1 from 1.0 and from true, as an estimator's parameters do and Python's == does not."""
    return json.dumps(value, sort_keys=True, default=str)
