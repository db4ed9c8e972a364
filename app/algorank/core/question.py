"""What a caller says of a new dataset, and that in the terms of one model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from math import nan

import numpy as np
from pydantic import BaseModel, ConfigDict

from algorank.core.arrays import Mask
from algorank.core.growth import ROWS_METAFEATURE
from algorank.core.history import History, Results, orient
from algorank.core.history.tempering import temper, wild_limit
from algorank.core.metrics import find_metric
from algorank.core.model import Model
from algorank.core.query import Outcome, Query
from algorank.core.yardstick import OPTIONAL_METAFEATURES
from algorank.errors import InvalidInput, quote_names
from algorank.records import Scalar, Task

CLASSES_METAFEATURE = "NumberOfClasses"  # 0 for regression, as in OpenML
MOST_ROWS = 2**31 - 1


class Value(BaseModel):
    """Immutable, stored as JSON, and read from any object that has its fields."""

    model_config = ConfigDict(frozen=True, from_attributes=True)


class CurvePoint(Value):
    algorithm: str
    sample_size: int
    score: float
    runtime: float | None = None


class Question(Value):
    """Algorithms go by their names here, and scores are in the metric's own direction."""

    metafeatures: dict[str, float | None] | None = None
    columns: list[dict[str, Scalar]] | None = None
    curves: list[CurvePoint] | None = None
    rows: int | None = None
    traits: dict[str, Scalar] | None = None
    candidates: list[str] | None = None
    exclude: list[str] | None = None
    task: Task | None = None
    seed: int | None = None
    group: str | None = None
    time: datetime | None = None


def check_task(question: Question, history: Results) -> None:
    """Refuse a dataset whose task is not the history's.

    Where a task is not stated, the number of classes tells it, or else the history's metric.
    """
    asked = question.task or _task_shown_by([question.metafeatures or {}])
    if asked is None:
        return
    known = find_metric(history.metric)
    task = history.task or _task_shown_by([each.metafeatures for each in history.datasets])
    task = task or (known.task if known else None)
    if task not in (None, asked):
        raise InvalidInput(
            f"This dataset's task is {asked}, but the history is for {task}. Use a history for "
            f"{asked}, or set task to {task} if that is what the target asks for."
        )


def _task_shown_by(datasets: Sequence[Mapping[str, float | None]]) -> Task | None:
    """The one that all of them share."""
    counts = [metafeatures.get(CLASSES_METAFEATURE) for metafeatures in datasets]
    if not counts or None in counts:
        return None
    return "classification" if all(counts) else None if any(counts) else "regression"


def query_of(question: Question, history: History) -> Query:
    points, orientation = question.curves or [], Orientation.of(history)
    columns = columns_of(history.algorithm_index, [point.algorithm for point in points], "curves")
    curves = tuple(
        orientation.outcome(column, point.score, point.runtime, point.sample_size)
        for column, point in zip(columns, points, strict=True)
    )
    metafeatures = question.metafeatures or {}
    instances = metafeatures.get(ROWS_METAFEATURE) or 0
    rows = question.rows or (int(instances) if 1 <= instances <= MOST_ROWS else None)
    traits = question.traits or {}
    return Query(
        metafeatures, question.columns, curves, traits, rows, question.group, question.time
    )


@dataclass(frozen=True)
class Orientation:
    """Turns a caller's results into the outcomes that methods see."""

    sign: int
    limit: float

    @classmethod
    def of(cls, history: History) -> "Orientation":
        return cls(history.sign, wild_limit(history))

    def outcome(
        self, column: int, score: float | None, runtime: float | None, size: int | None
    ) -> Outcome:
        """A score of None is a failure."""
        oriented = nan if score is None else float(orient(score, self.sign))
        if oriented < self.limit:
            oriented = float(temper(oriented, self.limit))
        return Outcome(column, oriented, nan if runtime is None else runtime, size)


def candidates_of(question: Question, history: History) -> Mask:
    candidates = np.full(len(history.algorithms), question.candidates is None)
    named = columns_of(history.algorithm_index, question.candidates or [], "candidates")
    candidates[named] = True
    index = history.algorithm_index
    candidates[[index[name] for name in question.exclude or () if name in index]] = False
    return candidates


def columns_of(index: Mapping[str, int], names: Sequence[str], field: str) -> list[int]:
    if unknown := [name for name in dict.fromkeys(names) if name not in index]:
        raise InvalidInput(
            f"{field}: the model does not know the algorithm {quote_names(unknown)}. Check the "
            "spelling. A new algorithm must be in the history before the model is fitted."
        )
    return [index[name] for name in names]


def question_warnings(question: Question, model: Model) -> list[str]:
    """Metafeatures that do not match the model's, and the model's own caveats."""
    given, known = question.metafeatures or {}, model.history.metafeature_names
    unknown = {name for name, value in given.items() if value is not None}.difference(known)
    unknown -= OPTIONAL_METAFEATURES
    warnings = []
    if unknown:
        names = quote_names(sorted(unknown))
        warnings.append(f"The model does not know these metafeatures, and ignores them: {names}.")
    absent = [name for name in known if name not in given]
    if absent and (given or model.method.reads_metafeatures):
        names = quote_names(absent)
        warnings.append(f"The model knows these metafeatures, but the request lacks them: {names}.")
    return warnings + model.method.warnings()
