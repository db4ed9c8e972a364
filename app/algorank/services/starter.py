"""The history that ships with the package."""

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from algorank.core.model import Model
from algorank.db.store import Store
from algorank.db.tables import jobs, loaded_starters, scenarios
from algorank.formats.options import ImportOptions
from algorank.services.history_reader import HistoryReader
from algorank.services.imports import import_path
from algorank.services.models import save_ready_model
from algorank.services.scenarios import find
from algorank.services.snapshots import Snapshot
from algorank.starter import STARTERS, Starter


def load_starters(store: Store) -> None:
    """Each is loaded once in a store's life, and never into a scenario that the user made."""
    for name, starter in STARTERS.items():
        with store.transaction() as connection:
            mark = insert(loaded_starters).values(name=name).on_conflict_do_nothing()
            taken = sa.select(scenarios.c.id).where(scenarios.c.name == name)
            is_first_time = connection.scalar(mark.returning(loaded_starters.c.name))
            if is_first_time and not connection.scalar(taken):
                import_path(store, connection, name, starter.folder, ImportOptions())
                _adopt_shipped_model(connection, starter)


def _adopt_shipped_model(connection: sa.Connection, starter: Starter) -> None:
    """It stands for the fit that the import queued, so the first answer is already `auto`'s."""
    row = find(connection, starter.name)
    snapshot = Snapshot(row.id, row.revision, HistoryReader(connection, row).history())
    if model := Model.load(snapshot.history, starter.fitted()):
        refit = sa.select(jobs.c.id).where(jobs.c.scenario == starter.name, jobs.c.kind == "refit")
        save_ready_model(connection, connection.execute(refit).scalar_one(), snapshot, model)
