"""Rankings, and the description of a new dataset that sessions share with them."""

from typing import Any, Self
from uuid import UUID

from pydantic import Field, model_validator

from algorank.contract.common import (
    GROUP,
    TIME,
    Answer,
    Count,
    Metafeatures,
    Name,
    Number,
    Request,
    Seconds,
    Time,
)
from algorank.records import Direction, Scalar, Task


class CurvePoint(Request):
    algorithm: Name
    sample_size: Count
    score: Number
    runtime: Seconds | None = None


class Bounds(Request):
    """Both are included."""

    min: Number | None = None
    max: Number | None = None

    @model_validator(mode="after")
    def _leaves_room(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("give min, max or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min must not be above max")
        return self


class Question(Request):
    """What is known of the new dataset, and who should answer."""

    model: UUID | None = Field(None, description="By default, the scenario's default model.")
    group: Name | None = Field(None, description=GROUP)
    time: Time | None = Field(None, description=TIME)
    metafeatures: Metafeatures | None = None
    columns: list[dict[str, Scalar]] | None = None
    curves: list[CurvePoint] | None = Field(None, description="Scores on samples of its rows.")
    rows: Count | None = Field(None, description="Its size. By default, `NumberOfInstances`.")
    traits: dict[str, Scalar] | None = Field(None, description="Wanted, for `case_based`.")
    task: Task | None = Field(
        None, description="A history for the other task refuses. By default, by `NumberOfClasses`."
    )
    candidates: list[Name] | None = Field(None, min_length=1, description="By default, all.")
    exclude: list[Name] | None = Field(None, description="Algorithms to leave out.")
    space: dict[str, Any] | None = Field(
        None, description="A search space. By default the scenario's, unless there are candidates."
    )
    seed: int | None = Field(None, description="In a space: the same one gives the same points.")
    metric: Name | None = Field(None, description="What `score` means. By default the main one.")
    constraints: dict[Name, Bounds] | None = Field(None, description="On metrics, or `runtime`.")
    objectives: list[Name] | None = Field(
        None, description="Further metrics, or `runtime`, to trade off against `metric`."
    )


class RankingRequest(Question):
    top: Count | None = Field(None, description="By default all, or 10 in a space.")


class Interval(Answer):
    low: float
    high: float


class RankedAlgorithm(Answer):
    """One algorithm of a ranking, and what to expect of it."""

    algorithm: str
    rank: int
    family: str | None
    parameters: dict[str, Any]
    estimator: dict[str, Any] | None
    expected_score: float | None = Field(description="If its test succeeds.")
    interval: Interval | None = Field(description="Holds the score four times in five.")
    expected_runtime: float | None = Field(description="Seconds.")
    chance_best: float | None
    chance_failure: float | None = Field(None, description="That its test crashes or times out.")
    chance_allowed: float | None = Field(None, description="That it meets the constraints.")
    coverage: float = Field(description="The share of past datasets with a result for it.")


class SimilarDataset(Answer):
    dataset: str
    distance: float
    best_algorithm: str


class PartialOrder(Answer):
    edges: list[tuple[str, str]] = Field(description="Pairs of better and worse.")
    top: list[str]


class Ranking(Answer):
    """A model's order of the algorithms for a new dataset."""

    model: UUID
    method: str
    metric: str
    direction: Direction
    revision: int = Field(description="Of the history that the model was fitted on.")
    space: dict[str, Any] | None = Field(None, description="That the entries are points of.")
    ranking: list[RankedAlgorithm] = Field(description="Best first.")
    similar_datasets: list[SimilarDataset]
    reasons: list[str] = Field(description="The rules that fired, or the path through a tree.")
    partial_order: PartialOrder | None
    warnings: list[str]


class DatasetDescription(Answer):
    task: Task
    metafeatures: dict[str, float | None]
    columns: list[dict[str, Scalar]]
    warnings: list[str]
