"""A finished build as the rows of a history, or as a folder that can be imported."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

from algorank.core.goal import sign_of
from algorank.formats import ScenarioContent, write_export
from algorank.records import RESULT_DTYPES, metric_column
from algorank.runner.history.build import HistoryBuild, Test
from algorank.runner.history.protocol import Protocol
from algorank.runner.trials import Measurement

Row = dict[str, Any]


def write_folder(build: HistoryBuild, scenario: str, folder: Path) -> None:
    tables = (_table(rows, build.protocol) for rows in rows_by_dataset(build))
    content = ScenarioContent(
        name=scenario,
        metric=build.protocol.metric,
        direction=build.protocol.direction,
        failure_score=None,
        task=build.protocol.task,
        metrics=build.protocol.metrics,
        datasets=sorted(build.datasets, key=lambda dataset: dataset.name),
        algorithms=list(build.algorithms),
        results=tables,
    )
    write_export(content, "parquet", folder)


def rows_by_dataset(build: HistoryBuild) -> Iterator[list[Row]]:
    def dataset(entry: tuple[Test, Measurement]) -> str:
        return entry[0].file.name

    for _, entries in groupby(sorted(build.measurements(), key=dataset), key=dataset):
        yield [row for entry in entries for row in _rows(*entry, build.protocol)]


def _table(rows: list[Row], protocol: Protocol) -> pd.DataFrame:
    further = pd.DataFrame([row["metrics"] for row in rows], columns=list(protocol.metrics))
    table = pd.DataFrame(rows, columns=list(RESULT_DTYPES)).astype(RESULT_DTYPES)
    return table.join(further.astype("float64").rename(columns=metric_column))


def _rows(test: Test, measurement: Measurement, protocol: Protocol) -> Iterator[Row]:
    """A row for the whole test, which replaces that of an earlier failure, and one a fold."""
    runtime = measurement.runtime if test.sample_size else protocol.runtime(measurement)
    whole = {
        "dataset": test.file.name,
        "algorithm": test.algorithm.name,
        "score": measurement.score_in(protocol.direction),
        "metrics": measurement.metrics,
        "runtime": round(runtime, 5),
        "status": measurement.status,
        "repetition": 1,
        "sample_size": test.sample_size,
    }
    yield whole
    if test.sample_size is None:
        for number, fold in enumerate(measurement.folds, start=1):
            score = sign_of(protocol.direction) * fold.score
            yield whole | {
                "fold": number,
                "score": score,
                "metrics": dict(fold.metrics),
                "runtime": round(fold.seconds, 5),
            }
