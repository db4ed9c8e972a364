"""Alembic's entry point. `algorank.db.migrate` hands it an open transaction."""

from alembic import context

from algorank.db.migrate import VERSION_TABLE
from algorank.db.tables import metadata


def is_ours(name: str | None, kind: str, _: object) -> bool:
    return not (kind == "table" and str(name).startswith("procrastinate_"))


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    version_table=VERSION_TABLE,
    include_name=is_ours,
)
context.run_migrations()
