"""Learns each column's kind and spelling. Where two spellings fit, it asks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from algorank.errors import InvalidInput, quote_names
from algorank.tabular import dates, kinds
from algorank.tabular.cells import Cells
from algorank.tabular.columns import Column
from algorank.tabular.labels import MISSING, Labels, na_is_a_code
from algorank.tabular.notation import Notation
from algorank.tabular.numbers import (
    COMMA,
    COMMA_OR_GROUP,
    DOUBTFUL,
    POINT,
    POINT_OR_GROUP,
    UNIT,
    DecimalMark,
    evident_mark,
)
from algorank.tabular.reading import (
    Values,
    lack_percent_signs,
    list_cells,
    read_days,
    read_levels,
    read_numbers,
)
from algorank.tabular.thousands import learn_grouping

_MOST_STRAYS = 200
_TREATMENTS = {
    "id": "Left out as identifiers: {}.",
    "text": "Read as free text, and used by its length, words and parts of words: {}.",
    "constant": "Left out as constant: {}.",
    "empty": "Left out as empty: {}.",
    "date": "Read as dates, and used as instants and by their calendar parts: {}.",
    "gap": "Missing cells count as the level None or NA, as pandas cannot tell them apart: {}.",
    ".": "Commas were taken to group thousands in {}. Set the decimal mark (--decimal) if not.",
    ",": "Commas were taken as decimal marks in {}. Set the decimal mark (--decimal) if not.",
}


class Learner:
    """Learns the columns of one table. What one of them leaves open, the others may settle."""

    def __init__(self, table: Sequence[Cells], notation: Notation) -> None:
        self.notation = notation
        self._numeric = {cells for cells in table if kinds.are_numbers(cells)}
        self._orders = {
            cells: dates.count_orders(() if cells.holds_timestamps else cells.labels.levels)
            for cells in table
            if cells not in self._numeric and kinds.are_dates(cells)
        }
        traits = [cells.numbers.any_traits for cells in self._numeric if not cells.holds_quantities]
        self._usual_mark = evident_mark(int(np.bitwise_or.reduce([0, *traits])))
        shown = {orders.shown for orders in self._orders.values()} - {None}
        self._usual_order = shown.pop() if len(shown) == 1 else None
        self._treated: dict[str, list[str]] = defaultdict(list)
        self._lost: dict[str, list[str]] = {}

    def learn(self, cells: Cells) -> tuple[Column, Values]:
        """A predictor, and its values."""
        column: Column
        values: Values
        if cells in self._numeric:
            column, values = self.learn_numbers(cells)
            if (kind := kinds.kind_of_numbers(cells.name, values)) == "date":
                column, values = self._learn_dates(cells)
            elif kind != "numeric":
                column = Column(cells.name, kind)
        elif cells in self._orders:
            column, values = self._learn_dates(cells)
        else:
            column, values = self._learn_labels(cells)
        self._treated[column.kind].append(cells.name)
        return column, values

    def learn_numbers(self, cells: Cells) -> tuple[Column, np.ndarray]:
        decimal, unit = self._settle_mark(cells), kinds.usual_unit(cells)
        values, lost = read_numbers(cells, decimal, unit)
        strays = self._note_strays(cells, lost | np.isinf(cells.numbers.values))
        column = Column(cells.name, "numeric", _span(values), strays, decimal, unit)
        if unit == "%":
            _require_one_scale(cells, values)
        if decimal == "," and not unit and cells.numbers.any_traits & POINT_OR_GROUP:
            column = learn_grouping(column, values)
        return column, values

    def learn_levels(
        self, cells: Cells, words: Sequence[str] | None = None
    ) -> tuple[Column, Labels]:
        """As a nominal column. In a file of text, `words` are levels although they say missing.

        By default `NA` is one where it stands among codes.
        """
        labels = cells.labels
        if self.notation.source == "text":
            if words is None:
                found = labels.levels
                is_code = "NA" in found and "None" not in found and na_is_a_code(found)
                words = ["NA"] if is_code else []
            if gaps := {t for t in labels.levels if t.lower() in MISSING and t not in words}:
                labels = labels.relabel([*(None if t in gaps else t for t in labels.levels), None])
        column = Column(cells.name, "nominal", levels=labels.levels)
        return column, labels

    def warnings(self) -> Iterator[str]:
        for treatment, message in _TREATMENTS.items():
            if names := self._treated[treatment]:
                yield message.format(quote_names(names))
        if self._lost:
            yield f"Infinite or unreadable cells count as missing: {list_cells(self._lost)}."

    def _learn_labels(self, cells: Cells) -> tuple[Column, Values]:
        column, labels = self.learn_levels(cells)
        kind = kinds.kind_of_labels(cells.name, labels)
        if kind == "empty" and self.notation.source == "text":
            return Column(cells.name, kind), np.full(len(labels.codes), np.nan)
        if kind != "nominal":
            return Column(cells.name, kind), labels
        gap, has_gaps = find_gap(labels.levels), (labels.codes < 0).any()
        if gap and has_gaps:
            if self.notation.source == "text":
                self._treated["gap"].append(cells.name)
            else:
                gap = None
        counts = labels.counts()
        column = replace(column, gap=gap, novelty=float((counts == 1).sum() / counts.sum()))
        return column, read_levels(column, cells) if gap else labels

    def _learn_dates(self, cells: Cells) -> tuple[Column, Values]:
        orders = self._orders.get(cells, dates.Orders())
        day_first = self._settle_order(cells, orders)
        column = Column(cells.name, "date", (-np.inf, np.inf))
        column = replace(column, day_first=day_first, with_points=orders.with_points)
        days, lost = read_days(column, cells, bool(day_first))
        if kind := kinds.without_variety(days[~np.isnan(days)]):
            return Column(cells.name, kind), self.learn_levels(cells, [])[1]
        return replace(column, span=_span(days), strays=self._note_strays(cells, lost)), days

    def _settle_mark(self, cells: Cells) -> DecimalMark | None:
        """As stated, as the column shows, as the table shows, or as is usual for such a file."""
        traits = 0 if cells.holds_quantities else cells.numbers.any_traits
        is_mixed = traits & POINT and traits & COMMA
        shown = None if is_mixed else evident_mark(traits) or self._usual_mark
        if (mark := self.notation.decimal or shown) or not traits & DOUBTFUL:
            return mark
        delimiter, doubt = self.notation.delimiter, traits & DOUBTFUL
        if not is_mixed and doubt == POINT_OR_GROUP and delimiter != ";":
            return "."
        if not is_mixed and doubt == COMMA_OR_GROUP:
            if delimiter == "," or self.notation.source == "frame":
                mark = "."
            elif delimiter == ";":
                mark = ","
            if mark:
                self._treated[mark].append(cells.name)
                return mark
        example = cells.quote(cells.numbers.having(DOUBTFUL))[0]
        raise InvalidInput(
            f"In the column {cells.name!r}, the mark in {example!r} could set off decimals or "
            "thousands. Set the decimal mark (--decimal) to ',' or '.', or write the numbers "
            "without marks between thousands."
        )

    def _settle_order(self, cells: Cells, orders: dates.Orders) -> bool | None:
        """Whether the day comes first; None if the table has no dates for which it matters."""
        if orders.shown is not None:
            return orders.shown
        if orders.day_first:
            raise InvalidInput(
                f"Some dates in {cells.name!r} have the day first, and others the month. "
                "Write them all as 2021-03-04."
            )
        if self.notation.date_order:
            return self.notation.date_order == "day-first"
        if orders.with_points:
            return True
        if self._usual_order is not None or not orders.either or len(cells.labels.levels) == 1:
            return self._usual_order
        raise InvalidInput(
            f"The dates in {cells.name!r}, such as {quote_names(cells.labels.levels[:2])}, could "
            "have the day or the month first. Set the date order (--date-order) to day-first or "
            "month-first, or write them as 2021-03-04."
        )

    def _note_strays(self, cells: Cells, lost: np.ndarray) -> tuple[str, ...]:
        if not lost.any():
            return ()
        self._lost[cells.name] = strays = cells.quote(lost)
        return tuple(strays[:_MOST_STRAYS])


def find_gap(levels: Sequence[str]) -> str | None:
    """The level that pandas reads as missing, if there is just one."""
    gaps = [level for level in ("None", "NA") if level in levels]
    return gaps[0] if len(gaps) == 1 else None


def _require_one_scale(cells: Cells, values: np.ndarray) -> None:
    signed = cells.numbers.having(UNIT)
    percentages = Column(cells.name, "numeric", _span(values[signed]))
    if (unscaled := lack_percent_signs(percentages, cells, values)).any():
        raise InvalidInput(
            f"The column {cells.name!r} holds both {cells.quote(signed)[0]!r} and "
            f"{cells.quote(unscaled)[0]!r}. Give all its numbers a percent sign, or none."
        )


def _span(values: np.ndarray) -> tuple[float, float]:
    return float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
