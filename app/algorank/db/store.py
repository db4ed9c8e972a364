"""The connection to Postgres."""

import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, cast

import psycopg
import sqlalchemy as sa
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from algorank.core.cache import Cache
from algorank.errors import InvalidInput
from algorank.settings import Settings

# A schema of our own, since users may share a database with Optuna, MLflow or procrastinate.
SCHEMA = "algorank"
MOST_VALUE_BYTES = 1_000_000_000  # of one Postgres value
# What the driver and the pool raise when the database is away or busy. A retry may succeed.
OUTAGES = (sa.exc.OperationalError, sa.exc.TimeoutError, psycopg.OperationalError)


class Store:
    """What every use case is handed: a pool of connections, a cache and the settings."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.cache = Cache(settings.model_cache_bytes)
        self.conninfo = _conninfo(settings)
        self.engine = sa.create_engine(
            "postgresql+psycopg://",
            creator=lambda: psycopg.connect(self.conninfo),
            pool_size=settings.database_connections,
            max_overflow=0,
            pool_timeout=10,
            pool_use_lifo=True,
            hide_parameters=True,
        )

    def transaction(self) -> AbstractContextManager[sa.Connection]:
        return self.engine.begin()

    @contextmanager
    def frozen_view(self) -> Iterator[sa.Connection]:
        """A transaction in which every statement sees the same moment."""
        with self.engine.connect() as connection:
            connection.execution_options(isolation_level="REPEATABLE READ")
            with connection.begin():
                yield connection

    def close(self) -> None:
        self.engine.dispose()


def driver_of(connection: sa.Connection) -> psycopg.Connection[Any]:
    return cast(psycopg.Connection[Any], connection.connection.driver_connection)


def read_bytes(connection: sa.Connection, column: sa.Column[bytes], row_id: object) -> bytes:
    """In binary: as text, a large value takes twice the room and may pass Postgres's limit."""
    query = sql.SQL("SELECT {} FROM {} WHERE id = %s").format(
        sql.Identifier(column.name), sql.Identifier(column.table.name)
    )
    ((data,),) = driver_of(connection).execute(query, [row_id], binary=True).fetchall()
    return data


def lock_name(connection: sa.Connection, name: str) -> None:
    """Wait until no other transaction, in any process, holds this name."""
    key = zlib.crc32(f"{SCHEMA}:{name}".encode())
    connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.cast(key, sa.BigInteger))))


def _conninfo(settings: Settings) -> str:
    assert settings.database_url is not None, "start or find the embedded Postgres first"
    try:
        given = conninfo_to_dict(settings.database_url.get_secret_value())
    except psycopg.ProgrammingError:
        # The driver's message would repeat the password.
        raise InvalidInput(
            "ALGORANK_DATABASE_URL is no Postgres URL. "
            "Write it as postgresql://user:password@host:5432/database."
        ) from None
    defaults = {"connect_timeout": 5, "application_name": "algorank", "client_encoding": "utf8"}
    options = f"{given.get('options', '')} -c search_path={SCHEMA} -c timezone=UTC".strip()
    return make_conninfo("", **(defaults | given | {"options": options}))  # type: ignore[arg-type]
