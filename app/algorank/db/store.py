"""The connection to Postgres."""

import re
import select
import zlib
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from typing import Any, cast

import psycopg
import sqlalchemy as sa
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.errors import DeadlockDetected, LockNotAvailable
from pydantic import SecretStr

from algorank.core.cache import Cache
from algorank.db.memory import MemoryBudget
from algorank.errors import Busy, InvalidInput
from algorank.settings import Settings

# A schema of our own, since users may share a database with Optuna, MLflow or procrastinate.
SCHEMA = "algorank"
MOST_VALUE_BYTES = 1_000_000_000  # of one Postgres value
# What the driver and the pool raise when the database is away or busy. A retry may succeed.
OUTAGES = (sa.exc.OperationalError, sa.exc.TimeoutError, psycopg.OperationalError)
# An @ after the first @ or /, as when the password holds one of the two.
MISPLACED_AT = re.compile(r"\w+://[^@/]*:[^@/]*[@/][^?]*@")
REQUEST_LOCK_SECONDS = 0.1  # then a request gives its connection back, and waits in line
LOCK_PATIENCE_SECONDS = 2
# Each end gives up on a silent peer after 35 seconds, where the system's default is two hours.
CLIENT_DEFAULTS: dict[str, Any] = {
    "connect_timeout": 5,
    "keepalives_idle": 20,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "application_name": "algorank",
    "client_encoding": "utf8",
}
SERVER_DEFAULTS = {
    "tcp_keepalives_idle": 20,
    "tcp_keepalives_interval": 5,
    "tcp_keepalives_count": 3,
    # Keepalives miss a process that hangs, and a peer that vanishes before it confirms an answer.
    "idle_in_transaction_session_timeout": "5min",
}


class Store:
    """What every use case is handed: a pool of connections, a cache and the settings.

    A store `for_requests` never waits long for a lock or for another thread: see `errors.Busy`.
    """

    def __init__(self, settings: Settings, *, for_requests: bool = False) -> None:
        self.settings = settings
        self.cache = Cache(
            settings.model_cache_bytes, REQUEST_LOCK_SECONDS if for_requests else None
        )
        self.memory = MemoryBudget(settings.request_memory_bytes)
        self.conninfo = _conninfo(settings, REQUEST_LOCK_SECONDS if for_requests else 0)
        self.engine = sa.create_engine(
            "postgresql+psycopg://",
            creator=lambda: psycopg.connect(self.conninfo),
            pool_size=settings.database_connections,
            max_overflow=0,
            pool_timeout=10,
            pool_use_lifo=True,
            hide_parameters=True,
        )
        sa.event.listen(self.engine, "checkout", _refuse_if_stale)

    def transaction(self) -> AbstractContextManager[sa.Connection]:
        return self.engine.begin()

    @contextmanager
    def single_statement(self) -> Iterator[psycopg.Cursor[Any]]:
        """The driver's own cursor, on which a statement commits itself: one trip and not three."""
        with closing(self.engine.raw_connection()) as pooled:
            connection = cast(psycopg.Connection[Any], pooled.driver_connection)
            if "cursor" not in pooled.info:  # it keeps the adapters of its last statement
                pooled.info["cursor"] = connection.cursor()
            connection.autocommit = True
            try:
                yield pooled.info["cursor"]
            finally:
                if connection.broken:
                    pooled.invalidate()
                else:
                    connection.autocommit = False

    @contextmanager
    def frozen_view(self) -> Iterator[sa.Connection]:
        """A transaction in which every statement sees the same moment. It is for reading."""
        with self.engine.connect() as connection:
            connection.execution_options(isolation_level="REPEATABLE READ")
            with connection.begin():
                # It holds up no writer, and an export may pause for long between two reads.
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
                yield connection

    def close(self) -> None:
        self.engine.dispose()


def store_at(settings: Settings, url: str) -> Store:
    return Store(settings.model_copy(update={"database_url": SecretStr(url)}))


@contextmanager
def busy_on_locks() -> Iterator[None]:
    try:
        yield
    except OUTAGES as error:
        if isinstance(getattr(error, "orig", error), LockNotAvailable | DeadlockDetected):
            raise Busy(
                "An import or another long write holds what this request needs. Try again shortly.",
                LOCK_PATIENCE_SECONDS,
            ) from None
        raise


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


def _refuse_if_stale(connection: psycopg.Connection[Any], *_: object) -> None:
    """An idle connection has something to read only if it was closed. A ping would cost a trip."""
    poller = select.poll()
    poller.register(connection, select.POLLIN)
    if poller.poll(0):
        raise sa.exc.DisconnectionError


def _conninfo(settings: Settings, lock_seconds: float) -> str:
    assert settings.database_url is not None, "start or find the embedded Postgres first"
    given = _parse(settings.database_url.get_secret_value())
    required = {"search_path": SCHEMA, "timezone": "UTC", "lock_timeout": round(lock_seconds * 1e3)}
    # Of two values the later counts.
    options = [*_flags(SERVER_DEFAULTS), str(given.get("options", "")), *_flags(required)]
    given["options"] = " ".join(options)
    return make_conninfo("", **CLIENT_DEFAULTS | given)


def _flags(values: Mapping[str, object]) -> list[str]:
    return [f"-c {name}={value}" for name, value in values.items()]


def _parse(url: str) -> dict[str, Any]:
    # The driver's messages would repeat the password, or what it took for the host or database.
    with suppress(psycopg.ProgrammingError, UnicodeError):
        if not MISPLACED_AT.match(url):
            return conninfo_to_dict(url)
    raise InvalidInput(
        "ALGORANK_DATABASE_URL is no Postgres URL. Write it as "
        "postgresql://user:password@host:5432/database. If the password holds a /, @ or %, "
        "leave it out and give it in PGPASSWORD."
    )
