"""CSV and its relatives, read a block at a time. Every cell stays the text that it is.

Arrow parses a block whose rows are all alike. It cannot read short rows or `a, "b"`, and is slow on
very wide rows, so the csv module takes those. pandas could read both kinds, but takes three times
as long, on long files and on wide ones.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from algorank.errors import InvalidInput, LimitExceeded
from algorank.formats.options import ImportOptions
from algorank.formats.tables.grid import TOP_ROWS, find_header, grid_table, lacks_index_cell
from algorank.formats.tables.table import CHUNK_CELLS, Chunks, Table, frame_of
from algorank.formats.tables.text import MAX_LINE_CHARS, TextFile

MAX_COLUMNS = 200_000
_BLOCK_CHARS = 4 * 2**20
_SNIFFED_CHARS = 20_000
_ARROW_COLUMNS = 2000
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")

csv.field_size_limit(MAX_LINE_CHARS)


def read_delimited(text: TextFile, options: ImportOptions) -> Table:
    with text.open() as file:
        sample = file.read(_BLOCK_CHARS) + next(text.lines(file), "")
    delimiter = "\t" if options.delimiter == "tab" else options.delimiter or _sniff(sample)
    lines = (line[0] for line in _LINE.finditer(sample))  # StringIO would take four bytes a letter
    top = list(islice(_parse(lines, delimiter, text.name), TOP_ROWS))
    position = find_header(text.name, top, options.header_row)
    header = top[position]
    if lacks_index_cell(header, top[position + 1 :]):
        header = ["", *header]
    # Some programs end every row with a separator. One row that is longer has a cell too many.
    most_cells = _usual_length(top[position + 1 :], len(header))

    def read() -> Chunks:
        with text.open() as file:
            body = _Body(text, file, delimiter, len(header), most_cells, table.keeps_every_row)
            for rows in body.below(position + 1):
                yield rows, text.share_read(file)

    table = grid_table(text.name, header, read)
    table.delimiter, table.has_spare_cell = delimiter, most_cells > len(header)
    return table


def _usual_length(rows: list[list[str]], width: int) -> int:
    return min((len(row) for row in rows if len(row) >= width and any(row)), default=width)


def _sniff(sample: str) -> str:
    import clevercsv  # slow to import, and a starter has no CSV

    # JSON or prose between quotes triples the sniffer's mistakes, and it refuses NUL.
    bare = re.sub(r'(?:"[^"]*"|\x00)+', "x", sample[: 10 * _SNIFFED_CHARS])[:_SNIFFED_CHARS]
    dialect = clevercsv.Sniffer().sniff("\n".join(bare.splitlines()[:40]), delimiters=",;\t|")
    return (dialect and dialect.delimiter) or ","  # a single column has none


def _parse(lines: Iterable[str], delimiter: str, name: str) -> Iterator[list[str]]:
    try:
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True):
            if len(row) > MAX_COLUMNS:
                raise LimitExceeded(f"{name} has more than {MAX_COLUMNS:,} columns.")
            yield row
    except csv.Error as error:
        raise InvalidInput(f"{name} is not CSV ({error}). Look for an unclosed quote.") from None


class _Body:
    """One pass over the rows of an open file, which it numbers as a spreadsheet does."""

    def __init__(
        self,
        text: TextFile,
        file: TextIO,
        delimiter: str,
        width: int,
        most_cells: int,
        every_row: bool,
    ) -> None:
        self._every_row = every_row  # then a line of separators is a row, and an empty one is not
        self._most_cells = most_cells
        self._file, self._name, self._delimiter, self._width = file, text.name, delimiter, width
        self._lines = text.lines(file)
        self._number = 1  # of the next row
        # A block takes ten times its size to parse. Only long or wide files earn that back in time.
        is_small = width <= _ARROW_COLUMNS and text.path.stat().st_size < 2 * _BLOCK_CHARS
        self._block_chars = _BLOCK_CHARS // 4 if is_small else _BLOCK_CHARS

    def below(self, header_row: int) -> Iterator[pd.DataFrame]:
        for _ in islice(_parse(self._lines, self._delimiter, self._name), header_row):
            self._number += 1
        while block := self._file.read(self._block_chars) + next(self._lines, ""):
            rows = _parse_regular(block, self._delimiter, self._width, self._every_row)
            if rows is None:
                yield from self._parse_irregular(block)
            else:
                yield rows.set_axis(range(self._number, self._number + len(rows)))
                self._number += len(rows)

    def _parse_irregular(self, block: str) -> Iterator[pd.DataFrame]:
        text, width = io.StringIO(block, newline=""), self._width
        rows: dict[int, list[str]] = {}
        for row in _parse(chain(text, self._rest_of_row()), self._delimiter, self._name):
            rest = row if len(row) > self._most_cells else row[width:]
            if "".join(rest).strip():
                raise InvalidInput(
                    f"{self._name}, row {self._number}: it has {len(row)} cells, but the header "
                    f"has {width}. Delete the extra cell, quote cells that contain "
                    f"{self._delimiter!r}, or set delimiter or header_row."
                )
            if any(row) or (self._every_row and len(row) >= min(2, width)):
                rows[self._number] = row[:width] + [""] * (width - len(row))
            self._number += 1
            is_last = text.tell() == len(block)
            if rows and (is_last or len(rows) * width >= CHUNK_CELLS):
                yield frame_of(list(rows.values()), list(rows))
                rows = {}
            if is_last:
                return

    def _rest_of_row(self) -> Iterator[str]:
        """A quoted cell may run on into the lines after its block, but not for ever."""
        length = 0
        while length < MAX_LINE_CHARS and (line := next(self._lines, "")):
            length += len(line)
            yield line
        raise InvalidInput(f"{self._name}, row {self._number}: a quote is never closed.")


def _parse_regular(
    block: str, delimiter: str, width: int, skip_empty_lines: bool
) -> pd.DataFrame | None:
    """None if rows differ in length, or if a quote is left open or follows a space."""
    if width > _ARROW_COLUMNS:
        return None
    data = block.encode()
    codes = np.frombuffer(data, np.uint8)  # NumPy counts faster than `str.count`
    returns, lines, quotes = (np.count_nonzero(codes == byte) for byte in b'\r\n"')
    is_sparse = max(returns, lines) * width > 2 * len(block)
    if is_sparse or quotes % 2 or (quotes and f'{delimiter} "' in block):
        return None
    names = [str(column) for column in range(width)]
    try:
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=skip_empty_lines
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    return cells.to_pandas(use_threads=False)
