"""Scenarios and what they hold: datasets, algorithms and results."""

from datetime import datetime
from typing import Any, Self
from uuid import UUID

from pydantic import Field, model_validator

from algorank.contract.common import (
    GROUP,
    TIME,
    Answer,
    Count,
    DatasetFilter,
    Index,
    Metafeatures,
    Name,
    Number,
    Request,
    Seconds,
    Time,
)
from algorank.core.spaces.space import Space
from algorank.records import Direction, Scalar, Status, Task

MAX_METRICS = 50  # beside the main one
MAX_EDITS = 1000
NEW_NAME = "If that name is taken, the two are merged, unless their results conflict."
RETIRED = "A retired algorithm keeps its results, but is neither ranked nor proposed."


def require_score(status: str, score: float | None) -> None:
    if status == "ok" and score is None:
        raise ValueError("score is required; for a run that failed, set status instead")


class ScenarioSettings(Request):
    metric: Name
    direction: Direction
    failure_score: Number | None = Field(
        None,
        description="What a failed run counts as; null for its dataset's worst score. "
        "Left out, it keeps its stored value.",
    )
    task: Task | None = Field(
        None,
        description="What its datasets are for; a dataset for the other task is refused. "
        "Left out, it keeps its stored value.",
    )
    metrics: dict[Name, Direction] = Field(
        {}, description="Further metrics beside the main one. They add to the stored ones."
    )
    space: Space | None = Field(
        None,
        description="The search space of its sessions; null for none. "
        "Left out, it keeps its stored value.",
    )


class Counts(Answer):
    datasets: int
    algorithms: int
    results: int


class Scenario(Answer):
    """One body of history: what it measures, and how much it holds."""

    name: str
    metric: str
    direction: Direction
    failure_score: float | None
    task: Task | None
    metrics: dict[str, Direction] = Field({}, description="Those beside the main one.")
    space: dict[str, Any] | None = None
    revision: int = Field(description="Rises with every change to the history.")
    counts: Counts
    default_model: UUID | None = Field(description="Null until the first fit is ready.")
    default_model_revision: int | None = Field(description="The revision that it was fitted on.")


class ResultFields(Request):
    dataset: Name
    algorithm: Name | None = None
    parameters: dict[str, Any] | None = Field(
        None, description="In place of `algorithm`: a point of the space, which names itself."
    )
    score: Number | None = None
    runtime: Seconds | None = None
    status: Status = "ok"
    metrics: dict[Name, Number | None] = Field({}, description="The scenario's further ones.")
    note: str | None = Field(None, description="Free text, such as where the model is stored.")
    repetition: Index | None = Field(None, description="1 unless given.")
    fold: Index | None = Field(None, description="Leave it out for a whole test.")
    sample_size: Count | None = Field(None, description="Makes the row a learning-curve point.")

    @model_validator(mode="after")
    def _has_algorithm(self) -> Self:
        if self.algorithm is None and self.parameters is None:
            raise ValueError("algorithm is required, or parameters in its place")
        return self


class NewResult(ResultFields):
    @model_validator(mode="after")
    def _has_score(self) -> Self:
        if all(value is None for value in self.metrics.values()):
            require_score(self.status, self.score)
        return self


class NewResults(Request):
    results: list[NewResult] = Field(fail_fast=True)


class ResultEdit(ResultFields):
    """Its key picks a stored result. Of the other fields, those that are left out stay."""


class ResultEdits(Request):
    results: list[ResultEdit] = Field(fail_fast=True)


class ResultKey(Answer):
    dataset: str
    algorithm: str
    repetition: int
    fold: int | None
    sample_size: int | None

    @property
    def place(self) -> str:
        """Such as `'forest' on 'credit', fold 3`."""
        repetition = None if self.repetition == 1 else self.repetition
        numbers = {"repetition": repetition, "fold": self.fold, "sample size": self.sample_size}
        given = [f"{name} {number}" for name, number in numbers.items() if number is not None]
        return ", ".join([f"{self.algorithm!r} on {self.dataset!r}", *given])


class Measured(Answer):
    score: float | None
    runtime: float | None
    status: Status
    metrics: dict[str, float] = {}

    def differences(self, other: "Measured", between: str) -> str:
        """Such as `score 0.5 → 0.9, runtime none → 2.0`."""
        ours, theirs = (
            {"score": each.score, "runtime": each.runtime, "status": each.status} | each.metrics
            for each in (self, other)
        )
        return ", ".join(
            f"{name} {_shown(ours.get(name))} {between} {_shown(theirs.get(name))}"
            for name in ours | theirs
            if ours.get(name) != theirs.get(name)
        )


def _shown(value: object) -> str:
    return "none" if value is None else str(value)


class Result(Measured, ResultKey):
    note: str | None = None


class ResultFilter(Request):
    dataset: Name | None = None
    algorithm: Name | None = None
    repetition: Index | None = None
    fold: Index | None = None
    sample_size: Count | None = None


class ListedResults(DatasetFilter, ResultFilter):
    pass


class NewDataset(Request):
    """Fields that are left out keep their stored value; metafeatures merge by name."""

    name: Name
    metafeatures: Metafeatures = {}
    columns: list[dict[str, Scalar]] | None = Field(None, description="One description a column.")
    group: Name | None = Field(None, description=GROUP)
    time: Time | None = Field(None, description=TIME)
    evaluation_fold: Index | None = None


class NewDatasets(Request):
    datasets: list[NewDataset] = Field(fail_fast=True)


class DatasetEdit(Request):
    name: Name
    new_name: Name = Field(description=NEW_NAME)


class DatasetEdits(Request):
    datasets: list[DatasetEdit] = Field(fail_fast=True, max_length=MAX_EDITS)


class Dataset(Answer):
    name: str
    metafeatures: dict[str, float | None]
    columns: list[dict[str, Scalar]] | None
    group: str | None
    time: datetime | None = None
    evaluation_fold: int | None


class NewAlgorithm(Request):
    """Fields that are left out keep their stored value."""

    name: Name
    family: Name | None = None
    parameters: dict[str, Any] = {}
    estimator: dict[str, Any] | None = Field(None, description="How the runner builds it.")
    traits: dict[str, Scalar] = {}
    retired: bool = Field(False, description=RETIRED)


class NewAlgorithms(Request):
    algorithms: list[NewAlgorithm] = Field(fail_fast=True)


class AlgorithmEdit(Request):
    name: Name
    new_name: Name | None = Field(None, description=NEW_NAME)
    retired: bool | None = Field(None, description=RETIRED)


class AlgorithmEdits(Request):
    algorithms: list[AlgorithmEdit] = Field(fail_fast=True, max_length=MAX_EDITS)


class Algorithm(Answer):
    name: str
    family: str | None
    parameters: dict[str, Any]
    estimator: dict[str, Any] | None
    traits: dict[str, Scalar]
    retired: bool = Field(False, description=RETIRED)


class Changes(Answer):
    added: int = 0
    replaced: int = 0
    unchanged: int = 0


class Written(Changes):
    revision: int
    warnings: list[str] = []


class Curated(Answer):
    renamed: int = 0
    merged: int = Field(0, description="Those that were renamed to a name that was taken.")
    retired: int = 0
    reinstated: int = 0
    revision: int


class Deleted(Answer):
    deleted: int
    revision: int
