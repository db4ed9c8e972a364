"""A row for each dataset and a column for each algorithm, perhaps with a twin of runtimes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from algorank.errors import InvalidInput, quote_names
from algorank.formats.readers.descriptions import find_key
from algorank.formats.readers.headers import has_role
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.rows import Rows, finish, status_of
from algorank.formats.source import Source
from algorank.formats.tables.cells import read_seconds
from algorank.formats.tables.table import Table
from algorank.tabular.numbers import parse_number

_KEY = ["dataset", "algorithm", "repetition", "fold"]


def read_wide(table: Table, source: Source, runtimes: Table | None = None) -> None:
    known_runtimes = None
    if runtimes is not None:
        known_runtimes = _read_runtimes(runtimes, source)
        source.understood["runtime"] = runtimes.name
    cells_of = _Melter(table, source)

    def results() -> Iterator[pd.DataFrame]:
        for keys, cells in cells_of:
            found = keys.assign(**Rows(table, source, cells.to_frame()).outcomes(""))
            # An empty cell is a test that was not run; one that says NaN was run, and failed.
            says_nan = cells.astype("str").str.strip().str.lower() == "nan"
            found = found[found["score"].notna() | (found["status"] != "ok") | says_nan]
            if known_runtimes is not None:
                places = pd.MultiIndex.from_frame(found[_KEY].astype(object).fillna(-1))
                found["runtime"] = known_runtimes.reindex(places).to_numpy()
            yield finish(table, source, found)

    source.add(table, results())


def _read_runtimes(table: Table, source: Source) -> pd.Series:
    source.add(table)
    parts = [
        keys.assign(runtime=read_seconds(table, cells)) for keys, cells in _Melter(table, source)
    ]
    if not parts:
        raise InvalidInput(f"{table.name} has no rows below its header.")
    found = pd.concat(parts).drop_duplicates(_KEY, keep="last")
    places = pd.MultiIndex.from_frame(found[_KEY].astype(object).fillna(-1))
    return found["runtime"].set_axis(places)


def _is_prose(cells: np.ndarray) -> bool:
    """Whether a column has text, and neither a score nor a word such as `timeout`."""
    has_text = False
    for cell in cells:
        number = np.nan if pd.isna(cell) else parse_number(cell, ".")
        if number is None and not status_of(str(cell)):
            has_text = True
        elif number is None or not np.isnan(number):
            return False
    return has_text


class _Melter:
    """Gives a table's cells in one column, indexed by their place, and the test that each is."""

    def __init__(self, table: Table, source: Source) -> None:
        self._table, self._source = table, source
        roles = Roles(table, source)
        is_turned = has_role(table, "algorithm") and not has_role(table, "dataset")
        is_turned &= source.options.dataset_column is None
        self._down, self._across = (
            ("algorithm", "dataset") if is_turned else ("dataset", "algorithm")
        )
        self._key = find_key(roles, self._down)
        self._repetition, self._fold = roles.find("repetition"), roles.find("fold")
        self._columns = roles.stated_algorithm() or self._columns_of_numbers(roles)
        if repeated := set(table.repeated) & set(self._columns):
            raise InvalidInput(f"{table.name} repeats the columns {quote_names(repeated)}.")
        for column in self._columns:
            source.checked(column)
        source.understood[self._across] = f"the columns {quote_names(self._columns)}"

    def _columns_of_numbers(self, roles: Roles) -> list[str]:
        table = self._table
        first_rows = table.head[roles.free].iloc[:200].to_numpy(object)
        texts = [c for c, cells in zip(roles.free, first_rows.T, strict=True) if _is_prose(cells)]
        if texts:
            self._source.warn(
                f"{table.name}: left out {quote_names(texts)}, which hold text. "
                "If they are algorithms, list them with the others in algorithm_columns."
            )
        roles.taken.update(texts)
        if not roles.free:
            raise InvalidInput(
                f"{table.name} has no column of scores among {quote_names(table.named)}. "
                "If those are not its header, set header_row or delimiter."
            )
        return roles.free

    def __iter__(self) -> Iterator[tuple[pd.DataFrame, pd.Series]]:
        for chunk in self._table.chunks():
            rows = Rows(self._table, self._source, chunk)
            names = rows.names(self._key, self._down) if self._key else rows.datasets(None)
            keys = pd.DataFrame(
                {
                    self._down: names,
                    "repetition": rows.repetitions(self._repetition),
                    "fold": rows.folds(self._fold),
                }
            )
            height, width = len(chunk), len(self._columns)
            places = pd.MultiIndex.from_product([chunk.index, self._columns])
            keys = keys.iloc[np.repeat(np.arange(height), width)].set_axis(places)
            across = np.tile(np.arange(width), height)
            keys[self._across] = pd.Categorical.from_codes(across, self._columns)
            cells = chunk[self._columns].to_numpy().ravel()
            yield keys, pd.Series(cells, places, dtype=cells.dtype, name="")
