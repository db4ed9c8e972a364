"""Scenarios and what they hold: datasets, algorithms and results."""

from typing import Any, Self
from uuid import UUID

from pydantic import Field, model_validator

from algorank.contract.common import (
    Answer,
    Count,
    Index,
    Metafeatures,
    Name,
    Number,
    Request,
    Seconds,
)
from algorank.records import Direction, Scalar, Status, Task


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


class Counts(Answer):
    datasets: int
    algorithms: int
    results: int


class Scenario(Answer):
    name: str
    metric: str
    direction: Direction
    failure_score: float | None
    task: Task | None
    revision: int = Field(description="Rises with every change to the history.")
    counts: Counts
    default_model: UUID | None = Field(description="Null until the first fit is ready.")
    default_model_revision: int | None = Field(description="The revision that it was fitted on.")


class NewResult(Request):
    dataset: Name
    algorithm: Name
    score: Number | None = None
    runtime: Seconds | None = None
    status: Status = "ok"
    repetition: Index | None = Field(None, description="1 unless given.")
    fold: Index | None = Field(None, description="Leave it out for a whole test.")
    sample_size: Count | None = Field(None, description="Makes the row a learning-curve point.")

    @model_validator(mode="after")
    def _has_score(self) -> Self:
        require_score(self.status, self.score)
        return self


class NewResults(Request):
    results: list[NewResult] = Field(fail_fast=True)


class Result(Answer):
    dataset: str
    algorithm: str
    score: float | None
    runtime: float | None
    status: Status
    repetition: int
    fold: int | None
    sample_size: int | None


class ResultFilter(Request):
    dataset: Name | None = None
    algorithm: Name | None = None
    repetition: Index | None = None
    fold: Index | None = None
    sample_size: Count | None = None


class NewDataset(Request):
    """Fields that are left out keep their stored value; metafeatures merge by name."""

    name: Name
    metafeatures: Metafeatures = {}
    columns: list[dict[str, Scalar]] | None = Field(None, description="One description a column.")
    group: Name | None = Field(None, description="Back-tests hold out a group as a whole.")
    evaluation_fold: Index | None = None


class NewDatasets(Request):
    datasets: list[NewDataset] = Field(fail_fast=True)


class Dataset(Answer):
    name: str
    metafeatures: dict[str, float | None]
    columns: list[dict[str, Scalar]] | None
    group: str | None
    evaluation_fold: int | None


class NewAlgorithm(Request):
    """Fields that are left out keep their stored value."""

    name: Name
    family: Name | None = None
    parameters: dict[str, Any] = {}
    estimator: dict[str, Any] | None = Field(None, description="How the runner builds it.")
    traits: dict[str, Scalar] = {}


class NewAlgorithms(Request):
    algorithms: list[NewAlgorithm] = Field(fail_fast=True)


class Algorithm(Answer):
    name: str
    family: str | None
    parameters: dict[str, Any]
    estimator: dict[str, Any] | None
    traits: dict[str, Scalar]


class Changes(Answer):
    added: int = 0
    replaced: int = 0
    unchanged: int = 0


class Written(Changes):
    revision: int


class Deleted(Answer):
    deleted: int
    revision: int
