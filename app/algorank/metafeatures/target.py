"""Reads the target column, and decides whether it asks for classification or regression."""

from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
import pandas as pd

from algorank.errors import InvalidInput, quote_names
from algorank.records import Task
from algorank.tabular.cells import Cells
from algorank.tabular.columns import Column
from algorank.tabular.kinds import are_numbers
from algorank.tabular.labels import MISSING, na_is_a_code
from algorank.tabular.learning import Learner, find_gap
from algorank.tabular.notation import Notation
from algorank.tabular.numbers import CODE, TYPED, UNIT, WORD

# How many different whole numbers are surely classes, may be, and may be if they count from 0 or 1.
_FEW_NUMBERS, _SOME_NUMBERS, _MOST_NUMBERED_CLASSES = 10, 30, 100
_ANSWERS = {"yes", "no", "y", "n", "true", "false"}


@dataclass(frozen=True, eq=False)
class Target:
    column: Column
    y: pd.Series
    task: Task
    warnings: list[str]


def has_target(values: pd.Series) -> np.ndarray:
    cells, notation = Cells.of(values), Notation.of(values)
    if cells.holds_quantities:
        return np.isfinite(cells.numbers.values)
    codes, levels = cells.labels
    if notation.source != "text":
        return codes >= 0
    if "NA" in levels and _na_is_a_class(cells, notation):
        is_missing = [level != "NA" and level.lower() in MISSING for level in levels]
    elif are_numbers(cells):
        return cells.filled & ~np.isinf(cells.numbers.values)
    else:
        is_missing = [level.lower() in MISSING for level in levels]
    return ~np.array([*is_missing, True])[codes]


def read_target(cells: Cells, task: str | None, learner: Learner, had_gaps: bool) -> Target:
    """From cells of which none is missing. `had_gaps` says that rows without one were dropped."""
    if task not in (None, *get_args(Task)):
        raise InvalidInput(f"The task is 'classification' or 'regression', not {task!r}.")
    # In a DataFrame, `None` beside 1 and 2 is a class, but among many numbers it is a fault.
    is_numeric = are_numbers(cells) and (
        cells.filled.all() or len(cells.labels.levels) > _FEW_NUMBERS
    )
    notes = []
    if is_numeric or task == "regression":
        column, values = learner.learn_numbers(cells)
    if task is None:
        task, reason = _detect_task(column, values) if is_numeric else ("classification", None)
        if reason:
            other = "regression" if task == "classification" else "classification"
            notes.append(
                f"The target {cells.name!r} has {reason}, so the task is taken as {task}. "
                f"Set the task to {other} if that is wrong."
            )
    if task == "regression":
        y = _require_numbers(cells, values)
    elif is_numeric and _are_numbered_classes(cells, values, learner.notation):
        y = values.astype(np.int64)
    else:
        column, y = _read_classes(cells, learner, had_gaps)
    target = pd.Series(y, name=cells.name, dtype=y.dtype)
    if target.nunique() < 2:
        raise InvalidInput(
            f"The target {cells.name!r} has the same value in every row: one class, and "
            "nothing to learn. Choose another column."
        )
    if task == "regression":
        return Target(column, target, "regression", notes)
    return Target(column, target, "classification", notes + _check_classes(target, learner))


def _na_is_a_class(cells: Cells, notation: Notation) -> bool:
    if notation.na:
        return notation.na == "class"
    others = [level for level in cells.labels.levels if level.lower() not in MISSING]
    are_codes = not cells.numbers.any_traits & WORD
    if are_codes or are_numbers(cells) or {level.lower() for level in others} <= _ANSWERS:
        return False
    if na_is_a_code(others):
        return True
    raise InvalidInput(
        f"In the target {cells.name!r}, 'NA' could be a class beside {quote_names(others, most=3)}"
        ", or mark rows that have none. Set na (--na) to class or missing."
    )


def _detect_task(column: Column, values: np.ndarray) -> tuple[Task, str | None]:
    """The task, and the reason for it where there could be doubt."""
    distinct = np.unique(values[~np.isnan(values)])
    count = len(distinct)
    if count <= 2:
        return "classification", None
    could_be_classes = (distinct == np.floor(distinct)).all() and count <= len(values) / 2
    if could_be_classes and not column.unit:
        if count <= _FEW_NUMBERS:
            return "classification", f"only {count} different whole numbers"
        are_numbered = distinct[0] in (0, 1) and distinct[-1] - distinct[0] == count - 1
        if count <= (_MOST_NUMBERED_CLASSES if are_numbered else _SOME_NUMBERS):
            raise InvalidInput(
                f"The target {column.name!r} has {count} different whole numbers, from "
                f"{distinct[0]:.0f} to {distinct[-1]:.0f}, which could be classes or a quantity. "
                "Set the task (--task) to classification or regression."
            )
    return "regression", f"{count:,} different numbers"


def _require_numbers(cells: Cells, values: np.ndarray) -> np.ndarray:
    if (strays := np.isnan(values)).any():
        raise InvalidInput(
            f"Regression needs numbers, but the target {cells.name!r} holds "
            f"{quote_names(cells.quote(strays), most=3)}. "
            "Correct or empty those cells, or set the task to classification."
        )
    return values


def _are_numbered_classes(cells: Cells, values: np.ndarray, notation: Notation) -> bool:
    """Whole numbers stay numbers, so that predictions compare equal to pandas' reading of them."""
    traits = cells.numbers.any_traits
    if traits & (CODE | UNIT) or not (notation.source == "text" or traits & TYPED):
        return False
    return bool(((values % 1 == 0) & (np.abs(values) < 2**53)).all())


def _read_classes(cells: Cells, learner: Learner, had_gaps: bool) -> tuple[Column, np.ndarray]:
    column, labels = learner.learn_levels(cells, words=["NA"])
    column = replace(column, gap=None if had_gaps else find_gap(labels.levels))
    if set(labels.levels) <= {"True", "False"}:
        return column, labels.texts() == "True"
    if cells.has_declared_levels and cells.raw.categories.dtype.kind in "iu":  # type: ignore[union-attr]
        return column, np.asarray(cells.raw)
    return column, labels.texts()


def _check_classes(y: pd.Series, learner: Learner) -> list[str]:
    sizes = y.value_counts(sort=False)
    alone = sizes.index[sizes == 1]
    if len(alone) == len(sizes):
        raise InvalidInput(
            f"The target {y.name!r} has a different value in every row, so it has no classes to "
            "learn. Choose another column, or set the task to regression if it is a quantity."
        )
    notes = []
    if not alone.empty:
        notes.append(
            f"Classes with a single row cannot be both learnt and tested: {quote_names(alone)}."
        )
    if learner.notation.source == "text" and "NA" in sizes.index and not learner.notation.na:
        notes.append(f"'NA' is taken as a class of {y.name!r}. Set na (--na) to missing if not.")
    return notes
