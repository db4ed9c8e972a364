"""Checks X and y as scikit-learn's conventions demand, and makes a problem of them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    column_or_1d,
    validate_data,
)

from algorank.errors import InvalidInput
from algorank.metafeatures import Problem, define_problem
from algorank.metafeatures.target import has_target

_TARGET = "(y)"  # as warnings call it


def as_table(estimator: Any, X: Any, *, fitting: bool) -> Any:
    """A DataFrame stays as it is, with its text and gaps. Anything else becomes a dense array."""
    if hasattr(X, "columns") and hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if not isinstance(X, pd.DataFrame):
        fewest = 2 if fitting else 1
        X = check_array(
            X, dtype=None, ensure_all_finite=False, ensure_min_samples=fewest, estimator=estimator
        )
    return validate_data(estimator, X, reset=fitting, skip_check_array=True)


def as_problem(table: Any, y: Any, task: str | None) -> Problem:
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
    return replace(problem, y=pd.Series(labels))  # so that predictions are spelt as y is
