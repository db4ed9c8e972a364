"""Opens the tables in a file, a folder or an archive."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from algorank.errors import InvalidInput, LimitExceeded, quote_names
from algorank.formats.layout import HIDDEN_PREFIXES, TABLE_SUFFIX
from algorank.formats.options import ImportOptions, ReadLimits
from algorank.formats.tables.archives import Member, Unpacker
from algorank.formats.tables.arff_tables import read_arff
from algorank.formats.tables.delimited import read_delimited
from algorank.formats.tables.excel import read_workbook
from algorank.formats.tables.json_tables import read_json
from algorank.formats.tables.table import Table
from algorank.formats.tables.text import TextFile

# Suffixes lie about these: browsers unpack a `.gz`, tools export text as `.xls`, and an upload may
# have no name. puremagic is no help, since it does not know Parquet.
_SIGNATURES: dict[str, bytes | tuple[bytes, ...]] = {
    "gzip": b"\x1f\x8b",
    "zip": (b"PK\x03\x04", b"PK\x05\x06"),
    "xls": b"\xd0\xcf\x11\xe0",
    "parquet": b"PAR1\x15",
}
_OTHER_ARCHIVES = (".tar", ".tgz", ".bz2", ".xz", ".7z", ".zst", ".rar")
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
            if self._kind(path, path.name) == "zip":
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
        return TextFile(member.fetch(), str(member.name)).whole(_MAX_NOTE_CHARS, "Shorten it.")

    def table(self, member: Member) -> Table:
        return only_table(self.tables(member), member)

    def tables(self, member: Member) -> dict[str, Table]:
        """A workbook's tables by sheet, or another file's one table."""
        tables = self._read(member.fetch(), str(member.name))
        for table in tables.values():
            table.stated_decimal = self._options.decimal
            table.max_cells = self.limits.max_unpacked_bytes // _BYTES_PER_CELL
        return tables

    def _read(self, path: Path, name: str) -> dict[str, Table]:
        if (kind := self._kind(path, name)) == "gzip":
            path = self._unpacker.gunzip(path, name)
            kind = self._kind(path, name)
        suffix = PurePosixPath(name.lower().removesuffix(".gz")).suffix
        if kind in ("xls", "xlsx"):
            size = self._unpacker.measure(path, name) if kind == "xlsx" else path.stat().st_size
            return read_workbook(path, name, size, self._options)
        if kind == "parquet":
            from algorank.formats.tables.parquet import read_parquet  # loads Arrow's cloud clients

            return {name: read_parquet(path, name, self.limits)}
        if kind != "text" or suffix in _OTHER_ARCHIVES:
            raise InvalidInput(f"{name} is an archive that cannot be read. Use one zip or gzip.")
        text = TextFile(path, name, self._options.encoding)
        table = self._read_text(text, suffix if TABLE_SUFFIX.match(suffix) else _suffix_for(text))
        if not text.encoding.lower().startswith("utf"):
            table.remarks.add(
                f"{name} was read as {text.encoding} text. If its letters look wrong, set encoding."
            )
        return {name: table}

    def _read_text(self, text: TextFile, suffix: str) -> Table:
        if suffix == ".arff":
            return read_arff(text)
        if suffix in (".json", ".jsonl", ".ndjson"):
            return read_json(text, self.limits)
        return read_delimited(text, self._options)

    def _kind(self, path: Path, name: str) -> str:
        """A key of `_SIGNATURES`, or xlsx, or text."""
        with path.open("rb") as file:
            start = file.read(8)
        kind = next((kind for kind, sign in _SIGNATURES.items() if start.startswith(sign)), "text")
        if kind != "zip":
            return kind
        entries = {str(member.name) for member in self._unpacker.members(path, name)}
        if "xl/workbook.bin" in entries or {"mimetype", "content.xml"} <= entries:
            raise InvalidInput(f"{name} is an xlsb or OpenDocument file. Save it as xlsx or CSV.")
        return "xlsx" if "xl/workbook.xml" in entries else "zip"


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
            "To choose one, set sheet."
        )
    return next(iter(tables.values()))


def _suffix_for(text: TextFile) -> str:
    """For a file whose name does not say what it is."""
    start = text.start(2**20).lstrip().lower()
    if start.startswith(("%", "@")) and "@relation" in start:
        return ".arff"
    return ".json" if start.startswith(("{", "[")) else ".csv"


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


def _below_common_folder(members: list[Member]) -> list[Member]:
    parts = [member.name.parts for member in members]
    depth = 0
    while parts and all(len(p) > depth + 1 and p[depth] == parts[0][depth] for p in parts):
        depth += 1
    return [Member(PurePosixPath(*m.name.parts[depth:]), m.fetch) for m in members]
