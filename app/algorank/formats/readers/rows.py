"""Turns cells into the fields of results, and checks each row before it leaves."""

import re
import unicodedata
import zlib
from collections.abc import Mapping

import numpy as np
import pandas as pd

from algorank.contract.common import INT32_MAX, MAX_SECONDS
from algorank.formats.readers.headers import key, seconds_in_unit
from algorank.formats.source import Source
from algorank.formats.tables import cells as read
from algorank.formats.tables.table import Table
from algorank.records import RESULT_DTYPES, STATUSES, further_metrics, metric_column

UNFINISHED = "unfinished"  # says nothing of the algorithm, so the row is left out
_STATUS_WORDS = {
    "ok": "success successful succeeded finished complete completed done solved",
    "timeout": "timedout timelimit",
    "memout": "oom outofmemory memoryerror",
    "crash": "crashed fail failed failure error exception",
    "not_applicable": "",
    "other": "killed aborted",
    "pruned": "earlystopped stoppedearly",
    UNFINISHED: "running waiting scheduled pending queued cancelled canceled skipped",
}
_STATUS_OF = {
    word: status for status, more in _STATUS_WORDS.items() for word in [key(status), *more.split()]
}
_STATUS_TYPE = pd.CategoricalDtype([*STATUSES, UNFINISHED])


class Rows:
    """Results in the making, one for each row of `cells`."""

    def __init__(self, table: Table, source: Source, cells: pd.DataFrame) -> None:
        self.table = table
        self.source = source
        self.cells = cells

    def names(self, column: str, role: str) -> pd.Series:
        cells = self.cells[column]
        names = read.read_names(self.table, cells)
        self.table.refuse(
            cells, names.isna(), f"the {role} is missing. Fill it in or delete the row."
        )
        most = self.source.limits.max_name_length
        known = names.cat.categories
        if len(unfit := known[(known.str.len() > most) | known.str.contains("\0", regex=False)]):
            problem = f"a name has at most {most:,} characters and no NUL. Change {{}}."
            self.table.refuse(cells, names.isin(unfit), problem)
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
        scores, unreadable = read.find_numbers(self.table, cells)
        if unreadable.any():
            said = read.relabel(cells.where(unreadable), status_of)
            is_failure = (said.notna() & (said != "ok")).to_numpy()
            remedy = ", or choose another score_column" if score in self.table.columns else ""
            read.refuse_unreadable(self.table, cells, unreadable & ~is_failure, remedy)
            statuses[is_failure] = said.to_numpy(object)[is_failure]
        return {"score": pd.Series(scores, cells.index), "status": statuses}

    def further(
        self, columns: Mapping[str, str], signs: Mapping[str, int] | None = None
    ) -> dict[str, pd.Series]:
        """The values of further metrics. `columns` and `signs` are by metric."""
        return {
            metric_column(metric): self._values(column) * (signs or {}).get(metric, 1)
            for metric, column in columns.items()
        }

    def _values(self, column: str) -> pd.Series:
        values = self.outcomes(column)["score"]
        return values.where(np.isfinite(values))

    def statuses(self, column: str | None) -> pd.Series:
        if column is None:
            codes = np.full(len(self.cells), STATUSES.index("ok"), np.int8)
            return pd.Series(pd.Categorical.from_codes(codes, dtype=_STATUS_TYPE), self.cells.index)
        said = read.read_labels(self.table, self.cells[column])
        statuses = read.relabel(said, status_of)
        problem = f"{{}} is no status. Use one of {', '.join(STATUSES)}, or set status_column."
        self.table.refuse(self.cells[column], statuses.isna() & said.notna(), problem)
        return statuses.cat.set_categories(_STATUS_TYPE.categories).fillna("ok")

    def runtimes(self, column: str | None) -> pd.Series | float:
        if column is None:
            return np.nan
        return read.read_seconds(self.table, self.cells[column], seconds_in_unit(column))

    def repetitions(self, column: str | None) -> pd.Series | int:
        """A run's own number, or one made from its id: another file's runs then add to these."""
        if column is None:
            return 1
        ids = read.read_labels(self.table, self.cells[column])
        numbers = np.array([*map(_run_number, ids.cat.categories), 1])
        return pd.Series(numbers[ids.cat.codes], ids.index)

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
    table: Table, source: Source, found: pd.DataFrame, score_column: str | None = None
) -> pd.DataFrame:
    """Fill in what `found` lacks, and make every row one that the database accepts."""
    defaults = {"runtime": np.nan, "repetition": 1, "fold": np.nan, "sample_size": np.nan}
    found = found.assign(**{name: value for name, value in defaults.items() if name not in found})
    status = found["status"].astype(_STATUS_TYPE)
    unfinished = (status == UNFINISHED).to_numpy()
    places = found["score"].rename(None)
    source.warn_rows(table, places, unfinished, "left out, since the run never ended.")

    score = found["score"].to_numpy(np.float64)
    further = list(map(metric_column, further_metrics(found.columns)))
    is_absent = np.isnan(score) & found[further].notna().to_numpy(bool).any(axis=1)
    no_score = ~np.isfinite(score) & ~is_absent & (status == "ok").to_numpy()
    problem = "the score is missing or not finite, so the run counts as failed."
    source.warn_rows(table, places.rename(score_column), no_score, problem)

    runtime = found["runtime"].to_numpy(np.float64)
    odd_runtime = ((runtime < 0) | (runtime > MAX_SECONDS)) & ~unfinished
    problem = f"the runtime is not from 0 to {MAX_SECONDS:,.0f} seconds, so it counts as unknown."
    source.warn_rows(table, places, odd_runtime, problem)

    results = found.assign(
        score=np.where(np.isfinite(score), score, np.nan),
        runtime=np.where(odd_runtime, np.nan, runtime),
        status=status.mask(no_score, "other").cat.set_categories(STATUSES),
    )[[*RESULT_DTYPES, *further]]
    results = (results[~unfinished] if unfinished.any() else results).astype(RESULT_DTYPES)
    repeats = results.duplicated(["dataset", "algorithm", "repetition", "fold", "sample_size"])
    problem = (
        "it replaces an earlier result of this dataset and algorithm. To keep both, set "
        "algorithm_columns, repetition_column or fold_column to what tells them apart."
    )
    source.warn_rows(table, results["score"].rename(None), repeats, problem)
    return results


def count_reruns(found: pd.DataFrame) -> np.ndarray:
    """Number the results that have no run id, but are the same test, 1, 2, 3."""
    same = [name for name in ("dataset", "algorithm", "fold", "sample_size") if name in found]
    return found.groupby(same, dropna=False, observed=True).cumcount().to_numpy() + 1


def status_of(text: str) -> str | None:
    return _STATUS_OF.get(key(unicodedata.normalize("NFKC", text)))


def _run_number(run_id: str) -> int:
    if re.fullmatch(r"[0-9]{1,10}(\.0*)?", run_id) and float(run_id) <= INT32_MAX:
        return int(float(run_id))
    return zlib.crc32(run_id.encode()) & INT32_MAX
