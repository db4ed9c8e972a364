"""The AutoML Benchmark's `results.csv`."""

import re

import pandas as pd

from algorank.core.metrics import identity, is_negated
from algorank.formats.readers.configurations import name_algorithms
from algorank.formats.readers.headers import has_columns, key
from algorank.formats.readers.metrics import choose_metric, state_metric
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.rows import Rows, count_reruns, finish
from algorank.formats.source import Source
from algorank.formats.tables.cells import read_labels, relabel
from algorank.formats.tables.table import Table


def is_automl_benchmark(table: Table) -> bool:
    return has_columns(table, "task", "framework", "fold", "result", "metric")


def read_automl_benchmark(table: Table, source: Source) -> None:
    roles = Roles(table, source)
    rows = Rows(table, source, table.whole())
    stated = source.options.score_column
    column = stated and roles.called(stated)
    if column and key(column) != "result":
        # Beside each task's own metric, the file has a column for every metric that applies.
        score, signs = roles.take("score", column), pd.Series(1, rows.cells.index)
        applies = read_labels(table, rows.cells[score]).notna().groupby(rows.datasets("task"))
        signs = signs[applies.transform("any")] * roles.sign(score)
    else:
        score = roles.take("score", roles.require("result"))
        signs = _signs_of_one_metric(rows, roles)
    if left_out := len(rows.cells) - len(signs):
        source.warn(f"{table.name}: left out {left_out:,} rows, which have another metric.")
    rows = Rows(table, source, rows.cells.loc[signs.index])

    datasets = rows.datasets(roles.dataset(default="task"))
    algorithm = roles.stated_algorithm() or _algorithm(rows, roles)
    found = pd.DataFrame(
        {
            "dataset": datasets,
            "algorithm": name_algorithms(rows, algorithm, datasets),
            **rows.outcomes(score),
            "runtime": rows.runtimes(roles.find("runtime", default="duration")),
            "fold": rows.folds(roles.find("fold", default="fold")),
        }
    )
    found["score"] *= signs
    if info := roles.find("status", default="info"):
        causes = relabel(read_labels(table, rows.cells[info]), _status_of_error)
        failed = found["score"].isna() & causes.notna()
        found.loc[failed, "status"] = causes[failed].astype(object)
    repetition = roles.stated("repetition")
    found["repetition"] = rows.repetitions(repetition) if repetition else count_reruns(found)
    source.add(table, iter([finish(table, source, found, score)]))


def _signs_of_one_metric(rows: Rows, roles: Roles) -> pd.Series:
    """1 or -1 for each row of the chosen metric. Only newer files negate their losses."""
    metrics = rows.names(roles.require("metric"), "metric")
    distinct = {identity(name): name for name in metrics.cat.categories}
    found = list(distinct.values())
    metric = choose_metric(rows.source, rows.table.name, found, roles.stated_metric())
    state_metric(rows.source, metric)

    def sign(name: str) -> int:
        agrees = is_negated(name) == is_negated(metric)
        return roles.sign(metric) * (1 if agrees else -1)

    signs = {
        name: sign(name) for name in metrics.cat.categories if identity(name) == identity(metric)
    }
    return metrics.astype(object).map(signs).dropna()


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
