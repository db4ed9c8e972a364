"""Tells what kind of file or folder a path is, by its content, and opens the tables in it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from algorank.errors import InvalidInput, LimitExceeded, quote_names
from algorank.formats.layout import HIDDEN_PREFIXES, TABLE_SUFFIX
from algorank.formats.options import ImportOptions, ReadLimits
from algorank.formats.tables.archives import Member, Unpacker, is_zip, starts_with
from algorank.formats.tables.arff_tables import read_arff
from algorank.formats.tables.delimited import read_delimited
from algorank.formats.tables.excel import read_workbook
from algorank.formats.tables.json_tables import read_json, read_json_lines
from algorank.formats.tables.parquet import read_parquet
from algorank.formats.tables.table import Table
from algorank.formats.tables.text import detect_encoding, open_text

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_OTHER_ARCHIVES = (b"BZh9", b"\xfd7zXZ", b"7z\xbc\xaf", b"\x28\xb5\x2f\xfd", b"Rar!", b"\x1f\x8b")
_MAX_NOTE_CHARS = 16 * 2**20
_BYTES_PER_CELL = 8


def is_table(member: Member) -> bool:
    return TABLE_SUFFIX.search(member.name.name) is not None


def stem(name: object) -> str:
    """`Results.CSV.gz` gives `results`."""
    return re.sub(r"(?i)(\.[a-z]+)?(\.gz)?$", "", str(name), count=1).lower()


class Files:
    """The files that were handed in: one, or those of a folder or zip archive."""

    def __init__(
        self, path: Path, scratch: Path, options: ImportOptions, limits: ReadLimits
    ) -> None:
        self.name = path.name
        self.limits = limits
        self._options = options
        if path.is_dir():
            paths = _walk(path, limits)
            self._unpacker = Unpacker(scratch, limits, sum(file.stat().st_size for file in paths))
            members = [_on_disk(file.relative_to(path).as_posix(), file) for file in paths]
        else:
            self._unpacker = Unpacker(scratch, limits, path.stat().st_size)
            members = [_on_disk(path.name, path)]
            if is_zip(path) and not self._is_workbook(path, path.name):
                members = self._unpacker.members(path, path.name)
        self.members = _below_common_folder(
            [m for m in members if not _is_hidden(m.name)] or members
        )
        if not self.members:
            raise InvalidInput(f"{self.name} holds no files.")

    def likely_tables(self) -> list[Member]:
        """The files that are named like tables, or else all."""
        return [member for member in self.members if is_table(member)] or self.members

    def find(self, name: str) -> Member | None:
        return next((member for member in self.members if str(member.name).lower() == name), None)

    def text(self, member: Member) -> str:
        """A small file that is no table."""
        path = member.fetch()
        with open_text(path, str(member.name), detect_encoding(path)) as file:
            text = file.read(_MAX_NOTE_CHARS)
        if len(text) == _MAX_NOTE_CHARS:
            raise LimitExceeded(f"{member.name} has more than {_MAX_NOTE_CHARS:,} characters.")
        return text

    def table(self, member: Member) -> Table:
        return only_table(self.tables(member), member)

    def tables(self, member: Member) -> dict[str, Table]:
        """A workbook's tables by sheet, or another file's one table."""
        name = str(member.name)
        path = self._unpacker.gunzip(member.fetch(), name)
        if starts_with(path, _OLD_EXCEL) or (is_zip(path) and self._is_workbook(path, name)):
            tables = read_workbook(path, name, self._options, self._unpacker)
        elif is_zip(path) or starts_with(path, *_OTHER_ARCHIVES) or _is_tar(path):
            raise InvalidInput(f"{name} is an archive that cannot be read. Use one zip or gzip.")
        elif starts_with(path, b"PAR1\x15"):
            tables = {name: read_parquet(path, name, self.limits)}
        else:
            tables = {name: self._read_text(path, name)}
        for table in tables.values():
            table.stated_decimal = self._options.decimal
            table.max_cells = self.limits.max_unpacked_bytes // _BYTES_PER_CELL
        return tables

    def _read_text(self, path: Path, name: str) -> Table:
        encoding = self._options.encoding or detect_encoding(path)
        with open_text(path, name, encoding) as file:
            start = file.read(2**20).lstrip()
        lowered, limits = name.lower().removesuffix(".gz"), self.limits
        if lowered.endswith(".arff") or re.match(r"(?i)(?:%.*+\s++)*+@relation\s", start):
            return read_arff(path, name, encoding)
        may_be_json = not lowered.endswith((".csv", ".tsv"))
        if may_be_json and re.match(r"\{.*\}\s*[\r\n]\s*\{", start):
            return read_json_lines(path, name, encoding, limits)
        if lowered.endswith((".json", ".jsonl")) or (may_be_json and start.startswith(("{", "["))):
            return read_json(path, name, encoding, limits)
        return read_delimited(path, name, encoding, self._options)

    def _is_workbook(self, path: Path, name: str) -> bool:
        entries = {str(member.name) for member in self._unpacker.members(path, name)}
        if "xl/workbook.bin" in entries or {"mimetype", "content.xml"} <= entries:
            raise InvalidInput(f"{name} is an xlsb or OpenDocument file. Save it as xlsx or CSV.")
        return "xl/workbook.xml" in entries


@contextmanager
def open_files(path: Path, options: ImportOptions, limits: ReadLimits) -> Iterator[Files]:
    try:
        path.stat() if path.is_dir() else path.open("rb").close()
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None
    with TemporaryDirectory(prefix="algorank-") as scratch:
        yield Files(path, Path(scratch), options, limits)


def only_table(tables: dict[str, Table], member: Member) -> Table:
    if len(tables) > 1:
        raise InvalidInput(
            f"{member.name} has a table on each of the sheets {quote_names(tables)}. "
            "Save the right one alone or, in an import, set sheet."
        )
    return next(iter(tables.values()))


def _walk(folder: Path, limits: ReadLimits) -> list[Path]:
    paths = []
    for path in folder.rglob("*"):
        if path.is_file() and not _is_hidden(PurePosixPath(path.relative_to(folder))):
            paths.append(path)
        if len(paths) > limits.max_archive_entries:
            raise LimitExceeded(f"{folder} has more than {limits.max_archive_entries:,} files.")
    return sorted(paths)


def _on_disk(name: str, path: Path) -> Member:
    return Member(PurePosixPath(name), lambda: path)


def _is_hidden(name: PurePosixPath) -> bool:
    return any(part.startswith(HIDDEN_PREFIXES) for part in name.parts)


def _is_tar(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(262)[257:] == b"ustar"


def _below_common_folder(members: list[Member]) -> list[Member]:
    parts = [member.name.parts for member in members]
    depth = 0
    while parts and all(len(p) > depth + 1 and p[depth] == parts[0][depth] for p in parts):
        depth += 1
    return [Member(PurePosixPath(*m.name.parts[depth:]), m.fetch) for m in members]
