"""Dump and restore our schema, while the service runs.

Postgres's own tools, as they are bundled, have no TLS and write SQL that older servers refuse. So
they only ever talk to an embedded Postgres, and a user's own database is copied to or from one.
"""

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import sqlalchemy as sa

from algorank.db.copying import copy_store
from algorank.db.disk import disk_fault
from algorank.db.embedded import EmbeddedPostgres, installation, is_embedded
from algorank.db.store import SCHEMA, Store, store_at
from algorank.errors import AlgorankError, Conflict, DiskFull, InvalidInput
from algorank.files import replacing


def dump(store: Store, target: Path) -> None:
    """An older backup at `target` stays whole until the new one is."""
    if not _has_schema(store):
        raise InvalidInput("That database holds no algorank store, so there is nothing to save.")
    try:
        with replacing(target) as new, new.open("wb") as file, _within_reach(store) as local:
            if local is not store:
                copy_store(store, local)
            _run(local, "pg_dump", f"--schema={SCHEMA}", "--format=custom", output=file)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        if fault := disk_fault(error):
            raise DiskFull(f"Cannot save {target}. {fault}") from None
        raise AlgorankError(f"Cannot save {target}: {error.strerror}.") from None


def restore(store: Store, source: Path) -> None:
    if _has_schema(store):
        raise Conflict(
            "That database already holds an algorank store, and a restore overwrites nothing. "
            "Restore into a new --data-dir or an empty database."
        )
    with _within_reach(store) as local:
        options = ("--single-transaction", "--no-owner", "--no-privileges")
        _run(local, "pg_restore", *options, str(source.resolve()))
        if not _has_schema(local):
            raise InvalidInput(f"{source} is no backup of an algorank store.")
        if local is not store:
            copy_store(local, store)


def _has_schema(store: Store) -> bool:
    with store.transaction() as connection:
        return sa.inspect(connection).has_schema(SCHEMA)


@contextlib.contextmanager
def _within_reach(store: Store) -> Iterator[Store]:
    """The store itself if the tools can work on it, or else an empty one for the time being."""
    if is_embedded(store.conninfo):
        yield store
        return
    with (
        tempfile.TemporaryDirectory(prefix="algorank-backup-") as scratch,
        EmbeddedPostgres(Path(scratch)) as postgres,
        contextlib.closing(store_at(store.settings, postgres.url)) as stage,
    ):
        yield stage


def _run(store: Store, program: str, *arguments: str, output: BinaryIO | None = None) -> None:
    """We write the output ourselves, since a tool that the system stops says nothing."""
    command = [str(installation() / "bin" / program), f"--dbname={store.conninfo}", *arguments]
    with (
        tempfile.TemporaryFile() as complaints,
        subprocess.Popen(
            command, env={"LC_ALL": "C"}, stdout=subprocess.PIPE, stderr=complaints
        ) as tool,
    ):
        if output and tool.stdout:
            shutil.copyfileobj(tool.stdout, output)
        if code := tool.wait():
            complaints.seek(0)
            said = complaints.read().decode(errors="replace").strip()
            raise AlgorankError(said or f"{program} ended with code {code}.")
