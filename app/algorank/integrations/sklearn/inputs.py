"""Checks X and y as scikit-learn's conventions demand, and makes a problem of them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    column_or_1d,
    indexable,
    validate_data,
)

from algorank.errors import InvalidInput
from algorank.metafeatures import Problem, define_problem
from algorank.metafeatures.problem import weighted_rows
from algorank.metafeatures.roles import read_lone_times
from algorank.metafeatures.target import has_target
from algorank.records import Task

_TARGET = "(y)"  # as warnings call it


@dataclass(frozen=True, eq=False)
class SearchData:
    X: Any
    y: Any
    problem: Problem | None  # None where the data is not to be described, or cannot be
    warnings: list[str]


def read_table(search: Any, X: Any, y: Any, task: Task | None) -> SearchData:
    """For the described pipelines. It sets the search's `n_features_in_` and its columns' names."""
    table = as_table(X, fitting=True, estimator=search)
    validate_data(search, table, y, skip_check_array=True)
    problem = as_problem(table, y, task)
    # A scorer gets the user's own Series, unless it holds text that is to be read as numbers.
    if not isinstance(y, pd.Series) or (problem.task == "regression" and y.dtype.kind not in "iuf"):
        y = problem.y.to_numpy()
    return SearchData(table, y, problem, problem.warnings)


def read_own(X: Any, y: Any, task: Task | None, describe: bool) -> SearchData:
    """The user's estimator may take what has no metafeatures, such as sparse rows or texts."""
    X, y = indexable(X, y)
    problem, warnings = None, []
    try:
        problem = as_problem(as_table(X, fitting=True), y, task) if describe else None
    except InvalidInput as error:
        warnings.append(f"The search goes on without metafeatures. {error}")
    except (TypeError, ValueError):
        pass  # it is no table with one target
    return SearchData(X, y, problem, warnings)


def as_table(X: Any, *, fitting: bool, estimator: Any = None) -> Any:
    """A DataFrame stays as it is, with its text and gaps. Anything else becomes a dense array."""
    if hasattr(X, "columns") and hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if isinstance(X, pd.DataFrame):
        return X
    fewest = 2 if fitting else 1
    return check_array(
        X, dtype=None, ensure_all_finite=False, ensure_min_samples=fewest, estimator=estimator
    )


def as_problem(
    table: Any,
    y: Any,
    task: Task | None,
    name: object = None,
    groups: Any = None,
    times: Any = None,
    weights: Any = None,
) -> Problem:
    """`name` is the target's. The last three each name a column, or hold a value for each row."""
    target = _as_column(table, y)
    # Dropping such rows, as the commands do, would shift the positions in the user's splits.
    if not has_target(target).all():
        raise InvalidInput("Input y contains NaN, infinity or blank text. Drop those rows.")
    labels = np.asarray(target)
    if task == "classification":
        check_classification_targets(labels)
    frame = pd.DataFrame(table).reset_index(drop=True)
    name = name if isinstance(name, str) and name.strip() and name not in frame else _TARGET
    added, roles = {name: target}, {"time_column": times if isinstance(times, str) else None}
    for role, given in {"groups": groups, "weights": weights}.items():
        roles[role] = given if given is None or isinstance(given, str) else f"({role})"
        if roles[role] is not given:
            added[f"({role})"] = _as_column(table, given)
    for label, column in added.items():
        frame[label] = column
    problem = define_problem(frame, name, task, **roles)

    kept = weighted_rows(frame, roles["weights"])
    if times is not None and not isinstance(times, str):
        problem = replace(problem, times=read_lone_times(_as_column(table, times)[kept]))
    if problem.task == "regression":
        return problem
    check_classification_targets(labels)
    return replace(problem, y=pd.Series(labels[kept], name=name))  # predictions are spelt as y is


def _as_column(table: Any, values: Any) -> pd.Series:
    is_typed = isinstance(values, pd.Series | pd.Index)
    column = pd.Series(values if is_typed else column_or_1d(values, warn=True))
    check_consistent_length(table, column)
    return column.reset_index(drop=True)
