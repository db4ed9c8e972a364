"""Reads, checks and describes every data file first, so that no bad one turns up hours later."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from algorank.errors import AlgorankError, InvalidInput
from algorank.metafeatures import extract
from algorank.processes import CallFailed
from algorank.records import Algorithm, Dataset
from algorank.runner.ensembles.losses import Loss
from algorank.runner.evaluators import ProcessEvaluator
from algorank.runner.history.journal import KEPT_PREDICTIONS, dataset_key
from algorank.runner.history.protocol import DataFile, Protocol
from algorank.runner.validation import Validation


@dataclass(frozen=True)
class DescribedFile:
    """All that a build keeps of a file between its tests."""

    file: DataFile
    dataset: Dataset
    key: str  # in the journal
    rows: int
    loss: Loss  # on the rows whose predictions are kept
    sample_sizes: list[int]
    warnings: list[str]


def describe(
    file: DataFile,
    protocol: Protocol,
    algorithms: Sequence[Algorithm] = (),
    task_shown_by: DataFile | None = None,
) -> DescribedFile:
    """It checks that the `algorithms` can be built, and a task that was only detected."""
    problem = file.read(None if task_shown_by else protocol.task, protocol.max_rows, protocol.seed)
    if task_shown_by and problem.task != protocol.task:
        raise InvalidInput(
            f"{task_shown_by.path} looks like {protocol.task} and {file.path} like {problem.task}, "
            "but a scenario has one metric. Build two scenarios, or set --task."
        )
    validation = protocol.validation_of(file, problem)
    _check_buildable(algorithms, validation)
    found = extract(problem)
    return DescribedFile(
        file,
        Dataset(file.name, found.metafeatures, found.columns, file.group, time=file.time),
        dataset_key(validation),
        len(problem.y),
        validation.loss.take(np.arange(min(len(validation.test_rows), KEPT_PREDICTIONS))),
        protocol.sample_sizes(validation),
        problem.warnings,
    )


def describe_all(
    files: Sequence[DataFile],
    protocol: Protocol,
    algorithms: Sequence[Algorithm],
    task_shown_by: DataFile | None,
    jobs: int,
) -> Iterator[DescribedFile]:
    """In their order, up to `jobs` at once. The algorithms are checked on the first."""
    calls = [(f, protocol, () if at else algorithms, task_shown_by) for at, f in enumerate(files)]
    if (workers := min(jobs, len(files))) == 1:
        yield from (describe(*arguments) for arguments in calls)
        return
    with ProcessEvaluator(workers) as children:
        futures = [children.call(_describe_or_refuse, *arguments) for arguments in calls]
        for file, future in zip(files, futures, strict=True):
            try:
                outcome = future.result()
            except CallFailed as failure:
                raise InvalidInput(f"{file.path} could not be described: {failure}") from None
            if isinstance(outcome, AlgorankError):
                raise outcome
            yield outcome


def _describe_or_refuse(*arguments: Any) -> DescribedFile | AlgorankError:
    """An error that a child raises would lose its class."""
    try:
        return describe(*arguments)
    except AlgorankError as refusal:
        return refusal


def _check_buildable(algorithms: Sequence[Algorithm], validation: Validation) -> None:
    for algorithm in algorithms:
        try:
            validation.configuration(algorithm)
        except InvalidInput as error:
            raise InvalidInput(f"The algorithm {algorithm.name!r}: {error}") from None
