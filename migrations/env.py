"""Alembic's entry point. `algorank.db.migrate` hands it an open transaction."""

from pathlib import Path
from unittest.mock import patch

from alembic import context
from procrastinate.schema import SchemaManager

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
# The first migration asks procrastinate for the queue's schema, and must always get the same one.
first_queue_schema = Path(__file__).with_name("queue_schema_0001.sql").read_text(encoding="utf-8")
with patch.object(SchemaManager, "get_schema", return_value=first_queue_schema):
    context.run_migrations()
