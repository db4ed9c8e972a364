"""Lists in pages. A cursor is the key of the last row, so rows that come or go shift nothing."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

import sqlalchemy as sa

from algorank.contract.common import Page
from algorank.errors import InvalidInput

ItemT = TypeVar("ItemT")
Row = sa.Row[*tuple[Any, ...]]


@dataclass(frozen=True)
class Window:
    limit: int = 100
    cursor: str | None = None

    def after(self, length: int) -> list[int] | None:
        if self.cursor is None:
            return None
        parts = self.cursor.split(".")
        if len(parts) != length or not all(re.fullmatch(r"-?[0-9]{1,18}", part) for part in parts):
            raise InvalidInput("cursor: pass the next_cursor of this list's previous page.")
        return [int(part) for part in parts]


def fetch_page(
    connection: sa.Connection,
    query: sa.Select[*tuple[Any, ...]],
    key: Sequence[sa.ColumnElement[int]],
    window: Window,
    item: Callable[[Row], ItemT],
    *,
    newest_first: bool = False,
) -> Page[ItemT]:
    if (after := window.after(len(key))) is not None:
        last = sa.tuple_(*(sa.literal(part, sa.BigInteger) for part in after))
        query = query.where(sa.tuple_(*key) < last if newest_first else sa.tuple_(*key) > last)
    query = query.add_columns(sa.func.concat_ws(".", *key).label("cursor"))
    query = query.order_by(*(column.desc() if newest_first else column for column in key))
    rows = connection.execute(query.limit(window.limit + 1)).all()
    return Page(
        items=[item(row) for row in rows[: window.limit]],
        next_cursor=rows[window.limit - 1].cursor if len(rows) > window.limit else None,
    )


def between(
    time: sa.ColumnElement[datetime], since: datetime | None, until: datetime | None
) -> list[sa.ColumnElement[bool]]:
    """The conditions of a list's filter. Both ends are included."""
    return [*([time >= since] if since else []), *([time <= until] if until else [])]


def slice_page(items: Sequence[ItemT], window: Window) -> Page[ItemT]:
    (start,) = window.after(1) or [0]
    end = max(start, 0) + window.limit
    return Page(items=list(items[start:end]), next_cursor=str(end) if end < len(items) else None)
