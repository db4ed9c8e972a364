"""A session on a simulated clock, run by the engine that runs live ones."""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import isnan

import numpy as np

from algorank.core.arrays import Floats, Ints
from algorank.core.evaluation.recording import Recording
from algorank.core.history import History
from algorank.core.method import Proposal
from algorank.core.model import Model
from algorank.core.query import Outcome, Pick, Search
from algorank.core.sessions.budget import Budget
from algorank.core.sessions.engine import Engine
from algorank.core.sessions.events import Ask, Event, Tell
from algorank.core.sessions.policy import ColumnPolicy, ColumnView
from algorank.core.sessions.state import SessionState, Trial
from algorank.records import Cost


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
    budget: Budget | None = None,
    max_tests: int | None = None,
    workers: int = 1,
    allow_samples: bool = False,
    until_best: bool = False,
) -> Trace:
    """Run a session on one dataset, whose candidates are the algorithms with a result there."""
    recording = Recording(held_out, row)
    start = Search(recording.query(), recording.candidates, cost=cost, allow_samples=allow_samples)
    return simulate(model.propose, start, recording, max_tests, workers, until_best, budget)


def simulate(
    propose: Callable[[Search], Proposal],
    start: Search,
    recording: Recording,
    max_tests: int | None = None,
    workers: int = 1,
    until_best: bool = False,
    budget: Budget | None = None,
) -> Trace:
    """A session whose workers stop after `max_tests` full tests.

    With `until_best` they also stop once the best is found, which changes no loss.
    """
    history, budget = recording.history, budget or Budget()
    view = ColumnView(history, replace(start, min_gain=budget.min_gain or 0.0))
    engine, state = Engine(ColumnPolicy(propose, view), budget), SessionState(history.sign)
    outcomes: dict[int, Outcome] = {}

    def run(trial: Trial) -> tuple[Tell, float]:
        pick = Pick(history.algorithm_index[trial.algorithm.name], trial.sample_size)
        outcome = outcomes[trial.number] = recording.outcome(pick)
        return _report(trial, outcome, history.sign), recording.duration(outcome)

    steps: list[Step] = []
    tests = len(recording.candidates) if max_tests is None else max_tests
    for trial, _, end in play(engine, state, run, tests, workers):
        outcome = outcomes[trial.number]
        pick = Pick(outcome.algorithm, outcome.sample_size)
        proposal = Proposal(pick, trial.expected_gain, trial.expected_runtime, trial.expected_loss)
        steps.append(Step(proposal, outcome, end))
        if until_best and pick.sample_size is None and recording.losses[pick.algorithm] == 0:
            break
    return Trace(recording, tuple(steps))


def play(
    engine: Engine,
    state: SessionState,
    run: Callable[[Trial], tuple[Tell, float]],
    tests: int,
    workers: int,
) -> Iterator[tuple[Trial, Tell, float]]:
    """Play the workers of a session: each trial as it ends, with its result and the time.

    `run` gives a trial's result and its seconds. An idle worker asks whenever a test ends, which
    takes no time, until so many full `tests` have started.
    """
    idle = [str(number) for number in range(workers)]
    running: list[tuple[float, int, Trial, Tell]] = []
    event: Event = Ask(idle.pop())
    now = 0.0
    while True:
        while tests > 0:
            state, answer = engine.advance(state, event, now)
            if (trial := answer.next) is None:
                idle.append(str(event.worker))
                break
            told, seconds = run(trial)
            heapq.heappush(running, (now + seconds, trial.number, trial, told))
            tests -= trial.sample_size is None
            if not idle:
                break
            event = Ask(idle.pop())
        if not running:
            return
        now, _, trial, told = heapq.heappop(running)
        yield trial, told, now
        event = replace(told, worker=trial.worker)


def _report(trial: Trial, outcome: Outcome, sign: int) -> Tell:
    return Tell(
        trial.algorithm.name,
        score=None if outcome.failed else sign * outcome.score,
        runtime=None if isnan(outcome.runtime) else outcome.runtime,
        status="crash" if outcome.failed else "ok",
        sample_size=trial.sample_size,
    )
