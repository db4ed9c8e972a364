"""MLflow's runs, from `search_runs()` or from the download on an experiment's page."""

import numpy as np
import pandas as pd

from algorank.core.metrics import usual_direction
from algorank.formats.readers.headers import has_columns, key, suits, without_prefix
from algorank.formats.readers.metrics import Measure, looks_like_score
from algorank.formats.readers.mlflow_nesting import unnest
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.rows import Rows
from algorank.formats.readers.runs import LOGGED_FAMILIES, add_runs, usable_runs
from algorank.formats.readers.scores import Scores, measure_column, measure_numbers
from algorank.formats.readers.summary_rows import whole_export
from algorank.formats.source import Source
from algorank.formats.tables.cells import holds_numbers, read_labels, seconds_between
from algorank.formats.tables.table import Table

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
    roles.taken.update(_prefixed(table, "metrics."))
    dataset, fold = roles.dataset(), roles.find("fold")
    scores = Scores(roles, _measures(roles))

    rows = whole_export(table, source)
    parameters = roles.stated_algorithm() or _parameters(rows, roles)
    rows, fold = unnest(rows, roles, parameters, scores.column, dataset, fold)
    rows = usable_runs(rows, parameters, dataset, status)
    tests = pd.DataFrame(
        {
            "dataset": rows.datasets(dataset),
            "runtime": rows.runtimes(runtime) if runtime else _elapsed(rows, roles),
            "repetition": rows.repetitions(run_id),
            "fold": rows.folds(fold),
        }
    )
    families = [*LOGGED_FAMILIES, "name", "mlflowrunname"]
    if len(parameters) == 1 and suits(parameters[0], "algorithm"):
        families = [key(without_prefix(parameters[0]))]
    add_runs(roles, scores, *scores.read(rows, tests, status), parameters, families)


def _prefixed(table: Table, prefix: str) -> list[str]:
    return [column for column in table.named if column.lower().startswith(prefix)]


def _measures(roles: Roles) -> list[Measure]:
    table = roles.table
    if metrics := _prefixed(table, "metrics."):
        return [measure_column(table, c, c.partition(".")[2], declared=True) for c in metrics]
    return measure_numbers(
        table, [c for c in roles.free if c not in (roles.source.options.space or ())]
    )


def _elapsed(rows: Rows, roles: Roles) -> pd.Series | float:
    start, end = roles.called("start_time"), roles.called("end_time")
    if not (start and end):
        return np.nan
    rows.source.understood["runtime"] = f"{end} − {start}"
    return seconds_between(rows.cells[start], rows.cells[end])


def _parameters(rows: Rows, roles: Roles) -> list[str]:
    """The columns that say what a run was, or else the run's name."""
    table = rows.table
    run_name = roles.called("tags.mlflow.runName") or roles.called("Name")
    pool = [c for c in roles.free if c != run_name and not suits(c, "repetition")]
    if _prefixed(table, "metrics."):
        tags = [c for c in _prefixed(table, "tags.") if suits(c, "algorithm")]
        columns = [c for c in pool if c.lower().startswith("params.") or c in tags]
    else:
        columns = _parameters_of_page(rows, roles, pool)
    if columns := columns or list(filter(None, [run_name])):
        return columns
    raise roles.unclear("algorithm", pool)


def _parameters_of_page(rows: Rows, roles: Roles, pool: list[str]) -> list[str]:
    """The download does not say which columns are parameters, so only a model's name is sure."""
    table, space = rows.table, roles.source.options.space
    if isinstance(space, dict) and (named := [column for column in pool if column in space]):
        return named
    pool = [
        column
        for column in pool
        if not (
            (looks_like_score(column) or usual_direction(column)) and holds_numbers(table, column)
        )
    ]
    suited = [column for column in pool if suits(column, "algorithm")]
    if len(suited) == 1 and space is None:
        labels = pd.DataFrame({column: read_labels(table, rows.cells[column]) for column in pool})
        if (labels.groupby(suited[0]).nunique() <= 1).all(axis=None):
            return suited
    if pool and space != "infer":
        raise roles.unclear("algorithm", [*filter(None, [roles.called("Name")]), *pool])
    return pool
