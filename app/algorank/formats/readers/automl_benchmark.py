"""The AutoML Benchmark's `results.csv`."""

import re

import pandas as pd

from algorank.core.metrics import usual_direction
from algorank.formats.readers.configurations import name_algorithms
from algorank.formats.readers.headers import has_columns
from algorank.formats.readers.repetitions import count_reruns
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.rows import Rows, finish
from algorank.formats.readers.scores import Scores, measure_numbers, measure_rows
from algorank.formats.source import Source
from algorank.formats.tables.cells import read_labels, relabel
from algorank.formats.tables.table import Table


def is_automl_benchmark(table: Table) -> bool:
    return has_columns(table, "task", "framework", "fold", "result", "metric")


def read_automl_benchmark(table: Table, source: Source) -> None:
    roles = Roles(table, source)
    metric, result = roles.require("metric"), roles.require("result")
    dataset, fold = roles.dataset(default="task"), roles.find("fold", default="fold")
    runtime, info = roles.find("runtime", default="duration"), roles.find("status", default="info")
    # Beside each task's own metric, the file has a column for every metric that applies.
    others = measure_numbers(table, [c for c in roles.free if c != result and usual_direction(c)])
    scores = Scores(roles, [*measure_rows(roles, metric, result), *others], metric)

    cells = table.whole()
    status = "status of the run"
    cells[status] = "other"
    if info:
        causes = relabel(read_labels(table, cells[info]), _status_of_error)
        cells[status] = causes.astype(object).fillna("other")
    cells[status] = cells[status].where(read_labels(table, cells[result]).isna(), "ok")
    rows = Rows(table, source, cells)
    tests = pd.DataFrame(
        {
            "dataset": rows.datasets(dataset),
            "runtime": rows.runtimes(runtime),
            "fold": rows.folds(fold),
        }
    )
    rows, found = scores.read(rows, tests, status)
    found["algorithm"] = name_algorithms(
        rows, roles.stated_algorithm() or _algorithm(rows, roles), found
    )
    repetition = roles.stated("repetition")
    found["repetition"] = rows.repetitions(repetition) if repetition else count_reruns(found)
    source.add(table, iter([finish(table, source, found, scores.column)]))


def _algorithm(rows: Rows, roles: Roles) -> list[str]:
    """A framework with more time is another algorithm."""
    columns = [roles.require("framework")]
    constraint = roles.called("constraint")
    if constraint and read_labels(rows.table, rows.cells[constraint]).nunique() > 1:
        columns.append(constraint)
    rows.source.understood["algorithm"] = ", ".join(columns)
    return columns


def _status_of_error(info: str) -> str:
    if re.search(r"(?i)timeout|timed out", info):
        return "timeout"
    return "memout" if re.search(r"(?i)memory|\boom\b", info) else "crash"
