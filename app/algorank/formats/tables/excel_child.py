"""A script that parses one workbook for `excel.py`, and writes its sheets to standard output.

A few kilobytes of Excel can ask for gigabytes, with one far cell or one long text in every cell,
and the parser ends its process when it cannot have them. So it gets a process of its own. To start
quickly, this imports nothing of algorank.
"""

import pickle
import sys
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
        for title in sheets:
            if only in (None, title) and (sheet := book.get_sheet_by_name(title)).end:
                cells_left -= (sheet.end[0] + 1) * sheet.width
                if cells_left < 0:
                    raise MemoryError
                sheets[title] = list(sheet.iter_rows())
    return sheets


if __name__ == "__main__":
    path, only, cells, memory = pickle.load(sys.stdin.buffer)
    limit_resources(memory)
    pickle.dump(read_sheets(path, only, cells), sys.stdout.buffer)
