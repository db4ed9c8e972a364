"""A row for each result: `dataset, algorithm, score` and whatever else is known."""

from collections.abc import Iterator

import pandas as pd

from algorank.core.metrics import find_metric
from algorank.formats.readers.configurations import name_algorithms
from algorank.formats.readers.metrics import choose_metric, state_metric
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.rows import Rows, finish
from algorank.formats.source import Source
from algorank.formats.tables.cells import holds_numbers, read_names
from algorank.formats.tables.table import Table
from algorank.records import further_metrics, metric_column


def read_long(table: Table, source: Source) -> None:
    roles = Roles(table, source)
    further = _exported_metrics(roles)
    algorithm = roles.algorithm()
    dataset = roles.dataset()
    runtime, status = roles.find("runtime"), roles.find("status")
    repetition, fold = roles.find("repetition"), roles.find("fold")
    sample_size = roles.find("sample_size")
    metric_column, metric, score = _find_score(roles)
    sign = roles.sign(metric or score)
    roles.report_rest()

    def results() -> Iterator[pd.DataFrame]:
        for cells in table.chunks():
            if metric_column:
                cells = cells[read_names(table, cells[metric_column]) == metric]
            rows = Rows(table, source, cells)
            datasets = rows.datasets(dataset)
            found = pd.DataFrame(
                {
                    "dataset": datasets,
                    "algorithm": name_algorithms(rows, algorithm, datasets),
                    **rows.outcomes(score, status),
                    **rows.further(further),
                    "runtime": rows.runtimes(runtime),
                    "repetition": rows.repetitions(repetition),
                    "fold": rows.folds(fold),
                    "sample_size": rows.sample_sizes(sample_size),
                }
            )
            found["score"] *= sign
            yield finish(table, source, found, score)

    source.add(table, results())


def _exported_metrics(roles: Roles) -> dict[str, str]:
    """The columns called `metric:NAME`, by metric. An export's manifest has their directions."""
    source, columns = roles.source, {}
    for name in further_metrics(roles.free):
        if known := find_metric(name):
            source.metrics.setdefault(name, known.direction)
        if name in source.metrics:
            columns[name] = roles.take(f"metric {name}", metric_column(name))
    return columns


def _find_score(roles: Roles) -> tuple[str | None, str | None, str]:
    """The column that names each row's metric and the metric to read, if any; and the scores."""
    table, source = roles.table, roles.source
    column = roles.find("metric")
    if column is None or holds_numbers(table, column):
        if column is not None:
            roles.taken.remove(source.understood.pop("metric"))
        return None, None, roles.score()
    metrics: dict[str, None] = {}
    for cells in table.chunks():
        metrics |= dict.fromkeys(Rows(table, source, cells).names(column, "metric").cat.categories)
    wanted = roles.stated_metric()
    metric = choose_metric(source, table.name, list(metrics), wanted)
    state_metric(source, metric)
    return column, metric, roles.unstated_score() if wanted else roles.score()
