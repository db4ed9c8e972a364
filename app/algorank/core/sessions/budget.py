"""The limits of a session. It ends at the first one that it reaches."""

from collections.abc import Sequence
from math import inf

from algorank.core.question import Value
from algorank.core.sessions.state import SessionState, StopReason, Trial


class Budget(Value):
    tests: int | None = None
    compute_seconds: float | None = None
    wall_seconds: float | None = None
    target: float | None = None
    min_gain: float | None = None

    def spent(self, state: SessionState, now: float) -> StopReason | None:
        best = state.best.score if state.best else None
        if self.target is not None and best is not None and state.sign * (best - self.target) >= 0:
            return "target"
        if len(state.results) >= (self.tests or inf):
            return "tests"
        if state.compute_seconds >= (self.compute_seconds or inf):
            return "compute_seconds"
        return "wall_seconds" if self.is_overdue(now) else None

    def is_overdue(self, now: float) -> bool:
        return now >= (self.wall_seconds or inf)

    def has_room(self, state: SessionState, pending: Sequence[Trial]) -> bool:
        """Whether one more test fits beside those that are pending."""
        started = len(state.results) + len(pending)
        return started < (self.tests or inf) and self._compute_left(state, pending) > 0

    def seconds_left(
        self, state: SessionState, pending: Sequence[Trial], now: float
    ) -> tuple[float, StopReason]:
        """The most that the next test may take, and the limit that says so."""
        compute, wall = self._compute_left(state, pending), (self.wall_seconds or inf) - now
        return max(min(compute, wall), 0.0), "wall_seconds" if wall < compute else "compute_seconds"

    def _compute_left(self, state: SessionState, pending: Sequence[Trial]) -> float:
        reserved = sum(trial.expected_runtime or 0 for trial in pending)
        return (self.compute_seconds or inf) - state.compute_seconds - reserved
