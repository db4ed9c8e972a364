"""What a history is built from: data files, and how algorithms are tested on them."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from algorank.core.metrics import usual_direction
from algorank.errors import InvalidInput
from algorank.formats import read_data_file
from algorank.formats.options import DataFileOptions
from algorank.metafeatures.problem import Problem, define_problem
from algorank.records import Direction, Task
from algorank.runner.scoring import scorer_name
from algorank.runner.splits import sample_rows, split_problem
from algorank.runner.validation import Validation

_SMALLEST_SAMPLE, _SAMPLE_GROWTH = 128, 4


@dataclass(frozen=True)
class Protocol:
    task: Task
    metric: str
    folds: int | None = None  # None goes by the number of rows
    max_rows: int | None = None
    curves: bool = True
    time_limit: float = 300  # for the folds of one algorithm on one dataset
    allow: tuple[str, ...] = ()
    seed: int = 0

    @property
    def direction(self) -> Direction:
        return usual_direction(self.metric) or "maximize"

    def validation(self, problem: Problem) -> Validation:
        splits = split_problem(problem, self.folds, self.seed)
        return Validation(
            problem, splits, scorer_name(self.metric, self.direction), self.allow, self.seed
        )

    def sample_sizes(self, validation: Validation) -> list[int]:
        """The sizes of a learning curve: 128, 512, ... up to half of a fold's training rows."""
        training_rows, sizes, size = len(validation.splits[0][0]), [], _SMALLEST_SAMPLE
        while self.curves and 2 * size <= training_rows:
            sizes.append(size)
            size *= _SAMPLE_GROWTH
        return sizes


@dataclass(frozen=True)
class DataFile:
    name: str
    path: Path
    target: str | None = None  # None is the last column
    group: str | None = None
    reading: DataFileOptions | None = None

    def read(self, task: Task | None, max_rows: int | None = None, seed: int = 0) -> Problem:
        try:
            frame = read_data_file(self.path, options=self.reading)
            problem = define_problem(frame, self.target or frame.columns[-1], task)
        except InvalidInput as error:
            raise type(error)(f"{self.path}: {error}") from None
        return problem if max_rows is None else _cap_rows(problem, max_rows, seed)


def _cap_rows(problem: Problem, most: int, seed: int) -> Problem:
    y = problem.y.to_numpy()
    if len(y) <= most:
        return problem
    labels = y if problem.task == "classification" else None
    rows = np.sort(sample_rows(np.arange(len(y)), labels, most, seed))
    parts = {name: getattr(problem, name).iloc[rows] for name in ("X", "y", "left_out")}
    return replace(problem, **{name: part.reset_index(drop=True) for name, part in parts.items()})
