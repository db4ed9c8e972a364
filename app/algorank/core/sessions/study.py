"""All that is fixed when a session starts."""

from collections.abc import Sequence
from functools import cached_property
from math import inf
from typing import Self

from algorank.core.goal import Bounds, Goal, sign_of
from algorank.core.model import Model
from algorank.core.model_set import ModelSet
from algorank.core.problem import Problem, ProblemRequest, listed_model
from algorank.core.query import Search
from algorank.core.question import Question, Value, candidates_of, query_of, question_warnings
from algorank.core.sessions.budget import Budget
from algorank.core.sessions.engine import Engine
from algorank.core.sessions.events import Ask, Event
from algorank.core.sessions.first import FirstPolicy, Wish, settle_first
from algorank.core.sessions.policy import ColumnPolicy, ColumnView, Policy
from algorank.core.sessions.space_policy import SpacePolicy, SpaceView
from algorank.core.sessions.state import SessionState, StopReason, Trial
from algorank.core.space_ranking import space_warnings
from algorank.core.spaces.model import MAX_TRIALS, SpaceSearch
from algorank.core.spaces.space import Space, parse_space
from algorank.core.times import time_text
from algorank.errors import InvalidInput, LimitExceeded
from algorank.records import Cost, Direction

View = ColumnView | SpaceView


class StudyRequest(ProblemRequest):
    """A problem, and how to search for its answer."""

    cost: Cost | None = None
    budget: Budget | None = None
    lease_seconds: float
    allow_samples: bool = False
    define_by_run: bool = False
    first: list[Wish] | None = None
    dataset: str | None = None


class Study(Value):
    """Stores keep it as JSON, so a field that a later release adds needs a default."""

    question: Question
    space: Space | None = None
    define_by_run: bool = False
    metric: str
    direction: Direction
    constraints: dict[str, Bounds] = {}
    objectives: dict[str, Direction] = {}
    metrics: dict[str, Direction] = {}  # the scenario's, and the session's own
    cost: Cost
    budget: Budget
    lease_seconds: float
    allow_samples: bool
    first: list[Wish] = []
    dataset: str | None
    warnings: list[str]

    @classmethod
    def plan(
        cls,
        request: StudyRequest,
        problem: Problem,
        models: ModelSet,
        *,
        chosen_by_caller: bool,
        warnings: Sequence[str],
    ) -> Self:
        """A budget that the model cannot keep is refused if the caller chose that model."""
        budget, question = request.budget or Budget(), problem.question
        wishes, excluded = request.first or (), request.exclude or ()
        first, on_first = settle_first(wishes, problem, models.results, excluded)
        if question.candidates and first:
            question = question.model_copy(update={"candidates": [*question.candidates, *first]})
        if problem.space:
            caveats = _check_search_of_space(request, budget)
            caveats += space_warnings(models, models.in_space(problem.space, problem.goal))
            is_timed = bool(budget.compute_seconds or budget.wall_seconds)
        else:
            model = listed_model(models, question, problem.goal)
            caveats = _check_choice_from_list(request, budget, model, chosen_by_caller)
            is_timed = model.history.has_runtimes
        return cls(
            question=question,
            space=problem.space,
            define_by_run=request.define_by_run,
            **dict(problem.goal),
            metrics=problem.metrics,
            cost=request.cost or ("seconds" if is_timed else "tests"),
            budget=budget,
            lease_seconds=request.lease_seconds,
            allow_samples=request.allow_samples,
            first=first,
            dataset=request.dataset or _name_of(question),
            warnings=[*warnings, *problem.warnings, *on_first, *caveats],
        )

    @cached_property
    def goal(self) -> Goal:
        return Goal.model_validate(self)

    def state(
        self, trials: Sequence[Trial] = (), stop_reason: StopReason | None = None
    ) -> SessionState:
        return SessionState.of(sign_of(self.direction), trials, stop_reason, self.goal)

    def method(self, models: ModelSet) -> str:
        """The name of the one that chooses the tests."""
        if self.space:
            return models.method
        return listed_model(models, self.question, self.goal).method.name

    def view(self, models: ModelSet) -> View:
        """Keep it from step to step: methods remember their work on its query."""
        question = self.question
        if self.space:
            excluded, seed = frozenset(question.exclude or ()), question.seed or 0
            start_of_search = SpaceSearch(
                excluded=excluded,
                seed=seed,
                cost=self.cost,
                group=question.group,
                time=question.time,
            )
            return SpaceView(self.space, start_of_search, self.define_by_run)
        history = listed_model(models, question, self.goal).history
        start = Search(
            query_of(question, history),
            candidates_of(question, history),
            cost=self.cost,
            allow_samples=self.allow_samples,
            min_gain=self.budget.min_gain or 0.0,
            goal=self.goal,
        )
        return ColumnView(history, start)

    def policy(self, models: ModelSet, view: View, event: Event) -> Policy:
        """It may have to fit a model."""
        usual = self._models_policy(models, view, event)
        return FirstPolicy(self.first, usual, view) if self.first else usual

    def _models_policy(self, models: ModelSet, view: View, event: Event) -> Policy:
        space = event.space if isinstance(event, Ask) else None
        if space is not None and not self.define_by_run:
            raise InvalidInput("space: only a session with define_by_run takes one with an ask.")
        if isinstance(view, ColumnView):
            return ColumnPolicy(listed_model(models, self.question, self.goal).propose, view)
        searched = view.space if space is None else parse_space(space)
        other = "" if space is None else searched.model_dump_json()
        return SpacePolicy(models.in_space(searched, self.goal).propose, view, other)

    def engine(self, policy: Policy) -> Engine:
        most_tests = MAX_TRIALS if self.space else inf
        metrics = {self.metric, *self.metrics}
        return Engine(
            policy, self.budget, self.lease_seconds, metrics, most_tests, self.define_by_run
        )


def _name_of(question: Question) -> str | None:
    group, time = question.group, question.time
    return f"{group} {time_text(time)}" if group and time else None


def _check_search_of_space(request: StudyRequest, budget: Budget) -> list[str]:
    if (budget.tests or 0) > MAX_TRIALS:
        raise LimitExceeded(f"budget.tests: a session in a space has at most {MAX_TRIALS:,} tests.")
    if request.allow_samples:
        return ["No test in a search space is on a sample, so allow_samples has no effect."]
    return []


def _check_choice_from_list(
    request: StudyRequest, budget: Budget, model: Model, chosen_by_caller: bool
) -> list[str]:
    if request.define_by_run:
        raise InvalidInput("define_by_run: the session needs a space to begin with. Give one.")
    novelty = model.distribution.extent.novelty(query_of(request, model.history))
    warnings = [*question_warnings(request, model), *novelty.warnings]
    if budget.min_gain is not None and not model.method.estimates_gain:
        fault = f"budget.min_gain: {model.method.name} does not estimate gains"
        if chosen_by_caller:
            raise InvalidInput(f"{fault}. Leave it out, or use the default model.")
        warnings.append(f"{fault}, so that limit has no effect on this session.")
    if request.cost == "seconds" and not model.history.has_runtimes:
        warnings.append("The history has no runtimes, so time cannot be economised. Add some.")
    return warnings
