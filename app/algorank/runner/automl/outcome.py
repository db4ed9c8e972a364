"""What a search found."""

from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

from sklearn.pipeline import Pipeline

from algorank.records import Direction, Task
from algorank.runner.trials import Result

StopReason = Literal["wall_seconds", "exhausted", "interrupted", "server_error"]


@dataclass(frozen=True)
class Member:
    result: Result
    weight: float
    rows: int  # the most that one of its models was fitted on


@dataclass(frozen=True)
class Outcome:
    """Scores are in the metric's own direction and unit."""

    model: Pipeline
    session: UUID
    scenario: str
    task: Task
    metric: str
    direction: Direction
    score: float  # to expect of `model` on new rows
    standard_error: float
    baseline: float  # a constant guess's score on the same folds
    folds: int  # that each test ran, unless it had lost
    members: list[Member]
    best: Result | None  # None if no test ended, and the model is the constant guess
    results: list[Result]
    importances: dict[str, float]  # by how much the score worsens when a column is shuffled
    stop_reason: StopReason
    warnings: list[str]

    def as_json(self) -> dict[str, Any]:
        plain = "scenario task metric direction stop_reason score standard_error baseline folds"
        best = self.best and self.describe(self.best) | {"estimator": self.best.algorithm.estimator}
        return {
            "session": str(self.session),
            **{name: getattr(self, name) for name in plain.split()},
            "ensemble": [
                {
                    "algorithm": member.result.algorithm.name,
                    "weight": member.weight,
                    "rows": member.rows,
                    "estimator": member.result.algorithm.estimator,
                }
                for member in self.members
            ],
            "best": best,
            "results": [self.describe(result) for result in self.results],
            "importances": self.importances,
            "warnings": self.warnings,
        }

    def describe(self, result: Result) -> dict[str, Any]:
        return {
            "algorithm": result.algorithm.name,
            "parameters": result.algorithm.parameters,
            "sample_size": result.sample_size,
            "status": result.measurement.status,
            "score": result.measurement.score_in(self.direction),
            "runtime": result.measurement.runtime,
            "error": result.measurement.error,
        }
