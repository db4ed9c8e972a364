"""Between the contract and the core. The server and `Advisor` both answer through it."""

from collections.abc import Sequence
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
from algorank.core.model import Model
from algorank.core.question import Question, check_task
from algorank.core.ranking import rank
from algorank.core.sessions.engine import Step
from algorank.core.sessions.state import SessionState, Trial
from algorank.core.sessions.study import Study, StudyRequest


@dataclass(frozen=True)
class ServedModel:
    """A model, and what its answers say of where it comes from."""

    id: UUID
    model: Model
    revision: int
    warnings: Sequence[str] = ()

    def rank(self, request: RankingRequest) -> Ranking:
        question = Question.model_validate(request)
        check_task(question, self.model.history)
        found = rank(self.model, question, request.top)
        origin = {"model": self.id, "revision": self.revision}
        warnings = {"warnings": [*self.warnings, *found.warnings]}
        return Ranking.model_validate(vars(found) | origin | warnings, from_attributes=True)

    def plan(self, request: NewSession, *, chosen_by_caller: bool) -> Study:
        wanted = StudyRequest.model_validate(request)
        check_task(wanted, self.model.history)
        return Study.plan(
            wanted, self.model, chosen_by_caller=chosen_by_caller, warnings=self.warnings
        )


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

    def summary(self, state: SessionState, published_as: str | None) -> SessionSummary:
        phase = "finished" if state.stop_reason else "running"
        return SessionSummary(**self._overview(state, published_as), state=phase)

    def step(self, state: SessionState, step: Step, published_as: str | None = None) -> SessionStep:
        return SessionStep(
            **self._overview(state, published_as),
            state=step.phase,
            next=step.next and NextTest(**self._offer(step.next)),
            lease_seconds=self.study.lease_seconds,
            expected_loss=step.expected_loss,
            retry_after=step.retry_after,
            duplicate=step.duplicate,
            warnings=self.study.warnings,
        )

    def detail(
        self, state: SessionState, step: SessionStep, method: str, now: float
    ) -> SessionDetail:
        return SessionDetail(
            **dict(step),
            method=method,
            budget=self.study.budget.model_dump(exclude_none=True),
            results=[self._finished(trial) for trial in state.results.values()],
            pending=[PendingTest(**self._offer(t), worker=t.worker) for t in state.pending(now)],
            skipped=state.skipped,
        )

    def _overview(self, state: SessionState, published_as: str | None) -> dict[str, Any]:
        best = state.best
        return {
            "id": self.id,
            "scenario": self.scenario,
            "model": self.model,
            "metric": self.study.metric,
            "direction": self.study.direction,
            "cost": self.study.cost,
            "dataset": published_as or self.study.dataset,
            "published": published_as is not None,
            "created_at": self.created_at,
            "stop_reason": state.stop_reason,
            "tests": len(state.results),
            "compute_seconds": state.compute_seconds,
            "best": best and Best(algorithm=best.algorithm.name, score=best.score),
        }

    def _offer(self, trial: Trial) -> dict[str, Any]:
        return {
            "algorithm": trial.algorithm.name,
            "parameters": trial.algorithm.parameters,
            "estimator": trial.algorithm.estimator,
            "sample_size": trial.sample_size,
            "expected_gain": trial.expected_gain,
            "expected_runtime": trial.expected_runtime,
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
            worker=trial.worker,
            finished_at=self.moment_at(trial.ends_at),
        )
