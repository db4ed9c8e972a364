"""Decides what each column of a table is, and reads later tables in the same way."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from algorank.errors import InvalidInput, quote_names
from algorank.metafeatures.cells import as_finite_numbers, as_labels, as_numbers, holds_numbers
from algorank.metafeatures.dates import day_comes_first, days_since_1970, looks_like_dates
from algorank.metafeatures.names import find_name, with_distinct_names

Kind = Literal["numeric", "nominal", "date", "text", "id", "constant", "empty"]
USABLE_KINDS: tuple[Kind, ...] = ("numeric", "nominal", "date")

_FEW_LEVELS = 20  # so few values make a nominal column, however short the table
_FEWEST_IDS = 10
_NUMBER_SHARE = 0.9
_ID_NAME = re.compile(r"^id\b|\b(id|uid|uuid|key|index|idx|no|nr|number|rownames?)$|^unnamed \d+$")


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    day_first: bool | None = False  # of a date; None where the values leave it open

    def read(self, values: pd.Series) -> pd.Series:
        """A nominal column as categories of text; a numeric or date column as finite floats."""
        if self.kind == "nominal":
            return as_labels(values)
        if self.kind == "numeric":
            return as_finite_numbers(values)
        if pd.api.types.is_datetime64_any_dtype(values):
            return days_since_1970(values, day_first=False)
        if holds_numbers(values) and not _are_compact_dates(as_numbers(values).dropna()):
            return as_finite_numbers(values)  # has been read before
        return days_since_1970(as_labels(values).astype("str"), bool(self.day_first))


@dataclass(frozen=True)
class Schema:
    """The predictors of a table. It can be pickled, as the first step of a saved pipeline."""

    columns: tuple[Column, ...]

    def read(self, table: pd.DataFrame | np.ndarray) -> pd.DataFrame:
        """The usable columns of `table`, typed. Reading the result again changes nothing."""
        frame = with_distinct_names(pd.DataFrame(table)).reset_index(drop=True)
        usable = [column for column in self.columns if column.kind in USABLE_KINDS]
        found = {column.name: find_name(frame.columns, column.name) for column in usable}
        if absent := [name for name, theirs in found.items() if theirs is None]:
            raise InvalidInput(
                f"The table lacks the columns {quote_names(absent)}. "
                "It needs the same predictors as the table that was learnt from."
            )
        return pd.DataFrame(
            {column.name: column.read(frame[found[column.name]]) for column in usable}
        )


def detect_column(name: str, values: pd.Series) -> Column:
    if holds_numbers(values):
        return Column(name, _kind_of_numbers(name, as_finite_numbers(values).dropna()))
    if pd.api.types.is_datetime64_any_dtype(values):
        return Column(name, _without_variety(values.nunique()) or "date")

    labels = as_labels(values).dropna()
    levels = pd.Series(labels.unique()).astype("str")
    if kind := _without_variety(len(levels)):
        return Column(name, kind)
    if looks_like_dates(levels):
        return Column(name, "date", day_comes_first(levels))
    if not isinstance(values.dtype, pd.CategoricalDtype) and are_mostly_numbers(levels):
        return Column(name, _kind_of_numbers(name, as_finite_numbers(values).dropna()))
    return Column(name, _kind_of_labels(name, levels, len(labels)))


def are_mostly_numbers(levels: pd.Series) -> bool:
    """Whether distinct texts are quantities but for a stray few. Codes such as 007 are not."""
    probe = levels.iloc[:: max(1, len(levels) // 1000)]
    is_quantity = as_numbers(probe).notna() & ~probe.str.match(r"0\d")
    return bool(is_quantity.mean() >= _NUMBER_SHARE)


def _without_variety(distinct: int) -> Kind | None:
    return "empty" if distinct == 0 else "constant" if distinct == 1 else None


def _kind_of_numbers(name: str, present: pd.Series) -> Kind:
    numbers = present.to_numpy()
    if len(numbers) == 0 or numbers.min() == numbers.max():
        return "constant" if len(numbers) else "empty"
    if (numbers != np.floor(numbers)).any():
        return "numeric"
    if len(numbers) >= _FEWEST_IDS:
        counts_rows = numbers.min() in (0, 1) and np.ptp(numbers) == len(numbers) - 1
        if (counts_rows or _is_named_like_id(name)) and present.is_unique:
            return "id"
    return "date" if _are_compact_dates(present) else "numeric"


def _kind_of_labels(name: str, levels: pd.Series, rows: int) -> Kind:
    all_differ = len(levels) == rows >= _FEWEST_IDS
    if len(levels) <= _FEW_LEVELS and not all_differ:
        return "nominal"
    words = levels.head(1000).str.count(r"\s+").mean() + 1
    if len(levels) <= rows / 2:
        return "text" if words >= 8 else "nominal"
    is_key = words < 2 and len(levels) >= 0.95 * rows
    return "id" if is_key or _is_named_like_id(name) else "text"


def _are_compact_dates(present: pd.Series) -> bool:
    """Whether these numbers all spell dates, as 20210304 does."""
    if present.empty or not present.between(19000101, 20991231).all():
        return False
    texts = as_labels(present.drop_duplicates()).astype("str")
    return bool(pd.to_datetime(texts, format="%Y%m%d", errors="coerce").notna().all())


def _is_named_like_id(name: str) -> bool:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)
    return _ID_NAME.search(" ".join(words).lower()) is not None
