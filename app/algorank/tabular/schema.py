"""The transformer that learns a table's columns, and reads every later table in the same way."""

import warnings
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from algorank.errors import InvalidInput, quote_names
from algorank.tabular.cells import Cells, split_columns
from algorank.tabular.columns import USABLE_KINDS, Column
from algorank.tabular.learning import Learner
from algorank.tabular.names import distinct_names, find_names
from algorank.tabular.notation import Notation
from algorank.tabular.reading import Values, as_frame, list_cells, read_column


@dataclass(frozen=True, eq=False)
class Learned:
    X: pd.DataFrame  # as `transform` gives it
    left_out: pd.DataFrame  # the other columns, as floats or categories
    aside: dict[str, Cells]  # those that are no predictors, unread
    learner: Learner


class Schema(TransformerMixin, BaseEstimator):
    """Learns each column's kind and spelling, and gives the usable columns, typed.

    Numeric and date columns become floats, finite or NaN, and nominal ones categories of text. The
    result is the same for a file's cells and for pandas' reading of them, and transforming it again
    changes nothing. Columns are found by name, and others are ignored.

    Attributes
    ----------
    columns_ : a `Column` for each predictor, including those that are left out
    target_ : the target's `Column`, if the table had one
    """

    columns_: tuple[Column, ...]
    target_: Column | None = None

    @classmethod
    def from_columns(cls, columns: Iterable[Column]) -> Self:
        schema = cls()
        schema.columns_ = tuple(columns)
        return schema

    def fit(self, X: Any, y: Any = None) -> Self:
        self.learn(X)
        return self

    def learn(self, X: Any, aside: Collection[str] = ()) -> Learned:
        """Fit, and give what was read on the way. Columns `aside` only help to settle spellings."""
        table = pd.DataFrame(X)
        every = list(split_columns(table, distinct_names(table.columns)))
        learner = Learner(every, Notation.of(X))
        predictors = [cells for cells in every if cells.name not in aside]
        columns = []
        usable: dict[str, Values] = {}
        left_out: dict[str, Values] = {}
        for column, values in map(learner.learn, predictors):
            columns.append(column)
            (usable if column.kind in USABLE_KINDS else left_out)[column.name] = values
        self.columns_ = tuple(columns)
        unread = {cells.name: cells for cells in every if cells.name in aside}
        return Learned(
            as_frame(usable, len(table)), as_frame(left_out, len(table)), unread, learner
        )

    def transform(self, X: Any) -> pd.DataFrame:
        """Raises `InvalidInput` for a column that is absent, or mostly unlike that of training."""
        typed, notes = self.read_with_warnings(X)
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return typed

    def read_with_warnings(self, X: Any) -> tuple[pd.DataFrame, list[str]]:
        """As `transform`, but the warnings are handed back."""
        table, notation = pd.DataFrame(X), Notation.of(X)
        names = self.get_feature_names_out().tolist()
        positions = find_names(distinct_names(table.columns), names)
        if absent := [name for name, at in zip(names, positions, strict=True) if at is None]:
            raise InvalidInput(
                f"The table lacks the columns {quote_names(absent)}. "
                "It needs the same predictors as the table that was learnt from."
            )
        values, unreadable = {}, {}
        found = split_columns(table.iloc[:, positions], names)
        for column, cells in zip(self._usable(), found, strict=True):
            values[column.name], unknown = read_column(column, cells, notation)
            if unknown:
                unreadable[column.name] = unknown
        notes = [f"Unreadable cells count as missing: {list_cells(unreadable)}."]
        return as_frame(values, len(table)), notes if unreadable else []

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([column.name for column in self._usable()], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _usable(self) -> list[Column]:
        return [column for column in self.columns_ if column.kind in USABLE_KINDS]
