"""What a history is built from: data files, and how algorithms are tested on them."""

from dataclasses import dataclass
from datetime import datetime
from math import ceil, inf
from pathlib import Path

import numpy as np

from algorank.core.metrics import sign_between, usual_direction
from algorank.errors import InvalidInput
from algorank.formats import read_data_file
from algorank.formats.options import DataFileOptions
from algorank.metafeatures.problem import Problem, define_problem
from algorank.records import Direction, Task
from algorank.runner.scoring import OFFERED_METRICS, scorer_name
from algorank.runner.splits import DEFAULT_FOLDS, sample_rows, split_problem
from algorank.runner.trials import Measurement
from algorank.runner.validation import Validation

_SMALLEST_SAMPLE, _SAMPLE_GROWTH = 128, 4


@dataclass(frozen=True)
class Protocol:
    task: Task
    metric: str
    folds: int | None = None
    max_rows: int | None = None
    curves: bool = True
    time_limit: float = 300  # for the folds of one algorithm on one dataset
    allow: tuple[str, ...] = ()
    seed: int = 0
    test_rows: int | None = None  # after which the remaining folds are left out
    largest_sample: float = inf  # of a learning curve

    @property
    def direction(self) -> Direction:
        return usual_direction(self.metric) or "maximize"

    @property
    def metrics(self) -> dict[str, Direction]:
        """Those that are measured beside the main one."""
        further = (
            name for name in OFFERED_METRICS[self.task] if not sign_between(name, self.metric)
        )
        return {name: usual_direction(name) or "maximize" for name in further}

    def validation(self, problem: Problem) -> Validation:
        splits = split_problem(problem, self.folds, self.seed)
        if self.test_rows:
            splits = splits[: ceil(self.test_rows / len(splits[0][1]))]
        scoring = scorer_name(self.metric, self.direction)
        return Validation(problem, splits, scoring, self.allow, self.seed, list(self.metrics))

    def validation_of(self, file: "DataFile", problem: Problem) -> Validation:
        try:
            return self.validation(problem)
        except InvalidInput as error:
            raise InvalidInput(f"{file.path}: {error}") from None

    def runtime(self, measurement: Measurement) -> float:
        """Of all folds, with the mean of those that were run for those that were left out."""
        if not (self.test_rows and measurement.folds):
            return measurement.runtime
        return measurement.runtime * (self.folds or DEFAULT_FOLDS) / len(measurement.folds)

    def sample_sizes(self, validation: Validation) -> list[int]:
        """The sizes of a learning curve: 128, 512, ... up to half of a fold's training rows."""
        training_rows, sizes, size = len(validation.splits[0][0]), [], _SMALLEST_SAMPLE
        while self.curves and size <= min(training_rows / 2, self.largest_sample):
            sizes.append(size)
            size *= _SAMPLE_GROWTH
        return sizes


@dataclass(frozen=True)
class DataFile:
    name: str
    path: Path
    target: str | None = None  # None is the last column
    group: str | None = None
    time: datetime | None = None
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
    return problem.take(np.sort(sample_rows(np.arange(len(y)), labels, most, seed)))
