"""Dump and restore our schema with Postgres's own tools, while the service runs."""

import os
import subprocess
from pathlib import Path

import sqlalchemy as sa
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from algorank.db.embedded import installation
from algorank.db.store import SCHEMA, Store
from algorank.errors import AlgorankError, Conflict


def dump(store: Store, target: Path) -> None:
    """An older backup at `target` stays whole until the new one is."""
    partial = target.with_name(f"{target.name}.partial")
    try:
        _run(store, "pg_dump", f"--schema={SCHEMA}", "--format=custom", f"--file={partial}")
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def restore(store: Store, source: Path) -> None:
    with store.transaction() as connection:
        if sa.inspect(connection).has_schema(SCHEMA):
            raise Conflict(
                "That database already holds an algorank store, and a restore overwrites nothing. "
                "Restore into a new --data-dir or an empty database."
            )
    options = ("--single-transaction", "--no-owner", "--no-privileges")
    _run(store, "pg_restore", *options, str(source.resolve()))


def _run(store: Store, program: str, *arguments: str) -> None:
    address = conninfo_to_dict(store.conninfo)
    password = address.pop("password", None)  # a command line is visible to every user
    finished = subprocess.run(
        [installation() / "bin" / program, f"--dbname={make_conninfo('', **address)}", *arguments],
        env=os.environ | ({"PGPASSWORD": str(password)} if password else {}),
        capture_output=True,
        text=True,
    )
    if finished.returncode != 0:
        raise AlgorankError(finished.stderr.strip())
