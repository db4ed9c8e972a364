"""A session on a simulated clock. Strategies choose through `Model.propose`, as in a live one."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from algorank.core.arrays import Floats, Ints
from algorank.core.evaluation.recording import Recording
from algorank.core.history import History
from algorank.core.method import Proposal, Strategy
from algorank.core.model import Model, best_first
from algorank.core.query import Cost, Outcome, Pick, Search

# Makes the next proposal, given the finished picks and the running ones.
Chooser = Callable[[tuple[Outcome, ...], tuple[Pick, ...]], Proposal]


@dataclass(frozen=True)
class Step:
    proposal: Proposal
    outcome: Outcome
    end: float  # seconds since the session began


@dataclass(frozen=True, eq=False)
class Trace:
    """The picks of one session, in order of arrival."""

    recording: Recording
    steps: tuple[Step, ...]

    @property
    def full_steps(self) -> list[Step]:
        return [step for step in self.steps if step.outcome.sample_size is None]

    @cached_property
    def losses(self) -> Floats:
        """The loss after 0, 1, 2... full tests. Before the first it is best minus worst."""
        losses = self.recording.losses
        tested = [step.outcome.algorithm for step in self.full_steps]
        return np.minimum.accumulate([np.nanmax(losses), *losses[tested]])

    @cached_property
    def ends(self) -> Floats:
        """When each of `losses` was reached."""
        return np.array([0.0, *(step.end for step in self.full_steps)])

    def loss_by_tests(self, tests: Ints) -> Floats:
        losses = self.losses
        return losses[np.minimum(tests, len(losses) - 1)]

    def loss_by_time(self, seconds: Floats) -> Floats:
        # The margin lets a session's last test count at the sum of all runtimes, however rounded.
        return self.losses[self.ends.searchsorted(seconds * (1 + 1e-9), "right") - 1]

    def seconds_to_reach(self, loss: float) -> float:
        """When a full test first had this loss or less; infinity if none had."""
        reached = self.losses[1:] <= loss + 1e-12
        return float(self.ends[1:][reached].min(initial=np.inf))


def replay(
    model: Model,
    held_out: History,
    row: int,
    *,
    cost: Cost = "tests",
    max_tests: int | None = None,
    workers: int = 1,
    allow_samples: bool = False,
    until_best: bool = False,
) -> Trace:
    """Run a session on one dataset, whose candidates are the algorithms with a result there.

    `max_tests` counts full tests. `until_best` ends the session once the best is found, which
    changes no loss.
    """
    recording = Recording(held_out, row)
    chooser = chooser_of(model, recording, cost, allow_samples)
    return simulate(chooser, recording, max_tests, workers, until_best)


def chooser_of(model: Model, recording: Recording, cost: Cost, allow_samples: bool) -> Chooser:
    query = recording.query()
    if not isinstance(model.method, Strategy):
        return walk(best_first(model.predict(query).merit, recording.candidates))
    start = Search(query, recording.candidates, cost=cost, allow_samples=allow_samples)
    return lambda done, pending: model.propose(replace(start, outcomes=done, pending=pending))


def walk(order: Ints) -> Chooser:
    """The choices of `Model.propose` for a ranker, without sorting at every step."""

    def choose(done: tuple[Outcome, ...], pending: tuple[Pick, ...]) -> Proposal:
        started = len(done) + len(pending)
        return Proposal(Pick(int(order[started])) if started < len(order) else None)

    return choose


def simulate(
    choose: Chooser, recording: Recording, max_tests: int | None, workers: int, until_best: bool
) -> Trace:
    """An idle worker asks at once, and again whenever another's test ends. Asking takes no time."""
    tests_left = len(recording.candidates) if max_tests is None else max_tests
    steps: list[Step] = []
    outcomes: tuple[Outcome, ...] = ()
    pending: tuple[Pick, ...] = ()
    running: list[tuple[float, int, Pick, Step]] = []
    now = 0.0
    while True:
        while len(running) < workers and tests_left > 0:
            proposal = choose(outcomes, pending)
            if (pick := proposal.pick) is None:
                break
            outcome = recording.outcome(pick)
            step = Step(proposal, outcome, now + recording.duration(outcome))
            heapq.heappush(running, (step.end, len(steps) + len(running), pick, step))
            pending += (pick,)
            tests_left -= pick.sample_size is None
        if not running:
            break
        now, _, ended, step = heapq.heappop(running)
        steps.append(step)
        outcomes += (step.outcome,)
        pending = tuple(other for other in pending if other != ended)
        if until_best and ended.sample_size is None and recording.losses[ended.algorithm] == 0:
            break
    return Trace(recording, tuple(steps))
