"""What an export is made from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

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

    @property
    def metafeature_names(self) -> list[str]:
        return list({name: None for dataset in self.datasets for name in dataset.metafeatures})
