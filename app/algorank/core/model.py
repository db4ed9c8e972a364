"""A fitted method behind one face: any ranker drives a session, any strategy gives a ranking."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakKeyDictionary

import numpy as np

from algorank.core.arrays import Floats, Ints, Mask
from algorank.core.history import History, Results
from algorank.core.history.tempering import tempered
from algorank.core.method import (
    Method,
    Prediction,
    Progress,
    Proposal,
    Ranker,
    State,
    Strategy,
    ignore_progress,
)
from algorank.core.predictive_distribution import PredictiveDistribution
from algorank.core.query import Pick, Query, Search
from algorank.core.rankers.average_rank import average_merit
from algorank.core.registry import resolve
from algorank.core.storage import pack, unpack
from algorank.errors import MissingData

if TYPE_CHECKING:
    from algorank.core.auto.limits import LimitModel

# How many places of a ranking a pure strategy fills; average rank orders the rest.
STRATEGY_RANKING_DEPTH = 50


@dataclass(frozen=True)
class Model:
    method: Method[Any]
    results: Results | None = None  # that its history is a view of, for a goal's other metrics

    @classmethod
    def fit(
        cls,
        history: History,
        name: str,
        options: Mapping[str, Any] | None = None,
        progress: Progress = ignore_progress,
    ) -> Self:
        method, checked = resolve(name, options)
        if not history.algorithms or (method.needs_results and not history.datasets):
            raise MissingData(
                f"{name} has nothing to learn from. Add results to the history, or add algorithms "
                "with parameters and use the method 'surrogate'."
            )
        history = tempered(history)
        return cls(method(history, checked, method.learn(history, checked, progress)))

    @classmethod
    def restore(cls, history: History, name: str, options: Mapping[str, Any], state: State) -> Self:
        method, checked = resolve(name, options)
        return cls(method(tempered(history), checked, state))

    @classmethod
    def load(cls, history: History, saved: bytes) -> Self | None:
        """What `save` wrote for this history, or None if its method has changed its layout."""
        stored = unpack(saved)
        if resolve(stored["method"], None)[0].state_version != stored["state_version"]:
            return None
        return cls.restore(history, stored["method"], stored["options"], stored["state"])

    def save(self) -> bytes:
        method = self.method
        choice = {"method": method.name, "options": method.options.model_dump(mode="json")}
        return pack({**choice, "state_version": method.state_version, "state": method.state})

    @property
    def history(self) -> History:
        return self.method.history

    @cached_property
    def distribution(self) -> PredictiveDistribution:
        return PredictiveDistribution(self.history, self.method.held_out_weights)

    @cached_property
    def limits(self) -> "LimitModel":
        from algorank.core.auto.limits import LimitModel  # slow to import

        return LimitModel(self.history, self.results)

    @cached_property
    def _strategy(self) -> Strategy | None:
        """Checking a protocol is too slow to do at every step."""
        return self.method if isinstance(self.method, Strategy) else None

    @cached_property
    def _merits(self) -> WeakKeyDictionary[Query, Floats]:
        """A session passes the same query at every step, so a ranker answers it once."""
        return WeakKeyDictionary()

    @cached_property
    def _average_merit(self) -> Floats:
        return average_merit(self.history)

    def predict(self, query: Query, candidates: Mask | None = None) -> Prediction:
        if isinstance(self.method, Ranker):
            return self.method.predict(query)
        if candidates is None:
            candidates = np.ones(len(self.history.algorithms), dtype=bool)
        return self._order_of_proposals(Search(query, candidates))

    def propose(self, search: Search) -> Proposal:
        if not (goal := search.goal) or not (goal.constraints or goal.objectives):
            return self._propose(search)
        chances = self.limits.chances(search, goal)
        search = replace(search, chances=chances)
        proposal = None if self.method.weighs_chances else self._propose(search.among_likely())
        if proposal is None or not (proposal.pick or search.pending):
            proposal = self._propose(search)
        is_known = all(self.limits.knows(metric, search) for metric in goal.constraints)
        if proposal.pick and goal.constraints and is_known:
            return replace(proposal, chance_allowed=float(chances[0, proposal.pick.algorithm]))
        return proposal

    def _propose(self, search: Search) -> Proposal:
        if self._strategy:
            return self._strategy.propose(search)
        if not search.untried.any():
            return Proposal(None)
        if (merit := self._merits.get(search.query)) is None:
            merit = self._merits[search.query] = self.predict(search.query).merit
        untried = np.flatnonzero(search.untried)
        return Proposal(Pick(int(untried[merit[untried].argmax()])))

    def _order_of_proposals(self, search: Search) -> Prediction:
        """Rank by the order in which tests would start if no result came back."""
        merit = self._average_merit.copy()
        for place in range(STRATEGY_RANKING_DEPTH):
            pick = self.propose(search).pick
            if pick is None:
                break
            merit[pick.algorithm] = 1 + STRATEGY_RANKING_DEPTH - place
            search = replace(search, pending=(*search.pending, Pick(pick.algorithm)))
        return Prediction(merit)


def best_first(merit: Floats, candidates: Mask) -> Ints:
    """The candidates' columns by falling merit. A tie goes to the first name."""
    columns = np.flatnonzero(candidates)
    return columns[np.argsort(-merit[columns], kind="stable")]
