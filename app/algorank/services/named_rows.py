"""A scenario's datasets, or its algorithms, during one write."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY

from algorank.contract.history import Changes, Measured
from algorank.core.arrays import Ints
from algorank.db.tables import WHOLE, algorithms, datasets, results
from algorank.records import typed_text
from algorank.services.paging import Row

NAMED_RESULTS = sa.select(
    datasets.c.name.label("dataset"),
    algorithms.c.name.label("algorithm"),
    *results.c["score", "runtime", "status", "repetition", "note"],
    sa.func.coalesce(results.c.metrics, sa.func.jsonb_build_object()).label("metrics"),
    sa.func.nullif(results.c.fold, WHOLE).label("fold"),
    sa.func.nullif(results.c.sample_size, WHOLE).label("sample_size"),
).select_from(results.join(datasets).join(algorithms, algorithms.c.id == results.c.algorithm_id))


def measured(row: Row, prefix: str) -> Measured:
    """From the columns of `results`, which the row has under this prefix."""
    values = {name: getattr(row, prefix + name) for name in Measured.model_fields}
    return Measured(**values | {"metrics": values["metrics"] or {}})


def named(table: sa.Table, scenario_id: int, names: Iterable[str]) -> sa.ColumnElement[bool]:
    """Picks rows by name in the way that their index needs."""
    digests = sa.select(sa.func.md5(sa.func.unnest(sa.literal(list(names), ARRAY(sa.Text)))))
    return (table.c.scenario_id == scenario_id) & sa.func.md5(table.c.name).in_(digests)


class NamedRows:
    """Needs the scenario's lock. What it writes belongs to `revision`."""

    def __init__(
        self, connection: sa.Connection, table: sa.Table, scenario_id: int, revision: int
    ) -> None:
        self._connection, self._table, self._scenario_id = connection, table, scenario_id
        self._revision = revision
        self.before: dict[int, dict[str, Any]] = {}  # by id, the fields that `describe` changed
        self._ids: dict[str, int] = {}
        self.added: set[str] = set()

    @property
    def changes(self) -> Changes:
        added, replaced = len(self.added), len(self.before)
        return Changes(added=added, replaced=replaced, unchanged=len(self._ids) - added - replaced)

    def earlier_names(self) -> set[str]:
        query = sa.select(self._table.c.name).where(self._table.c.scenario_id == self._scenario_id)
        return set(self._connection.scalars(query)) - self.added

    def find(self, name: str) -> Row | None:
        query = self._table.select().where(named(self._table, self._scenario_id, [name]))
        return self._connection.execute(query).first()

    def renamed_since(self, revision: int) -> dict[str, str]:
        """Today's name for each that was in use at that revision, or later, and was changed."""
        columns = self._table.c
        query = sa.select(columns.name, columns.former_names).where(
            columns.scenario_id == self._scenario_id, columns.former_names.is_not(None)
        )
        changes = [
            (changed_at, old, name)
            for name, former_names in self._connection.execute(query)
            for old, changed_at in former_names
            if changed_at > revision
        ]
        return {old: name for _, old, name in sorted(changes, reverse=True)}

    def ids(self, names: pd.Series) -> Ints:
        """Unknown names are created."""
        codes, distinct = pd.factorize(names)
        self._meet(distinct)
        return np.array([self._ids[name] for name in distinct], dtype=np.int64)[codes]

    def describe(self, descriptions: Iterable[Mapping[str, Any]]) -> None:
        """Each has a name and the fields to set. Metafeatures merge with the stored ones."""
        descriptions = list(descriptions)
        names = [description["name"] for description in descriptions]
        self._meet(names)
        query = self._table.select().where(named(self._table, self._scenario_id, names))
        stored = {row.name: row._asdict() for row in self._connection.execute(query)}
        wanted = dict(stored)
        for name, fields in zip(names, descriptions, strict=True):
            if "metafeatures" in fields:
                fields = {
                    **fields,
                    "metafeatures": wanted[name]["metafeatures"] | fields["metafeatures"],
                }
            wanted[name] = wanted[name] | dict(fields)

        changed = [
            row for name, row in wanted.items() if typed_text(row) != typed_text(stored[name])
        ]
        for row in changed:
            row["revision"] = self._revision
            if (name := row["name"]) not in self.added:
                old = {k: v for k, v in stored[name].items() if typed_text(v) != typed_text(row[k])}
                self.before[row["id"]] = old | self.before.get(row["id"], {})
        if changed:
            update = self._table.update().where(self._table.c.id == sa.bindparam("row_id"))
            self._connection.execute(update, [_assignments(**row) for row in changed])

    def _meet(self, names: Iterable[str]) -> None:
        table = self._table
        if not (unmet := [name for name in dict.fromkeys(names) if name not in self._ids]):
            return
        known = sa.select(table.c.name, table.c.id).where(named(table, self._scenario_id, unmet))
        self._ids.update(self._connection.execute(known).all())
        if new := [name for name in unmet if name not in self._ids]:
            rows = sa.select(
                sa.literal(self._scenario_id),
                sa.literal(self._revision),
                sa.func.unnest(sa.literal(new, ARRAY(sa.Text))),
            )
            insert = table.insert().from_select(["scenario_id", "revision", "name"], rows)
            created = self._connection.execute(insert.returning(table.c.name, table.c.id))
            self._ids.update(created.all())
            self.added.update(new)


def _assignments(id: int, scenario_id: int, name: str, **fields: Any) -> dict[str, Any]:
    return {"row_id": id, **fields}
