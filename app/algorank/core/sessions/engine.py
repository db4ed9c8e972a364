"""One step of a session: take the event in, then decide what its worker does next."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from math import inf

from algorank.core.sessions.budget import Budget
from algorank.core.sessions.events import Ask, Begin, Event, Finish, Renew, Tell
from algorank.core.sessions.policy import Policy, Suggestion
from algorank.core.sessions.reports import Receipt, record, with_metrics_in_place
from algorank.core.sessions.state import Phase, SessionState, StopReason, Trial
from algorank.errors import LimitExceeded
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
    leans_on: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Engine:
    policy: Policy
    budget: Budget
    lease_seconds: float = inf
    metrics: Collection[str] | None = None  # that a result may have; None takes results as told
    most_tests: float = inf  # results, and tests that were skipped or dropped
    is_open_ended: bool = False  # what may be tried can grow, so it is never exhausted

    def advance(self, state: SessionState, event: Event, now: float) -> tuple[SessionState, Step]:
        if isinstance(event, Tell):
            state, receipt = self._record(state, event, now)
            renew = event.ask and receipt != "repeat"
            state, step = self._serve(state, event.worker, now, lease=event.ask, renew=renew)
            return state, replace(step, duplicate=True) if receipt == "duplicate" else step
        if isinstance(event, Finish):
            state = state.stopping("client")
        lease, renew = isinstance(event, Begin | Ask), isinstance(event, Ask | Renew)
        return self._serve(state, event.worker, now, lease=lease, renew=renew)

    def _record(self, state: SessionState, told: Tell, now: float) -> tuple[SessionState, Receipt]:
        if state.goal and self.metrics is not None:
            told = with_metrics_in_place(told, state.goal.metric, self.metrics)
        after, receipt = record(state, told, self._algorithm(state, told), now)
        if len(after.trials) > len(state.trials) and _tests_ended(state) >= self.most_tests:
            raise LimitExceeded(f"A session in a space has at most {self.most_tests:,} tests.")
        return after, receipt

    def _algorithm(self, state: SessionState, told: Tell) -> Algorithm:
        if told.parameters is None:
            for trial in chain(state.leases.values(), state.trials.values()):
                if trial.algorithm.name == told.algorithm:
                    return trial.algorithm
        return self.policy.algorithm(told.algorithm, told.parameters)

    def _serve(
        self, state: SessionState, worker: str | None, now: float, *, lease: bool, renew: bool
    ) -> tuple[SessionState, Step]:
        state = state.expiring(now)
        state, pending = state.stopping(self.budget.spent(state, now)), state.pending(now)
        held = next((trial for trial in pending if trial.worker == worker), None)
        if held and not state.stop_reason:
            if renew:
                held = replace(held, ends_at=now + self.lease_seconds)
                state = state.adding(held)
            loss = self._loss_beside(held, state, pending, now)
            return state, Step("running", held, loss, leans_on=held.leans_on)

        if self.is_open_ended and not lease:  # the next ask may be in another space
            chosen = (
                t for t in reversed(list(state.trials.values())) if t.expected_loss is not None
            )
            step = Step("finished" if state.stop_reason else "running")
            if latest := next(chosen, None):
                step = replace(step, expected_loss=latest.expected_loss, leans_on=latest.leans_on)
            return state, step

        seconds_left, clock = self.budget.seconds_left(state, pending, now)
        suggestion = self.policy.suggest(state, pending, seconds_left)
        obstacle: StopReason | None
        if suggestion.algorithm is None:
            obstacle = "exhausted" if suggestion.exhausted or seconds_left == inf else clock
        else:
            obstacle = self._obstacle(state, pending, suggestion)

        answer = partial(Step, expected_loss=suggestion.expected_loss, leans_on=suggestion.leans_on)
        may_clear = pending or (self.is_open_ended and obstacle == "exhausted")
        if state.stop_reason or (obstacle and not may_clear):
            return state.stopping(obstacle), answer("finished")
        if obstacle:  # the pending tests may clear it, by their results or by running out
            pause = min([POLL_SECONDS, *(trial.ends_at - now for trial in pending)])
            return state, answer("waiting", retry_after=pause)
        if not lease:
            return state, answer("running")
        trial = self._lease(len(state.trials), suggestion, worker, now)
        return state.adding(trial), answer("running", trial)

    def _loss_beside(
        self, held: Trial, state: SessionState, pending: list[Trial], now: float
    ) -> float | None:
        """The one that was expected when the test was leased, unless results have come since."""
        latest = next(reversed(list(state.results.values())), None)
        if latest is None or latest.ends_at <= held.asked_at:
            return held.expected_loss
        others = [trial for trial in pending if trial.number != held.number]
        seconds_left, _ = self.budget.seconds_left(state, others, now)
        return self.policy.suggest(state, others, seconds_left).expected_loss

    def _obstacle(
        self, state: SessionState, pending: list[Trial], suggestion: Suggestion
    ) -> StopReason | None:
        """Why the suggested test cannot start now."""
        is_full = _tests_ended(state) + len(pending) >= self.most_tests
        if is_full or not self.budget.has_room(state, pending):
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
            leans_on=suggestion.leans_on,
            chance_allowed=suggestion.chance_allowed,
        )


def _tests_ended(state: SessionState) -> int:
    return len(state.results) + len(state.skipped) + len(state.dropped)
