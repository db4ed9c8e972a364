"""Cells as labels: text that does not depend on the dtype, so that 1, 1.0 and " 1" are one."""

import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal, InvalidOperation
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from pandas.api import types

# In lower case. With `None`, they include every word that pandas reads as missing.
MISSING = frozenset(
    {"", "?", "na", "n/a", "n.a.", "#na", "#n/a", "#n/a n/a", "<na>", "nan", "-nan", "nat", "null"}
    | {"1.#ind", "-1.#ind", "1.#qnan", "-1.#qnan"}
)
_MANY_LEVELS = 2000
_TRUTHS = {"true": Decimal(1), "false": Decimal(0)}
_REGIONS = {"AMER", "APAC", "EMEA", "LATAM"}


class Labels(NamedTuple):
    codes: np.ndarray  # positions in `levels`, and -1 where a cell is missing
    levels: tuple[str, ...]

    def relabel(self, labels: Sequence[str | None], first: Iterable[str] = ()) -> Self:
        """Give each level a new label, and the missing cells the last one. None is missing."""
        levels = dict.fromkeys([*first, *filter(None, labels)])
        positions: dict[str | None, int] = {level: code for code, level in enumerate(levels)}
        codes = np.array([positions.get(label, -1) for label in labels])
        return type(self)(codes[self.codes], tuple(levels))

    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]

    def texts(self) -> np.ndarray:
        return np.array([*self.levels, None], dtype=object)[self.codes]


def as_label(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    text = unicodedata.normalize("NFC", str(cell)).replace("\xa0", " ").strip()
    if isinstance(cell, datetime):  # one reader of spreadsheets gives dates, another midnights
        return text.removesuffix(" 00:00:00")
    return text.capitalize() if text.lower() in _TRUTHS else text


def read_labels(cells: np.ndarray | pd.api.extensions.ExtensionArray) -> Labels:
    """Declared levels keep their order, and others are sorted. Only a blank cell is missing."""
    if isinstance(cells, pd.Categorical):
        codes, distinct = cells.codes, cells.categories
    else:
        if cells.dtype == object and types.infer_dtype(cells) != "string":
            # Through text, because cells may be lists or dicts, which cannot be hashed.
            cells = pd.Series(cells).map(as_label, na_action="ignore").to_numpy(object)
        codes, distinct = pd.factorize(cells, sort=cells.dtype.kind in "iuf")
        if isinstance(cells.dtype, pd.StringDtype) and len(distinct) > _MANY_LEVELS:
            return _read_many_texts(codes, pd.Series(distinct, dtype="str"))
    labels = [as_label(cell) for cell in distinct.tolist()]
    is_in_order = isinstance(cells, pd.Categorical) or cells.dtype.kind in "iuf"
    order = () if is_in_order else sorted(filter(None, labels))
    return Labels(codes, ()).relabel([*labels, None], first=order)


def _read_many_texts(codes: np.ndarray, distinct: pd.Series) -> Labels:
    """Only the few that could change go through Python."""
    untidy = distinct.str.contains(r"^[^!-~]|[^!-~]$|[^\x00-~]|^(?i:true|false)$")
    if untidy.any():
        distinct[untidy] = distinct[untidy].map(as_label)
    merged, levels = pd.factorize(distinct.mask(distinct == ""), sort=True)
    return Labels(np.append(merged, -1)[codes], tuple(levels.to_numpy(object)))


def as_categories(values: pd.Series) -> pd.Series:
    is_plain = isinstance(values.dtype, np.dtype) and values.dtype.kind not in "mM"
    codes, levels = read_labels(values.to_numpy() if is_plain else values.array)
    categories = pd.Categorical.from_codes(codes, pd.Index(levels, dtype="str"))
    return pd.Series(categories, index=values.index, name=values.name)


def loose_key(label: str) -> Hashable:
    """What is left of a label once pandas or a spreadsheet has had it: 004 is 4, and True is 1."""
    text = label.strip('"').casefold()
    with suppress(InvalidOperation):
        if (number := _TRUTHS[text] if text in _TRUTHS else Decimal(text)).is_finite():
            return number
    return text


def na_is_a_code(levels: Iterable[str]) -> bool:
    """Whether `NA` stands among its like, as North America does beside EU, or Namibia beside ZA."""
    others = {level for level in levels if level.lower() not in MISSING}
    are_capitals = all(level.isalpha() and level.isupper() for level in others)
    has_peer = any(len(level) == 2 or level in _REGIONS for level in others)
    return are_capitals and has_peer and others != {"YES", "NO"}
