"""Finds the database that the settings mean: the user's own, or the embedded one."""

import contextlib
from collections.abc import Iterator

from algorank.db.disk import disk_fault
from algorank.db.embedded import EmbeddedPostgres, running_url
from algorank.db.store import OUTAGES, Store, store_at
from algorank.errors import Unavailable
from algorank.settings import Settings


@contextlib.contextmanager
def owned_store(settings: Settings) -> Iterator[tuple[Store, EmbeddedPostgres | None]]:
    """Starts the embedded Postgres unless the settings name a database."""
    with contextlib.ExitStack() as stack:
        if settings.database_url is None:
            postgres = stack.enter_context(EmbeddedPostgres(settings.data_dir))
            store = store_at(settings, postgres.url)
        else:
            postgres, store = None, Store(settings)
        yield stack.enter_context(_explained(store)), postgres


@contextlib.contextmanager
def shared_store(settings: Settings, *, may_start: bool) -> Iterator[Store]:
    """Joins the embedded Postgres of a server that is running."""
    url = None if settings.database_url else running_url(settings.data_dir.expanduser())
    if url:
        with _explained(store_at(settings, url)) as store:
            yield store
    elif settings.database_url or may_start:
        with owned_store(settings) as (store, _):
            yield store
    else:
        raise Unavailable(
            f"No server is running in {settings.data_dir}. Set ALGORANK_DATABASE_URL to the "
            "database of your API, or start `algorank serve` first."
        )


@contextlib.contextmanager
def _explained(store: Store) -> Iterator[Store]:
    try:
        yield store
    except Exception as error:
        if fault := disk_fault(error):
            raise fault from None
        if not isinstance(error, OUTAGES):
            raise
        cause = getattr(error, "orig", error)
        raise Unavailable(
            f"The database does not answer. Check ALGORANK_DATABASE_URL.\n{cause}"
        ) from None
    finally:
        store.close()
