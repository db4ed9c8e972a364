"""All that is fixed when a session starts."""

from collections.abc import Sequence
from typing import Self

from algorank.core.history import History
from algorank.core.model import Model
from algorank.core.query import Search
from algorank.core.question import Question, Value, candidates_of, query_of, question_warnings
from algorank.core.sessions.budget import Budget
from algorank.core.sessions.engine import Engine
from algorank.core.sessions.policy import ColumnPolicy, ColumnView
from algorank.errors import InvalidInput
from algorank.records import Cost, Direction


class StudyRequest(Question):
    """A question, and how to search for its answer."""

    cost: Cost | None = None
    budget: Budget | None = None
    lease_seconds: float
    allow_samples: bool = False
    dataset: str | None = None


class Study(Value):
    """Stores keep it as JSON, so a field that a later release adds needs a default."""

    question: Question
    metric: str
    direction: Direction
    cost: Cost
    budget: Budget
    lease_seconds: float
    allow_samples: bool
    dataset: str | None
    warnings: list[str]

    @classmethod
    def plan(
        cls,
        request: StudyRequest,
        model: Model,
        *,
        chosen_by_caller: bool,
        warnings: Sequence[str],
    ) -> Self:
        """A budget that the model cannot keep is refused if the caller chose that model."""
        history, budget = model.history, request.budget or Budget()
        warnings = [*warnings, *question_warnings(request, model)]
        if budget.min_gain is not None and not model.method.estimates_gain:
            fault = f"budget.min_gain: {model.method.name} does not estimate gains"
            if chosen_by_caller:
                raise InvalidInput(f"{fault}. Leave it out, or use the default model.")
            warnings.append(f"{fault}, so that limit has no effect on this session.")
        if request.cost == "seconds" and not history.has_runtimes:
            warnings.append("The history has no runtimes, so time cannot be economised. Add some.")
        return cls(
            question=Question.model_validate(dict(request)),
            metric=history.metric,
            direction=history.direction,
            cost=request.cost or ("seconds" if history.has_runtimes else "tests"),
            budget=budget,
            lease_seconds=request.lease_seconds,
            allow_samples=request.allow_samples,
            dataset=request.dataset,
            warnings=warnings,
        )

    @property
    def sign(self) -> int:
        return 1 if self.direction == "maximize" else -1

    def view(self, history: History) -> ColumnView:
        """Keep it from step to step: methods remember their work on its query."""
        start = Search(
            query_of(self.question, history),
            candidates_of(self.question, history),
            cost=self.cost,
            allow_samples=self.allow_samples,
            min_gain=self.budget.min_gain or 0.0,
        )
        return ColumnView(history, start)

    def engine(self, model: Model, view: ColumnView) -> Engine:
        return Engine(ColumnPolicy(model.propose, view), self.budget, self.lease_seconds)
