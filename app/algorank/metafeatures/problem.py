"""Turns a user's table into a learning problem, and says what it decided on the way."""

from collections.abc import Hashable
from dataclasses import dataclass
from difflib import get_close_matches

import pandas as pd

from algorank.errors import InvalidInput, quote_names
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
    text. `schema.transform` puts any table with the original columns into that form.
    """

    X: pd.DataFrame
    y: pd.Series
    task: Task
    schema: Schema
    left_out: pd.DataFrame  # the other predictors, as floats or categories
    warnings: list[str]

    @property
    def kinds(self) -> dict[str, Kind]:
        """The kind of every predictor, including those that `X` leaves out."""
        return {column.name: column.kind for column in self.schema.columns_}


def define_problem(frame: pd.DataFrame, target: Hashable, task: str | None = None) -> Problem:
    """The problem of predicting `target` from the other columns. `task` is detected if None."""
    position, names = _find_target(frame, target), distinct_names(frame.columns)
    table, name = frame.set_axis(names, axis="columns"), names[position]
    warnings = list(Notation.of(frame).remarks)
    renamed = zip(frame.columns, names, strict=True)
    if repeats := [new for old, new in renamed if str(old).strip() != new]:
        warnings.append(f"Repeated column names were numbered: {quote_names(repeats)}.")

    labelled = has_target(table[name])
    if not labelled.any():
        raise InvalidInput(f"No row has a value for the target {name!r}. Choose another column.")
    if dropped := int((~labelled).sum()):
        warnings.append(f"Dropped {dropped:,} of {len(table):,} rows, which have no {name!r}.")
        table = table[labelled]

    schema = Schema()
    learned = schema.learn(table, target=name)
    read = read_target(Cells.of(table[name]), task, learned.learner, had_gaps=dropped > 0)
    schema.target_ = read.column
    notes = [*read.warnings, *learned.learner.warnings()]
    if learned.X.columns.empty:
        raise InvalidInput(" ".join([f"No column is left to predict {name!r} from.", *notes]))
    return Problem(learned.X, read.y, read.task, schema, learned.left_out, warnings + notes)


def split_by_target(frame: pd.DataFrame, target: Hashable) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that have a target, and those that do not."""
    labelled = has_target(frame.iloc[:, _find_target(frame, target)])
    return frame[labelled], frame[~labelled]


def _find_target(frame: pd.DataFrame, target: Hashable) -> int:
    names = [str(label).strip() for label in frame.columns]
    wanted = str(target).strip()
    if names.count(wanted) > 1:
        raise InvalidInput(f"Several columns are called {wanted!r}. Rename all but the target.")
    (found,) = find_names(names, [wanted])
    if found is None:
        choices = get_close_matches(wanted, names) or names
        raise InvalidInput(f"There is no column {wanted!r}. Choose from {quote_names(choices)}.")
    return found
