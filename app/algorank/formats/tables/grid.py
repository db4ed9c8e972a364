"""Finds the table in a grid that a person laid out: titles above it, gaps in it, totals below."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain, pairwise

import numpy as np
import pandas as pd

from algorank.errors import InvalidInput
from algorank.formats.tables.cells import as_text
from algorank.formats.tables.table import Chunks, Table
from algorank.formats.tables.totals import without_totals
from algorank.tabular.numbers import parse_number

TOP_ROWS = 120  # the header is among these
_LEFT_COLUMNS = 1000  # enough to tell it by
_UNIT = re.compile(r"[(\[]\D{1,20}[)\]]|[-%€$]|[mk]?[sgm]|cm|h|min|secs?|seconds|years|[kKMG]i?B")
Row = Sequence[object]


def find_header(name: str, top: Sequence[Row], header_row: int | None) -> int:
    """The position of the first row that names the columns in use below it."""
    corner = [row[:_LEFT_COLUMNS] for row in top]
    filled = {position: used for position, row in enumerate(corner) if (used := _filled(row))}
    if not filled:
        raise InvalidInput(f"{name} is empty. Export or save it again.")
    if header_row is not None:
        if header_row - 1 not in filled:
            raise InvalidInput(f"{name}, row {header_row}: it is empty. Set another header_row.")
        return header_row - 1
    widest = max(map(len, filled.values()))
    below = Counter(chain.from_iterable(filled.values()))
    for rank, (position, named) in enumerate(filled.items(), start=1):
        below.subtract(named)
        in_use = sorted(column for column, n in below.items() if 2 * n > len(filled) - rank)
        # The first column may be an index without a name, and R leaves out even its cell.
        covers = named.issuperset(in_use[1:]) or lacks_index_cell(
            top[position], top[position + 1 :]
        )
        is_label = as_text(top[position][min(named)]).rstrip().endswith(":")
        is_wide = 2 * len(named) > widest or (in_use[:1] == [0] and 0 not in named)
        if covers and is_wide and not is_label and not _groups_next_row(corner, position):
            return _header_above(corner, filled, position, widest)
    return next(iter(filled))


def _header_above(
    top: Sequence[Row], filled: dict[int, set[int]], position: int, widest: int
) -> int:
    """A row of data outgrows its header if it has an extra cell. Names have no decimals."""

    def fractions(row: int) -> int:
        numbers = (parse_number(top[row][column], ".") for column in filled[row])
        return sum(number is not None and number % 1 > 0 for number in numbers)

    above = [row for row in filled if row < position and len(filled[row]) >= max(3, widest - 1)]
    return above[0] if above and fractions(position) and not fractions(above[0]) else position


def lacks_index_cell(header: Row, body: Sequence[Row]) -> bool:
    """Whether every row has one cell more than the header, the first being its number."""
    rows = [row for row in body if row]
    return bool(rows) and all(
        len(row) == len(header) + 1 and row[-1] != "" and str(row[0]).isdigit() for row in rows
    )


def grid_table(name: str, header: Row, read: Callable[[], Chunks]) -> Table:
    """A table of the rows that `read` gives, but for blank ones, units and totals."""

    def filled() -> Chunks:
        chunks = ((_without_blank_rows(rows), done) for rows, done in read())
        return (chunk for chunk in chunks if len(chunk[0]))

    def read_body() -> Chunks:
        for position, (chunk, following) in enumerate(pairwise(chain(filled(), [None]))):
            assert chunk is not None
            rows, done = chunk
            if position == 0 and len(rows) > 1 and _are_units(*rows.iloc[:2].to_numpy(object)):
                table.left_out.add(f"{name}, row {rows.index[0]}: left out the row of units.")
                rows = rows.iloc[1:]
            if following is None:
                rows = without_totals(table, rows, filled)
            yield rows, done

    names = ["" if cell is None else as_text(cell) for cell in header]
    table: Table = Table(name, names, lambda: read() if table.keeps_every_row else read_body())
    return table


def _filled(row: Row) -> set[int]:
    return {column for column, cell in enumerate(row) if not _is_blank(cell)}


def _is_blank(cell: object) -> bool:
    return not cell.strip() if isinstance(cell, str) else bool(pd.isna(cell))


def _groups_next_row(top: Sequence[Row], position: int) -> bool:
    """Whether this row repeats a few headings above a row of distinct names."""
    if position + 2 >= len(top):
        return False
    upper, lower = ([row[i] for i in _filled(row)] for row in top[position : position + 2])
    are_names = all(parse_number(cell, ".") is None for cell in lower)
    return are_names and len(set(upper)) < len(set(lower)) == len(lower) >= len(upper)


def _without_blank_rows(rows: pd.DataFrame) -> pd.DataFrame:
    first = rows.iloc[:, 0]
    suspects = np.flatnonzero(first.isna() | (first.astype("str").str.strip() == ""))
    if not len(suspects):
        return rows
    cells = rows.iloc[suspects].to_numpy(object)
    blank = suspects[np.array([all(map(_is_blank, row)) for row in cells], dtype=bool)]
    return rows.drop(rows.index[blank]) if len(blank) else rows


def _are_units(row: Row, below: Row) -> bool:
    """Whether the row has nothing but units, each of them above a number."""
    used = _filled(row)
    return max(used) > 0 and all(
        _UNIT.fullmatch(str(row[column]).strip()) and parse_number(below[column], ".") is not None
        for column in used
    )
