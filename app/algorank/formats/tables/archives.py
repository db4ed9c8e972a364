"""Unpacks gzip and zip files within limits, counting the bytes that really come out."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from algorank.errors import InvalidInput, LimitExceeded
from algorank.formats.options import ReadLimits

_BLOCK_BYTES = 2**20
_DIRECTORY_BYTES_PER_ENTRY = 1024
# Tables shrink by a factor of 3 to 50. Far more than that is refused before it fills the disk.
_MAX_RATIO = 200
_ANY_RATIO_BYTES = 64 * 2**20
_DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError)


@dataclass(frozen=True)
class Member:
    """A file in a folder or an archive. It is unpacked only if it is fetched."""

    name: PurePosixPath
    fetch: Callable[[], Path]


class Unpacker:
    """Unpacks into `scratch`, under numbers: the name of an entry never becomes a path."""

    def __init__(self, scratch: Path, limits: ReadLimits, packed_bytes: int) -> None:
        self._limits = limits
        self._scratch = scratch
        self._allowed = min(
            limits.max_unpacked_bytes, max(_ANY_RATIO_BYTES, _MAX_RATIO * packed_bytes)
        )
        self._unpacked = 0
        self._files = 0

    def gunzip(self, path: Path, name: str) -> Path:
        with _explaining_damage(name), path.open("rb") as file, gzip.open(file) as packed:

            def blocks() -> Iterator[bytes]:
                # gzip declares no size to refuse it by, so the ratio so far stands in for one.
                for block in self._blocks(packed, name):
                    if packed.tell() > max(_ANY_RATIO_BYTES, _MAX_RATIO * file.tell()):
                        raise _too_dense(name)
                    yield block

            return self._save(blocks())

    def members(self, path: Path, name: str) -> list[Member]:
        """The files of a zip archive."""
        with self._open_zip(path, name) as archive:
            return [
                Member(
                    PurePosixPath(entry.filename.replace("\\", "/")),
                    partial(self._extract, path, name, entry),
                )
                for entry in archive.infolist()
                if not entry.filename.endswith(("/", "\\"))
            ]

    def measure(self, path: Path, name: str) -> int:
        """The bytes in a zip archive, counted against the limits before a library opens it."""
        with self._open_zip(path, name) as archive:
            entries = (self._entry_blocks(archive, entry, name) for entry in archive.infolist())
            return sum(len(block) for blocks in entries for block in blocks)

    def _extract(self, path: Path, name: str, entry: zipfile.ZipInfo) -> Path:
        with self._open_zip(path, name) as archive:
            return self._save(self._entry_blocks(archive, entry, name))

    @contextmanager
    def _open_zip(self, path: Path, name: str) -> Iterator[zipfile.ZipFile]:
        most = self._limits.max_archive_entries
        too_many = LimitExceeded(f"{name} has more than {most:,} entries. Pack the tables alone.")
        longest_read = max(2 * _BLOCK_BYTES, most * _DIRECTORY_BYTES_PER_ENTRY)

        class ModestReader(io.BufferedReader):
            """zipfile reads the whole directory at once, before its entries can be counted."""

            def read(self, size: int | None = -1) -> bytes:
                if size and size > longest_read:
                    raise too_many
                return super().read(size)

        with (
            _explaining_damage(name),
            ModestReader(io.FileIO(path)) as file,
            zipfile.ZipFile(file) as archive,
        ):
            if len(archive.infolist()) > most:
                raise too_many
            if sum(entry.file_size for entry in archive.infolist()) > self._allowed:
                raise self._too_large(name)
            yield archive

    def _entry_blocks(
        self, archive: zipfile.ZipFile, entry: zipfile.ZipInfo, name: str
    ) -> Iterator[bytes]:
        # zipfile puts no bound on what one read of a bzip2 or LZMA entry unpacks to.
        is_usual = entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if entry.flag_bits & 1 or not is_usual:
            raise InvalidInput(
                f"{name} has a password or an unusual compression. Zip it again with the defaults."
            )
        with _explaining_damage(name), archive.open(entry) as packed:
            yield from self._blocks(packed, name)

    def _blocks(self, packed: IO[bytes] | gzip.GzipFile, name: str) -> Iterator[bytes]:
        while block := packed.read(_BLOCK_BYTES):
            self._unpacked += len(block)
            if self._unpacked > self._allowed:
                raise self._too_large(name)
            yield block

    def _save(self, blocks: Iterator[bytes]) -> Path:
        self._files += 1
        path = self._scratch / str(self._files)
        with path.open("wb") as file:
            file.writelines(blocks)
        return path

    def _too_large(self, name: str) -> LimitExceeded:
        if self._allowed < self._limits.max_unpacked_bytes:
            return _too_dense(name)
        return LimitExceeded(
            f"{name} unpacks to more than the limit of {self._allowed:,} bytes. "
            "Split it, or raise max_unpacked_bytes."
        )


def _too_dense(name: str) -> LimitExceeded:
    return LimitExceeded(
        f"{name} unpacks to over {_MAX_RATIO} times its size, which is past the limit. "
        "If it is a table, unpack it first."
    )


@contextmanager
def _explaining_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, UnicodeDecodeError) as error:
        raise InvalidInput(f"{name} is damaged or cut short ({error}). Pack it again.") from None
