"""Decides what a worker does next, by asking the model within the ledger's rules."""

from dataclasses import dataclass
from math import inf, isfinite
from typing import Any

from algorank.contract.sessions import NextTest, SessionState, SessionStep, StopReason
from algorank.core.method import Proposal
from algorank.core.model import Model
from algorank.core.query import Pick, Search
from algorank.services.questions import outcome_of
from algorank.services.sessions.ledger import Entry
from algorank.services.sessions.plan import Setting
from algorank.services.sessions.turn import Turn

POLL_SECONDS = 1.0


@dataclass(frozen=True)
class Referee:
    setting: Setting
    model: Model
    turn: Turn

    def step(
        self, worker: str | None, *, lease: bool, renew: bool = False, duplicate: bool = False
    ) -> SessionStep:
        """Ends the session if that is due. With `lease`, a worker without a test gets one."""
        heading, turn, ledger = self.setting.heading, self.turn, self.turn.ledger
        plan = heading.plan
        turn.stop_reason = turn.stop_reason or ledger.spent(plan.budget, heading.created_at)
        held = None if turn.stop_reason else ledger.lease_of(worker)
        state: SessionState = "running"

        if held is not None:
            expected_loss = held.expected_loss
            if renew:
                ledger.renew(held, plan.lease_seconds)
        else:
            search = self._search()
            proposal = self.model.propose(search)
            expected_loss = _finite(proposal.expected_loss)
            obstacle = turn.stop_reason or self._obstacle(search, proposal)
            if obstacle is None:
                held = self._lease(proposal, worker) if lease else None
            elif ledger.pending:  # their results or their expiry may clear it
                state = "waiting"
            else:
                turn.stop_reason = obstacle

        state = "finished" if turn.stop_reason else state
        return SessionStep(
            **heading.summary(ledger, turn.published_as),
            state=state,
            stop_reason=turn.stop_reason,
            next=held and NextTest(**self.describe(held)),
            expected_loss=expected_loss,
            retry_after=self._pause() if state == "waiting" else None,
            duplicate=duplicate,
            warnings=plan.warnings,
        )

    def describe(self, entry: Entry) -> dict[str, Any]:
        """The fields of a `NextTest`."""
        history = self.model.history
        algorithm = history.algorithms[history.algorithm_index[entry.algorithm]]
        return {
            "algorithm": algorithm.name,
            "parameters": algorithm.parameters,
            "estimator": algorithm.estimator,
            "sample_size": entry.sample_size,
            "expected_gain": entry.expected_gain,
            "expected_runtime": entry.expected_runtime,
            "expires_at": entry.ends_at,
        }

    def _search(self) -> Search:
        plan, ledger, history = self.setting.heading.plan, self.turn.ledger, self.model.history
        column = history.algorithm_index
        outcomes = (
            outcome_of(
                history,
                column[entry.algorithm],
                entry.score if entry.status == "ok" else None,
                entry.runtime,
                entry.sample_size,
            )
            for entry in ledger.results
        )
        return Search(
            self.setting.query,
            self.setting.candidates,
            outcomes=tuple(outcomes),
            pending=tuple(Pick(column[e.algorithm], e.sample_size) for e in ledger.pending),
            cost=plan.cost,
            seconds_left=max(self._tightest_clock()[0], 0.0),
            allow_samples=plan.allow_samples,
            min_gain=plan.budget.min_gain or 0.0,
        )

    def _tightest_clock(self) -> tuple[float, StopReason]:
        heading, ledger = self.setting.heading, self.turn.ledger
        compute = ledger.compute_seconds_left(heading.plan.budget)
        wall = ledger.wall_seconds_left(heading.plan.budget, heading.created_at)
        return (compute, "compute_seconds") if compute <= wall else (wall, "wall_seconds")

    def _obstacle(self, search: Search, proposal: Proposal) -> StopReason | None:
        """Why the proposal cannot start now."""
        if proposal.pick is None:
            too_dear = search.seconds_left < inf and search.untried.any()
            return self._tightest_clock()[1] if too_dear else "exhausted"
        if not self.turn.ledger.has_room(self.setting.heading.plan.budget):
            return "tests"
        gain = proposal.expected_gain
        if search.best is not None and gain is not None and gain < search.min_gain:
            return "min_gain"
        return None

    def _lease(self, proposal: Proposal, worker: str | None) -> Entry:
        assert proposal.pick is not None
        algorithm = self.model.history.algorithms[proposal.pick.algorithm].name
        size = proposal.pick.sample_size
        seconds = self.setting.heading.plan.lease_seconds
        entry = self.turn.ledger.lease(algorithm, size and int(size), worker, seconds)
        entry.expected_gain = _finite(proposal.expected_gain)
        entry.expected_runtime = _finite(proposal.expected_runtime)
        entry.expected_loss = _finite(proposal.expected_loss)
        return entry

    def _pause(self) -> float:
        ledger = self.turn.ledger
        first_expiry = min(entry.ends_at for entry in ledger.pending)
        return min((first_expiry - ledger.now).total_seconds(), POLL_SECONDS)


def _finite(figure: float | None) -> float | None:
    return float(figure) if figure is not None and isfinite(figure) else None
