"""The history that ships with the package."""

from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from algorank.db.store import Store
from algorank.db.tables import loaded_starters, scenarios
from algorank.formats.options import ImportOptions
from algorank.services.imports import import_path

STARTERS = Path(__file__).parents[1] / "starter"


def load_starters(store: Store) -> None:
    """Each is loaded once in a store's life, and never into a scenario that the user made."""
    for folder in sorted(STARTERS.glob("starter-*")):
        with store.transaction() as connection:
            mark = insert(loaded_starters).values(name=folder.name).on_conflict_do_nothing()
            taken = sa.select(scenarios.c.id).where(scenarios.c.name == folder.name)
            is_first_time = connection.scalar(mark.returning(loaded_starters.c.name))
            if is_first_time and not connection.scalar(taken):
                import_path(store, connection, folder.name, folder, ImportOptions())
