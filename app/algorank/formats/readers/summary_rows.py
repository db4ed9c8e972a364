"""Leaves out the rows of a sheet that hold no results: summaries, headings and footnotes."""

from collections.abc import Mapping, Sequence
from itertools import takewhile

import numpy as np
import pandas as pd

from algorank.formats.readers.rows import Rows
from algorank.formats.readers.score_cells import find_scores
from algorank.formats.readers.summaries import Line, find_summaries, might_be_headings, read_heading
from algorank.formats.source import Source
from algorank.formats.tables.cells import as_text, read_names, refuse_extra_cells
from algorank.formats.tables.table import Table
from algorank.tabular.numbers import parse_number

_SUMS_UP = "left out, since the row sums up others."
_MOST_BELOW = 20
_COMPARED = 30  # cells of a line, which are enough to tell by


class SummaryRows:
    """`names` has the columns that name a row, by role, and `values` those with its numbers.

    `counters` are columns such as the fold, where `mean` cannot be meant as a name. `others` tell
    rows apart too, but are not judged.
    """

    def __init__(
        self,
        table: Table,
        source: Source,
        names: Mapping[str, str],
        values: Sequence[str],
        counters: Sequence[str] = (),
        others: Sequence[str] = (),
    ) -> None:
        self._table, self._source = table, source
        self._names, self._values, self._counters, self._others = names, values, counters, others
        self._summaries: dict[str, set[str]] = {}  # by role

    def without(self, cells: pd.DataFrame) -> Rows:
        """The other rows of a chunk."""
        rows = Rows(self._table, self._source, cells)
        if self._source.exported:
            return rows
        is_extra = np.zeros(len(cells), bool)
        for role, column in self._names.items():
            is_extra |= self._are_unnamed_extras(rows, column, is_extra)
            is_extra |= self._repeat_header(rows, column, is_extra)
            if self._values and (headings := _headings(rows.texts(column))):
                is_extra |= rows.texts(column).isin(headings & self._judged(role)).to_numpy()
        for column in self._counters:
            if headings := _headings(rows.texts(column)):
                sums_up = rows.texts(column).isin(headings).to_numpy()
                self._source.leave_out_rows(self._table, cells[column], sums_up, _SUMS_UP)
                is_extra |= sums_up
        rows = Rows(self._table, self._source, cells[~is_extra]) if is_extra.any() else rows
        refuse_extra_cells(self._table, rows.cells)
        return rows

    def _are_unnamed_extras(self, rows: Rows, column: str, known: np.ndarray) -> np.ndarray:
        """A row that lacks a name is a fault, unless it is a line of text or labelled `Mean`."""
        is_extra = rows.texts(column).array.isna() & ~known
        if not is_extra.any():
            return is_extra
        filled = [_filled(row) for row in rows.cells[is_extra].to_numpy(object)]
        is_blank = is_extra.copy()
        is_blank[is_extra] = [not texts for texts in filled]
        is_extra[is_extra] = list(map(_is_no_result, filled))
        problem = "left out, since it is a heading, a note or a summary."
        places = rows.cells[column].rename(None)
        self._source.leave_out_rows(self._table, places, is_extra & ~is_blank, problem)
        return is_extra

    def _repeat_header(self, rows: Rows, column: str, known: np.ndarray) -> np.ndarray:
        if not self._values or not (rows.texts(column).cat.categories == column).any():
            return known
        repeats = (rows.texts(column) == column) & (rows.texts(self._values[0]) == self._values[0])
        problem = "left out, since it repeats the header."
        self._source.leave_out_rows(self._table, repeats.rename(None), repeats & ~known, problem)
        return repeats.to_numpy()

    def _judged(self, role: str) -> set[str]:
        """Only a table in which some name raises the suspicion is read again."""
        if role in self._summaries:
            return self._summaries[role]
        lines, across = self._lines(self._names[role])
        found = find_summaries(list(lines.values()), across, are_datasets=role == "dataset")
        summaries = self._summaries[role] = {name for _, name in map([*lines].__getitem__, found)}
        for position, ((row, name), line) in enumerate(lines.items(), start=1):
            place = f"{self._table.name}, row {row}"
            if name in summaries:
                self._source.leave_out(
                    f"{place}: left out {name!r}, which sums up the other rows. If it is one of "
                    f"the {role}s, rename it."
                )
            elif line.heading and position == len(lines) > 1:
                self._source.warn(
                    f"{place}: kept {name!r} as one of the {role}s. If it sums up the others, "
                    "delete it."
                )
        return summaries

    def _lines(self, column: str) -> tuple[dict[tuple[int, str], Line], int]:
        """A line for each name in `column`, by its first row; and how many cells a line has."""
        table, values = self._table, list(self._values[:_COMPARED])
        others = list({*self._names.values(), *self._others} - {column})
        cells = table.whole([column, *others, *values])
        names = read_names(table, cells[column])
        headings = _headings(names)
        is_heading = names.isin(headings)
        groups = cells.groupby(others, dropna=False).ngroup() if others else names.cat.codes * 0
        # Each block may have a `Mean` of its own.
        blocks = names.groupby([names, groups]).cumcount() * (is_heading & (not self._counters))
        row_numbers = cells.index.to_series()
        first_rows = row_numbers.groupby([names, blocks]).transform("first").dropna().astype(int)

        numbers = pd.DataFrame({name: find_scores(table, cells[name])[0] for name in values})
        is_compared = groups.isin(groups[is_heading].unique()[:_COMPARED])
        by_cell = numbers.set_axis(cells.index)[is_compared].groupby([first_rows, groups])
        matrix = by_cell.mean().unstack().reindex(first_rows.unique())
        starts = names[matrix.index].items()
        follow_gaps = (row_numbers.diff() > 1)[matrix.index]
        lines = {
            (row, name): Line(read_heading(name) if name in headings else None, line, follows_gap)
            for (row, name), line, follows_gap in zip(
                starts, matrix.to_numpy(), follow_gaps, strict=True
            )
        }
        return lines, groups.nunique() * len(self._values)


def whole_export(table: Table, source: Source) -> Rows:
    """All rows of a tool's export, but for the summaries that someone has put below them."""
    cells = table.whole()
    refuse_extra_cells(table, cells)
    last = cells.iloc[::-1].iloc[:_MOST_BELOW].to_numpy(object)
    count = len(list(takewhile(_is_labelled_summary, map(_filled, last))))
    if count:
        is_below = np.arange(len(cells)) >= len(cells) - count
        source.leave_out_rows(table, cells.iloc[:, 0].rename(None), is_below, _SUMS_UP)
        cells = cells[~is_below]
    return Rows(table, source, cells)


def _headings(names: pd.Series) -> set[str]:
    known = names.cat.categories
    return set(filter(read_heading, known[might_be_headings(known)]))


def _filled(row: np.ndarray) -> list[str]:
    return [text for cell in row if not pd.isna(cell) and (text := as_text(cell).strip())]


def _is_labelled_summary(texts: list[str]) -> bool:
    """Whether a row begins with a word such as `Mean`, and has only numbers after it."""
    are_words = [parse_number(text, ".") is None for text in texts]
    return are_words[:1] == [True] and sum(are_words) == 1 and bool(read_heading(texts[0]))


def _is_no_result(texts: list[str]) -> bool:
    is_note = len(texts) == 1 and parse_number(texts[0], ".") is None
    return not texts or is_note or _is_labelled_summary(texts)
