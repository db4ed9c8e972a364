"""A table's columns as plain arrays, with what their cells say as numbers and as labels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from algorank.tabular.labels import Labels, as_label, read_labels
from algorank.tabular.numbers import TYPED, WORD, Numbers, scan_numbers

_BLOCK_CELLS = 250_000


@dataclass(eq=False)
class Cells:
    """One column. It holds no Series, whose every operation costs a wide table seconds."""

    name: str
    raw: np.ndarray | pd.api.extensions.ExtensionArray
    scanned: Numbers | None = None

    @classmethod
    def of(cls, values: pd.Series) -> "Cells":
        return next(split_columns(values.to_frame(), [str(values.name)]))

    @cached_property
    def numbers(self) -> Numbers:
        return self.scanned or scan_numbers(pd.Series(self.raw))

    @cached_property
    def labels(self) -> Labels:
        return read_labels(self.raw)

    @property
    def holds_quantities(self) -> bool:
        """By its dtype: numbers or durations, but not booleans."""
        return self.raw.dtype.kind in "iufm"

    @property
    def holds_timestamps(self) -> bool:
        return self.raw.dtype.kind == "M"

    @property
    def has_declared_levels(self) -> bool:
        return isinstance(self.raw, pd.Categorical)

    @property
    def holds_truths(self) -> bool:
        if self.raw.dtype != object:
            return self.raw.dtype.kind == "b"
        typed = self.raw[self.numbers.having(TYPED)]
        return not {bool, np.bool_}.isdisjoint(map(type, typed))

    @property
    def filled(self) -> np.ndarray:
        """The cells that a column of numbers or dates does not take for missing."""
        return self.numbers.having(WORD) | ~np.isnan(self.numbers.values)

    def quote(self, rows: np.ndarray) -> list[str]:
        """The distinct cells in these rows."""
        return list(dict.fromkeys(map(as_label, self.raw[rows].tolist())))


def split_columns(table: pd.DataFrame, names: Sequence[str]) -> Iterator[Cells]:
    """Neighbours of one dtype are scanned for numbers together, a block at a time."""
    table = pd.DataFrame(table)  # without `attrs`, which pandas would copy for each column
    widest, start = max(1, _BLOCK_CELLS // max(1, len(table))), 0
    for _, run in groupby(dtype.name for dtype in table.dtypes):
        end = start + len(list(run))
        for first in range(start, end, widest):
            block = slice(first, min(first + widest, end))
            yield from _split_block(table.iloc[:, block], names[block])
        start = end


def _split_block(block: pd.DataFrame, names: Sequence[str]) -> Iterator[Cells]:
    dtype, (rows, width) = block.dtypes.iloc[0], block.shape
    columns: Iterable[Any]
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        columns = cells = np.ascontiguousarray(block.to_numpy().T)
        numbers = scan_numbers(pd.Series(cells.ravel(), copy=False))
    elif types.is_object_dtype(dtype):
        # Row by row, which is how a file's strings lie in memory.
        cells = block.to_numpy()
        columns = cells.T
        by_row = scan_numbers(pd.Series(cells.ravel(), dtype=object, copy=False))
        numbers = by_row[np.arange(rows * width).reshape(rows, width).T.ravel()]
    else:
        series = [column for _, column in block.items()]
        columns = [column.array for column in series]
        if not isinstance(dtype, pd.StringDtype):
            yield from map(Cells, names, columns)
            return
        numbers = scan_numbers(pd.concat(series, ignore_index=True))
    for position, (name, raw) in enumerate(zip(names, columns, strict=True)):
        yield Cells(name, raw, numbers[position * rows : (position + 1) * rows])
