"""Hands over the cells of a user's data file. What they mean is for `tabular` to say."""

from pathlib import Path

import pandas as pd

from algorank.errors import InvalidInput, quote_names
from algorank.formats.options import DataFileOptions, ImportOptions, ReadLimits
from algorank.formats.tables.files import open_files
from algorank.tabular.notation import Notation

_SHARED_OPTIONS = set(DataFileOptions.model_fields) & set(ImportOptions.model_fields)


def read_data_file(
    path: Path | str,
    limits: ReadLimits | None = None,
    options: DataFileOptions | None = None,
    *,
    every_row: bool = False,
) -> pd.DataFrame:
    """The cells as the file has them, with their `Notation` attached.

    An unnamed column is left out if it is empty, or the first: that one is an index. So are rows of
    empty cells, units or totals, unless `every_row` is wanted: then the rows are those of pandas.
    """
    options = options or DataFileOptions()
    stated = ImportOptions(**options.model_dump(include=_SHARED_OPTIONS))
    with open_files(Path(path), stated, limits or ReadLimits()) as files:
        members = files.likely_tables()
        if len(members) > 1:
            names = quote_names(member.name for member in members)
            raise InvalidInput(f"{files.name} holds {names}. Give one data file.")
        table = files.table(members[0])
        table.keeps_every_row = every_row
        cells = table.whole().reset_index(drop=True)
    if cells.empty:
        raise InvalidInput(f"{table.name} has no rows below its header.")

    named = set(table.named)
    kept = {
        position: table.header[position] or label
        for position, label in enumerate(table.columns)
        if label in named or not (_is_index(position, label) or _is_empty(cells[label]))
    }
    if not kept:
        raise InvalidInput(f"{table.name} has no named columns. Add a header row.")
    notation = Notation(
        "typed" if table.typed else "text",
        table.delimiter,
        tuple(table.all_remarks),
        options.decimal,
        options.date_order,
        options.na,
    )
    cells = cells.take(list(kept), axis="columns").set_axis(list(kept.values()), axis="columns")
    return notation.attach(cells)


def _is_index(position: int, label: str) -> bool:
    return position == 0 or label.startswith("__index_level_")


def _is_empty(cells: pd.Series) -> bool:
    return bool((cells.isna() | (cells.astype("str").str.strip() == "")).all())
