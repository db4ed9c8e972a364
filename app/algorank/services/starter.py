"""The history that ships with the package."""

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from algorank.core.shipped import shipped_model
from algorank.db.store import Store
from algorank.db.tables import jobs, loaded_starters, scenarios
from algorank.formats.options import ImportOptions
from algorank.records import Task
from algorank.services.history_reader import HistoryReader
from algorank.services.imports import import_path
from algorank.services.models import save_ready_model
from algorank.services.scenarios import find
from algorank.services.snapshots import Snapshot
from algorank.starter import STARTERS, starter_for


def load_starters(store: Store) -> None:
    """Each edition is loaded once in a store's life, and never over a scenario that is there.

    It goes beside an earlier edition, whose sessions go on. One who deleted that wants neither.
    """
    for starter in STARTERS.values():
        with store.transaction() as connection:
            if not _is_first_time(connection, starter.edition_name):
                continue
            is_upgrade = not _is_first_time(connection, starter.name)
            name = starter.edition_name if is_upgrade else starter.name
            is_wanted = not is_upgrade or _exists(connection, starter.name)
            if is_wanted and not _exists(connection, name):
                import_path(store, connection, name, starter.folder, ImportOptions())
                _adopt_shipped_model(connection, name)


def newest_starter(store: Store, task: Task) -> str:
    """The scenario to use where none is named."""
    starter = starter_for(task)
    with store.transaction() as connection:
        return starter.edition_name if _exists(connection, starter.edition_name) else starter.name


def _is_first_time(connection: sa.Connection, name: str) -> bool:
    mark = insert(loaded_starters).values(name=name).on_conflict_do_nothing()
    return connection.scalar(mark.returning(loaded_starters.c.name)) is not None


def _exists(connection: sa.Connection, name: str) -> bool:
    return connection.scalar(sa.select(scenarios.c.id).where(scenarios.c.name == name)) is not None


def _adopt_shipped_model(connection: sa.Connection, name: str) -> None:
    """It stands for the fit that the import queued, so the first answer is already `auto`'s."""
    row = find(connection, name)
    snapshot = Snapshot(row.id, row.revision, HistoryReader(connection, row).history())
    if model := shipped_model(snapshot.history):
        refit = sa.select(jobs.c.id).where(jobs.c.scenario == name, jobs.c.kind == "refit")
        save_ready_model(connection, connection.execute(refit).scalar_one(), snapshot, model)
