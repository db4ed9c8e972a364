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
    problem = _as_problem(table, y, task)
    # A scorer gets the user's own Series, unless it holds text that is to be read as numbers.
    if not isinstance(y, pd.Series) or (problem.task == "regression" and y.dtype.kind not in "iuf"):
        y = problem.y.to_numpy()
    return SearchData(table, y, problem, problem.warnings)


def read_own(X: Any, y: Any, task: Task | None, describe: bool) -> SearchData:
    """The user's estimator may take what has no metafeatures, such as sparse rows or texts."""
    X, y = indexable(X, y)
    problem, warnings = None, []
    try:
        problem = _as_problem(as_table(X, fitting=True), y, task) if describe else None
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


def _as_problem(table: Any, y: Any, task: Task | None) -> Problem:
    target = y if isinstance(y, pd.Series) else pd.Series(column_or_1d(y, warn=True))
    target = target.reset_index(drop=True)
    check_consistent_length(table, target)
    # Dropping such rows, as the commands do, would shift the positions in the user's splits.
    if not has_target(target).all():
        raise InvalidInput("Input y contains NaN, infinity or blank text. Drop those rows.")
    labels = np.asarray(target)
    if task == "classification":
        check_classification_targets(labels)
    frame = pd.DataFrame(table).reset_index(drop=True)
    problem = define_problem(frame.assign(**{_TARGET: target}), _TARGET, task)
    if problem.task == "regression":
        return problem
    check_classification_targets(labels)
    return replace(problem, y=pd.Series(labels))  # so that predictions are spelt as y is
