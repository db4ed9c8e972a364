"""Copies a store from one Postgres to another, whatever their versions, through our driver."""

import sqlalchemy as sa
from psycopg import sql

from algorank.db.migrate import VERSION_TABLE, schema_revision, upgrade
from algorank.db.store import SCHEMA, Store, driver_of

SEQUENCES = sa.text("""
    SELECT sequencename, last_value FROM pg_sequences
    WHERE schemaname = :schema AND last_value IS NOT NULL
""")


def copy_store(source: Store, target: Store) -> None:
    """All or nothing, as of one moment. The target gets its tables from the same migrations."""
    with source.frozen_view() as reading, target.transaction() as writing:
        upgrade(writing, schema_revision(reading) or "head")
        ours = sa.MetaData()
        ours.reflect(writing)
        for table in ours.sorted_tables:
            if table.name != VERSION_TABLE:
                _copy_table(reading, writing, table)
        for name, value in reading.execute(SEQUENCES, {"schema": SCHEMA}):
            writing.execute(sa.text("SELECT setval(to_regclass(:n), :v)"), {"n": name, "v": value})


def _copy_table(reading: sa.Connection, writing: sa.Connection, table: sa.Table) -> None:
    columns = sql.SQL(", ").join(sql.Identifier(column.name) for column in table.columns)

    def statement(template: str) -> sql.Composed:
        return sql.SQL(template).format(sql.Identifier(table.name), columns)

    target = driver_of(writing).cursor()
    target.execute(statement("ALTER TABLE {0} DISABLE TRIGGER USER"))  # the queue's add rows
    with (
        driver_of(reading).cursor().copy(statement("COPY {} ({}) TO STDOUT BINARY")) as rows,
        target.copy(statement("COPY {} ({}) FROM STDIN BINARY")) as copy,
    ):
        for block in rows:
            copy.write(block)
    target.execute(statement("ALTER TABLE {0} ENABLE TRIGGER USER"))
