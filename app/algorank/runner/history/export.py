"""A finished build as the rows of a history, or as a folder that can be imported."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

from algorank.core.goal import sign_of
from algorank.formats import ScenarioContent, write_export
from algorank.records import RESULT_DTYPES, Direction
from algorank.runner.history.build import HistoryBuild, Test
from algorank.runner.trials import Measurement

Row = dict[str, Any]


def write_folder(build: HistoryBuild, scenario: str, folder: Path) -> None:
    tables = (
        pd.DataFrame(rows, columns=list(RESULT_DTYPES)).astype(RESULT_DTYPES)
        for rows in rows_by_dataset(build)
    )
    content = ScenarioContent(
        name=scenario,
        metric=build.protocol.metric,
        direction=build.protocol.direction,
        failure_score=None,
        task=build.protocol.task,
        datasets=sorted(build.datasets, key=lambda dataset: dataset.name),
        algorithms=list(build.algorithms),
        results=tables,
    )
    write_export(content, "parquet", folder)


def rows_by_dataset(build: HistoryBuild) -> Iterator[list[Row]]:
    def dataset(entry: tuple[Test, Measurement]) -> str:
        return entry[0].file.name

    for _, entries in groupby(sorted(build.measurements(), key=dataset), key=dataset):
        yield [row for entry in entries for row in _rows(*entry, build.protocol.direction)]


def _rows(test: Test, measurement: Measurement, direction: Direction) -> Iterator[Row]:
    """A row for the whole test, which replaces that of an earlier failure, and one a fold."""
    whole = {
        "dataset": test.file.name,
        "algorithm": test.algorithm.name,
        "score": measurement.score_in(direction),
        "runtime": round(measurement.runtime, 5),
        "status": measurement.status,
        "repetition": 1,
        "sample_size": test.sample_size,
    }
    yield whole
    if test.sample_size is None:
        for number, fold in enumerate(measurement.folds, start=1):
            score = sign_of(direction) * fold.score
            yield whole | {"fold": number, "score": score, "runtime": round(fold.seconds, 5)}
