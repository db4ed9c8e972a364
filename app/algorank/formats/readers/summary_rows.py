"""Leaves out the rows of a sheet that hold no results: summaries, headings and footnotes."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from algorank.formats.readers.rows import Rows
from algorank.formats.readers.score_cells import find_scores
from algorank.formats.readers.summaries import Line, find_summaries, might_be_headings, read_heading
from algorank.formats.source import Source
from algorank.formats.tables.cells import as_text, read_names, refuse_extra_cells
from algorank.formats.tables.table import Table
from algorank.tabular.numbers import parse_number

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
                problem = "left out, since the row sums up others."
                self._source.leave_out_rows(self._table, cells[column], sums_up, problem)
                is_extra |= sums_up
        rows = Rows(self._table, self._source, cells[~is_extra]) if is_extra.any() else rows
        refuse_extra_cells(self._table, rows.cells)
        return rows

    def _are_unnamed_extras(self, rows: Rows, column: str, known: np.ndarray) -> np.ndarray:
        """A row that lacks a name is a fault, unless it is a line of text or labelled `Mean`."""
        is_extra = rows.texts(column).isna().to_numpy() & ~known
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
        if not self._values or column not in rows.texts(column).cat.categories:
            return known
        repeats = (rows.texts(column) == column) & (rows.texts(self._values[0]) == self._values[0])
        problem = "left out, since it repeats the header."
        self._source.leave_out_rows(self._table, repeats.rename(None), repeats & ~known, problem)
        return repeats.to_numpy()

    def _judged(self, role: str) -> set[str]:
        """Only a table in which some name raises the suspicion is read again."""
        if role in self._summaries:
            return self._summaries[role]
        table = self._table
        lines, first_rows, across = self._lines(self._names[role])
        positions = find_summaries(lines, across, are_datasets=role == "dataset")
        names = list(first_rows)
        for name in map(names.__getitem__, positions):
            self._source.leave_out(
                f"{table.name}, row {first_rows[name]}: left out {name!r}, which sums up the "
                f"other rows. If it is one of the {role}s, rename it."
            )
        if lines[-1].heading and len(lines) - 1 not in positions and len(lines) > 1:
            self._source.warn(
                f"{table.name}, row {first_rows[names[-1]]}: kept {names[-1]!r} as one of the "
                f"{role}s. If it sums up the others, delete it."
            )
        self._summaries[role] = {names[position] for position in positions}
        return self._summaries[role]

    def _lines(self, column: str) -> tuple[list[Line], dict[str, int], int]:
        """A line for each name in `column`, the row where it begins, and the cells of a line."""
        table, values = self._table, list(self._values[:_COMPARED])
        others = list({*self._names.values(), *self._others} - {column})
        cells = table.whole([column, *others, *values])
        follows_gap = cells.index.to_series().diff() > 1
        names = read_names(table, cells[column])
        firsts = names.dropna().drop_duplicates()
        headings = _headings(names)

        groups = cells.groupby(others, dropna=False).ngroup() if others else names.cat.codes * 0
        is_compared = groups.isin(groups[names.isin(headings)].unique()[:_COMPARED])
        numbers = pd.DataFrame({name: find_scores(table, cells[name])[0] for name in values})
        by_cell = numbers.set_axis(cells.index)[is_compared].groupby([names, groups])
        matrix = by_cell.mean().unstack().reindex(firsts.tolist()).to_numpy()
        lines = [
            Line(read_heading(name) if name in headings else None, line, follows_gap[row])
            for (row, name), line in zip(firsts.items(), matrix, strict=True)
        ]
        across = groups.nunique() * len(self._values)
        return lines, dict(zip(firsts.tolist(), firsts.index, strict=True)), across


def _headings(names: pd.Series) -> set[str]:
    known = names.cat.categories
    return set(filter(read_heading, known[might_be_headings(known)]))


def _filled(row: np.ndarray) -> list[str]:
    return [text for cell in row if not pd.isna(cell) and (text := as_text(cell).strip())]


def _is_no_result(texts: list[str]) -> bool:
    labels = [text for text in texts if parse_number(text, ".") is None]
    return len(texts) <= 1 or (len(labels) == 1 and read_heading(labels[0]) is not None)
