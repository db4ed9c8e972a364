"""Reads the target column, and decides whether it asks for classification or regression."""

from typing import get_args

import numpy as np
import pandas as pd

from algorank.errors import InvalidInput, quote_names
from algorank.metafeatures.cells import as_labels, as_numbers, holds_numbers
from algorank.metafeatures.kinds import are_mostly_numbers
from algorank.records import Task

MOST_NUMBERED_CLASSES = 20


def has_target(values: pd.Series) -> pd.Series:
    return np.isfinite(as_numbers(values)) if holds_numbers(values) else as_labels(values).notna()


def read_target(values: pd.Series, task: str | None) -> tuple[pd.Series, Task, list[str]]:
    """From values of which none is missing: the target, the task and what the user should know."""
    if task not in (None, *get_args(Task)):
        raise InvalidInput(f"The task is 'classification' or 'regression', not {task!r}.")
    notes = []
    if task is None:
        task, reason = _detect_task(values)
        if reason:
            other = "regression" if task == "classification" else "classification"
            notes.append(
                f"The target {values.name!r} has {reason}, so the task is taken as {task}. "
                f"Set the task to {other} if that is wrong."
            )
    y = _read_quantities(values) if task == "regression" else _read_classes(values)
    if y.nunique() < 2:
        raise InvalidInput(
            f"The target {values.name!r} has the same value in every row: one class, and "
            "nothing to learn. Choose another column."
        )
    if task == "regression":
        return y, "regression", notes
    return y, "classification", notes + _check_class_sizes(y)


def _detect_task(values: pd.Series) -> tuple[Task, str | None]:
    """The task, and the reason for it where there could be doubt."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return "classification", None
    if not holds_numbers(values):
        levels = pd.Series(as_labels(values).cat.categories)
        if not are_mostly_numbers(levels):
            return "classification", None
    distinct = as_numbers(values).dropna().unique()
    if len(distinct) <= 2:
        return "classification", None
    are_whole = (distinct == np.floor(distinct)).all()
    if are_whole and len(distinct) <= min(MOST_NUMBERED_CLASSES, len(values) / 2):
        return "classification", f"only {len(distinct)} different whole numbers"
    return "regression", f"{len(distinct):,} different numbers"


def _read_quantities(values: pd.Series) -> pd.Series:
    numbers = as_numbers(values)
    if (strays := values[~np.isfinite(numbers)]).size:
        raise InvalidInput(
            f"Regression needs numbers, but the target {values.name!r} holds "
            f"{quote_names(as_labels(strays).unique(), most=3)}. "
            "Correct or empty those cells, or set the task to classification."
        )
    return numbers


def _read_classes(values: pd.Series) -> pd.Series:
    """Booleans and whole numbers stay as they are, so that predictions compare equal to them."""
    plain = pd.Series(values.to_numpy(), name=values.name).infer_objects()
    if pd.api.types.is_bool_dtype(plain) or pd.api.types.is_integer_dtype(plain):
        return plain
    if pd.api.types.is_float_dtype(plain) and ((plain % 1 == 0) & (plain.abs() < 2**53)).all():
        return plain.astype("int64")
    return as_labels(plain).astype("str").astype(object)


def _check_class_sizes(y: pd.Series) -> list[str]:
    sizes = y.value_counts(sort=False)
    alone = sizes.index[sizes == 1]
    if len(alone) == len(sizes):
        raise InvalidInput(
            f"The target {y.name!r} has a different value in every row, so it has no classes to "
            "learn. Choose another column, or set the task to regression if it is a quantity."
        )
    if alone.empty:
        return []
    return [f"Classes with a single row cannot be both learnt and tested: {quote_names(alone)}."]
