"""Who chooses a session's tests."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import isfinite
from typing import Any, Protocol

from algorank.core.configuration import Configuration
from algorank.core.history import History
from algorank.core.method import Proposal
from algorank.core.query import Outcome, Pick, Search
from algorank.core.question import Orientation, columns_of
from algorank.core.sessions.state import SessionState, Trial
from algorank.errors import InvalidInput, quote_names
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
    leans_on: Mapping[str, float] = field(default_factory=dict)  # past studies, and their say
    chance_allowed: float | None = None


class Policy(Protocol):
    def suggest(
        self, state: SessionState, pending: Sequence[Trial], seconds_left: float
    ) -> Suggestion:
        """A pure function of its arguments. Never a finished, pending, skipped or dropped test."""
        ...

    def algorithm(self, name: str | None, parameters: Mapping[str, Any] | None) -> Algorithm:
        """What a result with one or both of these is of. Raises `InvalidInput` if nothing is."""
        ...


class ColumnView:
    """One session as a method sees it: its algorithms are the columns of a history.

    It keeps none of the history's matrices, so it may outlive its model in a cache.
    """

    def __init__(self, history: History, start: Search) -> None:
        self.algorithms, self._column = history.algorithms, history.algorithm_index
        self._start, self._orientation = start, Orientation.of(history)
        self._metric = history.metric
        self.retired: frozenset[str] = frozenset()  # since the session began
        self._known: tuple[tuple[Trial, ...], tuple[Outcome, ...]] = (), ()

    def algorithm(self, name: str | None, parameters: Mapping[str, Any] | None = None) -> Algorithm:
        found: Sequence[Algorithm] = self.algorithms
        if name is not None:
            found = [found[columns_of(self._column, [name], "algorithm")[0]]]
        if parameters is not None:
            wanted = Configuration.of(None, parameters)
            alike = (each for each in found if each.parameters == wanted.parameters)
            found = [each for each in alike if Configuration.of(None, each.parameters) == wanted]
        if len(found) == 1:
            return found[0]
        names = quote_names(each.name for each in found)
        lack = f"{name!r} has others" if name else "no algorithm has them"
        fault = f"{names} have the same" if found else lack
        raise InvalidInput(
            f"parameters: {fault}. This session chooses among listed algorithms, so post a name "
            "alone, or start one with a space."
        )

    def search(self, state: SessionState, pending: Sequence[Trial], seconds_left: float) -> Search:
        candidates = self._start.candidates
        if given_up := [*state.skipped, *state.dropped, *(self._column.keys() & self.retired)]:
            candidates = candidates.copy()
            candidates[[self._column[name] for name in given_up]] = False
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
            outcome = self._orientation.outcome(column, score, trial.runtime, trial.sample_size)
            values, pruned = trial.values(self._metric), trial.status == "pruned"
            outcomes += (replace(outcome, values=values, pruned=pruned),)
        self._known = results, outcomes
        return outcomes


@dataclass(frozen=True, slots=True)
class ColumnPolicy:
    """Chooses among a history's algorithms, usually by a model's `propose`."""

    propose: Callable[[Search], Proposal]
    view: ColumnView

    def algorithm(self, name: str | None, parameters: Mapping[str, Any] | None) -> Algorithm:
        return self.view.algorithm(name, parameters)

    def suggest(
        self, state: SessionState, pending: Sequence[Trial], seconds_left: float
    ) -> Suggestion:
        search = self.view.search(state, pending, seconds_left)
        proposal = self.propose(search)
        loss = finite(proposal.expected_loss)
        if (pick := proposal.pick) is None:
            return Suggestion(None, expected_loss=loss, exhausted=not search.untried.any())
        return Suggestion(
            self.view.algorithms[pick.algorithm],
            pick.sample_size and int(pick.sample_size),
            finite(proposal.expected_gain),
            finite(proposal.expected_runtime),
            loss,
            chance_allowed=proposal.chance_allowed,
        )


def finite(figure: float | None) -> float | None:
    return float(figure) if figure is not None and isfinite(figure) else None
