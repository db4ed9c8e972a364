"""Excel workbooks: a table for each sheet that holds one."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from algorank.errors import InvalidInput, LimitExceeded, quote_names
from algorank.formats.options import ImportOptions
from algorank.formats.tables.archives import Unpacker, is_zip
from algorank.formats.tables.grid import TOP_ROWS, find_header, grid_table
from algorank.formats.tables.table import CHUNK_CELLS, MAX_CELLS_IN_MEMORY, Chunks, Table

_MAX_XML_BYTES = 256 * 2**20
_CELL = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*)(\d{1,12})["']""")


def read_workbook(
    path: Path, name: str, options: ImportOptions, unpacker: Unpacker
) -> dict[str, Table]:
    """The sheet that `options` names, or else all with at least two rows and two columns."""
    if is_zip(path):
        _check_size(path, name, unpacker)
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            titles = [title for title in book.sheet_names if options.sheet in (None, title)]
            if not titles:
                choices = quote_names(book.sheet_names)
                raise InvalidInput(f"{name} has no sheet {options.sheet!r}. Choose from {choices}.")
            sheets = [book.get_sheet_by_name(title) for title in titles]
    except CalamineError as error:
        raise InvalidInput(f"{name} cannot be opened ({error}). Save it again as xlsx.") from None
    tables = [sheet for sheet in sheets if min(sheet.height, sheet.width) >= 2]
    chosen = tables or [max(sheets, key=lambda sheet: sheet.height)]
    return {
        sheet.name: _read_sheet(sheet, f"{name}, sheet {sheet.name!r}", options) for sheet in chosen
    }


def _read_sheet(sheet: CalamineSheet, name: str, options: ImportOptions) -> Table:
    def rows() -> Iterator[list]:
        return iter(sheet.iter_rows() if sheet.height else ())

    top = list(islice(rows(), TOP_ROWS))
    position = find_header(name, top, options.header_row)

    def read() -> Chunks:
        body = islice(rows(), position + 1, None)
        number = position + 2
        while cells := list(islice(body, max(1, CHUNK_CELLS // sheet.width))):
            index = range(number, number + len(cells))
            number += len(cells)
            yield pd.DataFrame(cells, index, dtype=object), min(1.0, number / sheet.height)

    return grid_table(name, top[position], read)


def _check_size(path: Path, name: str, unpacker: Unpacker) -> None:
    """The parser fills the rectangle up to each sheet's farthest cell, however few are in use."""
    too_large = LimitExceeded(
        f"{name} spans more than {MAX_CELLS_IN_MEMORY:,} cells or {_MAX_XML_BYTES // 2**20} MiB. "
        "Delete stray cells far from the table, or save it as CSV."
    )
    size = cells = 0
    for blocks in unpacker.scan(path, name):
        height, width, tail = 0, 0, b""
        for block in blocks:
            size += len(block)
            if places := _CELL.findall(tail + block):
                letters, numbers = zip(*places, strict=True)
                height = max(height, *map(int, set(numbers)))
                width = max(width, *map(_column_number, set(letters)))
            tail = block[-64:]
            if size > _MAX_XML_BYTES or cells + height * width > MAX_CELLS_IN_MEMORY:
                raise too_large
        cells += height * width


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters.upper()[:8]:
        number = 26 * number + letter - ord("A") + 1
    return number
