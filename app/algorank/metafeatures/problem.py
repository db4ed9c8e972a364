"""Turns a user's table into a learning problem, and says what it decided on the way."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Self

import numpy as np
import pandas as pd

from algorank.errors import InvalidInput, quote_names
from algorank.metafeatures import roles
from algorank.metafeatures.target import Task, has_target, read_target
from algorank.tabular.cells import Cells
from algorank.tabular.columns import Kind
from algorank.tabular.names import distinct_names, find_names
from algorank.tabular.notation import Notation
from algorank.tabular.schema import Schema


@dataclass(frozen=True, eq=False)
class Problem:
    """Rows that have a target, and the columns that a model can use.

    Numeric and date columns of `X` are floats, finite or NaN, and nominal ones are categories of
    text. The features of dates and free text follow as floats. `schema.transform` puts any table
    with the original columns into that form.
    """

    X: pd.DataFrame
    y: pd.Series
    task: Task
    schema: Schema
    left_out: pd.DataFrame  # the other predictors, free text among them, as floats or categories
    warnings: list[str]
    groups: np.ndarray | None = None  # codes, counted from 0
    times: np.ndarray | None = None  # floats; dates are days since 1970
    weights: np.ndarray | None = None  # floats above 0

    @property
    def kinds(self) -> dict[str, Kind]:
        """The kind of every predictor, including those that `X` leaves out."""
        return {column.name: column.kind for column in self.schema.columns_}

    def take(self, rows: np.ndarray) -> Self:
        """The problem of the rows at these positions."""
        tables = {name: getattr(self, name).iloc[rows] for name in ("X", "y", "left_out")}
        arrays = {name: getattr(self, name) for name in ("groups", "times", "weights")}
        return replace(
            self,
            **{name: table.reset_index(drop=True) for name, table in tables.items()},
            **{name: array[rows] for name, array in arrays.items() if array is not None},
        )


def define_problem(
    frame: pd.DataFrame,
    target: Hashable,
    task: str | None = None,
    *,
    groups: Hashable | None = None,
    time_column: Hashable | None = None,
    weights: Hashable | None = None,
) -> Problem:
    """The problem of predicting `target` from the other columns. `task` is detected if None.

    `groups`, `time_column` and `weights` name columns. Of these, only the time is a predictor.
    """
    names = distinct_names(frame.columns)
    wanted = {"target": target, "groups": groups, "time": time_column, "weights": weights}
    named = {role: names[position] for role, position in _find_roles(frame, wanted).items()}
    warnings = list(Notation.of(frame).remarks)
    renamed = zip(frame.columns, names, strict=True)
    if repeats := [new for old, new in renamed if str(old).strip() != new]:
        warnings.append(f"Repeated column names were numbered: {quote_names(repeats)}.")

    table, name = frame.set_axis(names, axis="columns"), named["target"]
    table = _keep_rows(table, has_target(table[name]), f"a value for the target {name!r}", warnings)
    had_gaps = len(table) < len(frame)
    if "weights" in named:
        counted = weighted_rows(table, named["weights"])
        table = _keep_rows(table, counted, f"a weight above zero in {named['weights']!r}", warnings)

    schema = Schema()
    learned = schema.learn(table, aside=[named[role] for role in named if role != "time"])
    cells, learner = learned.aside, learned.learner
    read = read_target(cells[name], task, learner, had_gaps)
    schema.target_ = read.column
    notes = [*read.warnings, *learner.warnings()]
    if learned.X.columns.empty:
        raise InvalidInput(" ".join([f"No column is left to predict {name!r} from.", *notes]))
    return Problem(
        learned.X,
        read.y,
        read.task,
        schema,
        learned.left_out,
        warnings + notes,
        groups=None if groups is None else roles.read_groups(cells[named["groups"]], learner),
        times=None if time_column is None else roles.read_times(named["time"], table, learned),
        weights=None if weights is None else roles.read_weights(cells[named["weights"]], learner),
    )


def split_by_target(frame: pd.DataFrame, target: Hashable) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that have a target, and those that do not."""
    labelled = has_target(frame.iloc[:, _find_column(frame, target, "target")])
    return frame[labelled], frame[~labelled]


def weighted_rows(frame: pd.DataFrame, weights: Hashable | None) -> np.ndarray:
    """A mask of the rows whose weight is not 0, whichever decimal mark the table has."""
    if weights is None:
        return np.ones(len(frame), bool)
    return Cells.of(frame.iloc[:, _find_column(frame, weights, "weights")]).numbers.values != 0


def _keep_rows(
    table: pd.DataFrame, kept: np.ndarray, needed: str, warnings: list[str]
) -> pd.DataFrame:
    if not kept.any():
        raise InvalidInput(f"No row has {needed}. Choose another column.")
    if kept.all():
        return table
    warnings.append(f"Dropped {(~kept).sum():,} of {len(table):,} rows, which lack {needed}.")
    return table[kept]


def _find_roles(frame: pd.DataFrame, wanted: Mapping[str, Hashable | None]) -> dict[str, int]:
    """The position of the column for each role that has one."""
    taken: dict[int, str] = {}
    for role, label in wanted.items():
        if label is None and role != "target":
            continue
        position = _find_column(frame, label, role)
        if taken.setdefault(position, role) != role:
            raise InvalidInput(
                f"The column {str(label)!r} cannot be both the {taken[position]} and the {role}."
            )
    return {role: position for position, role in taken.items()}


def _find_column(frame: pd.DataFrame, label: Hashable, role: str) -> int:
    names = [str(each).strip() for each in frame.columns]
    wanted = str(label).strip()
    if names.count(wanted) > 1:
        raise InvalidInput(f"Several columns are called {wanted!r}. Rename all but the {role}.")
    (found,) = find_names(names, [wanted])
    if found is None:
        choices = get_close_matches(wanted, names) or names
        raise InvalidInput(f"There is no column {wanted!r}. Choose from {quote_names(choices)}.")
    return found
