"""MLflow's runs, from `search_runs()` or from the download on an experiment's page."""

import re

import numpy as np
import pandas as pd

from algorank.formats.readers.configurations import name_algorithms
from algorank.formats.readers.headers import has_columns, key, suits
from algorank.formats.readers.metrics import looks_like_score
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.rows import UNFINISHED, Rows, finish
from algorank.formats.source import Source
from algorank.formats.tables.cells import read_labels, read_names, relabel, seconds_between
from algorank.formats.tables.table import Table

_FOLD_NAME = re.compile(r"(?i)(?:.*[^a-z])?(?:fold|split)[ _-]*(\d{1,6})")
_BOOKKEEPING = {"runid", "experimentid", "artifacturi", "starttime", "endtime", "duration"}
_BOOKKEEPING |= {"status", "sourcetype", "sourcename", "user"}


def is_mlflow(table: Table) -> bool:
    is_page = has_columns(table, "Run ID", "Start Time", "Duration", "Name", "Status")
    return is_page or (has_columns(table, "run_id") and bool(_prefixed(table, "metrics.")))


def read_mlflow(table: Table, source: Source) -> None:
    roles = Roles(table, source)
    run_id = roles.find("repetition", default="run_id")
    status = roles.find("status", default="status")
    runtime = roles.find("runtime", default="duration")
    roles.taken.update(column for column in table.named if key(column) in _BOOKKEEPING)
    metrics = _prefixed(table, "metrics.")
    score = roles.score(metrics or None)
    roles.taken.update(metrics)
    dataset, fold = roles.dataset(), roles.find("fold")

    cells, fold = _with_parents(Rows(table, source, table.whole()), roles, score, fold)
    algorithm = roles.stated_algorithm() or [_find_algorithm(Rows(table, source, cells), roles)]
    # A run that died early may have logged nothing to tell what it was.
    is_unnamed = np.all([read_names(table, cells[column]).isna() for column in algorithm], axis=0)
    if dataset:
        is_unnamed |= read_names(table, cells[dataset]).isna().to_numpy()
    is_unfinished = Rows(table, source, cells).statuses(status) == UNFINISHED
    problem = "left out, since the run never ended or names no dataset or algorithm."
    source.warn_rows(table, cells[score].rename(None), is_unnamed | is_unfinished, problem)

    rows = Rows(table, source, cells[~(is_unnamed | is_unfinished)])
    datasets = rows.datasets(dataset)
    found = pd.DataFrame(
        {
            "dataset": datasets,
            "algorithm": name_algorithms(rows, algorithm, datasets),
            **rows.outcomes(score, status),
            "runtime": rows.runtimes(runtime) if runtime else _elapsed(rows, roles),
            "repetition": rows.repetitions(run_id),
            "fold": rows.folds(fold),
        }
    )
    found["score"] *= roles.sign(score)
    source.add(table, iter([finish(table, source, found, score)]))


def _prefixed(table: Table, prefix: str) -> list[str]:
    return [column for column in table.named if column.lower().startswith(prefix)]


def _elapsed(rows: Rows, roles: Roles) -> pd.Series | float:
    start, end = roles.called("start_time"), roles.called("end_time")
    if not (start and end):
        return np.nan
    rows.source.understood["runtime"] = f"{end} − {start}"
    return seconds_between(rows.cells[start], rows.cells[end])


def _with_parents(
    rows: Rows, roles: Roles, score: str, fold: str | None
) -> tuple[pd.DataFrame, str | None]:
    """Child runs take what they lack from their parent, and folds take its id and name too."""
    table, cells = rows.table, rows.cells.astype(object)
    run_id, parent_id = roles.called("run_id"), roles.called("tags.mlflow.parentRunId")
    if not (run_id and parent_id):
        return cells, fold
    ids, parents = (read_labels(table, cells[c]).astype(object) for c in (run_id, parent_id))
    run_name = roles.called("tags.mlflow.runName")
    if fold is None and run_name:
        numbers = relabel(cells[run_name].where(parents.notna()), _fold_in_name)
        if numbers.notna().any():
            fold = "fold in the run's name"
            cells[fold] = numbers.astype(object)
            rows.source.understood["fold"] = f"{run_name} of child runs"
    is_fold = parents.notna() & (read_labels(table, cells[fold]).notna() if fold else False)

    by_id = cells.set_axis(ids)[~ids.duplicated().to_numpy() & ids.notna().to_numpy()]
    of_parent = by_id.reindex(parents).set_axis(cells.index)
    for column in _prefixed(table, "params.") + _prefixed(table, "tags."):
        inherits = read_names(table, cells[column]).isna() | (is_fold & (column == run_name))
        cells[column] = cells[column].mask(inherits & of_parent[column].notna(), of_parent[column])
    cells[run_id] = cells[run_id].mask(is_fold, parents)
    only_groups = ids.isin(parents.dropna()) & read_labels(table, cells[score]).isna()
    return cells[~only_groups], fold


def _fold_in_name(name: str) -> str | None:
    match = _FOLD_NAME.fullmatch(name.strip())
    return match[1] if match else None


def _find_algorithm(rows: Rows, roles: Roles) -> str:
    """The one column that names a model, unless other parameters tell its runs apart."""
    table = rows.table
    run_name = roles.called("tags.mlflow.runName") or roles.called("Name")
    pool = [c for c in roles.free if c == run_name or not c.lower().startswith("tags.mlflow.")]
    if _prefixed(table, "metrics."):
        parameters = [column for column in pool if column.lower().startswith("params.")]
    else:  # the page's download does not say which columns are parameters
        parameters = [c for c in pool if c != run_name and not looks_like_score(c)]
    parameters = [column for column in parameters if not suits(column, "repetition")]
    suited = [column for column in pool if suits(column, "algorithm")]
    if not suited and not parameters and run_name:
        suited = [run_name]
    if len(suited) == 1:
        labels = pd.DataFrame(
            {c: read_labels(table, rows.cells[c]) for c in {*suited, *parameters}}
        )
        if (labels.groupby(suited[0]).nunique() <= 1).all(axis=None):
            return roles.take("algorithm", suited[0])
    raise roles.unclear("algorithm", pool)
