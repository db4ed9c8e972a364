"""A file of text, read within limits."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from algorank.errors import InvalidInput, LimitExceeded
from algorank.formats.tables.encoding import detect_encoding

MAX_LINE_CHARS = 16 * 2**20


class TextFile:
    def __init__(self, path: Path, name: str, encoding: str | None = None) -> None:
        self.path = path
        self.name = name
        self.encoding = encoding or detect_encoding(path)

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        try:
            file = self.path.open(encoding=self.encoding, newline="")
        except (LookupError, ValueError):
            raise InvalidInput(
                f"There is no encoding {self.encoding!r}. Try utf-8 or cp1252."
            ) from None
        with file:
            try:
                yield file
            except UnicodeError:
                raise InvalidInput(
                    f"{self.name} is not {self.encoding} text. Save the table as UTF-8 CSV, Excel, "
                    "Parquet, JSON or ARFF, or set encoding."
                ) from None

    def start(self, characters: int) -> str:
        with self.open() as file:
            return file.read(characters)

    def whole(self, most: int, remedy: str) -> str:
        text = self.start(most + 1)
        if len(text) > most:
            raise LimitExceeded(f"{self.name} is past the limit of {most:,} characters. {remedy}")
        return text

    def lines(self, file: TextIO) -> Iterator[str]:
        while line := file.readline(MAX_LINE_CHARS):
            if len(line) == MAX_LINE_CHARS:
                raise LimitExceeded(
                    f"{self.name} has a line of over {MAX_LINE_CHARS:,} characters."
                )
            yield line

    def share_read(self, file: TextIO) -> float:
        return file.buffer.tell() / max(1, self.path.stat().st_size)
