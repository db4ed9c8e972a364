"""Bring a database to this release's schema."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from algorank.db.store import SCHEMA, Store, lock_name
from algorank.errors import AlgorankError

VERSION_TABLE = "algorank_version"
_PACKAGE = Path(__file__).parents[1]
# A wheel carries the migrations inside the package; a checkout has them at its top.
MIGRATIONS = (
    _PACKAGE if (_PACKAGE / "migrations").is_dir() else _PACKAGE.parents[1]
) / "migrations"


def migrate(store: Store) -> None:
    """All or nothing. Replicas that start together take turns."""
    with store.transaction() as connection:
        upgrade(connection, "head")


def upgrade(connection: sa.Connection, revision: str) -> None:
    lock_name(connection, "migrations")
    if not sa.inspect(connection).has_schema(SCHEMA):
        connection.execute(sa.schema.CreateSchema(SCHEMA))
    schema_revision(connection)
    command.upgrade(alembic_config(connection), revision)


def schema_revision(connection: sa.Connection) -> str | None:
    """Refuses one that this release does not know."""
    context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
    current = context.get_current_revision()
    scripts = ScriptDirectory.from_config(alembic_config(connection))
    known = {script.revision for script in scripts.walk_revisions()}
    if current is not None and current not in known:
        raise AlgorankError(
            f"The database has schema {current}, from a newer release of algorank than this "
            f"one (schema {max(known)}). Upgrade algorank, or restore an older backup."
        )
    return current


def alembic_config(connection: sa.Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config
