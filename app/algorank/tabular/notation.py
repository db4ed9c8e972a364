"""What is known of a table's spelling apart from its cells. It travels in the frame's `attrs`."""

from dataclasses import dataclass
from typing import Literal, Self

import pandas as pd

from algorank.tabular.numbers import DecimalMark

_KEY = "algorank"


@dataclass(frozen=True)
class Notation:
    """The `source` says what has been done to the cells.

    - `text`: nothing. They are as a CSV file or a spreadsheet has them, so `NA` may mean missing.
    - `typed`: a file such as Parquet declared their types, so text is taken at its word.
    - `frame`: the same, but pandas may have guessed those types from text.
    - `schema`: a `Schema` has read them already.
    """

    source: Literal["text", "typed", "frame", "schema"] = "frame"
    delimiter: str | None = None
    remarks: tuple[str, ...] = ()  # of the file's reader
    # What the user has stated.
    decimal: DecimalMark | None = None
    date_order: Literal["day-first", "month-first"] | None = None
    na: Literal["class", "missing"] | None = None

    @classmethod
    def of(cls, table: object) -> Self:
        return cls(**getattr(table, "attrs", {}).get(_KEY, {}))

    def attach(self, table: pd.DataFrame) -> pd.DataFrame:
        # Plain and short, since pandas copies `attrs` at every step and writes them to Parquet.
        table.attrs = {_KEY: {name: value for name, value in vars(self).items() if value}}
        return table
