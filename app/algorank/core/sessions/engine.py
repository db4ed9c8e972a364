"""One step of a session: take the event in, then decide what its worker does next."""

from dataclasses import dataclass, replace
from itertools import chain
from math import inf

from algorank.core.sessions.budget import Budget
from algorank.core.sessions.events import Ask, Begin, Event, Finish, Renew, Tell
from algorank.core.sessions.policy import Policy, Suggestion
from algorank.core.sessions.reports import record
from algorank.core.sessions.state import Phase, SessionState, StopReason, Trial
from algorank.records import Algorithm

POLL_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Step:
    """The answer to one worker."""

    phase: Phase
    next: Trial | None = None  # the test that it holds
    expected_loss: float | None = None  # of the best so far, if the session stopped now
    retry_after: float | None = None
    duplicate: bool = False  # another worker's result stands in place of the one it told


@dataclass(frozen=True, slots=True)
class Engine:
    policy: Policy
    budget: Budget
    lease_seconds: float = inf

    def advance(self, state: SessionState, event: Event, now: float) -> tuple[SessionState, Step]:
        if isinstance(event, Tell):
            state, receipt = record(state, event, self._algorithm(state, event.algorithm), now)
            renew = event.ask and receipt != "repeat"
            state, step = self._serve(state, event.worker, now, lease=event.ask, renew=renew)
            return state, replace(step, duplicate=True) if receipt == "duplicate" else step
        if isinstance(event, Finish):
            state = state.stopping("client")
        lease, renew = isinstance(event, Begin | Ask), isinstance(event, Ask | Renew)
        return self._serve(state, event.worker, now, lease=lease, renew=renew)

    def _algorithm(self, state: SessionState, name: str) -> Algorithm:
        for trial in chain(state.leases.values(), state.trials.values()):
            if trial.algorithm.name == name:
                return trial.algorithm
        return self.policy.algorithm(name)

    def _serve(
        self, state: SessionState, worker: str | None, now: float, *, lease: bool, renew: bool
    ) -> tuple[SessionState, Step]:
        state, pending = state.stopping(self.budget.spent(state, now)), state.pending(now)
        held = next((trial for trial in pending if trial.worker == worker), None)
        if held and not state.stop_reason:
            if renew:
                held = replace(held, ends_at=now + self.lease_seconds)
                state = state.adding(held)
            return state, Step("running", held, held.expected_loss)

        seconds_left, clock = self.budget.seconds_left(state, pending, now)
        suggestion = self.policy.suggest(state, pending, seconds_left)
        obstacle: StopReason | None
        if suggestion.algorithm is None:
            obstacle = "exhausted" if suggestion.exhausted or seconds_left == inf else clock
        else:
            obstacle = self._obstacle(state, pending, suggestion)

        loss = suggestion.expected_loss
        if state.stop_reason or (obstacle and not pending):
            return state.stopping(obstacle), Step("finished", expected_loss=loss)
        if obstacle:  # the pending tests may clear it, by their results or by running out
            pause = min(min(trial.ends_at for trial in pending) - now, POLL_SECONDS)
            return state, Step("waiting", expected_loss=loss, retry_after=pause)
        if not lease:
            return state, Step("running", expected_loss=loss)
        trial = self._lease(len(state.trials), suggestion, worker, now)
        return state.adding(trial), Step("running", trial, loss)

    def _obstacle(
        self, state: SessionState, pending: list[Trial], suggestion: Suggestion
    ) -> StopReason | None:
        """Why the suggested test cannot start now."""
        if not self.budget.has_room(state, pending):
            return "tests"
        gain, least = suggestion.expected_gain, self.budget.min_gain
        return "min_gain" if state.best and least and gain is not None and gain < least else None

    def _lease(self, number: int, suggestion: Suggestion, worker: str | None, now: float) -> Trial:
        assert suggestion.algorithm is not None
        return Trial(
            number,
            suggestion.algorithm,
            suggestion.sample_size,
            worker,
            "leased",
            asked_at=now,
            ends_at=now + self.lease_seconds,
            expected_gain=suggestion.expected_gain,
            expected_runtime=suggestion.expected_runtime,
            expected_loss=suggestion.expected_loss,
        )
