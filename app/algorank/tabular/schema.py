"""The transformer that learns a table's columns, and reads every later table in the same way."""

import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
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
from algorank.tabular.features import Features, learn_features
from algorank.tabular.learning import Learner
from algorank.tabular.names import distinct_names, find_names
from algorank.tabular.notation import Notation
from algorank.tabular.reading import Values, as_frame, list_cells, read_column


@dataclass(frozen=True, eq=False)
class Learned:
    X: pd.DataFrame  # as `transform` gives it
    left_out: pd.DataFrame  # the predictors that `X` lacks or has only features of
    aside: dict[str, Cells]  # those that are no predictors, unread
    learner: Learner


class Schema(TransformerMixin, BaseEstimator):
    """Learns each column's kind and spelling, and gives what a model can use of them, typed.

    Numeric and date columns become floats, finite or NaN, and nominal ones categories of text.
    After them come the features of dates and free text, as floats. The result is the same for a
    file's cells and for pandas' reading of them, and transforming it again changes nothing. Columns
    are found by name, and others are ignored.

    Attributes
    ----------
    columns_ : a `Column` for each predictor, including those that are left out
    features_ : by the name of a date or text column, the features that are made of it
    target_ : the target's `Column`, if the table had one
    """

    columns_: tuple[Column, ...]
    features_: Mapping[str, Features] = {}
    target_: Column | None = None

    @classmethod
    def from_columns(cls, columns: Iterable[Column]) -> Self:
        schema = cls()
        schema.columns_ = tuple(columns)
        return schema

    @property
    def outputs(self) -> dict[str, list[str]]:
        """For each of the user's columns that is used, the columns that `transform` makes of it."""
        made = {
            column.name: [column.name] if column.kind in USABLE_KINDS else []
            for column in self.columns_
        }
        for name, features in self.features_.items():
            made[name] += features.names
        return {name: outputs for name, outputs in made.items() if outputs}

    def fit(self, X: Any, y: Any = None) -> Self:
        self.learn(X)
        return self

    def learn(self, X: Any, aside: Collection[str] = ()) -> Learned:
        """Fit, and give what was read on the way. Columns `aside` only help to settle spellings."""
        table = pd.DataFrame(X)
        every = list(split_columns(table, distinct_names(table.columns)))
        learner = Learner(every, Notation.of(X))
        learned = [learner.learn(cells) for cells in every if cells.name not in aside]
        self.columns_ = tuple(column for column, _ in learned)
        values = {column.name: read for column, read in learned}
        self.features_ = dict(learn_features(self.columns_, values))
        left_out = {c.name: values[c.name] for c in self.columns_ if c.kind not in USABLE_KINDS}
        unread = {cells.name: cells for cells in every if cells.name in aside}
        rows = len(table)
        return Learned(self._finish(values, rows), as_frame(left_out, rows), unread, learner)

    def transform(self, X: Any) -> pd.DataFrame:
        """Raises `InvalidInput` for a column that is absent, or mostly unlike that of training."""
        typed, notes = self.read_with_warnings(X)
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return typed

    def read_with_warnings(self, X: Any) -> tuple[pd.DataFrame, list[str]]:
        """As `transform`, but the warnings are handed back."""
        check_is_fitted(self)
        table, notation = pd.DataFrame(X), Notation.of(X)
        present = distinct_names(table.columns)
        columns = list(self._needed(set(present)))
        names = [column.name for column in columns]
        positions = find_names(present, names)
        if absent := [name for name, at in zip(names, positions, strict=True) if at is None]:
            raise InvalidInput(
                f"The table lacks the columns {quote_names(absent)}. "
                "It needs the same predictors as the table that was learnt from."
            )
        values, unreadable = {}, {}
        found = split_columns(table.iloc[:, positions], names)
        for column, cells in zip(columns, found, strict=True):
            values[column.name], unknown = read_column(column, cells, notation)
            if unknown:
                unreadable[column.name] = unknown
        notes = [f"Unreadable cells count as missing: {list_cells(unreadable)}."]
        return self._finish(values, len(table)), notes if unreadable else []

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        names = [column.name for column in self.columns_ if column.kind in USABLE_KINDS]
        made = [name for features in self.features_.values() for name in features.names]
        return np.array(names + made, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _needed(self, present: set[str]) -> Iterator[Column]:
        """A table that was transformed before has the features of a text, in place of the text."""
        for column in self.columns_:
            if column.kind in USABLE_KINDS:
                yield column
            elif features := self.features_.get(column.name):
                if column.name in present or not present.issuperset(features.names):
                    yield column
                else:
                    yield from (Column(name, "numeric") for name in features.names)

    def _finish(self, values: dict[str, Values], rows: int) -> pd.DataFrame:
        for name, features in self.features_.items():
            if name in values:
                values |= zip(features.names, features.compute(values[name]), strict=True)
        return as_frame({name: values[name] for name in self.get_feature_names_out()}, rows)
