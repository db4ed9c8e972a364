"""A script that parses one workbook for `excel.py`, and writes its sheets to standard output.

A few kilobytes of Excel can ask for gigabytes, with one far cell or one long text in every cell,
and the parser ends its process when it cannot have them. So it gets a process of its own. To start
quickly, this imports nothing of algorank.
"""

import pickle
import re
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

from python_calamine import CalamineWorkbook

_MAX_SECONDS = 300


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
    if has_errors(path):
        restore_errors(path, sheets, first_columns)
    return sheets


def has_errors(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        parts = [name for name in archive.namelist() if name.startswith("xl/worksheets/")]
        return any(re.search(rb"t=[\"']e[\"']", archive.read(name)) for name in parts)


def restore_errors(
    path: Path, sheets: dict[str, list[list]], first_columns: dict[str, int]
) -> None:
    """calamine gives `#REF!` as an empty cell. openpyxl does not, but is many times slower."""
    from openpyxl import load_workbook

    with path.open("rb") as file:
        book = load_workbook(file, read_only=True, data_only=True)
        for title, first in first_columns.items():
            rows = sheets[title]
            area = book[title].iter_rows(1, len(rows), first + 1, first + len(rows[0]))
            for row, cells in zip(rows, area, strict=False):
                for column, cell in enumerate(cells):
                    if cell.data_type == "e":
                        row[column] = cell.value


if __name__ == "__main__":
    path, only, cells, memory = pickle.load(sys.stdin.buffer)
    limit_resources(memory)
    pickle.dump(read_sheets(path, only, cells), sys.stdout.buffer)
