"""The rules of a session: leases, results and budgets. No SQL, and no clock but `now`."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from math import inf
from typing import Literal

from algorank.contract.sessions import Budget, StopReason, Tell
from algorank.errors import Conflict
from algorank.records import STATUSES

# A "repeat" retries a call that was stored. A "duplicate" came after another worker's result.
Receipt = Literal["stored", "repeat", "duplicate"]


@dataclass(slots=True)
class Entry:
    """One worker's go at one test. Its fields are the columns of `session_tests`."""

    number: int
    algorithm: str
    sample_size: int | None
    worker: str | None
    status: str  # "leased", "cancelled", "overtaken" by another's result, or that of a result
    asked_at: datetime
    ends_at: datetime
    score: float | None = None
    runtime: float | None = None
    expected_gain: float | None = None
    expected_runtime: float | None = None
    expected_loss: float | None = None

    @property
    def seconds(self) -> float:
        if self.runtime is not None:
            return self.runtime
        return (self.ends_at - self.asked_at).total_seconds()


class Ledger:
    def __init__(self, entries: list[Entry], now: datetime, sign: int) -> None:
        self.entries, self.now, self._sign = entries, now, sign
        self.changed: dict[int, Entry] = {}

    @property
    def results(self) -> list[Entry]:
        """In order of arrival."""
        finished = [entry for entry in self.entries if entry.status in STATUSES]
        return sorted(finished, key=lambda entry: (entry.ends_at, entry.number))

    @property
    def pending(self) -> list[Entry]:
        return [e for e in self.entries if e.status == "leased" and e.ends_at > self.now]

    @property
    def best(self) -> Entry | None:
        full = [e for e in self.results if e.status == "ok" and e.sample_size is None]
        return max(full, key=lambda entry: self._sign * (entry.score or 0.0), default=None)

    @property
    def compute_seconds(self) -> float:
        return sum(
            (e.seconds for e in self.entries if e.status not in ("leased", "overtaken")), 0.0
        )

    def lease_of(self, worker: str | None) -> Entry | None:
        return next((entry for entry in self.pending if entry.worker == worker), None)

    def lease(
        self, algorithm: str, sample_size: int | None, worker: str | None, seconds: float
    ) -> Entry:
        entry = self._open(algorithm, sample_size, worker, self.now)
        self.renew(entry, seconds)
        return entry

    def renew(self, entry: Entry, seconds: float) -> None:
        entry.ends_at = self.now + timedelta(seconds=seconds)
        self.changed[entry.number] = entry

    def tell(self, told: Tell) -> Receipt:
        test = (told.algorithm, told.sample_size)
        goes = [entry for entry in self.entries if (entry.algorithm, entry.sample_size) == test]
        if standing := next((entry for entry in goes if entry.status in STATUSES), None):
            return self._meet_standing_result(standing, told)

        own = [entry for entry in goes if entry.worker == told.worker]
        held = own[-1] if own and own[-1].status == "leased" else None
        if told.status == "cancelled":
            # The test may have gone to the same worker again; a retry must not cancel that too.
            earlier = (entry.runtime for entry in own if entry.status == "cancelled")
            if held is None or (told.runtime is not None and told.runtime in earlier):
                return "repeat"
            self._close(held, told)
            return "stored"

        leased = [entry for entry in goes if entry.status == "leased"]
        # A coordinator may post for a worker, whose clock it is then.
        held = held or self._open(*test, told.worker, leased[-1].asked_at if leased else self.now)
        self._close(held, told)
        for entry in leased:
            if entry is not held:
                entry.status = "overtaken"
                self.changed[entry.number] = entry
        return "stored"

    def spent(self, budget: Budget, began: datetime) -> StopReason | None:
        """The limit that has been reached, if any."""
        if budget.target is not None and (best := self.best) is not None:
            assert best.score is not None
            if self._sign * best.score >= self._sign * budget.target:
                return "target"
        if budget.tests is not None and len(self.results) >= budget.tests:
            return "tests"
        if budget.compute_seconds is not None and self.compute_seconds >= budget.compute_seconds:
            return "compute_seconds"
        if self.wall_seconds_left(budget, began) <= 0:
            return "wall_seconds"
        return None

    def has_room(self, budget: Budget) -> bool:
        """Whether one more test fits beside those that are pending."""
        if budget.tests is not None and len(self.results) + len(self.pending) >= budget.tests:
            return False
        return self.compute_seconds_left(budget) > 0

    def compute_seconds_left(self, budget: Budget) -> float:
        """Pending tests are expected to take their share."""
        if budget.compute_seconds is None:
            return inf
        promised = sum(entry.expected_runtime or 0 for entry in self.pending)
        return budget.compute_seconds - self.compute_seconds - promised

    def wall_seconds_left(self, budget: Budget, began: datetime) -> float:
        if budget.wall_seconds is None:
            return inf
        return budget.wall_seconds - (self.now - began).total_seconds()

    def _meet_standing_result(self, standing: Entry, told: Tell) -> Receipt:
        if told.replace and told.status != "cancelled":
            standing.status, standing.score = told.status, told.score
            standing.runtime = standing.runtime if told.runtime is None else told.runtime
            self.changed[standing.number] = standing
            return "stored"
        if standing.worker != told.worker:
            return "duplicate"
        if told.status == "cancelled" or (standing.status, standing.score) == (
            told.status,
            told.score,
        ):
            return "repeat"
        value = standing.score if standing.status == "ok" else standing.status
        raise Conflict(
            f"This worker already posted {value} for {told.algorithm!r}. "
            "To correct that result, set replace to true."
        )

    def _open(
        self, algorithm: str, sample_size: int | None, worker: str | None, asked_at: datetime
    ) -> Entry:
        entry = Entry(
            len(self.entries), algorithm, sample_size, worker, "leased", asked_at, self.now
        )
        self.entries.append(entry)
        return entry

    def _close(self, entry: Entry, told: Tell) -> None:
        entry.status, entry.score, entry.runtime = told.status, told.score, told.runtime
        entry.ends_at = self.now
        self.changed[entry.number] = entry
