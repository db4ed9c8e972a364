"""The method `auto`, which joins a ranker, a forecaster of learning curves and a policy."""

from dataclasses import replace
from functools import cached_property
from typing import ClassVar, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from algorank.core.arrays import Floats, Ints, Mask
from algorank.core.auto.constants import Constants
from algorank.core.auto.curve_forecast import CurveForecaster
from algorank.core.auto.group_past import GroupPast
from algorank.core.auto.policy import Policy, Prior
from algorank.core.auto.ranker import StackedRanker
from algorank.core.history import History
from algorank.core.method import Method, Options, Prediction, Progress, Proposal, State
from algorank.core.query import Query, Search
from algorank.core.scales import possible_scores
from algorank.core.spaces.surrogate import Surrogate, SurrogateOptions
from algorank.errors import MissingData

RANKER_SHARE_OF_PROGRESS = 0.6
NO_RESULTS = (
    "The history has no results, so all algorithms tie in a ranking, and a session learns from "
    "its own tests alone. Add results, or publish sessions."
)


class _Start(NamedTuple):
    """What a session's query settles."""

    prior: Prior
    group: str | None  # to lean on; `GroupPast` keeps the policies of a few
    policy: Policy  # for a dataset without one


class Auto(Method[Options]):
    """The default: uses whatever is known of the new dataset to rank and to choose tests.

    The state holds that of the `StackedRanker` under "ranker", and that of the `Policy` under
    "planner". It is empty for a history without results, whose sessions are the `Surrogate`'s.
    """

    name = "auto"
    options_type = Options
    state_version = 2
    reads_metafeatures = True
    estimates_gain = True
    weighs_chances = True
    needs_results = False
    constants: ClassVar[Constants] = Constants()

    def __init__(self, history: History, options: Options, state: State) -> None:
        super().__init__(history, options, state)
        self._forecaster = CurveForecaster(history, self.constants)
        self._starts: WeakKeyDictionary[Query, _Start] = WeakKeyDictionary()

    @classmethod
    def learn(cls, history: History, options: Options, progress: Progress) -> State:
        if not history.datasets:
            if not any(algorithm.parameters for algorithm in history.algorithms):
                raise MissingData(
                    "auto has nothing to learn from. Add results, or algorithms with parameters."
                )
            return {}
        planner = Policy.learn(history, cls.constants)
        policy = Policy(history, cls.constants, planner)
        history = GroupPast(history, policy).to_learn_from()
        ranker = StackedRanker.learn(
            history, cls.constants, lambda share: progress(RANKER_SHARE_OF_PROGRESS * share)
        )
        exponents = policy.learn_exponents(history, StackedRanker(history, ranker).held_out_weights)
        return {"ranker": ranker, "planner": planner | {"exponents": exponents}}

    def predict(self, query: Query) -> Prediction:
        if not self.history.datasets:
            return Prediction(np.zeros(len(self.history.algorithms)))
        if forecast := self._forecaster.forecast(query):
            return forecast.prediction()
        return self._group_past.refine(self._ranker.predict(query), query)

    def propose(self, search: Search) -> Proposal:
        if not self.history.datasets:
            return self._by_surrogate(search)
        prior, group, policy = self._start(search.query)
        if group is not None:
            policy = self._group_past.policy(group, search.query.time)
        proposal = policy.propose(search, prior)
        if proposal.pick and self._never_run[proposal.pick.algorithm]:
            return self._best_never_run(search, proposal)
        return proposal

    def runtimes(self, query: Query, dataset_weights: Floats | None) -> Floats | None:
        return self._policy.first_runtimes(self._policy.prior(query, dataset_weights))

    def warnings(self) -> list[str]:
        return [] if self.history.datasets else [NO_RESULTS]

    def describe(self) -> str:
        return self._ranker.describe() if self.history.datasets else NO_RESULTS

    def held_out_weights(self, rows: Ints) -> Floats | None:
        return self._ranker.held_out_weights(rows)

    def _start(self, query: Query) -> _Start:
        if query not in self._starts:
            curves = self._forecaster.forecast(query)
            usual = curves.prediction() if curves else self._ranker.predict(query)
            group = self._group_past.group_of(query)
            prior = self._group_past.policy(group, query.time).prior(query, usual.dataset_weights)
            own = self._policy.carried_to(query) if group is None else self._policy
            self._starts[query] = _Start(prior, group, own)
        return self._starts[query]

    def _best_never_run(self, search: Search, proposal: Proposal) -> Proposal:
        """The policy says when an algorithm without results has its turn; the surrogate, which."""
        narrowed = replace(search, candidates=search.candidates & self._never_run)
        if narrowed.untried.sum() < 2:
            return proposal
        refined = self._by_surrogate(narrowed)
        if refined.expected_gain is None or refined.expected_gain < search.min_gain:
            return proposal
        return replace(
            refined, expected_loss=max(proposal.expected_loss or 0, refined.expected_gain)
        )

    def _by_surrogate(self, search: Search) -> Proposal:
        proposal = self._surrogate.propose(search.among_likely())
        if proposal.expected_gain is None or search.best is None:
            return proposal
        left = self._highest_score - search.best.score
        is_too_much = 0 <= left < proposal.expected_gain
        return replace(proposal, expected_gain=left) if is_too_much else proposal

    @cached_property
    def _highest_score(self) -> float:
        return possible_scores(self.history)[1]

    @cached_property
    def _never_run(self) -> Mask:
        """The algorithms that have parameters and no results."""
        described = [bool(algorithm.parameters) for algorithm in self.history.algorithms]
        return np.array(described) & ~self.history.known.any(0)

    @cached_property
    def _ranker(self) -> StackedRanker:
        return StackedRanker(self.history, self.state["ranker"])

    @cached_property
    def _surrogate(self) -> Surrogate:
        return Surrogate(self.history, SurrogateOptions(), {})

    @cached_property
    def _group_past(self) -> GroupPast:
        return GroupPast(self.history, self._policy)

    @cached_property
    def _policy(self) -> Policy:
        return Policy(self.history, self.constants, self.state["planner"])
