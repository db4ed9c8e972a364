"""Rankings, and the description of a new dataset that sessions share with them."""

from typing import Any
from uuid import UUID

from pydantic import Field

from algorank.contract.common import Answer, Count, Metafeatures, Name, Number, Request, Seconds
from algorank.records import Direction, Scalar, Task


class CurvePoint(Request):
    algorithm: Name
    sample_size: Count
    score: Number
    runtime: Seconds | None = None


class Question(Request):
    """What is known of the new dataset, and who should answer."""

    model: UUID | None = Field(None, description="By default, the scenario's default model.")
    metafeatures: Metafeatures | None = None
    columns: list[dict[str, Scalar]] | None = None
    curves: list[CurvePoint] | None = Field(None, description="Scores on samples of its rows.")
    rows: Count | None = Field(None, description="Its size. By default, `NumberOfInstances`.")
    traits: dict[str, Scalar] | None = Field(None, description="Wanted, for `case_based`.")
    task: Task | None = Field(
        None, description="A history for the other task refuses. By default, by `NumberOfClasses`."
    )
    candidates: list[Name] | None = Field(None, min_length=1, description="By default, all.")


class RankingRequest(Question):
    top: Count | None = None


class Interval(Answer):
    low: float
    high: float


class RankedAlgorithm(Answer):
    algorithm: str
    rank: int
    family: str | None
    parameters: dict[str, Any]
    estimator: dict[str, Any] | None
    expected_score: float | None
    interval: Interval | None = Field(description="Holds the score four times in five.")
    expected_runtime: float | None = Field(description="Seconds.")
    chance_best: float | None
    coverage: float = Field(description="The share of past datasets with a result for it.")


class SimilarDataset(Answer):
    dataset: str
    distance: float
    best_algorithm: str


class PartialOrder(Answer):
    edges: list[tuple[str, str]] = Field(description="Pairs of better and worse.")
    top: list[str]


class Ranking(Answer):
    model: UUID
    method: str
    metric: str
    direction: Direction
    revision: int = Field(description="Of the history that the model was fitted on.")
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
