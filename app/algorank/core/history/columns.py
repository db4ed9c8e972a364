"""Rows of results as NumPy columns, each as small as its values allow."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from algorank.records import RESULT_KEY

WHOLE = -1  # the fold of a whole test, and the sample size of the full dataset

Column = npt.NDArray[Any]


@dataclass(frozen=True, eq=False)
class Columns:
    """Read-only arrays of one length.

    Integers have the narrowest signed type that holds them, so widen them before any arithmetic.
    """

    dataset: Column  # a position among the history's datasets
    algorithm: Column  # and among its algorithms
    sample_size: Column
    repetition: Column
    fold: Column
    status: Column  # a position in `records.STATUSES`
    runtime: Column  # seconds; NaN is unknown
    values: Mapping[str, Column]  # by metric, as the user gave them; NaN is absent

    def __len__(self) -> int:
        return len(self.dataset)

    @property
    def nbytes(self) -> int:
        arrays = [*self._plain().values(), *self.values.values()]
        return sum(column.nbytes for column in arrays if not is_constant(column))

    def map(self, change: Callable[[Column], Column]) -> "Columns":
        plain = {name: change(column) for name, column in self._plain().items()}
        return Columns(**plain, values={name: change(v) for name, v in self.values.items()})

    @staticmethod
    def concatenate(parts: Sequence["Columns"]) -> "Columns":
        """At least one part, all with the same metrics."""
        plain = {name: _join([getattr(p, name) for p in parts]) for name in parts[0]._plain()}
        values = {name: _join([p.values[name] for p in parts]) for name in parts[0].values}
        return Columns(**plain, values=values)

    def latest(self) -> "Columns":
        """Sorted by `records.RESULT_KEY`. Of rows with one key, only the last stays."""
        keys = [key for name in RESULT_KEY if not is_constant(key := getattr(self, name))]
        order = np.lexsort(keys[::-1]) if keys else np.arange(len(self))  # it is stable
        is_last = np.arange(len(self)) == len(self) - 1
        for key in keys:
            ordered = key[order]
            is_last[:-1] |= ordered[:-1] != ordered[1:]
        kept = order if is_last.all() else order[is_last]
        return self.map(lambda column: _take(column, kept))

    def _plain(self) -> dict[str, Column]:
        return {name: column for name, column in vars(self).items() if name != "values"}


def compact(column: Column) -> Column:
    """The same values, read-only. One value that fills the column is held once."""
    if not len(column):
        return column
    low, high = column.min(), column.max()
    if column.dtype.kind == "i":
        column = column.astype(np.min_scalar_type(min(int(low), -int(high) - 1)), copy=False)
        is_filled = low == high
    else:
        is_filled = np.isnan(low) and np.isnan(column).all()
    return np.broadcast_to(column[:1].copy() if is_filled else column, len(column))


def is_constant(column: Column) -> bool:
    """Whether `compact` found a single value."""
    return column.strides == (0,)


def _join(parts: Sequence[Column]) -> Column:
    return compact(np.concatenate(parts))


def _take(column: Column, rows: Column) -> Column:
    return column[: len(rows)] if is_constant(column) else compact(column[rows])
