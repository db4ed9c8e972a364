"""An import as a job: the upload waits in Postgres until a worker takes it."""

import hashlib
import tempfile
from pathlib import Path
from typing import Any, BinaryIO
from uuid import UUID

import sqlalchemy as sa

from algorank.contract.jobs import Import
from algorank.contract.validation import check_value
from algorank.db.store import Store, lock_name
from algorank.db.tables import jobs
from algorank.errors import Conflict
from algorank.formats.options import ImportOptions
from algorank.records import typed_text
from algorank.services import queue, scenarios, uploads
from algorank.services.imports.importer import import_path
from algorank.services.jobs import IMPORTS


def start_import(
    store: Store,
    scenario: str,
    filename: str | None,
    file: BinaryIO,
    options: ImportOptions,
    *,
    caller: str | None = None,
    idempotency_key: str | None = None,
) -> Import:
    """The same upload under the same key gives the import that it started the first time."""
    scenarios.check_name(scenario)
    given = options.model_dump(exclude_defaults=True)
    check_value(given, store.settings)
    request = {"filename": uploads.safe_filename(filename), "options": given}
    with uploads.room_for(store, file), store.transaction() as connection:
        digest = _digest(request, file) if idempotency_key else None
        if idempotency_key and (job := _earlier(connection, scenario, idempotency_key, digest)):
            return IMPORTS.read(connection, job)
        queue.require_room(store, connection)  # before the slow part, and again after it
        job = queue.create(connection, scenario, "import", request)
        origin = {
            "created_by": caller,
            "idempotency_key": idempotency_key,
            "request_digest": digest,
        }
        connection.execute(jobs.update().where(jobs.c.id == job).values(origin))
        uploads.save_upload(connection, job, file)
        # Imports into one scenario apply in the order in which they came.
        queue.submit(store, connection, job, lock=f"import {scenario}")
        return IMPORTS.read(connection, job)


def run_import(store: Store, claim: queue.Claim) -> None:
    options = ImportOptions(**claim.request["options"])
    with tempfile.TemporaryDirectory() as scratch, store.transaction() as connection:
        path = Path(scratch, claim.request["filename"])
        uploads.fetch_upload(connection, claim.id, path)
        report = import_path(
            store, connection, claim.scenario, path, options, claim.reporter(store), claim.id
        )
        claim.succeed(connection, report.model_dump(mode="json"))


def _digest(request: dict[str, Any], file: BinaryIO) -> str:
    digest = hashlib.sha256(typed_text(request).encode())
    file.seek(0)  # a request that met a lock is run again
    while chunk := file.read(uploads.CHUNK_BYTES):
        digest.update(chunk)
    return digest.hexdigest()


def _earlier(connection: sa.Connection, scenario: str, key: str, digest: str | None) -> UUID | None:
    lock_name(connection, f"upload {scenario} {key}")  # the first may still be on its way in
    query = sa.select(jobs.c.id, jobs.c.request_digest)
    query = query.where(jobs.c.scenario == scenario, jobs.c.idempotency_key == key)
    earlier = connection.execute(query).first()
    if earlier and earlier.request_digest != digest:
        raise Conflict("That Idempotency-Key was used with another file or options. Use a new key.")
    return earlier.id if earlier else None
