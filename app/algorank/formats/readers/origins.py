"""Whose data each dataset of a table is, and of when."""

import re
from collections.abc import Callable
from datetime import datetime

import numpy as np
import pandas as pd

from algorank.core.times import time_text, to_time
from algorank.errors import InvalidInput, quote_names
from algorank.formats.readers.headers import key, suits
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.rows import Rows
from algorank.formats.tables.cells import find_numbers, read_names
from algorank.formats.tables.dates import Times, holds_times
from algorank.formats.tables.table import Table

_GROUP = re.compile(r"(group|customer|client|tenant|entity)(name|id)?")
_PERIOD = re.compile(
    r"time|(data|dataset|snapshot)(time|date|month)|period|(year)?month|week|quarter|asof(date)?"
)
_DAY = re.compile(r"date|day|datetime|timestamp")  # beside a result, that may be when it was run


def origin_columns(table: Table) -> list[str]:
    """Those that may hold a group or a time, by their names and cells."""
    return [*_groups(table, table.named), *_dated(table, _called(table.named, _PERIOD, _DAY))]


class Origins:
    """Finds a table's columns of dataset, group and time, and describes its datasets by them.

    Where no column names the datasets, each group and time make one. `find_dataset` is asked
    otherwise. A column that no option names counts only if it keeps one value within datasets.
    """

    def __init__(
        self,
        roles: Roles,
        find_dataset: Callable[[], str | None],
        *,
        guesses: bool = True,
        lists_datasets: bool = False,
    ) -> None:
        """With `lists_datasets` a row is a dataset, and replaces an earlier one of its name."""
        self._roles, self._table, self._source = roles, roles.table, roles.source
        self._options, self._lists_datasets = roles.source.options, lists_datasets
        self._met: dict[tuple[str, str], object] = {}  # by field and dataset
        group, time = roles.stated("group"), roles.stated("time")
        self.name_datasets = guesses and self._take_as_names(group, time)
        self.dataset = None if self.name_datasets else find_dataset()
        if not self.name_datasets:
            self._group = group or (self._take("group", self._likely_group()) if guesses else None)
            has_days = bool(self._group or self._options.group) or lists_datasets
            self._time = time or (
                self._take("time", self._likely_time(has_days)) if guesses else None
            )
        self._times = self._time and Times(self._table, self._time, self._options.date_order)

    @property
    def key(self) -> str | None:
        """The column in which a row may call itself a mean."""
        return self._group if self.name_datasets else self.dataset

    @property
    def further_keys(self) -> list[str]:
        return [self._time] if self.name_datasets and self._time else []

    def datasets(self, rows: Rows) -> pd.Series:
        """Each row's, which is described on the way."""
        if not self.name_datasets:
            return self.describe(rows, rows.datasets(self.dataset))
        groups = rows.names(self._group, "group") if self._group else self._options.group
        times = self._times.read(rows.cells) if self._times else to_time(self._options.time)
        both = pd.DataFrame({"group": groups, "time": times}, rows.cells.index, dtype=object)
        problem = "the time is missing. Fill it in or delete the row."
        self._table.refuse(both["time"].rename(self._time), both["time"].isna(), problem)
        codes, pairs = pd.factorize(pd.Series(list(both.itertuples(index=False, name=None))))
        names = [self._source.checked(f"{group} {time_text(time)}") for group, time in pairs]
        return self.describe(rows, pd.Series(pd.Categorical.from_codes(codes, names), both.index))

    def describe(self, rows: Rows, datasets: pd.Series) -> pd.Series:
        """Returns `datasets`, which has each row's."""
        if self._group:
            groups = rows.texts(self._group)
            known = list(map(self._source.checked, groups.cat.categories))
            self._source.note_spellings("group", () if self._source.exported else known)
            self._set("group", rows.cells[self._group], datasets, groups)
        if self._times:
            self._set("time", rows.cells[self._time], datasets, self._times.read(rows.cells))
        return datasets

    def _set(self, field: str, cells: pd.Series, datasets: pd.Series, values: pd.Series) -> None:
        pairs = pd.DataFrame({"dataset": datasets, "value": values}).reset_index(drop=True).dropna()
        distinct = pairs.drop_duplicates(keep="last" if self._lists_datasets else "first")
        for position, dataset, value in distinct.itertuples():
            if self._met.setdefault((field, dataset), value) != value and not self._lists_datasets:
                shown = time_text(value) if isinstance(value, datetime) else value
                raise InvalidInput(
                    f"{self._table.place(cells, position)}: an earlier row gives {dataset!r} "
                    f"another {field} than {shown!r}. Correct one of them.{self._way_to_split()}"
                )
            self._source.describe_dataset(dataset, **{field: value})

    def _way_to_split(self) -> str:
        if not (self.dataset and self._time):
            return ""
        return (
            f" To make a dataset of each {self.dataset!r} and {self._time!r}, set group_column to "
            "the first and time_column to the second."
        )

    def _take_as_names(self, group: str | None, time: str | None) -> bool:
        roles, options = self._roles, self._options
        is_named = any(suits(c, "dataset") or key(c) == "name" for c in roles.free)
        if is_named or options.dataset or options.dataset_column:
            return False
        time = time or self._dated_column(_PERIOD)
        groups = [group] if group else _groups(self._table, roles.free)
        if groups and not (time or options.time) and (day := self._dated_column(_DAY)):
            time = day if self._table.head.groupby(groups)[day].nunique().max() > 1 else None
        group = self._only("group", groups) if time or options.time else None
        if not ((group or options.group) and (time or options.time)):
            return False
        self._group, self._time = self._take("group", group), self._take("time", time)
        self._source.understood["dataset"] = "one for each group and time"
        return True

    def _likely_group(self) -> str | None:
        if self._lists_datasets and (column := self._roles.called("group")):
            return column
        likely = list(filter(self._is_of_datasets, _groups(self._table, self._roles.free)))
        return self._only("group", likely)

    def _likely_time(self, has_days: bool) -> str | None:
        """A period that varies within datasets is taken too, and refused with its remedy."""
        if column := self._dated_column(_PERIOD):
            return column
        column = self._dated_column(_DAY) if has_days else None
        return column if column and self._is_of_datasets(column) else None

    def _dated_column(self, names: re.Pattern[str]) -> str | None:
        return self._only("time", _dated(self._table, _called(self._roles.free, names)))

    def _only(self, role: str, columns: list[str]) -> str | None:
        columns = [column for column in columns if key(column) == role] or columns
        if len(columns) > 1:
            raise InvalidInput(
                f"{self._table.name}: it is not clear which column is the {role}. "
                f"Set {role}_column to one of {quote_names(columns)}."
            )
        return next(iter(columns), None)

    def _is_of_datasets(self, column: str) -> bool:
        """Whether most datasets keep one value. The others then hold slips."""
        if self._lists_datasets:
            return True
        values = read_names(self._table, self._table.head[column])
        datasets = self._table.head[self.dataset] if self.dataset else [0] * len(values)
        return bool((values.groupby(datasets).nunique() > 1).mean() < 0.5)

    def _take(self, role: str, column: str | None) -> str | None:
        return column and self._roles.take(role, column)


def _called(columns: list[str], *names: re.Pattern[str]) -> list[str]:
    return [column for column in columns if any(each.fullmatch(key(column)) for each in names)]


def _groups(table: Table, columns: list[str]) -> list[str]:
    """A column of fractions is of scores or metafeatures, whatever it is called."""
    numbers = {c: find_numbers(table, table.head[c])[0] for c in _called(columns, _GROUP)}
    return [column for column, each in numbers.items() if not (np.floor(each) < each).any()]


def _dated(table: Table, columns: list[str]) -> list[str]:
    return [column for column in columns if holds_times(table, column)]
