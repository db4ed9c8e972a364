"""An uploaded file waits in Postgres, so that a worker on any host can read it."""

import io
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import BinaryIO
from uuid import UUID

import sqlalchemy as sa

from algorank.contract.validation import UNSTORABLE
from algorank.db.store import Store, driver_of
from algorank.db.tables import upload_chunks
from algorank.formats.options import ReadLimits
from algorank.settings import Settings

CHUNK_BYTES = 2**22


def safe_filename(given: str | None) -> str:
    """The name without its folders. Its end is kept, since that tells the format."""
    name = UNSTORABLE.sub("", PureWindowsPath(given or "").name).lstrip(".")
    return name.encode()[-200:].decode(errors="ignore") or "upload"


def read_limits(settings: Settings) -> ReadLimits:
    return ReadLimits(
        max_unpacked_bytes=settings.max_unpacked_bytes,
        max_archive_entries=settings.max_archive_entries,
        max_name_length=settings.max_name_length,
        max_nesting=settings.max_nesting,
    )


def room_for(store: Store, file: BinaryIO) -> AbstractContextManager[None]:
    size = file.seek(0, io.SEEK_END)
    return store.memory.reserve(size if size <= CHUNK_BYTES else store.memory.transfer_bytes)


def save_upload(connection: sa.Connection, job: UUID, file: BinaryIO) -> None:
    file.seek(0)
    for position, chunk in enumerate(iter(partial(file.read, CHUNK_BYTES), b"")):
        row = {"job_id": job, "position": position, "data": chunk}
        connection.execute(upload_chunks.insert(), row)


def fetch_upload(connection: sa.Connection, job: UUID, target: Path) -> None:
    query = "SELECT data FROM upload_chunks WHERE job_id = %s ORDER BY position"
    with target.open("wb") as file:
        for (chunk,) in driver_of(connection).cursor().stream(query, [job], binary=True):
            file.write(chunk)
