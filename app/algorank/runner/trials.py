"""A trial is one test of one algorithm, and a measurement is how it went.

All times are seconds on the wall clock. That is what a budget is spent in, and it is right for an
estimator that uses threads, other processes or a GPU, or waits, where CPU time is not.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from statistics import fmean
from typing import Any, Literal, Protocol

from algorank.records import Algorithm, Direction, Status

Configuration = Mapping[str, Any]


@dataclass(frozen=True)
class Fold:
    """Fitting includes preparing the columns."""

    score: float
    fit_seconds: float
    score_seconds: float

    @property
    def seconds(self) -> float:
        return self.fit_seconds + self.score_seconds


class Objective(Protocol):
    """The data, folds and scorer by which algorithms are judged. Higher scores are better."""

    @property
    def splits(self) -> Sequence[object]: ...

    def configuration(self, algorithm: Algorithm, /) -> Configuration:
        """What the other methods take. Raises `InvalidInput` if it must not or cannot be built."""

    def cross_validate(
        self, configuration: Configuration, sample_size: int | None, seconds: float, /
    ) -> list[Fold]:
        """May raise `OutOfTime` as soon as the folds are bound to take over `seconds`."""

    def fit(self, configuration: Configuration, /) -> Any:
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


@dataclass(frozen=True)
class Measurement:
    status: Status | Literal["cancelled"]
    runtime: float  # without the start of a child; a timeout's is its limit
    folds: Sequence[Fold] = ()
    error: str | None = None
    exception: Exception | None = field(default=None, compare=False)  # if raised in this process

    @property
    def score(self) -> float | None:
        """The scorer's, so higher is better."""
        return fmean(fold.score for fold in self.folds) if self.folds else None

    def score_in(self, direction: Direction) -> float | None:
        """The score as a scenario with this direction states it."""
        score = self.score
        return score if score is None or direction == "maximize" else -score

    @property
    def refusal(self) -> str | None:
        """Why the estimator was not even built, such as a class that is not allowed."""
        return self.error if self.status == "not_applicable" else None
