"""Turns cells into the fields of results, and checks each row before it leaves."""

from typing import Any

import numpy as np
import pandas as pd

from algorank.contract.common import MAX_SECONDS
from algorank.core.metrics import identity
from algorank.errors import InvalidInput
from algorank.formats.readers import score_cells
from algorank.formats.readers.headers import seconds_in_unit
from algorank.formats.readers.repetitions import Repeats, number_runs, own_numbers
from algorank.formats.readers.statuses import NOT_A_NUMBER, STATUS_TYPE, UNFINISHED, status_of
from algorank.formats.source import Source
from algorank.formats.tables import cells as read
from algorank.formats.tables.table import Table
from algorank.records import RESULT_DTYPES, STATUSES, further_metrics, metric_column


class Rows:
    """Results in the making, one for each row of `cells`."""

    def __init__(self, table: Table, source: Source, cells: pd.DataFrame) -> None:
        self.table = table
        self.source = source
        self.cells = cells
        self._texts: dict[str, pd.Series] = {}

    def texts(self, column: str) -> pd.Series:
        """The column as `read_names` gives it, read once."""
        if column not in self._texts:
            self._texts[column] = read.read_names(self.table, self.cells[column])
        return self._texts[column]

    def names(self, column: str, role: str) -> pd.Series:
        cells, names = self.cells[column], self.texts(column)
        self.table.refuse(
            cells, names.isna(), f"the {role} is missing. Fill it in or delete the row."
        )
        most = self.source.limits.max_name_length
        known = names.cat.categories.tolist()
        if unfit := [name for name in known if len(name) > most or "\0" in name]:
            problem = f"a name has at most {most:,} characters and no NUL. Change {{}}."
            self.table.refuse(cells, names.isin(unfit), problem)
        if not self.source.exported:
            if errors := list(filter(read.SPREADSHEET_ERROR.fullmatch, known)):
                problem = f"{{}} is a spreadsheet's error, and no {role}. Correct the cell."
                self.table.refuse(cells, names.isin(errors), problem)
            self.source.note_spellings(role, known)
        return names

    def datasets(self, column: str | None) -> pd.Series:
        if column is not None:
            return self.names(column, "dataset")
        name = self.source.checked(self.source.options.dataset or "")
        return pd.Series(name, self.cells.index, dtype="category")

    def outcomes(self, score: str, status: str | None = None) -> dict[str, pd.Series]:
        """Scores and statuses. A word such as `timeout` may stand in the place of a score."""
        cells = self.cells[score]
        statuses = self.statuses(status)
        scores, unreadable = score_cells.find_scores(self.table, cells)
        scores = score_cells.as_shares(self.table, self.source, cells, scores)
        if self.source.options.percent:
            problem = "{} has its percent sign already. Leave out the option percent."
            self.table.refuse(cells, score_cells.has_percent_sign(cells), problem)
        if np.isnan(scores).any():
            is_empty = np.isnan(scores) & cells.notna().to_numpy() & (statuses == "ok").to_numpy()
            says_nan = cells[is_empty].astype("str").str.fullmatch(r"(?i)\s*-?nan\s*")
            statuses.iloc[np.flatnonzero(is_empty)[says_nan]] = NOT_A_NUMBER
        if unreadable.any():
            said = read.relabel(cells.where(unreadable), status_of)
            is_failure = (said.notna() & (said != "ok")).to_numpy()
            self._refuse_typos(cells, scores, unreadable & ~is_failure)
            statuses[is_failure] = said.to_numpy(object)[is_failure]
        return {"score": pd.Series(scores, cells.index), "status": statuses}

    def _refuse_typos(self, cells: pd.Series, scores: np.ndarray, are_typos: np.ndarray) -> None:
        """Scores that no sign brings into range are named too, so that one pass mends the file."""
        remedy = ", or choose another score_column" if cells.name in self.table.columns else ""
        if not (message := read.unreadable_fault(self.table, cells, are_typos, remedy)):
            return
        metric = score_cells.bounded_metric(self.source)
        is_main = metric and identity(str(cells.name)) in ("", "score", identity(metric.name))
        if metric and is_main and not self.source.options.percent:
            unfit = score_cells.is_outside(scores, metric) & score_cells.is_outside(-scores, metric)
            more = self.table.fault(cells, unfit, score_cells.out_of_range(scores, metric))
            message = f"{message} {more}".strip()
        raise InvalidInput(message)

    def statuses(self, column: str | None) -> pd.Series:
        if column is None:
            codes = np.full(len(self.cells), STATUSES.index("ok"), np.int8)
            return pd.Series(pd.Categorical.from_codes(codes, dtype=STATUS_TYPE), self.cells.index)
        said = read.read_labels(self.table, self.cells[column])
        statuses = read.relabel(said, status_of)
        problem = f"{{}} is no status. Use one of {', '.join(STATUSES)}, or set status_column."
        self.table.refuse(self.cells[column], statuses.isna() & said.notna(), problem)
        return statuses.cat.set_categories(STATUS_TYPE.categories).fillna("ok")

    def runtimes(self, column: str | None) -> pd.Series | float:
        if column is None:
            return np.nan
        return read.read_seconds(self.table, self.cells[column], seconds_in_unit(column))

    def repetitions(self, column: str | None) -> pd.Series | int:
        """For labels that mean the same in every file, such as seeds and unique ids."""
        return 1 if column is None else own_numbers(self.run_ids(column))

    def run_ids(self, column: str) -> pd.Series:
        """For the column `run` that `finish` takes, where each file numbers its runs afresh."""
        return read.as_labels(self.texts(column))

    def folds(self, column: str | None) -> pd.Series:
        if column is None:
            return self._nulls()
        return read.read_whole_numbers(self.table, self.cells[column], 0, ", or set fold_column")

    def sample_sizes(self, column: str | None) -> pd.Series:
        if column is None:
            return self._nulls()
        return read.read_whole_numbers(self.table, self.cells[column], 1)

    def _nulls(self) -> pd.Series:
        count = len(self.cells)
        nulls = pd.arrays.IntegerArray(np.zeros(count, np.int64), np.ones(count, bool))
        return pd.Series(nulls, self.cells.index)


def finish(
    table: Table,
    source: Source,
    found: pd.DataFrame,
    score_column: str | None = None,
    *,
    empty_fails: bool = True,
    repeats: Repeats | None = None,
) -> pd.DataFrame:
    """Fill in what `found` lacks, and make every row one that the database accepts.

    A tool lists the runs that it made, so there an empty score is a failure. A table that
    comes in several chunks has one `repeats` for all.
    """
    defaults = {"runtime": np.nan, "repetition": 1, "fold": np.nan, "sample_size": np.nan}
    columns: dict[str, Any] = defaults | dict(found.items())
    further = list(map(metric_column, further_metrics(found.columns)))
    places, cells = columns["score"].rename(None), columns["score"].rename(score_column)
    status = pd.Categorical(columns["status"], dtype=STATUS_TYPE)
    unfinished, is_ok = status == UNFINISHED, status == "ok"
    source.leave_out_rows(table, places, unfinished, "left out, since the run never ended.")

    score = cells.to_numpy(np.float64)
    score = score_cells.from_percent(score) if source.options.percent else score
    _refuse_out_of_range(table, source, cells, np.where(is_ok, score, np.nan))
    is_empty = is_ok & np.isnan(score)
    for column in further:
        is_empty &= np.isnan(columns[column].to_numpy(np.float64))
    failed = (is_ok & np.isinf(score)) | (status == NOT_A_NUMBER) | (is_empty & empty_fails)
    problem = "the score is missing or not finite, so the run counts as failed."
    source.warn_rows(table, cells, failed, problem)
    if score_column:  # gaps are usual in a wide table
        problem = "left out as not run, since it is empty. If the run failed, write 'failed'."
        source.leave_out_rows(table, cells, is_empty & ~failed, problem)

    runtime = np.asarray(columns["runtime"], np.float64)
    is_kept = ~unfinished & (failed | ~is_empty)
    odd_runtime = ((runtime < 0) | (runtime > MAX_SECONDS)) & is_kept
    problem = f"the runtime is not from 0 to {MAX_SECONDS:,.0f} seconds, so it counts as unknown."
    source.warn_rows(table, places, odd_runtime, problem)

    codes = np.where(failed | unfinished, np.int8(STATUSES.index("other")), status.codes)
    columns["status"] = pd.Categorical.from_codes(codes, STATUSES)
    columns["score"] = np.where(np.isfinite(score), score, np.nan)
    columns["runtime"] = np.where(odd_runtime, np.nan, runtime)
    kept = {name: columns[name] for name in [*RESULT_DTYPES, *further]}
    results = pd.DataFrame(kept, found.index, copy=False).astype(RESULT_DTYPES)
    results = results if is_kept.all() else results[is_kept]
    if "run" in found:
        results["repetition"] = number_runs(found["run"][is_kept].astype("category"), results)
    return (repeats or Repeats(table, source)).separate(results)


def _refuse_out_of_range(
    table: Table, source: Source, places: pd.Series, scores: np.ndarray
) -> None:
    metric = score_cells.bounded_metric(source)
    if metric and (unfit := score_cells.is_outside(scores, metric)).any():
        table.refuse(places.map(read.as_text), unfit, score_cells.out_of_range(scores, metric))
