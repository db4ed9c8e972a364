"""Renaming datasets and algorithms, merging them, and retiring algorithms."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, cast
from uuid import uuid4

import sqlalchemy as sa

from algorank.contract.history import AlgorithmEdit, Curated, DatasetEdit, Result
from algorank.db import bulk
from algorank.db.store import Store
from algorank.db.tables import algorithms, datasets, results, sessions
from algorank.errors import Conflict, InvalidInput, NotFound, quote_names
from algorank.services.editor import Editor, editing
from algorank.services.named_rows import NAMED_RESULTS, measured, named
from algorank.services.paging import Row

CONFLICTS_LISTED = 20
_MEASURED = ("score", "runtime", "status", "metrics")


def edit_datasets(store: Store, scenario: str, edits: Sequence[DatasetEdit]) -> Curated:
    with editing(store, scenario) as editor:
        curator = _Curator(editor, datasets, "dataset", [edit.name for edit in edits])
        new_names = {edit.name: edit.new_name for edit in edits}
        curator.rename(new_names)
        if new_names:
            published = sessions.update().values(
                published_as=sa.case(new_names, value=sessions.c.published_as)
            )
            its_own = sessions.c.scenario_id == editor.scenario.id
            editor.connection.execute(
                published.where(its_own, sessions.c.published_as.in_(new_names))
            )
        return curator.conclude()


def edit_algorithms(store: Store, scenario: str, edits: Sequence[AlgorithmEdit]) -> Curated:
    with editing(store, scenario) as editor:
        curator = _Curator(editor, algorithms, "algorithm", [edit.name for edit in edits])
        curator.rename({edit.name: edit.new_name for edit in edits if edit.new_name})
        for edit in edits:
            if edit.retired is not None:
                curator.retire(edit.new_name or edit.name, edit.retired)
        return curator.conclude()


class _Curator:
    def __init__(self, editor: Editor, table: sa.Table, noun: str, names: Sequence[str]) -> None:
        self._editor, self._connection = editor, editor.connection
        self._table, self._noun = table, noun
        self._reference = f"{noun}_id"
        self._counts: Counter[str] = Counter()
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise InvalidInput(f"{noun}s: {quote_names(repeated)} is listed twice. List it once.")
        self._rows = self._find(names)
        if unknown := [name for name in names if name not in self._rows]:
            raise NotFound(
                f"{editor.scenario.name} has no {noun} {quote_names(unknown)}. "
                f"GET /v1/scenarios/{editor.scenario.name}/{noun}s lists them."
            )

    def rename(self, new_names: Mapping[str, str]) -> None:
        """All at once, so that two names can be swapped. A name that is taken means a merge."""
        moves = [(self._rows[old], new) for old, new in new_names.items() if old != new]
        for row, _ in moves:
            self._update(row, name=uuid4().hex)
        for row, new_name in moves:
            former = [*(row.former_names or []), [row.name, self._editor.revision]]
            if target := self._find([new_name]).get(new_name):
                self._move_results(row, target)
                self._editor.delete(self._table, self._table.c.id == row.id)
                former = [*(target.former_names or []), *former]
                self._update(target, former_names=former, **self._inherited(row, target))
                self._counts["merged"] += 1
            else:
                self._update(row, name=new_name, former_names=former)
                self._counts["renamed"] += 1

    def retire(self, name: str, retired: bool) -> None:
        if (row := self._find([name])[name]).retired != retired:
            self._update(row, retired=retired)
            self._counts["retired" if retired else "reinstated"] += 1

    def conclude(self) -> Curated:
        if self._counts:
            self._editor.outdate_models()
        return Curated(**self._counts, revision=self._editor.conclude())

    def _find(self, names: Sequence[str]) -> dict[str, Row]:
        query = self._table.select().where(named(self._table, self._editor.scenario.id, names))
        return {row.name: row for row in self._connection.execute(query)}

    def _update(self, row: Row, **fields: Any) -> None:
        self._connection.execute(self._table.update().where(self._table.c.id == row.id), fields)

    def _inherited(self, source: Row, target: Row) -> dict[str, Any]:
        """The target's description stands. The source's fills what it leaves empty."""
        fields = {
            name: value
            for name, value in source._asdict().items()
            if name != "former_names"
            and value not in (None, {})
            and getattr(target, name) in (None, {})
        }
        if self._table is datasets:
            known = {k: v for k, v in target.metafeatures.items() if v is not None}
            if (both := target.metafeatures | source.metafeatures | known) != target.metafeatures:
                fields["metafeatures"] = both
        return fields | {"revision": self._editor.revision} if fields else {}

    def _move_results(self, source: Row, target: Row) -> None:
        """A result that both have, with the same values, is kept once."""
        other = cast(sa.Alias, results.alias("other"))
        same_key = sa.and_(
            results.c[self._reference] == source.id,
            other.c[self._reference] == target.id,
            *(c == other.c[c.name] for c in results.primary_key if c.name != self._reference),
        )
        stamp = {"revision": self._editor.revision}
        with bulk.hash_joins(self._connection):
            self._require_no_conflict(source, target, other, same_key)
            kept = {"note": sa.func.coalesce(other.c.note, results.c.note)}
            self._connection.execute(sa.update(other).where(same_key).values(stamp | kept))
            self._editor.delete(results, same_key)
        moved = results.update().where(results.c[self._reference] == source.id)
        self._connection.execute(moved.values({self._reference: target.id} | stamp))

    def _require_no_conflict(
        self, source: Row, target: Row, other: sa.FromClause, same_key: sa.ColumnElement[bool]
    ) -> None:
        differs = sa.tuple_(*results.c[_MEASURED]).is_distinct_from(sa.tuple_(*other.c[_MEASURED]))
        query = (
            NAMED_RESULTS.join(other, same_key)
            .add_columns(*(other.c[name].label(f"other_{name}") for name in _MEASURED))
            .add_columns(sa.func.count().over().label("total"))
            .where(differs)
            .order_by(*results.primary_key)
        )
        if conflicts := self._connection.execute(query.limit(CONFLICTS_LISTED)).all():
            rest = conflicts[0].total - len(conflicts)
            listed = "; ".join(_conflict(row, {self._noun: source.name}) for row in conflicts)
            raise Conflict(
                f"The {self._noun}s {source.name!r} and {target.name!r} cannot be merged, since "
                f"their results differ: {listed}"
                f"{f'; and {rest:,} more' if rest else ''}. Delete or correct one of each pair."
            )


def _conflict(row: Row, true_name: dict[str, str]) -> str:
    ours = Result(**row._asdict() | true_name)  # the row has the one that it waits under
    return f"{ours.place}: {ours.differences(measured(row, 'other_'), 'against')}"
