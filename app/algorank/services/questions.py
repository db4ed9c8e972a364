"""A request's description of a new dataset, in the terms of one model."""

from collections.abc import Sequence
from math import nan

import numpy as np

from algorank.contract.common import INT32_MAX
from algorank.contract.rankings import Question
from algorank.core.arrays import Mask
from algorank.core.curves.table import ROWS_METAFEATURE
from algorank.core.history import History, orient
from algorank.core.model import Model
from algorank.core.query import Outcome, Query
from algorank.errors import InvalidInput, quote_names


def query_of(question: Question, history: History) -> Query:
    points = question.curves or []
    columns = columns_of(history, [point.algorithm for point in points], "curves")
    curves = tuple(
        outcome_of(history, column, point.score, point.runtime, point.sample_size)
        for column, point in zip(columns, points, strict=True)
    )
    metafeatures = question.metafeatures or {}
    instances = metafeatures.get(ROWS_METAFEATURE) or 0
    rows = question.rows or (int(instances) if 1 <= instances <= INT32_MAX else None)
    return Query(metafeatures, question.columns, curves, question.traits or {}, rows)


def outcome_of(
    history: History, column: int, score: float | None, runtime: float | None, size: int | None
) -> Outcome:
    """A score of None is a failure."""
    oriented = nan if score is None else float(orient(score, history.sign))
    return Outcome(column, oriented, nan if runtime is None else runtime, size)


def candidates_of(question: Question, history: History) -> Mask:
    candidates = np.full(len(history.algorithms), question.candidates is None)
    candidates[columns_of(history, question.candidates or [], "candidates")] = True
    return candidates


def columns_of(history: History, names: Sequence[str], field: str) -> list[int]:
    index = history.algorithm_index
    if unknown := [name for name in dict.fromkeys(names) if name not in index]:
        raise InvalidInput(
            f"{field}: the model does not know the algorithm {quote_names(unknown)}. Check the "
            "spelling. A new algorithm must be in the scenario before the model is fitted."
        )
    return [index[name] for name in names]


def question_warnings(question: Question, model: Model) -> list[str]:
    """Metafeatures that do not match the model's, and the model's own caveats."""
    given, known = question.metafeatures or {}, model.history.metafeature_names
    unknown = {name for name, value in given.items() if value is not None}.difference(known)
    warnings = []
    if unknown:
        names = quote_names(sorted(unknown))
        warnings.append(f"The model does not know these metafeatures, and ignores them: {names}.")
    absent = [name for name in known if name not in given]
    if absent and (given or model.method.reads_metafeatures):
        names = quote_names(absent)
        warnings.append(f"The model knows these metafeatures, but the request lacks them: {names}.")
    return warnings + model.method.warnings()
