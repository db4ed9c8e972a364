"""Who chooses a session's tests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import isfinite
from typing import Protocol

from algorank.core.history import History
from algorank.core.method import Proposal
from algorank.core.query import Outcome, Pick, Search
from algorank.core.question import Orientation, columns_of
from algorank.core.sessions.state import SessionState, Trial
from algorank.records import Algorithm


@dataclass(frozen=True, slots=True)
class Suggestion:
    """Gains and losses are in score units."""

    algorithm: Algorithm | None  # None if nothing is worth starting now
    sample_size: int | None = None
    expected_gain: float | None = None
    expected_runtime: float | None = None
    expected_loss: float | None = None
    exhausted: bool = False  # nothing is left to try, whatever time there is


class Policy(Protocol):
    def suggest(
        self, state: SessionState, pending: Sequence[Trial], seconds_left: float
    ) -> Suggestion:
        """A pure function of its arguments. Never a finished, pending or skipped test."""
        ...

    def algorithm(self, name: str) -> Algorithm:
        """What a result that was never asked for is of. Raises `InvalidInput` if it is unknown."""
        ...


class ColumnView:
    """One session as a method sees it: its algorithms are the columns of a history.

    It keeps none of the history's matrices, so it may outlive its model in a cache.
    """

    def __init__(self, history: History, start: Search) -> None:
        self.algorithms, self._column = history.algorithms, history.algorithm_index
        self._start, self._orientation = start, Orientation.of(history)
        self._known: tuple[tuple[Trial, ...], tuple[Outcome, ...]] = (), ()

    def algorithm(self, name: str) -> Algorithm:
        return self.algorithms[columns_of(self._column, [name], "algorithm")[0]]

    def search(self, state: SessionState, pending: Sequence[Trial], seconds_left: float) -> Search:
        candidates = self._start.candidates
        if state.skipped:
            candidates = candidates.copy()
            candidates[[self._column[name] for name in state.skipped]] = False
        return replace(
            self._start,
            candidates=candidates,
            outcomes=self._outcomes(state),
            pending=tuple(Pick(self._column[t.algorithm.name], t.sample_size) for t in pending),
            seconds_left=seconds_left,
        )

    def _outcomes(self, state: SessionState) -> tuple[Outcome, ...]:
        """Only the results that are new since the last step are translated."""
        results, (known, outcomes) = tuple(state.results.values()), self._known
        if results[: len(known)] != known:
            outcomes = ()
        for trial in results[len(outcomes) :]:
            column = self._column[trial.algorithm.name]
            score = trial.score if trial.status == "ok" else None
            outcomes += (
                self._orientation.outcome(column, score, trial.runtime, trial.sample_size),
            )
        self._known = results, outcomes
        return outcomes


@dataclass(frozen=True, slots=True)
class ColumnPolicy:
    """Chooses among a history's algorithms, usually by a model's `propose`."""

    propose: Callable[[Search], Proposal]
    view: ColumnView

    def algorithm(self, name: str) -> Algorithm:
        return self.view.algorithm(name)

    def suggest(
        self, state: SessionState, pending: Sequence[Trial], seconds_left: float
    ) -> Suggestion:
        search = self.view.search(state, pending, seconds_left)
        proposal = self.propose(search)
        loss = _finite(proposal.expected_loss)
        if (pick := proposal.pick) is None:
            return Suggestion(None, expected_loss=loss, exhausted=not search.untried.any())
        return Suggestion(
            self.view.algorithms[pick.algorithm],
            pick.sample_size and int(pick.sample_size),
            _finite(proposal.expected_gain),
            _finite(proposal.expected_runtime),
            loss,
        )


def _finite(figure: float | None) -> float | None:
    return float(figure) if figure is not None and isfinite(figure) else None
