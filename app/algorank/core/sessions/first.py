"""The tests that a caller wants before any other, such as the model in production."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from algorank.core.history import Results
from algorank.core.problem import Problem
from algorank.core.question import columns_of
from algorank.core.sessions.policy import ColumnView, Policy, Suggestion
from algorank.core.sessions.space_policy import SpaceView
from algorank.core.sessions.state import SessionState, Trial
from algorank.core.spaces.model import point_name
from algorank.core.spaces.space import Space
from algorank.errors import InvalidInput, quote_names
from algorank.records import Algorithm

Wish = str | dict[str, Any]  # an algorithm's name or, in a space, a point's parameters


def settle_first(
    wishes: Sequence[Wish], problem: Problem, results: Results, excluded: Sequence[str]
) -> tuple[list[Wish], list[str]]:
    """Names for a list and parameters for a space, with warnings.

    `excluded` is what the caller left out. The problem leaves out the retired algorithms too.
    """
    names = [wish for wish in wishes if isinstance(wish, str)]
    if not problem.space and len(names) < len(wishes):
        raise InvalidInput(
            "first: this session chooses among listed algorithms, so give names. A new "
            "configuration must be added to the scenario's algorithms first."
        )
    index = {each.name: at for at, each in enumerate(results.algorithms)} if names else {}
    columns_of(index, names, "first")
    settled, retired, left_out = [], [], set(problem.question.exclude or ())
    for wish in wishes:
        called, wanted = {wish} if isinstance(wish, str) else set(), wish
        if problem.space:
            given = results.algorithms[index[wish]].parameters if isinstance(wish, str) else wish
            wanted = _point(problem.space, given, wish)
            called.add(point_name(wanted))
        if both := called.intersection(excluded):
            raise InvalidInput(f"first: {quote_names(both)} is excluded too. Name it once.")
        if called & left_out:
            retired.append(min(called & left_out))
        else:
            settled.append(wanted)
    warning = f"These first tests are retired, and left out: {quote_names(retired)}."
    return settled, [warning] if retired else []


def _point(space: Space, parameters: Mapping[str, Any], wish: Wish) -> dict[str, Any]:
    try:
        return dict(space.check(parameters))
    except InvalidInput as error:
        raise InvalidInput(f"first: {wish!r} is no point of the space. {error}") from None


@dataclass(frozen=True, slots=True)
class FirstPolicy:
    """Hands out the caller's tests in their order, and then those of another policy."""

    first: Sequence[Wish]
    then: Policy
    view: ColumnView | SpaceView

    def algorithm(self, name: str | None, parameters: Mapping[str, Any] | None) -> Algorithm:
        return self.then.algorithm(name, parameters)

    def suggest(
        self, state: SessionState, pending: Sequence[Trial], seconds_left: float
    ) -> Suggestion:
        usual = self.then.suggest(state, pending, seconds_left)
        started = {*state.results, *(trial.test for trial in pending)}
        given_up = {*state.skipped, *state.dropped, *self.view.retired}
        for algorithm in map(self._algorithm_of, self.first):
            if (algorithm.name, None) not in started and algorithm.name not in given_up:
                return Suggestion(algorithm, expected_loss=usual.expected_loss)
        return usual

    def _algorithm_of(self, wish: Wish) -> Algorithm:
        return self.algorithm(wish, None) if isinstance(wish, str) else self.algorithm(None, wish)
