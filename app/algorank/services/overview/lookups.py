"""Small questions about a scenario, which its forms depend on."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import sqlalchemy as sa

from algorank.db.store import Store
from algorank.db.tables import algorithms, datasets
from algorank.services import scenarios
from algorank.services.named_rows import named

Kind = Literal["algorithms", "datasets"]


@dataclass(frozen=True)
class Named:
    """What a page can change of an algorithm or a dataset."""

    name: str
    retired: bool = False
    group: str | None = None
    time: datetime | None = None


def find_named(store: Store, scenario: str, kind: Kind, name: str) -> Named | None:
    table = algorithms if kind == "algorithms" else datasets
    own = table.c["name", "retired"] if kind == "algorithms" else table.c["name", "group", "time"]
    with store.transaction() as connection:
        query = sa.select(*own).where(named(table, scenarios.find(connection, scenario).id, [name]))
        row = connection.execute(query).first()
    return Named(**row._asdict()) if row else None


def has_periods(store: Store, scenario: str) -> bool:
    """Whether its datasets are of two or more times."""
    with store.transaction() as connection:
        differ = sa.select(sa.func.min(datasets.c.time) < sa.func.max(datasets.c.time))
        own = datasets.c.scenario_id == scenarios.find(connection, scenario).id
        return bool(connection.scalar(differ.where(own)))
