"""A script that parses one workbook for `excel.py`, and writes its sheets to standard output.

A few kilobytes of Excel can ask for gigabytes, with one far cell or one long text in every cell,
and the parser ends its process when it cannot have them. So it gets a process of its own. To start
quickly, this imports nothing of algorank.
"""

import pickle
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from python_calamine import CalamineWorkbook

_MAX_SECONDS = 300

ErrorCell = tuple[str, int, int, str]  # its sheet, row and column, and its text


def limit_resources(memory: int) -> None:
    with suppress(ImportError, ValueError):  # not every system has these limits
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (_MAX_SECONDS, _MAX_SECONDS))
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))


def read_sheets(path: Path, only: str | None, cells_left: int) -> dict[str, list[list]]:
    """The rows of each sheet from its top. Sheets other than `only`, if given, stay empty."""
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        sheets: dict[str, list[list]] = {title: [] for title in book.sheet_names}
        first_columns = {}
        for title in sheets:
            if only in (None, title) and (sheet := book.get_sheet_by_name(title)).end:
                cells_left -= (sheet.end[0] + 1) * sheet.width
                if cells_left < 0:
                    raise MemoryError
                sheets[title] = list(sheet.iter_rows())
                first_columns[title] = sheet.end[1] + 1 - sheet.width
    # calamine gives `#REF!` as an empty cell. The older parsers do not, but are many times slower.
    find_errors = errors_in_xlsx if zipfile.is_zipfile(path) else errors_in_xls
    for title, row, column, error in find_errors(path, list(first_columns)):
        sheets[title][row][column - first_columns[title]] = error
    return sheets


def errors_in_xlsx(path: Path, titles: list[str]) -> Iterator[ErrorCell]:
    with zipfile.ZipFile(path) as archive:
        parts = [name for name in archive.namelist() if name.startswith("xl/worksheets/")]
        if not any(re.search(rb"t=[\"']e[\"']", archive.read(name)) for name in parts):
            return
    from openpyxl import load_workbook

    with path.open("rb") as file:
        book = load_workbook(file, read_only=True, data_only=True)
        for title in titles:
            book[title].reset_dimensions()  # some programs state them wrongly
            for cell in chain.from_iterable(book[title].iter_rows()):
                if cell.data_type == "e" and cell.value:
                    yield title, cell.row - 1, cell.column - 1, cell.value


def errors_in_xls(path: Path, titles: list[str]) -> Iterator[ErrorCell]:
    import xlrd

    with xlrd.open_workbook(path, logfile=sys.stderr, on_demand=True, ragged_rows=True) as book:
        for title in titles:
            for row, cells in enumerate(book.sheet_by_name(title).get_rows()):
                for column, cell in enumerate(cells):
                    if cell.ctype == xlrd.XL_CELL_ERROR:
                        yield title, row, column, xlrd.error_text_from_code[cell.value]


if __name__ == "__main__":
    path, only, cells, memory = pickle.load(sys.stdin.buffer)
    limit_resources(memory)
    pickle.dump(read_sheets(path, only, cells), sys.stdout.buffer)
