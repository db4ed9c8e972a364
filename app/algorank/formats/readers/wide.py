"""A row for each dataset and a column for each algorithm, or the other way round.

The runtimes may stand in a twin table.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from algorank.errors import InvalidInput, quote_names
from algorank.formats.readers.descriptions import describe_metafeatures, find_key, read_matrix
from algorank.formats.readers.headers import has_role
from algorank.formats.readers.origins import Origins
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.rows import Rows
from algorank.formats.readers.sheet import Sheet
from algorank.formats.readers.wide_columns import WideColumns
from algorank.formats.readers.wide_layout import runs_down
from algorank.formats.source import Source
from algorank.formats.tables.cells import SPREADSHEET_ERROR, read_seconds
from algorank.formats.tables.table import Table


def read_wide(table: Table, source: Source, runtimes: Table | None = None) -> None:
    known_runtimes = None if runtimes is None else _read_runtimes(runtimes, source)
    wide = _WideTable(table, source)
    if runtimes is not None:
        source.understood["runtime"] = runtimes.name
    if source.options.negated:
        source.understood["sign"] = "the scores are negated to suit the scenario"

    def results() -> Iterator[pd.DataFrame]:
        for rows, tests, cells in wide.melted(None if runtimes is None else [table.whole()]):
            wide.describe_datasets(rows)
            found = tests.assign(**Rows(table, source, cells.to_frame()).outcomes(""))
            found["score"] *= -1 if source.options.negated else 1
            if known_runtimes is not None:
                found["runtime"] = known_runtimes.reindex(_places(tests)).to_numpy()
            elif wide.columns.runtimes:
                found["runtime"] = wide.runtimes(rows)
            yield wide.sheet.finish(found)

    has_runtimes = runtimes is not None or bool(wide.columns.runtimes)
    source.add(table, results(), ["score", "runtime"] if has_runtimes else ["score"])


def _read_runtimes(table: Table, source: Source) -> pd.Series:
    source.add(table)
    if table.head.empty:
        raise InvalidInput(f"{table.name} has no rows below its header.")
    _, tests, cells = next(_WideTable(table, source).melted([table.whole()]))
    return read_seconds(table, cells).set_axis(_places(tests))


def _places(tests: pd.DataFrame) -> pd.MultiIndex:
    """What matches a cell with its twin. Repeated rows match in their order."""
    keys = tests.astype(object).fillna(-1)
    return pd.MultiIndex.from_frame(keys.assign(rerun=keys.groupby([*keys]).cumcount()))


class _WideTable:
    def __init__(self, table: Table, source: Source) -> None:
        self._table, self._source = table, source
        roles, options = Roles(table, source), source.options
        is_turned = has_role(table, "algorithm") and not has_role(table, "dataset")
        guess = "algorithm" if is_turned and not options.dataset_column else "dataset"
        self._origins = Origins(roles, lambda: find_key(roles, guess), guesses=guess == "dataset")
        self._key = self._origins.key
        is_plain = self._origins.name_datasets
        self._down = "dataset" if is_plain else runs_down(table, self._key, options)
        self._across = "algorithm" if self._down == "dataset" else "dataset"
        if self._down != "dataset":  # the rows' groups and times are then of no dataset
            source.understood.pop("group", None)
            source.understood.pop("time", None)
        source.understood[self._down] = source.understood.pop(guess)
        repetition, self._fold = roles.find("repetition"), roles.find("fold")
        self.columns = WideColumns(roles, self._key, self._across)
        scores = self.columns.scores
        if repeated := set(table.repeated) & set(scores):
            raise InvalidInput(f"{table.name} repeats the columns {quote_names(repeated)}.")
        if errors := list(filter(SPREADSHEET_ERROR.fullmatch, scores)):
            raise InvalidInput(f"{table.name} has {quote_names(errors)} in its header. Correct it.")
        source.note_spellings(self._across, list(map(source.checked, scores)))
        source.understood[self._across] = f"the columns {quote_names(scores)}"
        names = {self._down: self._key}
        self.sheet = Sheet(roles, names, scores, repetition, self._fold, self._origins.further_keys)

    def melted(
        self, chunks: Iterable[pd.DataFrame] | None
    ) -> Iterator[tuple[Rows, pd.DataFrame, pd.Series]]:
        """Rows, and for each of their cells its test and its content, by row and column."""
        scores = self.columns.scores
        for rows in self.sheet.rows(chunks):
            tests = pd.DataFrame(
                {
                    self._down: self._names(rows),
                    **self.sheet.runs(rows),
                    "fold": rows.folds(self._fold),
                }
            )
            height, width = len(tests), len(scores)
            places = pd.MultiIndex.from_product([rows.cells.index, scores])
            tests = tests.iloc[np.repeat(np.arange(height), width)].set_axis(places)
            across = np.tile(np.arange(width), height)
            tests[self._across] = pd.Categorical.from_codes(across, scores)
            cells = rows.cells[scores].to_numpy().ravel()
            yield rows, tests, pd.Series(cells, places, dtype=cells.dtype, name="")

    def runtimes(self, rows: Rows) -> np.ndarray:
        """From the columns beside the scores, in the order of the melted cells."""
        seconds = {name: rows.runtimes(column) for name, column in self.columns.runtimes.items()}
        return pd.DataFrame(seconds, columns=self.columns.scores).to_numpy(np.float64).ravel()

    def describe_datasets(self, rows: Rows) -> None:
        if self.columns.metafeatures:
            matrix = read_matrix(rows, self.columns.metafeatures).set_axis(self._names(rows))
            differs = matrix.notna() & (matrix != matrix.groupby(level=0).transform("first"))
            problem = (
                f"{{}} has an earlier row with other {quote_names(matrix.columns)}. If these are "
                "two datasets, give each a name of its own."
            )
            self._table.refuse(self._names(rows), differs.any(axis="columns").to_numpy(), problem)
            describe_metafeatures(self._source, matrix.groupby(level=0).first().dropna(how="all"))

    def _names(self, rows: Rows) -> pd.Series:
        if self._key and self._down != "dataset":
            return rows.names(self._key, self._down)
        return self._origins.datasets(rows)
