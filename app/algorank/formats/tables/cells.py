"""Reads a column as names, numbers or seconds, or says which cell is at fault."""

import re
from collections.abc import Callable
from datetime import time

import numpy as np
import pandas as pd

from algorank.contract.common import INT32_MAX
from algorank.errors import InvalidInput
from algorank.formats.escaping import unescape
from algorank.formats.tables.table import Table
from algorank.tabular.labels import MISSING
from algorank.tabular.numbers import EITHER_WAY, parse_number, parse_numbers

SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A|#{3,}|Err:\d+")
_DATE = re.compile(r"\s*\d{1,4}([-/.])\d{1,2}\1\d{1,4}\b.*")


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
    codes = np.append(merged, -1).astype(np.int32)[codes]
    values = pd.Categorical.from_codes(codes, categories, validate=False)
    return pd.Series(values, index=cells.index, name=cells.name)


def read_names(table: Table, cells: pd.Series) -> pd.Series:
    """Only an empty cell is missing: `NA` is a name, and `00003` keeps its zeros."""
    return relabel(cells, str if table.typed else unescape)


def read_labels(table: Table, cells: pd.Series) -> pd.Series:
    """As names, but `NA` and `?` are missing. `None` is a value that parameters often have."""
    return as_labels(read_names(table, cells))


def as_labels(names: pd.Series) -> pd.Series:
    return relabel(names, lambda text: None if text.lower() in MISSING else text)


def find_numbers(table: Table, cells: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """As `parse_numbers`. The table's decimal mark is slow to find, and only text needs it."""
    return parse_numbers(cells, None if pd.api.types.is_numeric_dtype(cells) else table.decimal)


def read_numbers(table: Table, cells: pd.Series) -> pd.Series:
    values, unreadable = find_numbers(table, cells)
    refuse_unreadable(table, cells, unreadable | find_errors(cells, values, but="#N/A"), remedy="")
    return pd.Series(values, index=cells.index, name=cells.name)


def find_errors(cells: pd.Series, values: np.ndarray, but: str = "") -> np.ndarray:
    """A mask of cells such as `#REF!`. In a data file they are missing, but here they are slips."""
    are_errors = np.zeros(len(cells), bool)
    if not pd.api.types.is_numeric_dtype(cells) and (is_missing := np.isnan(values)).any():
        text = cells[is_missing].astype("str").str.strip().str.upper()
        are_errors[is_missing] = text.str.fullmatch(SPREADSHEET_ERROR.pattern) & (text != but)
    return are_errors


def refuse_unreadable(table: Table, cells: pd.Series, unreadable: np.ndarray, remedy: str) -> None:
    if message := unreadable_fault(table, cells, unreadable, remedy):
        raise InvalidInput(message)


def unreadable_fault(table: Table, cells: pd.Series, unreadable: np.ndarray, remedy: str) -> str:
    problem = f"{{}} is not a number. Correct the cell{remedy}."
    first = str(cells.iloc[np.argmax(unreadable)]) if unreadable.any() else ""
    is_doubtful = EITHER_WAY.search(first) and parse_number(first, None) is None
    if is_doubtful and parse_number(first, ",") is not None:
        problem = "the comma in {} could mark decimals or thousands. Set decimal to ',' or '.'."
    return table.fault(cells, unreadable, problem)


def refuse_extra_cells(table: Table, rows: pd.DataFrame) -> None:
    """A number under no name has been pushed out of its column, or has lost its header."""
    for column in rows.columns.intersection(table.unnamed) if table.unnamed else ():
        values, is_word = find_numbers(table, rows[column])
        if not np.isnan(values).any() and counts_rows(table, column):
            continue  # an index that was moved
        problem = "{} is an extra cell, under no header. Delete it, or name its column."
        table.refuse(rows[column].rename(None), ~np.isnan(values), problem)
        if is_word.any():
            place = table.columns.index(column) + 1
            table.left_out.add(
                f"{table.name}: left out the text in column {place}, which has no name."
            )


def is_prose(cells: np.ndarray) -> bool:
    """Whether a column has text, and nothing that is or was meant for a number, such as `0.7o`."""
    has_text = False
    for cell in cells:
        number = np.nan if pd.isna(cell) else parse_number(cell, ".")
        if number is not None and not np.isnan(number):
            return False
        if isinstance(cell, str) and _is_mistyped_number(cell.strip()):
            return False
        has_text |= number is None
    return has_text


def _is_mistyped_number(text: str) -> bool:
    if SPREADSHEET_ERROR.fullmatch(text):
        return text != "#N/A"
    digits, letters = sum(map(str.isdigit, text)), sum(map(str.isalpha, text))
    starts_as_one = re.match(r"\W*(\\\w+\{)?([\dOolI]+[.,]|\d)", text) and not _DATE.fullmatch(text)
    return bool(starts_as_one) and digits > 0 and (digits >= letters or "." in text[:10])


def counts_rows(table: Table, column: str) -> bool:
    """Whether the column runs 0, 1, 2 or 1, 2, 3."""
    numbers = find_numbers(table, table.head[column])[0]
    numbers = numbers[~np.isnan(numbers)]
    return len(numbers) > 1 and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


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
    unreadable = (unreadable & np.isnan(values)) | find_errors(cells, values, but="#N/A")
    refuse_unreadable(table, cells, unreadable, ", or choose another runtime_column")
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
