"""What long and wide tables share: people keep them, so rows sum up, repeat and stay empty."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

import pandas as pd

from algorank.formats.readers.headers import key
from algorank.formats.readers.repetitions import Repeats
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.rows import Rows, finish
from algorank.formats.readers.summary_rows import SummaryRows
from algorank.formats.readers.vocabulary import is_remark

# `run`, `rep` and `seed` count the reruns of each test, so a correction can name one by them.
_RUN_IDS = {"runid", "trial", "trialid"}


class Sheet:
    """`names` has the columns that name a row, by role, and `scores` those with its scores.

    `others` are any further columns that tell one row's test from another's.
    """

    def __init__(
        self,
        roles: Roles,
        names: Mapping[str, str | None],
        scores: Sequence[str],
        repetition: str | None,
        fold: str | None,
        others: Sequence[str] = (),
    ) -> None:
        table, source = self._table, self._source = roles.table, roles.source
        self._scores, self._repetition = scores, repetition
        is_stated = source.options.repetition_column is not None
        self._has_run_ids = key(repetition or "") in _RUN_IDS and not is_stated
        self._runs_span_rows = fold is not None or "sample_size" in source.understood
        self._notes = [c for c in table.named if is_remark(c) and c not in {*roles.taken, *scores}]
        named = {role: column for role, column in names.items() if column}
        counters = list(filter(None, [repetition, fold]))
        self._summaries = SummaryRows(table, source, named, scores, counters, others)
        self._repeats = Repeats(table, source, are_numbered=repetition is not None)

    def rows(self, chunks: Iterable[pd.DataFrame] | None = None) -> Iterator[Rows]:
        """The rows that hold results, a chunk at a time."""
        if self._has_run_ids and self._runs_span_rows:
            chunks = [self._table.whole()]
        for cells in self._table.chunks() if chunks is None else chunks:
            rows = self._summaries.without(cells)
            self._refuse_split_scores(rows.cells)
            yield rows

    def runs(self, rows: Rows) -> dict[str, pd.Series | int]:
        """The columns by which `finish` tells the runs of one test apart."""
        if self._repetition and self._has_run_ids:
            return {"repetition": 1, "run": rows.run_ids(self._repetition)}
        return {"repetition": rows.repetitions(self._repetition)}

    def finish(self, found: pd.DataFrame, score_column: str | None = None) -> pd.DataFrame:
        table, source = self._table, self._source
        return finish(table, source, found, score_column, empty_fails=False, repeats=self._repeats)

    def _refuse_split_scores(self, cells: pd.DataFrame) -> None:
        """`0,85` between commas need not make its row longer than the others.

        But it pushes a number into the notes, or else no row has a score with a point.
        """
        table = self._table
        if table.delimiter != "," or not (self._notes or table.has_spare_cell):
            return
        is_pushed = pd.Series(False, cells.index)
        for column in self._notes:
            is_pushed |= cells[column].astype("str").str.fullmatch(r"\s*[\d.]+\s*")
        for score, after in pairwise(cells.columns):
            if score in self._scores and (is_pushed.any() or table.has_spare_cell):
                text = cells[score].astype("str")
                has_no_points = table.has_spare_cell and not text.str.contains(r"\.").any()
                joined = (text + "," + cells[after].astype("str")).rename(score)
                is_split = joined.str.fullmatch(r"\s*0,\d+\s*") & (is_pushed | has_no_points)
                problem = "{} seems to be one score in two cells. Write it with a decimal point."
                table.refuse(joined, is_split, problem)
