"""A table from any kind of file: its column names, and its cells a chunk at a time."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from algorank.errors import InvalidInput, LimitExceeded
from algorank.formats.escaping import unescape
from algorank.tabular.names import number_repeats
from algorank.tabular.numbers import DecimalMark, find_decimal_mark

CHUNK_CELLS = 400_000
# Excel and JSON are parsed as a whole, at about a hundred bytes a cell.
MAX_CELLS_IN_MEMORY = 5_000_000
_CELLS_NAMED = 9  # after the first, in one message
_UNNAMED = re.compile(r"|Unnamed: \d+|__index_level_\d+__")

# Rows, indexed by their number in the file, and the share of the file that has been read.
Chunks = Iterator[tuple[pd.DataFrame, float]]


class Table:
    """Cells are as the file has them: text, numbers or times. Nested values are JSON text."""

    def __init__(
        self, name: str, header: Sequence[str], read: Callable[[], Chunks], *, typed: bool = False
    ) -> None:
        self.name = name
        self.typed = typed  # a program wrote it and declared the types, so text is taken as it is
        self.header = list(header) if typed else [unescape(cell) for cell in header]
        self.columns = number_repeats(self.header, blank="Unnamed: {}")  # as pandas does
        self.named = [
            column
            for column, cell in zip(self.columns, self.header, strict=True)
            if not _UNNAMED.fullmatch(cell)
        ]
        self.repeated = [cell for cell, count in Counter(self.header).items() if cell and count > 1]
        # An index stands before the named columns, or in Parquet has a name of pandas' own.
        first_named = self.columns.index(self.named[0]) if self.named else len(self.columns)
        self.unnamed = [
            column
            for column in self.columns[first_named:]
            if _UNNAMED.fullmatch(column) and not column.startswith("__")
        ]
        self.delimiter: str | None = None
        self.has_spare_cell = False  # every row has an empty cell more than the header
        self.stated_decimal: DecimalMark | None = None
        self.keeps_every_row = False  # even one of empty cells, units or totals
        self.max_cells = sys.maxsize
        # Sentences for the user, each once however often the table is read.
        self.remarks: set[str] = set()
        self.left_out: set[str] = set()
        self.kept_totals: set[str] = set()  # an import judges these rows again
        self.progress = 0.0
        self._read = read
        self._is_one_chunk = False  # then the head is all of it, and nothing is read twice

    @property
    def all_remarks(self) -> list[str]:
        return sorted(self.remarks | self.left_out | self.kept_totals)

    def chunks(self) -> Iterator[pd.DataFrame]:
        """Read the table from its start. No chunk is empty."""
        if self._is_one_chunk:
            yield self.head.copy(deep=False)
            return
        cells, columns = 0, pd.Index(self.columns)
        for chunk, done in self._read():
            self.progress = done
            cells += chunk.size
            if cells > self.max_cells:  # a sparse file may be small
                raise LimitExceeded(
                    f"{self.name} spans more than the limit of {self.max_cells:,} cells. "
                    "Split it, or leave out rows or columns."
                )
            if len(chunk):
                yield chunk.set_axis(columns, axis="columns")

    @cached_property
    def head(self) -> pd.DataFrame:
        """The first chunk, from which the meaning of the columns is told."""
        chunks = self.chunks()
        if (first := next(chunks, None)) is None:
            return pd.DataFrame(columns=self.columns, dtype=object)
        self._is_one_chunk = self.progress == 1 and next(chunks, None) is None
        return first

    def whole(self, columns: Sequence[str] | None = None) -> pd.DataFrame:
        wanted = slice(None) if columns is None else list(dict.fromkeys(columns))
        chunks = [chunk.loc[:, wanted] for chunk in self.chunks()]
        return pd.concat(chunks or [self.head.loc[:, wanted]])

    @cached_property
    def decimal(self) -> DecimalMark | None:
        """None if the first rows show neither mark, or both."""
        return self.stated_decimal or find_decimal_mark(self.head)

    def place(self, cells: pd.Series, position: int) -> str:
        return f"{self.name}, {_place(cells, position)}"

    def fault(self, cells: pd.Series, faulty: np.ndarray | pd.Series, problem: str) -> str:
        """A message that names the faulty cells, if any. `{}` in `problem` is the first's text."""
        if not faulty.any():
            return ""
        first, *others = np.flatnonzero(faulty)[: _CELLS_NAMED + 1]
        message = f"{self.place(cells, first)}: {problem.replace('{}', _shown(cells, first))}"
        named = [
            _place(cells, at) + (f" ({_shown(cells, at)})" if "{}" in problem else "")
            for at in others
        ]
        if rest := faulty.sum() - 1 - len(named):
            named.append(f"and {rest:,} more")
        return f"{message} The same goes for {'; '.join(named)}." if named else message

    def refuse(self, cells: pd.Series, faulty: np.ndarray | pd.Series, problem: str) -> None:
        if message := self.fault(cells, faulty, problem):
            raise InvalidInput(message)


def _place(cells: pd.Series, position: int) -> str:
    """Where a cell is. Cells of several columns are indexed by row and column."""
    label: Hashable = cells.index[position]
    row, column = label if isinstance(label, tuple) else (label, cells.name)
    return f"row {row}" + (f", column {column!r}" if column else "")


def _shown(cells: pd.Series, position: int) -> str:
    return repr(str(cells.iloc[position])[:60])


def free_arrow_memory() -> None:
    """Arrow keeps what it has freed, where Python cannot use it for the records that come next."""
    pa.default_memory_pool().release_unused()


def frame_of(rows: Sequence[Sequence[object]], numbers: Sequence[int]) -> pd.DataFrame:
    """Rows of equal length as one array of objects, which costs pandas nothing for each column."""
    return pd.DataFrame(np.array(rows, dtype=object), numbers, dtype=object, copy=False)
