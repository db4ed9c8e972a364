"""Excel workbooks: a table for each sheet that holds one."""

import pickle
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryFile

from algorank.errors import InvalidInput, LimitExceeded, quote_names
from algorank.formats.options import ImportOptions
from algorank.formats.tables import excel_child
from algorank.formats.tables.grid import TOP_ROWS, find_header, grid_table
from algorank.formats.tables.table import CHUNK_CELLS, MAX_CELLS_IN_MEMORY, Chunks, Table, frame_of

_MAX_BYTES = 256 * 2**20
_MAX_MEMORY_BYTES = 2 * 2**30
Sheet = list[list[object]]


def read_workbook(path: Path, name: str, size: int, options: ImportOptions) -> dict[str, Table]:
    """The sheet that `options` names, or else all with at least two rows and two columns.

    `size` is that of the workbook unpacked.
    """
    if size > _MAX_BYTES:
        raise _too_large(name)
    sheets = _parse(path, name, options.sheet)
    if options.sheet is None:
        titles = [title for title, rows in sheets.items() if _holds_table(rows)]
        titles = titles or sorted(sheets, key=lambda title: -len(sheets[title]))[:1]
    else:
        titles = [title for title in sheets if title == options.sheet]
    if not titles:
        choices = quote_names(sheets)
        raise InvalidInput(f"{name} has no sheet {options.sheet!r}. Choose from {choices}.")
    return {
        title: _read_sheet(sheets[title], f"{name}, sheet {title!r}", options) for title in titles
    }


def _parse(path: Path, name: str, only: str | None) -> dict[str, Sheet]:
    command = [sys.executable, "-P", excel_child.__file__]
    request = pickle.dumps((path, only, MAX_CELLS_IN_MEMORY, _MAX_MEMORY_BYTES))
    with TemporaryFile() as output:
        child = subprocess.run(command, input=request, stdout=output, stderr=subprocess.PIPE)
        complaint = child.stderr.decode(errors="replace").strip()
        if child.returncode == 1 and not re.search("MemoryError|limit exceeded", complaint):
            cause = complaint.rpartition("\n")[2].split(": ", 1)[-1]
            raise InvalidInput(f"{name} cannot be opened ({cause}). Save it again as xlsx.")
        if child.returncode or output.tell() > _MAX_BYTES:
            raise _too_large(name)
        output.seek(0)
        return pickle.load(output)


def _holds_table(rows: Sheet) -> bool:
    return sum(row.count("") < len(row) for row in rows) >= 2 and len(rows[0]) >= 2


def _read_sheet(rows: Sheet, name: str, options: ImportOptions) -> Table:
    position = find_header(name, rows[:TOP_ROWS], options.header_row)
    step = max(1, CHUNK_CELLS // len(rows[0]))

    def read() -> Chunks:
        for start in range(position + 1, len(rows), step):
            end = min(start + step, len(rows))
            yield frame_of(rows[start:end], range(start + 1, end + 1)), end / len(rows)

    return grid_table(name, rows[position], read)


def _too_large(name: str) -> LimitExceeded:
    return LimitExceeded(
        f"{name} spans more than {MAX_CELLS_IN_MEMORY:,} cells or {_MAX_BYTES // 2**20} MiB. "
        "Delete stray cells far from the table, or save it as CSV."
    )
