"""Reads cells as their `Column` says: the one way from cells to values, in training and after."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from algorank.errors import InvalidInput, quote_names
from algorank.tabular import dates
from algorank.tabular.cells import Cells
from algorank.tabular.columns import Column
from algorank.tabular.labels import MISSING, Labels, loose_key
from algorank.tabular.notation import Notation
from algorank.tabular.numbers import DOUBTFUL, TYPED, UNIT, WORD, DecimalMark, evident_mark
from algorank.tabular.thousands import restore_thousands, within_span

Values = np.ndarray | Labels  # floats, finite or NaN, for a numeric or date column

_FEWEST_NEW_LABELS = 10  # fewer rows may well all have new levels
_FEW_COLUMNS = 100
_REACH_OF_SERIALS = 20 * 365  # a number that is further from the dates of training is no date


def read_column(column: Column, cells: Cells, notation: Notation) -> tuple[Values, list[str]]:
    """The values of new rows, and their unreadable cells, which must be few."""
    if column.kind == "text":
        return cells.labels, []
    if column.kind == "nominal":
        labels = read_levels(column, cells)
        if column.levels is None and notation.source == "text":  # as release 0.1.0 read a file
            kept = [None if level.lower() in MISSING else level for level in labels.levels]
            labels = labels.relabel([*kept, None])
        known = len(labels.levels if column.levels is None else column.levels)
        new, filled = labels.codes >= known, (labels.codes >= 0).sum()
        if new.sum() >= _FEWEST_NEW_LABELS and new.sum() > (0.5 + column.novelty) * filled:
            raise _unlike_training(column, cells.quote(new))
        return labels, []

    if column.kind == "date":
        day_first = _comes_day_first(column, cells, notation)
        values, lost = read_days(column, cells, day_first, are_days=notation.source == "schema")
    else:
        values, lost = _read_new_numbers(column, cells, notation)
    if not lost.any():
        return values, []
    lost &= ~pd.Series(cells.labels.texts()).isin(column.strays).to_numpy()
    if column.span and 2 * lost.sum() > cells.filled.sum():
        raise _unlike_training(column, cells.quote(lost))
    return values, cells.quote(lost)


def read_numbers(
    cells: Cells, decimal: DecimalMark | None, unit: str
) -> tuple[np.ndarray, np.ndarray]:
    """Finite floats or NaN, and a mask of the unreadable cells. Another currency is unreadable."""
    numbers = cells.numbers
    if cells.holds_quantities or not numbers.any_traits & (WORD | DOUBTFUL):
        values, lost = numbers.values, np.zeros(len(numbers.values), bool)
    else:
        values, lost = numbers.read(decimal)
    if unit and numbers.units is not None:
        lost |= numbers.having(UNIT) & (numbers.units != unit)
    blank = lost | np.isinf(values)
    return np.where(blank, np.nan, values) if blank.any() else values, lost


def lack_percent_signs(column: Column, cells: Cells, values: np.ndarray) -> np.ndarray:
    """A spreadsheet holds 85% as 0.85, which is sound. A bare 85 has only lost its sign."""
    return ~cells.numbers.having(UNIT) & (np.abs(values) > 1) & ~within_span(column, values)


def read_days(
    column: Column, cells: Cells, day_first: bool, are_days: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Days since 1970, and a mask of the unreadable cells. Bare numbers are a spreadsheet's."""
    if cells.holds_timestamps:
        return dates.days_of_timestamps(pd.Series(cells.raw)), np.zeros(len(cells.raw), bool)
    numbers = cells.numbers.values
    if are_days or column.span is None:
        bare = np.where(np.isinf(numbers), np.nan, numbers)
    else:
        bare, (low, high) = dates.days_of_serials(numbers), column.span
        bare[(bare < low - _REACH_OF_SERIALS) | (bare > high + _REACH_OF_SERIALS)] = np.nan
    compact = dates.days_of_compact(numbers)
    days = np.where(np.isnan(compact), bare, compact)
    if not cells.holds_quantities:
        codes, texts = cells.labels
        parsed = np.append(dates.days_of_texts(texts, day_first), np.nan)[codes]
        days = np.where(np.isnan(days), parsed, days)
    return days, np.isnan(days) & cells.filled


def read_levels(column: Column, cells: Cells) -> Labels:
    """The levels of training come first, and new ones after them."""
    labels = cells.labels
    if column.levels is None:
        return labels
    known = set(column.levels)
    matches = {label: label for label in labels.levels if label in known}
    # Numbers have lost their spelling, so even the 1 that is a level may have been 01.
    are_numbers = cells.holds_quantities
    if unsettled := [label for label in labels.levels if are_numbers or label not in known]:
        matches |= _match_loosely(column, unsettled, are_numbers)
    read = [matches.get(label, label) or column.gap for label in labels.levels]
    return labels.relabel([*read, column.gap], first=column.levels)


def as_frame(columns: Mapping[str, Values], rows: int) -> pd.DataFrame:
    """Nominal columns become categories of text."""
    dtypes: dict[tuple[str, ...], pd.CategoricalDtype] = {}  # dear to make, and often the same
    floats, categories = {}, {}
    for name, values in columns.items():
        if isinstance(values, Labels):
            codes, levels = values
            if levels not in dtypes:
                dtypes[levels] = pd.CategoricalDtype(pd.Index(levels, dtype="str"))
            categories[name] = pd.Categorical.from_codes(
                codes, dtype=dtypes[levels], validate=False
            )
        else:
            floats[name] = values
    index = pd.RangeIndex(rows)
    if len(floats) <= _FEW_COLUMNS:  # a tall table is spared the copy
        frame = pd.DataFrame(floats | categories, index, copy=False)
    else:
        block = pd.DataFrame(np.array([*floats.values()]).T, columns=list(floats), copy=False)
        frame = pd.concat([block, pd.DataFrame(categories, index, copy=False)], axis="columns")
    return Notation("schema").attach(frame[list(columns)])


def list_cells(cells: Mapping[str, list[str]]) -> str:
    """For a message: `'dose' ('<5'), 'size' ('big') and 3 more columns`."""
    listed = [f"{name!r} ({quote_names(texts, most=3)})" for name, texts in cells.items()]
    rest = f" and {len(listed) - 5:,} more columns" if len(listed) > 5 else ""
    return ", ".join(listed[:5]) + rest


def _read_new_numbers(
    column: Column, cells: Cells, notation: Notation
) -> tuple[np.ndarray, np.ndarray]:
    numbers = cells.numbers
    values, lost = read_numbers(cells, _decimal_mark(column, cells, notation), column.unit)
    if column.places is not None and notation.source == "frame" and cells.raw.dtype.kind in "fO":
        floats = np.where(numbers.having(TYPED), values, np.nan)
        values = np.where(np.isnan(floats), values, restore_thousands(column, floats))
    if column.unit == "%":
        unscaled = lack_percent_signs(column, cells, values)
        values, lost = np.where(unscaled, np.nan, values), lost | unscaled
    return values.copy() if values is numbers.values else values, lost  # never the caller's array


def _decimal_mark(column: Column, cells: Cells, notation: Notation) -> DecimalMark | None:
    """That of training, unless the new cells show that they have the other one."""
    numbers = cells.numbers
    traits = numbers.any_traits
    if not traits & DOUBTFUL:
        return column.decimal
    if mark := notation.decimal or evident_mark(traits):
        return mark
    doubtful = numbers[numbers.having(DOUBTFUL)]
    marks: tuple[DecimalMark, ...] = (".", ",")
    fitting = [mark for mark in marks if within_span(column, doubtful.read(mark)[0]).any()]
    return fitting[0] if len(fitting) == 1 else column.decimal


def _comes_day_first(column: Column, cells: Cells, notation: Notation) -> bool:
    """As at training, unless the new dates show otherwise."""
    if cells.holds_quantities or cells.holds_timestamps:
        return False
    orders = dates.count_orders([text for text in cells.labels.levels if text not in column.strays])
    if orders.shown is not None:
        return orders.shown
    if notation.date_order:
        return notation.date_order == "day-first"
    if orders.with_points and column.with_points is False:
        return True
    if column.day_first is None and orders.matter:
        raise InvalidInput(
            f"The dates in {column.name!r} could have the day or the month first, and those at "
            "training do not settle it. Write them as 2021-03-04."
        )
    return bool(column.day_first)


def _match_loosely(column: Column, labels: Iterable[str], are_numbers: bool) -> dict[str, str]:
    """Each label's level where it has one, and "" where it is missing."""
    alike = defaultdict(list)
    for level in column.levels or ():
        alike[loose_key(level)].append(level)
    matches = {}
    for label in labels:
        levels = alike[loose_key(label)]
        # pandas hands `None` over as missing, so the two are one even where training had neither.
        if label.lower() in MISSING or label == "None":
            matches[label] = ""
        elif len(levels) == 1:
            matches[label] = levels[0]
        elif levels and are_numbers:
            raise InvalidInput(
                f"The column {column.name!r} holds the number {label}, which could be any of "
                f"{quote_names(levels)}. Read it as text, with dtype={{{column.name!r}: str}}."
            )
    return matches


def _unlike_training(column: Column, cells: list[str]) -> InvalidInput:
    if column.kind == "nominal":
        held = quote_names(column.levels or (), most=3)
    elif column.kind == "date":
        held = "dates"
    elif column.unit:
        held = "percentages" if column.unit == "%" else f"amounts in {column.unit.upper()}"
    else:
        held = "numbers"
    return InvalidInput(
        f"The column {column.name!r} cannot be read as at training: it held {held}, and now "
        f"mostly holds {quote_names(cells, most=3)}. Spell it as it was then."
    )
