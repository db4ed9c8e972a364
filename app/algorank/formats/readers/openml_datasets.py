"""Names OpenML's datasets, so that tasks stay apart and qualities join them, in any order.

A dataset's group records its id at OpenML, and the task that its plain name stands for. Further
tasks have their id in their name, as in `iris [task 1939]`.
"""

import re
from collections import defaultdict

import pandas as pd

from algorank.errors import InvalidInput, quote_names
from algorank.formats.readers.descriptions import (
    describe_metafeatures,
    read_matrix,
    read_metafeatures,
)
from algorank.formats.readers.headers import has_columns, key
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.rows import Rows
from algorank.formats.source import Source
from algorank.formats.tables.cells import holds_numbers
from algorank.formats.tables.table import Table
from algorank.records import Dataset

_GROUP = re.compile(r"OpenML data (\S+?)(?:, task (\S+))?")
_TASK_IN_NAME = re.compile(r"(?s).* \[task (\S+)\]")
_NOT_QUALITIES = {"did", "version", "uploader", "fileid"}


def is_dataset_list(table: Table) -> bool:
    return has_columns(table, "did", "name") and not has_columns(table, "value")


class _Known:
    """The scenario's datasets, and those that the import has described so far."""

    def __init__(self, source: Source) -> None:
        self.by_name = {each.name: each for each in [*source.stored_datasets(), *source.datasets]}
        self.by_id: defaultdict[str, list[Dataset]] = defaultdict(list)
        for dataset in self.by_name.values():
            if match := _GROUP.fullmatch(dataset.group or ""):
                self.by_id[match[1]].append(dataset)

    def is_free(self, name: str) -> bool:
        return name not in self.by_name or not _GROUP.fullmatch(self.by_name[name].group or "")

    def group_for(self, name: str, group: str) -> str:
        """A group that the user gave stays."""
        own = self.by_name[name].group if name in self.by_name else None
        return own if own and not _GROUP.fullmatch(own) else group


def name_tasks(rows: Rows, roles: Roles) -> pd.Series:
    """Tasks of one dataset differ in their target or their splits, so each is a dataset here."""
    source = rows.source
    column = roles.dataset(default="data_name" if roles.called("data_name") else "data_id")
    names, data_id = rows.datasets(column), roles.called("data_id")
    if column is None or data_id is None or (source.options.dataset_column and column != data_id):
        return names
    task_id = roles.called("task_id")
    tasks = pd.DataFrame(
        {
            "name": names,
            "data": rows.names(data_id, "data_id"),
            "task": rows.names(task_id, "task_id") if task_id else "",
        }
    ).astype("str")
    known = _Known(source)
    versions = tasks[~tasks["data"].isin(list(known.by_id))].groupby("name")["data"].nunique()
    if len(shared := versions.index[versions > 1]):
        raise InvalidInput(
            f"{rows.table.name} has several datasets called {quote_names(shared)}. Set "
            f"dataset_column to {data_id!r} to keep them apart, or to {column!r} to merge them."
        )
    distinct = sorted({*tasks.itertuples(index=False, name=None)}, key=lambda t: (len(t[2]), t[2]))
    named = {each: _name_task(source, known, *each) for each in distinct}
    return pd.Series([*map(named.get, tasks.itertuples(index=False, name=None))], names.index)


def _name_task(source: Source, known: _Known, name: str, data: str, task: str) -> str:
    relatives = known.by_id[data]
    for dataset in relatives:
        if not task or _task_of(dataset) == task:
            return dataset.name
    group = f"OpenML data {data}" + f", task {task}" * bool(task)
    if unused := [dataset for dataset in relatives if _task_of(dataset) is None]:
        name = unused[0].name  # so far it has only qualities
        relatives.remove(unused[0])
    elif relatives:
        name, group = f"{name} [task {task}]", relatives[0].group or group
        source.describe_dataset(name, metafeatures=relatives[0].metafeatures)
    elif not known.is_free(name):
        name = f"{name} [data {data}]"
    source.describe_dataset(name, group=known.group_for(name, group))
    qualities = known.by_name[name].metafeatures if name in known.by_name else {}
    known.by_name[name] = Dataset(name, source.dataset(name).metafeatures or qualities, group=group)
    relatives.append(known.by_name[name])
    return name


def _task_of(dataset: Dataset) -> str | None:
    if match := _TASK_IN_NAME.fullmatch(dataset.name):
        return match[1]
    return match[2] if (match := _GROUP.fullmatch(dataset.group or "")) else None


def read_dataset_list(table: Table, source: Source) -> None:
    """`list_datasets()`: a row of qualities for each dataset."""
    if source.options.dataset or source.options.dataset_column:
        read_metafeatures(table, source)
        return
    roles, rows = Roles(table, source), Rows(table, source, table.whole())
    source.add(table)
    ids = rows.names(roles.take("dataset", roles.require("did")), "did").astype("str")
    names = rows.names(roles.require("name"), "name").astype("str")
    columns = [c for c in roles.free if key(c) not in _NOT_QUALITIES and holds_numbers(table, c)]
    source.understood["metafeatures"] = quote_names(columns)

    known, is_shared = _Known(source), names.duplicated(keep=False)
    positions, labels = [], []
    for position, (data, name, shared) in enumerate(zip(ids, names, is_shared, strict=True)):
        own = [dataset.name for dataset in known.by_id[data]]
        if not own and data in known.by_name:
            own = [data]
        elif not own:
            own = [name if known.is_free(name) and not shared else f"{name} [data {data}]"]
            source.describe_dataset(own[0], group=known.group_for(own[0], f"OpenML data {data}"))
        positions += [position] * len(own)
        labels += own
    describe_metafeatures(source, read_matrix(rows, columns).iloc[positions].set_axis(labels))
