"""The plain records of a scenario, as files, the database and the methods exchange them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

Direction = Literal["maximize", "minimize"]
Task = Literal["classification", "regression"]
Cost = Literal["tests", "seconds"]  # what a session economises
Status = Literal["ok", "timeout", "memout", "crash", "not_applicable", "other"]
STATUSES: tuple[Status, ...] = get_args(Status)

Scalar = bool | int | float | str | None
# One column of a data file, such as {"name": "age", "kind": "numeric", "missing": 0.02}.
ColumnDescription = Mapping[str, Scalar]

# Results travel in bulk as DataFrames with exactly these columns.
RESULT_DTYPES = {
    "dataset": "category",
    "algorithm": "category",
    "score": "float64",  # in the metric's own direction; NaN only where the status is not ok
    "runtime": "float64",  # seconds; NaN if unknown
    "status": "category",
    "repetition": "int64",  # 1 unless given
    "fold": "Int64",  # null for a whole test
    "sample_size": "Int64",  # null for the full dataset
}
# What tells results apart, in the order in which they are sorted.
RESULT_KEY = ["dataset", "algorithm", "sample_size", "repetition", "fold"]


@dataclass(frozen=True)
class Dataset:
    name: str
    metafeatures: Mapping[str, float | None] = field(default_factory=dict)
    columns: Sequence[ColumnDescription] | None = None
    group: str | None = None
    evaluation_fold: int | None = None


@dataclass(frozen=True)
class Algorithm:
    name: str
    family: str | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    estimator: Mapping[str, Any] | None = None
    traits: Mapping[str, Scalar] = field(default_factory=dict)


def typed_text(value: object) -> str:
    """Tells 1 from 1.0 and from true, as an estimator's parameters do and Python's == does not."""
    return json.dumps(value, sort_keys=True)
