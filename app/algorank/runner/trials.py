"""A trial is one test of one algorithm, and a measurement is how it went.

All times are seconds on the wall clock. That is what a budget is spent in, and it is right for an
estimator that uses threads, other processes or a GPU, or waits, where CPU time is not.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import inf
from statistics import fmean
from typing import Any, Literal, NamedTuple, Protocol, Self

from algorank.core.goal import RUNTIME, Goal, sign_of
from algorank.records import Algorithm, Direction, Status


@dataclass(frozen=True)
class Fold:
    """Fitting includes preparing the columns."""

    score: float
    fit_seconds: float
    score_seconds: float
    metrics: Mapping[str, float] = field(default_factory=dict)  # further ones, in their own sign
    error: str | None = None

    @property
    def seconds(self) -> float:
        return self.fit_seconds + self.score_seconds


class Objective(Protocol):
    """The data, folds and scorer by which algorithms are judged. Higher scores are better."""

    @property
    def splits(self) -> Sequence[object]: ...

    def configuration(self, algorithm: Algorithm, /) -> Any:
        """What the other methods take. Raises `InvalidInput` if it must not or cannot be built."""

    def cross_validate(
        self, configuration: Any, sample_size: int | None, seconds: float, /
    ) -> Sequence[Fold]:
        """May raise `OutOfTime` as soon as the folds are bound to take over `seconds`."""

    def fit(self, configuration: Any, /) -> Any:
        """The model, fitted on all rows."""


@dataclass(frozen=True, eq=False)
class Trial:
    """One that needs over `time_limit` seconds is a timeout.

    One that cannot end by the `deadline`, a time of `time.monotonic`, is cancelled: that says
    nothing about the algorithm.
    """

    objective: Objective = field(repr=False)
    algorithm: Algorithm
    sample_size: int | None = None
    time_limit: float = inf
    deadline: float = inf
    options: Mapping[str, Any] = field(default_factory=dict)  # of its `cross_validate`


@dataclass(frozen=True)
class Measurement:
    status: Status | Literal["cancelled"]
    runtime: float  # without the start of a child; a timeout's is its limit
    folds: Sequence[Fold] = ()
    error: str | None = None

    @classmethod
    def of(cls, folds: Sequence[Fold]) -> Self:
        """One failed fold fails the test."""
        error = next((fold.error for fold in folds if fold.error), None)
        return cls("crash" if error else "ok", sum(fold.seconds for fold in folds), folds, error)

    @classmethod
    def refused(cls, refusal: Exception) -> Self:
        return cls("not_applicable", 0, error=str(refusal))

    def plain(self) -> Self:
        """Without what a subclass of `Fold` adds, such as predictions and models."""
        folds = [
            Fold(fold.score, fold.fit_seconds, fold.score_seconds, fold.metrics, fold.error)
            for fold in self.folds
        ]
        return replace(self, folds=folds)

    @property
    def score(self) -> float | None:
        """The scorer's, so higher is better."""
        return fmean(fold.score for fold in self.folds) if self.status == "ok" else None

    def score_in(self, direction: Direction) -> float | None:
        """The score as a scenario with this direction states it."""
        score = self.score
        return None if score is None else sign_of(direction) * score

    def fold_scores_in(self, direction: Direction) -> list[float] | None:
        scores = [sign_of(direction) * fold.score for fold in self.folds]
        return scores if self.status == "ok" and len(scores) > 1 else None

    @property
    def metrics(self) -> dict[str, float]:
        """The means of the further metrics that all folds have."""
        if self.status != "ok":
            return {}
        return {
            name: fmean(fold.metrics[name] for fold in self.folds)
            for name in self.folds[0].metrics
            if all(name in fold.metrics for fold in self.folds)
        }

    def meets(self, goal: Goal) -> bool:
        measured = {RUNTIME: self.runtime, goal.metric: self.score_in(goal.direction)}
        return self.status == "ok" and goal.allows({**self.metrics, **measured})

    @property
    def refusal(self) -> str | None:
        """Why the estimator was not even built, such as a class that is not allowed."""
        return self.error if self.status == "not_applicable" else None


class Result(NamedTuple):
    algorithm: Algorithm
    sample_size: int | None
    measurement: Measurement
