"""A scenario's history at one revision. Models of the same revision share a stored one."""

from dataclasses import dataclass
from functools import cached_property

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from algorank.core.history import History, Results
from algorank.core.storage import pack_results, unpack_results
from algorank.db.store import MOST_VALUE_BYTES, Store, read_bytes
from algorank.db.tables import scenarios as scenarios_table
from algorank.db.tables import snapshots
from algorank.errors import LimitExceeded
from algorank.services import scenarios
from algorank.services.history_reader import HistoryReader


@dataclass(frozen=True)
class Snapshot:
    scenario_id: int
    revision: int
    results: Results

    @cached_property
    def history(self) -> History:
        return self.results.matrix()

    def save(self, connection: sa.Connection) -> int:
        # The lock keeps the clean-up away until a model refers to the row.
        stored = sa.select(snapshots.c.id).where(_at(self.scenario_id, self.revision))
        stored = stored.with_for_update(read=True, key_share=True)
        if (snapshot_id := connection.scalar(stored)) is not None:
            return snapshot_id
        if len(data := pack_results(self.results)) > MOST_VALUE_BYTES:
            raise LimitExceeded(
                f"The history's {len(self.results):,} results take more than 1 GB. Delete some "
                "folds or repetitions, or split the scenario."
            )
        row = insert(snapshots).values(
            scenario_id=self.scenario_id, revision=self.revision, data=data
        )
        connection.execute(row.on_conflict_do_nothing())
        return connection.execute(stored).scalar_one()


def current_snapshot(store: Store, scenario: str) -> Snapshot:
    with store.frozen_view() as connection:
        row = scenarios.find(connection, scenario)
        stored = connection.scalar(sa.select(snapshots.c.id).where(_at(row.id, row.revision)))
        if stored is not None:
            return stored_snapshot(connection, stored)
        return Snapshot(row.id, row.revision, HistoryReader(connection, row).history())


def stored_snapshot(connection: sa.Connection, snapshot_id: int) -> Snapshot:
    query = sa.select(*snapshots.c["scenario_id", "revision"], scenarios_table.c.metric)
    query = query.join_from(snapshots, scenarios_table).where(snapshots.c.id == snapshot_id)
    row = connection.execute(query).one()
    results = unpack_results(read_bytes(connection, snapshots.c.data, snapshot_id), row.metric)
    return Snapshot(row.scenario_id, row.revision, results)


def _at(scenario_id: int, revision: int) -> sa.ColumnElement[bool]:
    return (snapshots.c.scenario_id == scenario_id) & (snapshots.c.revision == revision)
