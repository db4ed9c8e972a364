"""Which columns of a wide table hold scores, and what the others are."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from algorank.core.metrics import words
from algorank.errors import InvalidInput, quote_names
from algorank.formats.readers import headers, vocabulary
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.score_cells import find_scores
from algorank.formats.readers.statuses import status_of
from algorank.formats.readers.summaries import Heading, Line, find_summaries, read_heading
from algorank.formats.tables.cells import as_text, counts_rows, holds_numbers, is_prose
from algorank.formats.tables.table import Table

PROBED_ROWS = 200


class WideColumns:
    """Sorts the columns that `roles` has left, and says which were left out."""

    def __init__(self, roles: Roles, key: str | None, across: str) -> None:
        self._table, self._source, self._key = roles.table, roles.source, key
        self._head = roles.table.head.iloc[:PROBED_ROWS]
        self.scores = roles.stated_algorithm()
        self.metafeatures: list[str] = []
        self.runtimes: dict[str, str] = {}  # by the column of scores
        if self.scores:
            return
        self.scores = roles.free
        self._leave_out(self._numbering(), "numbers the rows", across)
        self._leave_out(self._prose(), "holds text", across)
        self._take_descriptions(across)
        self._take_runtimes(across)
        self._leave_out(self._summaries(across), "sums up other columns", across)
        if not self.scores:
            raise InvalidInput(
                f"{self._table.name} has no column of scores among "
                f"{quote_names(self._table.named)}. If those are not its header, set header_row "
                "or delimiter."
            )

    def _leave_out(self, columns: Sequence[str], reason: str, across: str) -> None:
        for column in columns:
            self._source.leave_out(
                f"{self._table.name}: left out the column {column!r}, which {reason}. If it is "
                f"one of the {across}s, list it with the others in algorithm_columns."
            )
        self._remove(columns)

    def _remove(self, columns: Sequence[str]) -> None:
        removed = set(columns)
        self.scores = [column for column in self.scores if column not in removed]

    def _numbering(self) -> list[str]:
        columns = self._table.columns
        before_key = columns[: columns.index(self._key)] if self._key else []
        return [
            column
            for column in self.scores
            if (column in before_key and counts_rows(self._table, column))
            or (names_id(column) and are_whole(first_numbers(self._table, [column])))
        ]

    def _prose(self) -> list[str]:
        columns = zip(self.scores, self._table.head[self.scores].to_numpy(object).T, strict=True)
        return [
            column
            for column, cells in columns
            if _holds_remarks(self._table, column)
            or (is_prose(cells) and not (_has_failure(cells) or vocabulary.is_algorithm(column)))
        ]

    def _take_descriptions(self, across: str) -> None:
        """`Rows` or `Classes` beside the scores describe the row's dataset."""
        columns = [column for column in self.scores if _describes(self._table, column)]
        if across == "algorithm":
            self.metafeatures = [c for c in columns if holds_numbers(self._table, c)]
        if self.metafeatures:
            self._source.understood["metafeatures"] = quote_names(self.metafeatures)
            self._source.leave_out(
                f"{self._table.name}: read {quote_names(self.metafeatures)} as metafeatures, and "
                "not as algorithms."
            )
            self._remove(self.metafeatures)
        rest = [column for column in columns if column not in self.metafeatures]
        self._leave_out(rest, "describes the row", across)

    def _take_runtimes(self, across: str) -> None:
        """`SVM time` has the runtimes of `SVM`."""
        for column, (base, rest) in _companions(self.scores).items():
            if headers.suits(rest, "runtime"):
                self.runtimes[base] = column
        if self.runtimes:
            self._source.understood["runtime"] = quote_names(self.runtimes.values())
            self._remove(list(self.runtimes.values()))
        lone = [column for column in self.scores if headers.suits(column, "runtime")]
        if len(lone) < len(self.scores):
            self._leave_out(lone, f"does not say of which {across} it is the time", across)

    def _summaries(self, across: str) -> list[str]:
        headings = {column: read_heading(column) for column in self.scores}
        for column, (_, rest) in _companions(self.scores).items():
            headings[column] = headings[column] or _as_phrase(read_heading(rest))
        for column, name in zip(self._table.columns, self._table.header, strict=True):
            if name in self._table.repeated and column in headings:
                headings[column] = _as_phrase(read_heading(name))
        if not any(headings.values()):
            return []
        is_data = np.ones(len(self._head), bool)
        if self._key:
            is_data = np.array([not read_heading(as_text(c)) for c in self._head[self._key]])
        cells = pd.Series(self._head.loc[is_data, self.scores].to_numpy(object).ravel())
        matrix = find_scores(self._table, cells)[0].reshape(-1, len(self.scores))
        lines = list(map(Line, headings.values(), matrix.T))
        height = len(self._table.head)
        positions = find_summaries(lines, height, are_datasets=across == "dataset")
        if lines[-1].heading and len(lines) - 1 not in positions:
            self._source.warn(
                f"{self._table.name}: kept the column {self.scores[-1]!r} as one of the {across}s. "
                "If it sums up the others, delete it."
            )
        return [self.scores[position] for position in positions]


def first_numbers(table: Table, columns: Sequence[str]) -> np.ndarray:
    """The first rows of these columns, with NaN for what is no number."""
    head = table.head.iloc[:PROBED_ROWS]
    numbers = [find_scores(table, head[column])[0] for column in columns]
    return np.array(numbers).reshape(len(columns), len(head)).T


def names_id(column: str) -> bool:
    return vocabulary.is_row_number(column) or words(column)[-1:] == ["id"]


def are_whole(values: np.ndarray, *, mostly: bool = False) -> bool:
    are_fractions = values[np.isfinite(values)] % 1 != 0
    return 2 * are_fractions.sum() <= are_fractions.size if mostly else not are_fractions.any()


def _holds_remarks(table: Table, column: str) -> bool:
    """Notes may have numbers among them, but a column `Reference` may also be a baseline's."""
    if not vocabulary.is_remark(column):
        return False
    return not holds_numbers(table, column) or are_whole(first_numbers(table, [column]))


def _describes(table: Table, column: str) -> bool:
    """An algorithm may be called `Features`, but its scores are no counts."""
    if not vocabulary.describes_data(column):
        return False
    return not vocabulary.is_count(column) or are_whole(first_numbers(table, [column]), mostly=True)


def _has_failure(cells: np.ndarray) -> bool:
    return any(status_of(as_text(cell)) not in (None, "ok") for cell in pd.unique(cells))


def _companions(columns: Sequence[str]) -> dict[str, tuple[str, str]]:
    """For `SVM std` beside `SVM` or `SVM mean`: that other column, and the words that differ."""
    parts = {column: tuple(words(column)) for column in columns}
    stems = {
        tuple(word for word in said if word not in ("mean", "avg", "score")): column
        for column, said in parts.items()
    }
    found = {}
    for column, said in parts.items():
        splits = [(said[:-n], said[-n:]) for n in (1, 2, 3)] + [(said[1:], said[:1])]
        for stem, rest in splits:
            if stem and stems.get(stem, column) != column:
                found[column] = (stems[stem], " ".join(rest))
                break
    return found


def _as_phrase(heading: Heading | None) -> Heading | None:
    """A column's own `mean` or `best` is its score, but its spread or rank is not."""
    is_aside = heading and heading.kinds & {"spread", "rank", "difference"}
    return replace(heading, is_phrase=True) if heading and is_aside else None
