"""Writes a model's predictions: as CSV that is safe in a spreadsheet, or as Parquet or Excel."""

import warnings
from pathlib import Path

import pandas as pd

from algorank.errors import LimitExceeded, quote_names
from algorank.files import replacing
from algorank.formats.escaping import disarm

_MOST_EXCEL_ROWS, _MOST_EXCEL_COLUMNS = 2**20 - 1, 2**14


def as_csv(predictions: pd.DataFrame, delimiter: str = ",") -> str:
    labels = set(predictions.columns)
    for _, column in predictions.select_dtypes(exclude=["number", "bool"]).items():
        labels.update(column.unique())
    if changed := {text: disarm(text) for text in map(str, labels) if disarm(text) != text}:
        warnings.warn(
            f"An apostrophe keeps a spreadsheet from running {quote_names(sorted(changed), 3)} as "
            "a formula. Excel and Parquet files need none.",
            stacklevel=2,
        )
        predictions = predictions.rename(columns=changed).replace(changed)
    return predictions.to_csv(sep=delimiter, index=False, lineterminator="\n")


def write_predictions(predictions: pd.DataFrame, out: Path) -> None:
    """In the format that the suffix names, and else as CSV."""
    suffix = out.suffix.lower()
    with replacing(out) as partial:
        if suffix == ".parquet":
            predictions.to_parquet(partial, index=False)
        elif suffix == ".xlsx":
            _write_workbook(predictions, partial)
        else:
            partial.write_bytes(as_csv(predictions, "\t" if suffix == ".tsv" else ",").encode())


def _write_workbook(predictions: pd.DataFrame, path: Path) -> None:
    """Labels are cells of text, so 007 keeps its zeros and =1+1 is no formula."""
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    rows, columns = predictions.shape
    if rows > _MOST_EXCEL_ROWS or columns > _MOST_EXCEL_COLUMNS:
        raise LimitExceeded(f"No sheet holds {rows:,} × {columns:,} cells. Write CSV or Parquet.")
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("predictions")

    def as_cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\N{REPLACEMENT CHARACTER}", value))
        cell.data_type = "s"
        return cell

    sheet.append(list(map(as_cell, predictions.columns)))
    for row in predictions.itertuples(index=False):
        sheet.append(list(map(as_cell, row)))
    workbook.save(path)
