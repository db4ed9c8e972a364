"""Reads a user's data file into a DataFrame whose types do not depend on how it was saved."""

from pathlib import Path

import numpy as np
import pandas as pd

from algorank.errors import InvalidInput, quote_names
from algorank.formats.options import DataFileOptions, ImportOptions, ReadLimits
from algorank.formats.tables.cells import as_text, read_labels, relabel
from algorank.formats.tables.files import open_files
from algorank.formats.tables.numbers import DecimalMark, parse_numbers
from algorank.formats.tables.table import Table

_NUMBER_SHARE = 0.9
_TRUTHS = {"true": True, "false": False}


def read_data_file(
    path: Path | str, limits: ReadLimits | None = None, options: DataFileOptions | None = None
) -> pd.DataFrame:
    """Numbers become numbers, `NA`, `?` and empty cells missing, and all else stays text.

    A column of codes such as 007 is text. An unnamed first column is an index, and is left out.
    """
    stated = (options or DataFileOptions()).model_dump(include=set(ImportOptions.model_fields))
    with open_files(Path(path), ImportOptions(**stated), limits or ReadLimits()) as files:
        members = files.likely_tables()
        if len(members) > 1:
            names = quote_names(member.name for member in members)
            raise InvalidInput(f"{files.name} holds {names}. Give one data file.")
        table = files.table(members[0])
        cells = table.whole().reset_index(drop=True)
        if cells.empty:
            raise InvalidInput(f"{table.name} has no rows below its header.")
        decimal = table.decimal or ("," if table.delimiter == ";" else ".")
        named = set(table.named)
        columns = []
        for position, (label, values) in enumerate(cells.items()):
            column = values if table.typed else _convert(table, values, decimal)
            is_index = position == 0 or label.startswith("__index_level_")
            if label in named or not (is_index or column.isna().all()):
                columns.append(column.rename(table.header[position] or label))
    if not columns:
        raise InvalidInput(f"{table.name} has no named columns. Add a header row.")
    return pd.concat(columns, axis="columns")


def _convert(table: Table, cells: pd.Series, decimal: DecimalMark) -> pd.Series:
    if _holds_only_times(cells):
        return pd.to_datetime(cells.where(cells != ""), errors="coerce")
    probe = cells.iloc[:: max(1, len(cells) // 1000)]
    if _are_mostly_numbers(*parse_numbers(probe, decimal)) and not _are_codes(probe):
        numbers, unreadable = parse_numbers(cells, decimal)
        if not unreadable.any():
            is_whole = (np.abs(numbers) < 2**53).all() and (numbers == np.floor(numbers)).all()
            return pd.Series(numbers.astype(np.int64) if is_whole else numbers)
        if _are_mostly_numbers(numbers, unreadable):
            return _numbers_as_text(cells, numbers, unreadable)
    labels = read_labels(table, cells)
    if set(labels.cat.categories.str.lower()) <= set(_TRUTHS):
        truths = relabel(labels, str.lower).astype(object).map(_TRUTHS)
        return truths.astype(bool if truths.notna().all() else object)
    return labels.astype("str")


def _are_mostly_numbers(numbers: np.ndarray, unreadable: np.ndarray) -> bool:
    found = np.count_nonzero(~np.isnan(numbers))
    return bool(found >= _NUMBER_SHARE * (found + unreadable.sum()))


def _holds_only_times(cells: pd.Series) -> bool:
    if cells.dtype != object:
        return False
    return pd.api.types.infer_dtype(cells[cells != ""]) in ("date", "datetime")


def _are_codes(cells: pd.Series) -> bool:
    """Leading zeros and truth values make labels, not quantities."""
    return any(
        isinstance(cell, bool)
        or (isinstance(cell, str) and cell[:1] == "0" and cell[1:2].isdigit())
        for cell in cells.tolist()
    )


def _numbers_as_text(cells: pd.Series, numbers: np.ndarray, unreadable: np.ndarray) -> pd.Series:
    """Stray words stay, to be reported later. The numbers among them get their plain spelling."""
    plain = pd.Series(numbers).map(as_text, na_action="ignore").astype(object)
    return plain.mask(unreadable, cells.astype(object).map(as_text)).astype("str")
