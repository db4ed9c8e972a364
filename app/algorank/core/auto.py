"""The default method: a ranker, a forecaster of learning curves and a planner of tests."""

from dataclasses import replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from algorank.core.arrays import Floats, Ints, Mask
from algorank.core.curves.forecast import CurveForecaster
from algorank.core.history import History
from algorank.core.method import Method, Options, Prediction, Progress, Proposal, State
from algorank.core.query import Query, Search
from algorank.core.rankers.auto import AutoRanker
from algorank.core.spaces.surrogate import Surrogate, SurrogateOptions
from algorank.core.strategies.planning.planner import Planner, Start
from algorank.errors import MissingData

RANKER_SHARE_OF_FIT = 0.6
NO_RESULTS = (
    "The history has no results, so all algorithms tie in a ranking, and a session learns from "
    "its own tests alone. Add results, or publish sessions."
)


class Auto(Method[Options]):
    """The default: uses whatever is known of the new dataset to rank and to choose tests."""

    name = "auto"
    options_type = Options
    reads_metafeatures = True
    estimates_gain = True
    needs_results = False

    def __init__(self, history: History, options: Options, state: State) -> None:
        super().__init__(history, options, state)
        self._forecaster = CurveForecaster(history)
        self._starts: WeakKeyDictionary[Query, Start] = WeakKeyDictionary()

    @classmethod
    def learn(cls, history: History, options: Options, progress: Progress) -> State:
        if not history.datasets:
            if not any(algorithm.parameters for algorithm in history.algorithms):
                raise MissingData(
                    "auto has nothing to learn from. Add results, or algorithms with parameters."
                )
            return {}
        ranker = AutoRanker.learn(history, options, lambda s: progress(RANKER_SHARE_OF_FIT * s))
        return {"ranker": ranker, "planner": Planner.learn(history)}

    def predict(self, query: Query) -> Prediction:
        if not self.history.datasets:
            return Prediction(np.zeros(len(self.history.algorithms)))
        if forecast := self._forecaster.forecast(query):
            return forecast.prediction()
        return self._ranker.predict(query)

    def propose(self, search: Search) -> Proposal:
        if not self.history.datasets:
            return self._surrogate.propose(search)
        if (start := self._starts.get(search.query)) is None:
            weights = self.predict(search.query).dataset_weights
            start = self._starts[search.query] = self._planner.start(search.query, weights)
        proposal = self._planner.propose(search, start)
        if proposal.pick and self._newcomers[proposal.pick.algorithm]:
            return self._best_newcomer(search, proposal)
        return proposal

    def warnings(self) -> list[str]:
        return [] if self.history.datasets else [NO_RESULTS]

    def describe(self) -> str:
        return self._ranker.describe() if self.history.datasets else NO_RESULTS

    def held_out_weights(self, rows: Ints) -> Floats | None:
        return self._ranker.held_out_weights(rows)

    def _best_newcomer(self, search: Search, proposal: Proposal) -> Proposal:
        """The planner says when a newcomer has its turn; the surrogate says which one it is."""
        among_newcomers = replace(search, candidates=search.candidates & self._newcomers)
        if among_newcomers.untried.sum() < 2:
            return proposal
        refined = self._surrogate.propose(among_newcomers)
        if refined.expected_gain is None or refined.expected_gain < search.min_gain:
            return proposal
        return replace(
            refined, expected_loss=max(proposal.expected_loss or 0, refined.expected_gain)
        )

    @cached_property
    def _newcomers(self) -> Mask:
        """The algorithms that have parameters and no results."""
        described = [bool(algorithm.parameters) for algorithm in self.history.algorithms]
        return np.array(described) & ~self.history.known.any(0)

    @cached_property
    def _ranker(self) -> AutoRanker:
        return AutoRanker(self.history, self.options, self.state["ranker"])

    @cached_property
    def _surrogate(self) -> Surrogate:
        return Surrogate(self.history, SurrogateOptions(), {})

    @cached_property
    def _planner(self) -> Planner:
        return Planner(self.history, self.state["planner"])
