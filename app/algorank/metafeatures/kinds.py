"""The names in pipelines that release 0.1.0 saved. Loading one turns them into today's `Schema`."""

from collections.abc import Callable
from typing import Any

from algorank.tabular import columns, schema


class Column:
    name: str
    kind: columns.Kind
    day_first: bool | None  # None was read month first


class Schema:
    columns: tuple[Column, ...]

    @property
    def read(self) -> Callable[[Any], Any]:
        """The pickle asks for this, as the function of its first step."""
        return schema.Schema.from_columns(
            columns.Column(old.name, old.kind, day_first=bool(old.day_first))
            for old in self.columns
        ).transform
