"""Between the contract and the core. The server and `Advisor` both answer through it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from algorank.contract.rankings import Ranking, RankingRequest
from algorank.contract.sessions import (
    Best,
    FinishedTest,
    NewSession,
    NextTest,
    PendingTest,
    SessionDetail,
    SessionStep,
    SessionSummary,
)
from algorank.core.model_set import ModelSet
from algorank.core.problem import Problem, ProblemRequest, listed_model
from algorank.core.ranking import rank
from algorank.core.sessions.engine import Step
from algorank.core.sessions.front import front
from algorank.core.sessions.notices import notices
from algorank.core.sessions.state import SessionState, StopReason, Trial
from algorank.core.sessions.study import Study, StudyRequest
from algorank.core.space_ranking import rank_points


@dataclass(frozen=True)
class ServedModel:
    """A model, and what its answers say of where it comes from."""

    models: ModelSet
    revision: int
    retired: Collection[str]
    warnings: Sequence[str] = ()

    @property
    def id(self) -> UUID:
        return self.models.id

    def rank(self, request: RankingRequest) -> Ranking:
        problem = Problem.state(ProblemRequest.model_validate(request), self.models, self.retired)
        question, goal = problem.question, problem.goal
        if problem.space:
            found = rank_points(self.models, problem, problem.space, request.top)
        else:
            found = rank(listed_model(self.models, question, goal), question, request.top, goal)
        space = problem.space and problem.space.model_dump(mode="json")
        origin = {"model": self.id, "revision": self.revision, "space": space}
        warnings = {"warnings": [*self.warnings, *problem.warnings, *found.warnings]}
        return Ranking.model_validate(vars(found) | origin | warnings, from_attributes=True)

    def plan(self, request: NewSession, *, chosen_by_caller: bool) -> Study:
        wanted = StudyRequest.model_validate(request)
        problem = Problem.state(wanted, self.models, self.retired)
        return Study.plan(
            wanted, problem, self.models, chosen_by_caller=chosen_by_caller, warnings=self.warnings
        )


@dataclass(frozen=True)
class Tally:
    """How far a session has come. A list of sessions needs no more of its state."""

    stop_reason: StopReason | None
    tests: int
    compute_seconds: float
    best: Best | None


@dataclass(frozen=True)
class SessionHeader:
    """What never changes in a session. With a state, it makes the answers."""

    id: UUID
    scenario: str
    model: UUID
    created_at: datetime
    study: Study

    def seconds_at(self, moment: datetime) -> float:
        """On the engine's clock."""
        return (moment - self.created_at).total_seconds()

    def moment_at(self, seconds: float) -> datetime:
        return self.created_at + timedelta(seconds=seconds)

    def tally(self, state: SessionState) -> Tally:
        best = (
            None
            if state.best is None
            else Best(
                algorithm=state.best.algorithm.name,
                score=state.best.score,
                parameters=state.best.algorithm.parameters if self.study.space else None,
                metrics=state.best.metrics or None,
                note=state.best.note,
            )
        )
        return Tally(state.stop_reason, len(state.results), state.compute_seconds, best)

    def summary(self, tally: Tally, published_as: str | None) -> SessionSummary:
        phase = "finished" if tally.stop_reason else "running"
        return SessionSummary(**self._overview(tally, published_as), state=phase)

    def step(self, state: SessionState, step: Step, published_as: str | None = None) -> SessionStep:
        return SessionStep(
            **self._overview(self.tally(state), published_as),
            state=step.phase,
            next=step.next and NextTest(**self._offer(step.next)),
            lease_seconds=self.study.lease_seconds,
            expected_loss=step.expected_loss,
            retry_after=step.retry_after,
            duplicate=step.duplicate,
            leans_on=step.leans_on,
            warnings=[*self.study.warnings, *notices(state)],
        )

    def detail(
        self, state: SessionState, step: SessionStep, method: str, now: float
    ) -> SessionDetail:
        study = self.study
        return SessionDetail(
            **dict(step),
            method=method,
            budget=study.budget.model_dump(exclude_none=True),
            first=study.first,
            results=[self._finished(trial) for trial in state.results.values()],
            pending=[PendingTest(**self._offer(t), worker=t.worker) for t in state.pending(now)],
            skipped=list(state.skipped),
            dropped=list(state.dropped),
            space=study.space and study.space.model_dump(mode="json"),
            constraints={k: v.model_dump(exclude_none=True) for k, v in study.constraints.items()},
            objectives=list(study.objectives),
            front=[self._finished(trial) for trial in front(state, study.goal, study.metrics)],
        )

    def _overview(self, tally: Tally, published_as: str | None) -> dict[str, Any]:
        return {
            "id": self.id,
            "scenario": self.scenario,
            "model": self.model,
            "metric": self.study.metric,
            "direction": self.study.direction,
            "cost": self.study.cost,
            "dataset": published_as or self.study.dataset,
            "group": self.study.question.group,
            "time": self.study.question.time,
            "published": published_as is not None,
            "created_at": self.created_at,
            **vars(tally),
        }

    def _offer(self, trial: Trial) -> dict[str, Any]:
        return {
            "algorithm": trial.algorithm.name,
            "parameters": trial.algorithm.parameters,
            "estimator": trial.algorithm.estimator,
            "sample_size": trial.sample_size,
            "expected_gain": trial.expected_gain,
            "expected_runtime": trial.expected_runtime,
            "chance_allowed": trial.chance_allowed,
            "expires_at": self.moment_at(trial.ends_at),
        }

    def _finished(self, trial: Trial) -> FinishedTest:
        return FinishedTest(
            algorithm=trial.algorithm.name,
            parameters=trial.algorithm.parameters,
            sample_size=trial.sample_size,
            status=trial.status,
            score=trial.score,
            runtime=trial.runtime,
            metrics=trial.metrics,
            fold_scores=list(trial.fold_scores),
            note=trial.note,
            meets_constraints=self.study.goal.allows(trial.values(self.study.metric)),
            worker=trial.worker,
            finished_at=self.moment_at(trial.ends_at),
        )
