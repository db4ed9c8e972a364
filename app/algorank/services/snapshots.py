"""A scenario's history at one revision. Models of the same revision share a stored one.

Most are stored as a patch to an earlier, whole one, so that storage grows with what was added.
"""

from dataclasses import dataclass
from functools import cached_property

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from algorank.core.history import History, Results
from algorank.core.storage import pack_results, unpack_results
from algorank.db import patches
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
        base_id, data = _smallest_form(connection, self.scenario_id, data)
        row = insert(snapshots).values(
            scenario_id=self.scenario_id, revision=self.revision, base_id=base_id, data=data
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
    query = sa.select(*snapshots.c["scenario_id", "revision", "base_id"], scenarios_table.c.metric)
    query = query.join_from(snapshots, scenarios_table).where(snapshots.c.id == snapshot_id)
    row = connection.execute(query).one()
    base = _packed(connection, row.base_id) if row.base_id else None
    results = unpack_results(_packed(connection, snapshot_id, base), row.metric)
    return Snapshot(row.scenario_id, row.revision, results)


def _smallest_form(
    connection: sa.Connection, scenario_id: int, packed: bytes
) -> tuple[int | None, bytes]:
    """Patches grow as the history moves on, so a new base is due once they outweigh it."""
    whole = patches.compress(packed)
    bases = sa.select(snapshots.c.id).where(
        snapshots.c.scenario_id == scenario_id, snapshots.c.base_id.is_(None)
    )
    latest = bases.order_by(snapshots.c.id.desc()).limit(1)
    if base_id := connection.scalar(latest.with_for_update(read=True, key_share=True)):
        patch = patches.compress(packed, _packed(connection, base_id))
        sizes = sa.func.sum(sa.func.octet_length(snapshots.c.data))
        earlier = connection.scalar(sa.select(sizes).where(snapshots.c.base_id == base_id)) or 0
        if len(patch) < len(whole) / 2 and earlier + len(patch) < len(whole):
            return base_id, patch
    return None, whole


def _packed(connection: sa.Connection, snapshot_id: int, base: bytes | None = None) -> bytes:
    return patches.decompress(read_bytes(connection, snapshots.c.data, snapshot_id), base)


def _at(scenario_id: int, revision: int) -> sa.ColumnElement[bool]:
    return (snapshots.c.scenario_id == scenario_id) & (snapshots.c.revision == revision)
