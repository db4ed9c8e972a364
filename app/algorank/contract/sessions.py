"""Active-testing sessions."""

from datetime import datetime
from typing import Any, Literal, Self
from uuid import UUID

from pydantic import Field, model_validator

from algorank.contract.common import Answer, Count, DatasetFilter, Name, Number, Request, Seconds
from algorank.contract.rankings import Question
from algorank.core.sessions.events import ToldStatus
from algorank.core.sessions.state import Phase, StopReason
from algorank.records import Cost, Direction, Status

MOST_FIRST, MOST_FOLDS = 100, 1000
SessionStatus = Literal["running", "finished", "open", "stalled", "published", "unpublished"]


class Budget(Request):
    """The session ends at the first limit that it reaches."""

    tests: Count | None = None
    compute_seconds: Seconds | None = Field(None, gt=0, description="The sum of the runtimes.")
    wall_seconds: Seconds | None = Field(None, gt=0, description="Since the session began.")
    target: Number | None = Field(None, description="A score that is good enough.")
    min_gain: Number | None = Field(
        None, ge=0, description="Stop when no test is expected to improve the best by this much."
    )


class Worker(Request):
    worker: Name | None = Field(None, description="Calls without it are all one worker.")


class Ask(Worker):
    space: dict[str, Any] | None = Field(
        None, description="With `define_by_run`: the space to choose this one test from."
    )


class NewSession(Question, Worker):
    cost: Cost | None = Field(
        None,
        description="What to economise. By default, what the budget limits. If it limits "
        "neither: tests in a space, and elsewhere seconds if the history has runtimes.",
    )
    budget: Budget | None = None
    lease_seconds: Seconds = Field(3600, gt=0)
    allow_samples: bool = Field(False, description="Let `auto` ask for tests on samples.")
    metrics: dict[Name, Direction] | None = Field(
        None, description="Metrics that only this session measures. They are not published."
    )
    define_by_run: bool = Field(
        False,
        description="The space is known only in part: results may lie outside it, and "
        "each ask may give another.",
    )
    first: list[Name | dict[str, Any]] | None = Field(
        None,
        max_length=MOST_FIRST,
        description="Tests to hand out before any other: names or, in a space, parameters too.",
    )
    dataset: Name | None = Field(
        None, description="The name to publish under. By default, the group and the time."
    )
    ask: bool = Field(True, description="False leases no test.")

    @model_validator(mode="after")
    def _cost_follows_budget(self) -> Self:
        """Settled here, since it bears on which model answers."""
        budget = self.budget or Budget()
        if budget.tests and not (self.cost or budget.compute_seconds or budget.wall_seconds):
            self.cost = "tests"
        return self


class SessionFilter(DatasetFilter):
    status: SessionStatus | None = None


class Tell(Worker):
    algorithm: Name | None = None
    parameters: dict[str, Any] | None = Field(None, description="In place of `algorithm`.")
    score: Number | None = None
    metrics: dict[Name, Number | None] | None = Field(None, description="The further ones.")
    fold_scores: list[Number] | None = Field(
        None, max_length=MOST_FOLDS, description="Those behind `score`, by default their mean."
    )
    note: str | None = Field(None, description="Free text, such as where the model is stored.")
    runtime: Seconds | None = None
    status: ToldStatus = Field(
        "ok",
        description="`pruned` was stopped early as unpromising. `cancelled` frees the test. "
        "`skipped` says that this client cannot run the "
        "algorithm: it is not offered again, uses no budget, and is never published.",
    )
    sample_size: Count | None = None
    ask: bool = Field(True, description="False leases no test.")
    replace: bool = Field(False, description="Correct the result that stands.")

    @model_validator(mode="after")
    def _names_its_test(self) -> Self:
        if self.algorithm is None and self.parameters is None:
            raise ValueError("give algorithm or parameters")
        return self


class Publish(Request):
    dataset: Name | None = Field(None, description="By default, the session's `dataset`.")
    merge: bool = Field(False, description="Add a repetition to a dataset that exists.")


def _is_none(value: object) -> bool:
    return value is None


class Best(Answer):
    """A session's best result so far."""

    algorithm: str
    score: float
    parameters: dict[str, Any] | None = Field(None, description="In a space.", exclude_if=_is_none)
    metrics: dict[str, float] | None = Field(
        None, description="The further ones, if it has any.", exclude_if=_is_none
    )
    note: str | None = Field(None, exclude_if=_is_none)


class NextTest(Answer):
    """The test to run next."""

    algorithm: str
    parameters: dict[str, Any]
    estimator: dict[str, Any] | None
    sample_size: int | None
    expected_gain: float | None
    expected_runtime: float | None
    chance_allowed: float | None = Field(None, description="That it meets the constraints.")
    expires_at: datetime


class SessionSummary(Answer):
    id: UUID
    scenario: str
    model: UUID
    metric: str
    direction: Direction
    cost: Cost
    dataset: str | None
    group: str | None = None
    time: datetime | None = None
    published: bool
    created_at: datetime
    state: Phase
    stop_reason: StopReason | None
    tests: int = Field(description="Results so far, failures and samples included.")
    compute_seconds: float
    best: Best | None = Field(description="Null until a full test succeeds within the constraints.")


class SessionStep(SessionSummary):
    """A session as one worker sees it after a call."""

    next: NextTest | None
    lease_seconds: float = Field(description="How long a test stays with a worker that is silent.")
    expected_loss: float | None = Field(description="Of the best so far, if you stopped now.")
    retry_after: float | None = Field(description="When waiting: seconds until the next ask.")
    duplicate: bool = Field(False, description="Another worker's result for this test stands.")
    leans_on: dict[str, float] = Field(
        {},
        description="In a space: the past studies with most say in the choice, and their shares.",
    )
    warnings: list[str]


class FinishedTest(Answer):
    algorithm: str
    parameters: dict[str, Any]
    sample_size: int | None
    status: Status
    score: float | None
    runtime: float | None
    metrics: dict[str, float] = {}
    fold_scores: list[float] = []
    note: str | None = None
    meets_constraints: bool = Field(
        True, description="False also if a constrained value is absent."
    )
    worker: str | None
    finished_at: datetime


class PendingTest(NextTest):
    worker: str | None


class SessionDetail(SessionStep):
    """A session with the results and pending tests of all its workers."""

    method: str
    budget: dict[str, float]
    first: list[str | dict[str, Any]] = []
    results: list[FinishedTest] = Field(description="In order of arrival.")
    pending: list[PendingTest]
    skipped: list[str] = Field(description="The algorithms that a worker could not run.")
    dropped: list[str] = Field([], description="Those that gave no result in all their tries.")
    space: dict[str, Any] | None = None
    constraints: dict[str, dict[str, float]] = {}
    objectives: list[str] = []
    front: list[FinishedTest] = Field(
        [], description="The allowed results that no other beats on all metrics, best score first."
    )


class Published(Answer):
    scenario: str
    dataset: str
    results: int = Field(description="Those that this call added, folds included.")
    replaced: int = Field(0, description="Those that it corrected.")
    revision: int
