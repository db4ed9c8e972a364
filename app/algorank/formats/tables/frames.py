"""A pandas DataFrame as a table, with the cells that saving it as CSV would give."""

import numpy as np
import pandas as pd

from algorank.formats.options import ImportOptions
from algorank.formats.tables.table import CHUNK_CELLS, Chunks, Table


def frame_table(frame: pd.DataFrame, options: ImportOptions) -> Table:
    """The index comes first, unless it only counts the rows. Messages count them from 1."""
    index = frame.index
    counts_rows = index.names == [None] and index.equals(pd.RangeIndex(len(frame)))
    header = [_column_name(label) for label in frame.columns]
    # An index that was set with `drop=False` is a column already.
    levels = [
        level
        for level, name in enumerate(map(_column_name, index.names))
        if not counts_rows and (not name or name not in header)
    ]

    def read() -> Chunks:
        step = max(1, CHUNK_CELLS // max(1, frame.shape[1]))
        for start in range(0, len(frame), step):
            rows = frame.iloc[start : start + step]
            columns = [rows.index.get_level_values(level).to_series() for level in levels]
            columns += [column for _, column in rows.items()]
            cells = pd.DataFrame(
                {place: _as_cells(c.reset_index(drop=True)) for place, c in enumerate(columns)}
            )
            end = start + len(cells)
            yield cells.set_axis(range(start + 1, end + 1)), end / len(frame)

    names = [_column_name(index.names[level]) for level in levels] + header
    table = Table("The DataFrame", names, read, typed=True)
    table.stated_decimal = options.decimal
    return table


def _column_name(label: object) -> str:
    """The levels of `("params", "C")` are joined, as Optuna joins them."""
    parts = label if isinstance(label, tuple) else (label,)
    return "_".join(str(part) for part in parts if part is not None and part != "")


def _as_cells(column: pd.Series) -> pd.Series:
    """Plain numbers, times and text stay. Any other value becomes the text that it prints as."""
    kind = column.dtype
    if kind == "str" or kind.kind in "mM" or (isinstance(kind, np.dtype) and kind.kind in "biuf"):
        return column
    pairs = zip(column.astype(object), column.isna(), strict=True)
    return pd.Series([None if is_missing else str(cell) for cell, is_missing in pairs], dtype="str")
