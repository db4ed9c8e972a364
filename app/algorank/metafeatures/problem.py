"""Turns a user's table into a learning problem, and says what it decided on the way."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches

import pandas as pd

from algorank.errors import InvalidInput, quote_names
from algorank.metafeatures.cells import as_labels, holds_numbers
from algorank.metafeatures.kinds import Kind, Schema, detect_column
from algorank.metafeatures.names import find_name, with_distinct_names
from algorank.metafeatures.target import Task, has_target, read_target

_TREATMENTS: dict[Kind, str] = {
    "id": "Left out as identifiers",
    "text": "Left out as free text",
    "constant": "Left out as constant",
    "empty": "Left out as empty",
    "date": "Read as dates, and used as days since 1970",
}


@dataclass(frozen=True, eq=False)
class Problem:
    """Rows that have a target, and the columns that a model can use.

    Numeric and date columns of `X` are floats, finite or NaN, and nominal ones are categories of
    text. `schema.read` puts any table with the original columns into that form.
    """

    X: pd.DataFrame
    y: pd.Series
    task: Task
    schema: Schema
    left_out: pd.DataFrame  # the other predictors, as they came
    warnings: list[str]

    @property
    def kinds(self) -> dict[str, Kind]:
        """The kind of every predictor, including those that `X` leaves out."""
        return {column.name: column.kind for column in self.schema.columns}


def define_problem(frame: pd.DataFrame, target: Hashable, task: str | None = None) -> Problem:
    """The problem of predicting `target` from the other columns. `task` is detected if None."""
    position = _find_target(frame, target)
    table = with_distinct_names(frame).reset_index(drop=True)
    name = table.columns[position]
    warnings = []
    renamed = zip(frame.columns, table.columns, strict=True)
    if repeats := [new for old, new in renamed if str(old).strip() != new]:
        warnings.append(f"Repeated column names were numbered: {quote_names(repeats)}.")

    labelled = has_target(table[name])
    if not labelled.any():
        raise InvalidInput(f"No row has a value for the target {name!r}. Choose another column.")
    if dropped := int((~labelled).sum()):
        warnings.append(f"Dropped {dropped:,} of {len(table):,} rows, which have no {name!r}.")
        table = table[labelled].reset_index(drop=True)
    y, decided_task, notes = read_target(table[name], task)

    predictors = table.drop(columns=name)
    schema = Schema(tuple(detect_column(*column) for column in predictors.items()))
    X = schema.read(predictors)
    notes += _report_columns(schema, predictors, X)
    if X.columns.empty:
        raise InvalidInput(" ".join([f"No column is left to predict {name!r} from.", *notes]))
    left_out = predictors.drop(columns=X.columns)
    return Problem(X, y, decided_task, schema, left_out, warnings + notes)


def split_by_target(frame: pd.DataFrame, target: Hashable) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that have a target, and those that do not."""
    labelled = has_target(frame.iloc[:, _find_target(frame, target)])
    return frame[labelled], frame[~labelled]


def _find_target(frame: pd.DataFrame, target: Hashable) -> int:
    names = [str(label).strip() for label in frame.columns]
    wanted = str(target).strip()
    if names.count(wanted) > 1:
        raise InvalidInput(f"Several columns are called {wanted!r}. Rename all but the target.")
    found = find_name(names, wanted)
    if found is None:
        choices = get_close_matches(wanted, names) or names
        raise InvalidInput(f"There is no column {wanted!r}. Choose from {quote_names(choices)}.")
    return names.index(found)


def _report_columns(schema: Schema, raw: pd.DataFrame, typed: pd.DataFrame) -> Iterator[str]:
    for kind, treatment in _TREATMENTS.items():
        if names := [column.name for column in schema.columns if column.kind == kind]:
            yield f"{treatment}: {quote_names(names)}."
    if unsure := [column.name for column in schema.columns if column.day_first is None]:
        yield (
            f"The dates in {quote_names(unsure)} could have the day or the month first, and were "
            "read month first. Write them as 2021-03-04 to settle it."
        )
    yield from report_lost_cells(raw, typed)


def report_lost_cells(raw: pd.DataFrame, typed: pd.DataFrame) -> Iterator[str]:
    """A warning if cells that hold something in `raw` are missing in `typed`, its reading."""
    raw = with_distinct_names(raw).reset_index(drop=True)
    unreadable = [
        f"{name!r} ({quote_names(cells.unique(), most=3)})"
        for name in typed.columns[typed.isna().any()]
        if (cells := _lost_cells(raw[find_name(raw.columns, name)], typed[name])).size
    ]
    if unreadable:
        rest = f" and {len(unreadable) - 5} more columns" if len(unreadable) > 5 else ""
        yield f"Infinite or unreadable cells count as missing: {', '.join(unreadable[:5])}{rest}."


def _lost_cells(raw: pd.Series, typed: pd.Series) -> pd.Series:
    lost = raw[typed.isna() & raw.notna()]
    return lost if holds_numbers(lost) else as_labels(lost).dropna()
