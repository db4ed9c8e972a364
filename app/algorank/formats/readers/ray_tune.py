"""Ray Tune's `results.get_dataframe()`, or an analysis's `dataframe()` or `results_df`."""

import re

import numpy as np
import pandas as pd

from algorank.core.goal import sign_of
from algorank.formats.readers.headers import has_columns, key
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.rows import Rows
from algorank.formats.readers.runs import add_runs, usable_runs
from algorank.formats.readers.scores import Scores, measure_column
from algorank.formats.readers.summary_rows import whole_export
from algorank.formats.source import Source
from algorank.formats.tables.cells import find_numbers, holds_numbers, read_labels, read_numbers
from algorank.formats.tables.table import Table

_PARAMETER = re.compile(r"(?i)config[/.]")
_BOOKKEEPING = re.compile(
    r"trialid|timestamp|done|trainingiteration|date|timethisiters|timetotals|pid|hostname|nodeip"
    r"|.*sincerestore|(timesteps|episodes)total|experiment(id|tag)|warmuptime|logdir|epoch|step"
    r"|checkpointdirname|shouldcheckpoint|perf.*percent"
)
_BUDGET = re.compile(r"(?i).*(epochs?|iter(ation)?s?|steps|rounds?|estimators)")


def is_ray_tune(table: Table) -> bool:
    has_progress = has_columns(table, "training_iteration") or has_columns(table, "time_total_s")
    return has_progress and any(map(_PARAMETER.match, table.named))


def read_ray_tune(table: Table, source: Source) -> None:
    roles = Roles(table, source)
    trial = roles.find("repetition", default="trial_id")
    runtime = roles.find("runtime", default="time_total_s")
    roles.taken.update(column for column in table.named if _BOOKKEEPING.fullmatch(key(column)))
    dataset, status = roles.dataset(), roles.stated("status")
    parameters = list(filter(_PARAMETER.match, roles.free))
    reported = [c for c in roles.free if c not in parameters and holds_numbers(table, c)]
    scores = Scores(roles, [measure_column(table, c, declared=True) for c in reported])

    rows = whole_export(table, source)
    rows = usable_runs(
        _last_reports(rows, roles), roles.stated_algorithm() or parameters, dataset, status
    )
    tests = pd.DataFrame(
        {
            "dataset": rows.datasets(dataset),
            "runtime": rows.runtimes(runtime),
            "repetition": rows.repetitions(trial),
        }
    )
    rows, found = scores.read(rows, tests, status)
    if status is None and (iteration := roles.called("training_iteration")):
        source.understood["status"] = f"pruned, if it was stopped at an early {iteration}"
        found.loc[_were_stopped(rows, roles, found, iteration), "status"] = "pruned"
    add_runs(roles, scores, rows, found, parameters)


def _last_reports(rows: Rows, roles: Roles) -> Rows:
    """A table of all reports has a row for each iteration of a trial."""
    trial, iteration = roles.called("trial_id"), roles.called("training_iteration")
    if not (trial and iteration):
        return rows
    reached = read_numbers(rows.table, rows.cells[iteration])
    last = reached.groupby(read_labels(rows.table, rows.cells[trial])).transform("max")
    return Rows(rows.table, rows.source, rows.cells[~(reached < last)])


def _were_stopped(rows: Rows, roles: Roles, found: pd.DataFrame, iteration: str) -> pd.Series:
    """The file has no status. A scheduler sets `done`, and stops only trials that do badly."""
    table, datasets = rows.table, found["dataset"]
    reached = read_numbers(table, rows.cells[iteration])
    is_short = reached < reached.groupby(datasets).transform("max")
    for column in table.named:
        if _PARAMETER.match(column) and _BUDGET.fullmatch(column):
            is_short &= reached.to_numpy() != find_numbers(table, rows.cells[column])[0]
    if done := roles.called("done"):
        is_short &= rows.cells[done].astype("str").str.strip().str.lower() != "false"
    if direction := rows.source.options.direction or rows.source.direction:
        scores = sign_of(direction) * found["score"]
        is_short &= ~(scores > scores.mask(is_short, -np.inf).groupby(datasets).transform("max"))
    return is_short & (found["status"] == "ok")
