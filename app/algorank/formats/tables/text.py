"""Opens a file of unknown encoding as text."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import chardet

from algorank.errors import InvalidInput, LimitExceeded

MAX_LINE_CHARS = 16 * 2**20
_SAMPLE_BYTES = 16 * 2**20
# What editors and spreadsheets save by default. With more to choose from, short files are misread.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


def detect_encoding(path: Path) -> str:
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    found = chardet.detect(sample, include_encodings=_ENCODINGS, max_bytes=_SAMPLE_BYTES)
    return "utf-8" if found["encoding"] in (None, "ascii") else str(found["encoding"])


@contextmanager
def open_text(path: Path, name: str, encoding: str) -> Iterator[TextIO]:
    try:
        file = path.open(encoding=encoding, newline="")
    except (LookupError, ValueError):
        raise InvalidInput(f"There is no encoding {encoding!r}. Try utf-8 or cp1252.") from None
    with file:
        try:
            yield file
        except UnicodeError:
            raise InvalidInput(
                f"{name} is not {encoding} text. Save the table as UTF-8 CSV, Excel, Parquet, "
                "JSON or ARFF, or set encoding."
            ) from None


def read_lines(file: TextIO, name: str) -> Iterator[str]:
    while line := file.readline(MAX_LINE_CHARS):
        if len(line) == MAX_LINE_CHARS:
            raise LimitExceeded(f"{name} has a line of over {MAX_LINE_CHARS:,} characters.")
        yield line


def share_read(file: TextIO, path: Path) -> float:
    return file.buffer.tell() / max(1, path.stat().st_size)
