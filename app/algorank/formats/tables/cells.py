"""Reads a column as names, numbers or seconds, or says which cell is at fault."""

import re
from collections.abc import Callable
from datetime import time

import numpy as np
import pandas as pd

from algorank.contract.common import INT32_MAX
from algorank.formats.escaping import unescape
from algorank.formats.tables.table import Table
from algorank.tabular.labels import MISSING
from algorank.tabular.numbers import EITHER_WAY, parse_number, parse_numbers


def as_text(cell: object) -> str:
    """A spreadsheet's 3.0 is the 3 that was typed."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    return str(cell)


def relabel(cells: pd.Series, label: Callable[[str], str | None]) -> pd.Series:
    """Categories, from calling `label` once on the text of each distinct cell."""
    codes, distinct = pd.factorize(cells)
    labels = pd.Series([label(as_text(cell)) or None for cell in distinct.tolist()], dtype="str")
    merged, categories = pd.factorize(labels)
    values = pd.Categorical.from_codes(np.append(merged, -1)[codes], categories)
    return pd.Series(values, index=cells.index, name=cells.name)


def read_names(table: Table, cells: pd.Series) -> pd.Series:
    """Only an empty cell is missing: `NA` is a name, and `00003` keeps its zeros."""
    return relabel(cells, str if table.typed else unescape)


def read_labels(table: Table, cells: pd.Series) -> pd.Series:
    """As names, but `NA` and `?` are missing. `None` is a value that parameters often have."""
    return relabel(read_names(table, cells), lambda text: None if text.lower() in MISSING else text)


def find_numbers(table: Table, cells: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """As `parse_numbers`. The table's decimal mark is slow to find, and only text needs it."""
    return parse_numbers(cells, None if pd.api.types.is_numeric_dtype(cells) else table.decimal)


def read_numbers(table: Table, cells: pd.Series) -> pd.Series:
    values, unreadable = find_numbers(table, cells)
    refuse_unreadable(table, cells, unreadable, remedy="")
    return pd.Series(values, index=cells.index, name=cells.name)


def refuse_unreadable(table: Table, cells: pd.Series, unreadable: np.ndarray, remedy: str) -> None:
    if unreadable.any() and EITHER_WAY.search(str(cells[unreadable].iloc[0])):
        first = cells[unreadable].iloc[0]
        if parse_number(first, ",") is not None:
            problem = "the comma in {} could mark decimals or thousands. Set decimal to ',' or '.'."
            table.refuse(cells, unreadable, problem)
    table.refuse(cells, unreadable, f"{{}} is not a number. Correct the cell{remedy}.")


def holds_numbers(table: Table, column: str) -> bool:
    """Whether most of the first filled cells are numbers, as they are in an empty column."""
    probe = table.head[column].iloc[:200].tolist()
    numbers = [parse_number(cell, ".") for cell in probe if not pd.isna(cell)]
    words = numbers.count(None)
    return not words or words < sum(n == n for n in numbers if n is not None)


def read_whole_numbers(table: Table, cells: pd.Series, least: int, remedy: str = "") -> pd.Series:
    """Nullable integers that fit the database. `fold_3` is 3."""
    bare = relabel(cells, lambda text: re.sub(r"^\s*[A-Za-z]+[ _#-]*(?=\d+\s*$)", "", text))
    decimal = "." if pd.api.types.is_numeric_dtype(cells) else table.decimal or "."
    distinct, unreadable = parse_numbers(bare.cat.categories.to_series(), decimal)
    faulty = (
        unreadable | (distinct < least) | (distinct > INT32_MAX) | (np.floor(distinct) < distinct)
    )
    codes = bare.cat.codes.to_numpy()
    problem = f"{{}} is not a whole number from {least} to {INT32_MAX:,}. Correct it{remedy}."
    table.refuse(cells, np.append(faulty, False)[codes], problem)
    values = pd.array(distinct, dtype="Int64").take(codes, allow_fill=True)
    return pd.Series(values, index=cells.index, name=cells.name)


def read_seconds(table: Table, cells: pd.Series, unit: float = 1.0) -> pd.Series:
    """Numbers of `unit` seconds, or durations such as `1.2min` and `0 days 00:00:46.2`."""
    if pd.api.types.is_timedelta64_dtype(cells):
        return cells.dt.total_seconds()
    values, unreadable = find_numbers(table, cells)
    values *= unit
    if unreadable.any():
        codes, distinct = pd.factorize(cells[unreadable])
        values[unreadable] = np.array([_duration(cell) for cell in distinct])[codes]
        remedy = ", or choose another runtime_column"
        refuse_unreadable(table, cells, unreadable & np.isnan(values), remedy)
    return pd.Series(values, index=cells.index, name=cells.name)


def seconds_between(starts: pd.Series, ends: pd.Series) -> pd.Series:
    """NaN where either is no time."""
    return (_moments(ends) - _moments(starts)).dt.total_seconds()


def _moments(cells: pd.Series) -> pd.Series:
    milliseconds = pd.to_numeric(cells.astype(object), errors="coerce")  # as JSON has them
    if not pd.api.types.is_datetime64_any_dtype(cells) and milliseconds.notna().any():
        return pd.to_datetime(milliseconds, unit="ms", utc=True, errors="coerce")
    return pd.to_datetime(cells, format="mixed", utc=True, errors="coerce")


def _duration(cell: object) -> float:
    if isinstance(cell, time):  # how a spreadsheet hands over 0:01:12
        cell = cell.isoformat()
    if isinstance(cell, str):
        if not re.search(r"[a-zA-Z:]", cell):
            return np.nan
        cell = re.sub(r"(?<=\d),(?=\d)", ".", cell.strip())
        cell = re.sub(r"(?<=[\d ])d\b", "D", cell)
    try:
        return float(pd.Timedelta(cell) / pd.Timedelta(seconds=1))
    except (ValueError, OverflowError):
        return np.nan
