"""What has happened in a session. A step makes a new state from the last, and changes none."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from algorank.records import STATUSES, Algorithm, Status

# A lease ends in a result, is given back, or is "overtaken" by another worker's result.
TrialStatus = Literal[Status, "leased", "cancelled", "skipped", "overtaken"]
StopReason = Literal[
    "tests", "compute_seconds", "wall_seconds", "target", "min_gain", "exhausted", "client"
]
Phase = Literal["running", "waiting", "finished"]
Test = tuple[str, int | None]  # an algorithm's name, and a sample size or None for all rows


@dataclass(frozen=True, slots=True)
class Trial:
    """One worker's go at one test. The score is in the metric's own direction."""

    number: int
    algorithm: Algorithm  # with its parameters, so it need not be one of a history's
    sample_size: int | None
    worker: str | None
    status: TrialStatus
    asked_at: float
    ends_at: float  # when the lease runs out, or when the worker reported
    score: float | None = None
    runtime: float | None = None
    expected_gain: float | None = None
    expected_runtime: float | None = None
    expected_loss: float | None = None

    @property
    def test(self) -> Test:
        return self.algorithm.name, self.sample_size

    @property
    def seconds(self) -> float:
        """The time since the ask stands in for a runtime that was not reported."""
        return self.ends_at - self.asked_at if self.runtime is None else self.runtime


@dataclass(frozen=True, slots=True)
class SessionState:
    """The trials, and running summaries of them."""

    sign: int  # 1 to maximise the score, -1 to minimise it
    stop_reason: StopReason | None = None
    trials: Mapping[int, Trial] = field(default_factory=dict)  # by number
    results: Mapping[Test, Trial] = field(default_factory=dict)  # in order of arrival
    leases: Mapping[int, Trial] = field(default_factory=dict)  # those that ran out too
    skipped: tuple[str, ...] = ()
    best: Trial | None = None  # the first of the best full tests
    compute_seconds: float = 0.0

    @classmethod
    def of(
        cls, sign: int, trials: Iterable[Trial], stop_reason: StopReason | None = None
    ) -> "SessionState":
        """The state that these trials led to."""
        in_order = sorted(trials, key=lambda trial: (trial.ends_at, trial.number))
        return cls(sign, stop_reason).adding(*in_order)

    def adding(self, *changed: Trial) -> "SessionState":
        """With these trials, each of which is new or takes the place of its lease."""
        trials, results, leases = dict(self.trials), dict(self.results), dict(self.leases)
        skipped, best, seconds = self.skipped, self.best, self.compute_seconds
        for trial in changed:
            trials[trial.number] = trial
            leases.pop(trial.number, None)
            if trial.status == "leased":
                leases[trial.number] = trial
            elif trial.status == "skipped" and trial.algorithm.name not in skipped:
                skipped += (trial.algorithm.name,)
            elif trial.status == "cancelled":
                seconds += trial.seconds
            elif trial.status in STATUSES:
                results[trial.test] = trial
                seconds += trial.seconds
                best = trial if self._beats(trial, best) else best
        return SessionState(
            self.sign, self.stop_reason, trials, results, leases, skipped, best, seconds
        )

    def correcting(self, result: Trial) -> "SessionState":
        """With another value for a result. The best may get worse, so all is summed anew."""
        trials = {**self.trials, result.number: result}
        return SessionState.of(self.sign, trials.values(), self.stop_reason)

    def stopping(self, reason: StopReason | None) -> "SessionState":
        """The first reason stands."""
        return replace(self, stop_reason=reason) if reason and not self.stop_reason else self

    def pending(self, now: float) -> list[Trial]:
        """The leases that have not run out, oldest first."""
        return [trial for _, trial in sorted(self.leases.items()) if trial.ends_at > now]

    def _beats(self, result: Trial, best: Trial | None) -> bool:
        if result.status != "ok" or result.sample_size is not None or result.score is None:
            return False
        return best is None or self.sign * result.score > self.sign * (best.score or 0.0)
