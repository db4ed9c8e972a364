"""Decides what a column is: numbers, dates, levels, or nothing that a model can use."""

import re

import numpy as np

from algorank.tabular import dates
from algorank.tabular.cells import Cells
from algorank.tabular.columns import Kind
from algorank.tabular.labels import Labels
from algorank.tabular.names import name_words
from algorank.tabular.numbers import CODE, NO_NUMBER, TYPED, UNIT, WORD

_FEW_LEVELS = 20  # so few values make a nominal column, however short the table
_FEWEST_IDS = 10
_SHARE = 0.9  # of the distinct cells; the others are strays
_PROBED_LEVELS = 50
_ID_NAME = re.compile(r"^id\b|\b(id|uid|uuid|key|index|idx|no|nr|number|rownames?)$|^unnamed \d+$")


def are_numbers(cells: Cells) -> bool:
    """Whether the distinct cells are quantities but for a stray few. Codes such as 007 are not."""
    if cells.holds_quantities:
        return True
    if cells.has_declared_levels or cells.holds_timestamps:
        return False
    numbers = cells.numbers
    if not numbers.any_traits & (WORD | CODE | UNIT | TYPED):
        return not np.isnan(numbers.values).all()
    is_quantity = ~np.isnan(numbers.values) & ~numbers.having(CODE)
    if not is_quantity.any() or cells.holds_truths:
        return False
    others = numbers.having(WORD | CODE)
    if unit := usual_unit(cells):
        others |= numbers.having(UNIT) & (numbers.units != unit)
    if not others.any():
        return True
    codes = cells.labels.codes
    quantities, strays = (len(np.unique(codes[rows])) for rows in (is_quantity & ~others, others))
    return quantities >= _SHARE * (quantities + strays)


def usual_unit(cells: Cells) -> str:
    numbers = cells.numbers
    if numbers.units is None:
        return ""
    units = numbers.units[numbers.having(UNIT)].tolist()
    return max(sorted(set(units)), key=units.count, default="")


def are_dates(cells: Cells) -> bool:
    """Whether nearly all distinct cells are dates, or the serials of a spreadsheet among them."""
    if cells.holds_timestamps:
        return True
    levels = cells.labels.levels
    spread = levels[:: max(1, len(levels) // _PROBED_LEVELS)]
    probe = [level for level in spread if level.lower() not in NO_NUMBER]
    if not (shaped := list(filter(dates.is_shaped_like_date, probe))):
        return False
    numbers = [float(level) for level in probe if re.fullmatch(r"\d{5}(\.\d+)?", level)]
    serials = np.isfinite(dates.days_of_serials(np.array(numbers))).sum()
    if len(shaped) + serials < _SHARE * len(probe):
        return False
    days = np.fmax(*(dates.days_of_texts(shaped, day_first) for day_first in (True, False)))
    return bool(np.isfinite(days).sum() + serials >= _SHARE * len(probe))


def kind_of_numbers(name: str, values: np.ndarray) -> Kind:
    numbers = values[~np.isnan(values)]
    if not (rows := len(numbers)):
        return "empty"
    least, greatest = float(numbers.min()), float(numbers.max())
    if least == greatest:
        return "constant"
    could_be_ids = greatest - least + 1 >= rows >= _FEWEST_IDS
    if not (could_be_ids or least > 1e7) or (numbers != np.floor(numbers)).any():
        return "numeric"
    if could_be_ids:
        counts_rows = least in (0, 1) and greatest - least == rows - 1
        if (counts_rows or _is_named_like_id(name)) and len(np.unique(numbers)) == rows:
            return "id"
    is_date = least > 1e7 and np.isfinite(dates.days_of_compact(np.unique(numbers))).all()
    return "date" if is_date else "numeric"


def kind_of_labels(name: str, labels: Labels) -> Kind:
    counts = labels.counts()
    if kind := without_variety(np.flatnonzero(counts)):
        return kind
    distinct, rows = np.count_nonzero(counts), counts.sum()
    all_differ = distinct == rows >= _FEWEST_IDS
    if distinct <= _FEW_LEVELS and not all_differ:
        return "nominal"
    used = np.flatnonzero(counts)[:: max(1, distinct // 1000)]
    words = np.mean([len(labels.levels[code].split()) for code in used])
    if distinct <= rows / 2:
        return "text" if words >= 8 else "nominal"
    is_key = words < 2 and distinct >= 0.95 * rows
    return "id" if is_key or _is_named_like_id(name) else "text"


def without_variety(present: np.ndarray) -> Kind | None:
    if not len(present):
        return "empty"
    return "constant" if present.min() == present.max() else None


def _is_named_like_id(name: str) -> bool:
    return _ID_NAME.search(name_words(name)) is not None
