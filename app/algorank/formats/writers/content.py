"""What an export is made from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from algorank.records import Algorithm, Dataset, Direction, Task


@dataclass(frozen=True)
class ScenarioContent:
    name: str
    metric: str
    direction: Direction
    failure_score: float | None
    datasets: Sequence[Dataset]
    algorithms: Sequence[Algorithm]
    results: Iterable[pd.DataFrame]  # of `records.RESULT_DTYPES`, sorted by dataset; read once
    task: Task | None = None
    metrics: Mapping[str, Direction] = field(default_factory=dict)  # beside the main one
    space: Mapping[str, Any] | None = None
    has_notes: bool = False  # in the results' column `records.NOTE`

    @property
    def metafeature_names(self) -> list[str]:
        return list({name: None for dataset in self.datasets for name in dataset.metafeatures})
