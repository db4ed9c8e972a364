"""What has happened in a session. A step makes a new state from the last, and changes none."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from algorank.core.goal import RUNTIME, Goal
from algorank.records import STATUSES, Algorithm, Status

MOST_TRIES = 3  # of a test that never gives a result

# A lease ends in a result, is given back, or is "overtaken" by another worker's result. One that
# runs out awaits a late result, and is "expired" only when its test is dropped.
TrialStatus = Literal[Status, "leased", "cancelled", "skipped", "overtaken", "expired"]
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
    metrics: Mapping[str, float] = field(default_factory=dict)  # beside the score and the runtime
    leans_on: Mapping[str, float] = field(default_factory=dict)  # past studies' say in its choice
    chance_allowed: float | None = None  # that it meets the constraints
    repeats: int = 0  # cancellations that were taken for retries of an earlier one
    fold_scores: tuple[float, ...] = ()  # behind the score
    note: str | None = None

    @property
    def test(self) -> Test:
        return self.algorithm.name, self.sample_size

    @property
    def seconds(self) -> float:
        """The time since the ask stands in for a runtime that was not reported."""
        return self.ends_at - self.asked_at if self.runtime is None else self.runtime

    def values(self, metric: str) -> dict[str, float]:
        """All that was reported, with the score under the name `metric`."""
        values = {RUNTIME: self.runtime, **self.metrics, metric: self.score}
        return {name: value for name, value in values.items() if value is not None}


@dataclass(frozen=True, slots=True)
class SessionState:
    """The trials, and running summaries of them."""

    sign: int  # 1 to maximise the score, -1 to minimise it
    stop_reason: StopReason | None = None
    trials: Mapping[int, Trial] = field(default_factory=dict)  # by number
    results: Mapping[Test, Trial] = field(default_factory=dict)  # in order of arrival
    leases: Mapping[int, Trial] = field(default_factory=dict)  # those that ran out too
    skipped: Mapping[str, Algorithm] = field(default_factory=dict)  # by name
    best: Trial | None = None  # the first of the best full tests that are allowed
    compute_seconds: float = 0.0
    tries: Mapping[Test, tuple[Trial, ...]] = field(default_factory=dict)  # cancelled or expired
    goal: Goal | None = None

    @classmethod
    def of(
        cls,
        sign: int,
        trials: Iterable[Trial],
        stop_reason: StopReason | None = None,
        goal: Goal | None = None,
    ) -> "SessionState":
        """The state that these trials led to."""
        in_order = sorted(trials, key=lambda trial: (trial.ends_at, trial.number))
        return cls(sign, stop_reason, goal=goal).adding(*in_order)

    def adding(self, *changed: Trial) -> "SessionState":
        """With these trials, each of which is new or takes the place of its lease."""
        trials, results, leases = dict(self.trials), dict(self.results), dict(self.leases)
        skipped, best, seconds = self.skipped, self.best, self.compute_seconds
        tries = dict(self.tries)
        for trial in changed:
            trials[trial.number] = trial
            leases.pop(trial.number, None)
            if trial.status == "leased":
                leases[trial.number] = trial
            elif trial.status == "skipped":
                skipped = {**skipped, trial.algorithm.name: trial.algorithm}
            elif trial.status in ("cancelled", "expired"):
                own = (*tries.get(trial.test, ()), trial)
                tries[trial.test] = tuple(sorted(own, key=lambda each: each.number))
                seconds += trial.seconds
            elif trial.status in STATUSES:
                results[trial.test] = trial
                seconds += trial.seconds
                best = trial if self._beats(trial, best) else best
        return SessionState(
            self.sign,
            self.stop_reason,
            trials,
            results,
            leases,
            skipped,
            best,
            seconds,
            tries,
            self.goal,
        )

    def correcting(self, result: Trial) -> "SessionState":
        """With another value for a result. The best may get worse, so all is summed anew."""
        trials = {**self.trials, result.number: result}
        return SessionState.of(self.sign, trials.values(), self.stop_reason, self.goal)

    def stopping(self, reason: StopReason | None) -> "SessionState":
        """The first reason stands."""
        return replace(self, stop_reason=reason) if reason and not self.stop_reason else self

    def pending(self, now: float) -> list[Trial]:
        """The leases that have not run out, oldest first."""
        return [trial for _, trial in sorted(self.leases.items()) if trial.ends_at > now]

    def expiring(self, now: float) -> "SessionState":
        """Give up on the leases that ran out of each test that has had all its tries."""
        lapsed = [trial for trial in self.leases.values() if trial.ends_at <= now]
        if not lapsed:
            return self
        count = Counter(trial.test for trial in lapsed)
        count.update({test: len(tries) for test, tries in self.tries.items()})
        spent = [replace(t, status="expired") for t in lapsed if count[t.test] >= MOST_TRIES]
        return self.adding(*spent) if spent else self

    @property
    def hopeless(self) -> list[tuple[Trial, ...]]:
        """The tries of each test that has had them all, and has no result."""
        spent = (tries for tries in self.tries.values() if len(tries) >= MOST_TRIES)
        unanswered = (tries for tries in spent if tries[0].test not in self.results)
        return sorted(unanswered, key=lambda tries: tries[0].number)

    @property
    def dropped(self) -> dict[str, Algorithm]:
        """Those with a hopeless test, by name. They are not offered again, on samples either."""
        return {tries[0].algorithm.name: tries[0].algorithm for tries in self.hopeless}

    def allows(self, result: Trial) -> bool:
        """Whether it is a full test that succeeded and meets the constraints."""
        if result.status != "ok" or result.sample_size is not None:
            return False
        goal = self.goal
        return not (goal and goal.constraints) or goal.allows(result.values(goal.metric))

    def _beats(self, result: Trial, best: Trial | None) -> bool:
        if result.score is None or not self.allows(result):
            return False
        return best is None or self.sign * result.score > self.sign * (best.score or 0.0)
