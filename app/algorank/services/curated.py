"""What curation has done to a scenario's algorithms since a model's snapshot was taken."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import sqlalchemy as sa

from algorank.db.tables import algorithms
from algorank.services.named_rows import NamedRows


@dataclass(frozen=True)
class Curated:
    renamed: Mapping[str, str] = field(default_factory=dict)  # today's names, by the snapshot's
    retired: frozenset[str] = frozenset()  # by the snapshot's names


def curated_since(connection: sa.Connection, scenario_id: int, revision: int) -> Curated:
    renamed = NamedRows(connection, algorithms, scenario_id, revision).renamed_since(revision)
    query = sa.select(algorithms.c.name).where(
        algorithms.c.scenario_id == scenario_id, algorithms.c.retired
    )
    today = set(connection.scalars(query))
    formerly = (old for old, name in renamed.items() if name in today)
    return Curated(renamed, frozenset(today - renamed.keys()).union(formerly))
