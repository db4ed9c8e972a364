"""Tables that describe datasets or algorithms: metafeatures, folds, parameters and traits."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from algorank.errors import InvalidInput, quote_names
from algorank.formats.readers.json_cells import read_json_cells
from algorank.formats.readers.origins import Origins
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.rows import Rows
from algorank.formats.readers.summary_rows import SummaryRows
from algorank.formats.readers.vocabulary import is_row_number
from algorank.formats.source import Source
from algorank.formats.tables import cells as read
from algorank.formats.tables.table import Table
from algorank.records import Scalar
from algorank.tabular.numbers import parse_number


def find_key(roles: Roles, role: str) -> str | None:
    """The column that names each row: by its name, or else a first or only column of text."""
    table = roles.table
    if role == "dataset" and roles.source.options.dataset:
        return roles.dataset()
    if column := roles.find(role) or roles.find(role, default="name"):
        return column
    texts = [column for column in table.columns if not read.holds_numbers(table, column)]
    first = next((c for c in table.columns if not _numbers_rows(table, c)), table.columns[0])
    is_index = first not in table.named and not read.counts_rows(table, first)
    if first in texts or (not texts and is_index):
        return roles.take(role, first)
    if len(texts) == 1:
        return roles.take(role, texts[0])
    raise roles.unclear(role, texts or table.columns)


def _numbers_rows(table: Table, column: str) -> bool:
    if column in table.named:
        return is_row_number(column) and read.holds_numbers(table, column)
    return (
        read.counts_rows(table, column) or read.read_names(table, table.head[column]).isna().all()
    )


def read_metafeatures(table: Table, source: Source) -> None:
    roles = Roles(table, source)
    rows, names = _dataset_rows(roles, may_have_summaries=True)
    texts = [column for column in roles.free if _holds_text(table, column)]
    numbering = [c for c in roles.free if is_row_number(c) and read.counts_rows(table, c)]
    for columns, reason in [
        (texts, "which are not numbers"),
        (numbering, "which numbers the rows"),
    ]:
        if columns:
            source.leave_out(f"{table.name}: left out {quote_names(columns)}, {reason}.")
        roles.taken.update(columns)
    if repeated := set(table.repeated) & set(roles.free):
        raise InvalidInput(f"{table.name} repeats the columns {quote_names(repeated)}.")
    source.understood["metafeatures"] = quote_names(roles.free)
    describe_metafeatures(source, read_matrix(rows, roles.free).set_axis(names))


def _holds_text(table: Table, column: str) -> bool:
    """A column with as many typos as numbers is still one of numbers."""
    if read.holds_numbers(table, column):
        return False
    cells = table.head[column].iloc[:200].to_numpy(object)
    words = [cell for cell in cells if not pd.isna(cell) and parse_number(cell, ".") is None]
    return read.is_prose(np.array(words, object))


def read_exported_metafeatures(table: Table, source: Source) -> None:
    """After the first column every one is a metafeature, even if it is called `group`."""
    rows, names = _named_rows(Roles(table, source), "dataset", table.columns[0])
    source.understood["metafeatures"] = quote_names(table.columns[1:])
    describe_metafeatures(source, read_matrix(rows, table.columns[1:]).set_axis(names))


def read_matrix(rows: Rows, columns: list[str]) -> pd.DataFrame:
    """Finite numbers or NaN."""
    cells = rows.cells[columns]
    is_float = (cells.dtypes == np.float64).to_numpy()
    values = np.full(cells.shape, np.inf)
    values[:, is_float] = cells.loc[:, is_float]
    for position in np.flatnonzero(np.isinf(values).any(axis=0)):  # the rest are as they should be
        numbers = read.read_numbers(rows.table, cells[columns[position]])
        infinite = np.isinf(numbers.to_numpy())
        rows.source.warn_rows(rows.table, numbers, infinite, "infinity counts as missing.")
        values[:, position] = np.where(infinite, np.nan, numbers)
    return pd.DataFrame(values, columns=[rows.source.checked(column) for column in columns])


def describe_metafeatures(source: Source, matrix: pd.DataFrame) -> None:
    """`matrix` is indexed by dataset."""
    columns = list(matrix.columns)
    for name, row in zip(matrix.index, matrix.to_numpy().tolist(), strict=True):
        values = {c: None if x != x else x for c, x in zip(columns, row, strict=True)}
        source.describe_dataset(name, metafeatures={**source.dataset(name).metafeatures, **values})


def read_folds(table: Table, source: Source) -> None:
    roles = Roles(table, source)
    column = roles.called("evaluation_fold") or roles.find("fold") or roles.require("fold")
    source.understood.pop("fold", None)
    roles.take("evaluation_fold", column)
    rows, names = _dataset_rows(roles)
    _describe_each(source.describe_dataset, names, "evaluation_fold", rows.folds(column))


def read_datasets(table: Table, source: Source) -> None:
    roles = Roles(table, source)
    rows, names = _dataset_rows(roles)
    for name in names:
        source.describe_dataset(name)
    _describe_each(
        source.describe_dataset, names, "columns", read_json_cells(rows, roles, "columns")
    )
    for name, values in zip(names, read_json_cells(rows, roles, "metafeatures"), strict=True):
        values = {source.checked(key): value for key, value in (values or {}).items() if key}
        source.describe_dataset(name, metafeatures={**source.dataset(name).metafeatures, **values})
    for name, absent in zip(
        names, read_json_cells(rows, roles, "absent_metafeatures"), strict=True
    ):
        values = dict(source.dataset(name).metafeatures)
        for metafeature in absent or ():
            if values.get(metafeature) is None:
                values.pop(metafeature, None)
        source.describe_dataset(name, metafeatures=values)
    roles.report_rest()


def read_algorithms(table: Table, source: Source) -> None:
    """Columns other than the known ones are traits."""
    roles = Roles(table, source)
    roles.taken.update(filter(None, map(roles.called, ["family", "estimator"])))
    key = next(iter(roles.stated_algorithm()), None) or find_key(roles, "algorithm")
    rows, names = _named_rows(roles, "algorithm", key)
    if family := roles.find("family", default="family"):
        families = read.read_names(table, rows.cells[family]).map(source.checked, "ignore")
        _describe_each(source.describe_algorithm, names, "family", families)
    for field in ("parameters", "estimator"):
        _describe_each(source.describe_algorithm, names, field, read_json_cells(rows, roles, field))
    if retired := roles.find("retired", default="retired"):
        flags = [cell in (True, "yes") for cell in _traits(rows, retired)]
        _describe_each(source.describe_algorithm, names, "retired", flags)
    stated = read_json_cells(rows, roles, "traits")
    columns = {source.checked(column): _traits(rows, column) for column in roles.free}
    for position, name in enumerate(names):
        given = {
            c: values[position] for c, values in columns.items() if values[position] is not None
        }
        source.describe_algorithm(name, traits=given | (stated[position] or {}))
    if columns:
        source.understood["traits"] = quote_names(columns)


def _named_rows(
    roles: Roles,
    role: str,
    column: str | None,
    values: Sequence[str] = (),
    origins: Origins | None = None,
) -> tuple[Rows, list[str]]:
    """A row that sums up the columns `values` is left out."""
    table, source = roles.table, roles.source
    source.add(table)
    judged = {role: column} if column and values else {}
    rows = SummaryRows(table, source, judged, values).without(table.whole())
    names = origins.datasets(rows) if origins else rows.names(str(column), role)
    source.warn_rows(
        table, names, names.duplicated(), f"it replaces an earlier row of this {role}."
    )
    return rows, names.tolist()


def _dataset_rows(roles: Roles, *, may_have_summaries: bool = False) -> tuple[Rows, list[str]]:
    """It reads the fields that any table of datasets may have."""
    origins = Origins(roles, lambda: find_key(roles, "dataset"), lists_datasets=True)
    values = roles.free if may_have_summaries else ()
    rows, names = _named_rows(roles, "dataset", origins.key, values, origins)
    if fold := roles.find("evaluation_fold", default="evaluation_fold"):
        _describe_each(rows.source.describe_dataset, names, "evaluation_fold", rows.folds(fold))
    return rows, names


def _describe_each(
    describe: Callable[..., None], names: list[str], field: str, values: Any
) -> None:
    if isinstance(values, pd.Series):
        values = values.astype(object).where(values.notna(), None).tolist()
    for name, value in zip(names, values, strict=True):
        if value is not None:
            describe(name, **{field: value})


def _traits(rows: Rows, column: str) -> list[Scalar]:
    def trait(cell: object, text: object) -> Scalar:
        if not isinstance(text, str):
            return None
        if text.lower() in ("true", "false"):
            return text.lower() == "true"
        number = parse_number(cell, rows.table.decimal)
        return number if number is not None and np.isfinite(number) else rows.source.checked(text)

    cells = rows.cells[column]
    return list(map(trait, cells.tolist(), read.read_labels(rows.table, cells).tolist()))
