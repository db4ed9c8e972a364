"""A session's step: weigh the particles, value each test, and propose the best."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from math import inf
from operator import mul
from typing import Self

import numpy as np

from algorank.core.arrays import Floats, highest
from algorank.core.auto.acquisition import acquisition_values, choose
from algorank.core.auto.constants import Constants
from algorank.core.auto.exponents import HeldOutWeights, factors, learn_exponents, log_prior
from algorank.core.auto.fidelity import FidelityRule
from algorank.core.auto.gains import GainModel
from algorank.core.auto.observations import ALL_ROWS, Observations, Rows
from algorank.core.auto.regression import Regression
from algorank.core.auto.runtimes import RuntimeModel, RuntimePrior, median_so_far
from algorank.core.auto.scores import ScoreModel
from algorank.core.curves.samples import Samples
from algorank.core.history import History
from algorank.core.method import Proposal, State
from algorank.core.query import Outcome, Pick, Query, Search
from algorank.core.scales import log_seconds
from algorank.core.spaces.encoding import encode_parameters


@dataclass(frozen=True, eq=False)
class Prior:
    """What follows from the query alone, and so holds for a whole session."""

    log_prior: Floats  # (n,), before it is raised to its exponent
    runtimes: RuntimePrior | None  # None for a history without runtimes


class Policy:
    """Proposes the test with the most expected gain for its cost. It keeps nothing between steps.

    The posterior weight of particle i is

        wᵢ ∝ (n · rᵢ + prior_floor)^a · Lᵢ(scores)^b · Lᵢ(runtimes)^c,

    where r are the ranker's weights and L is the likelihood of `Observations`. The exponents come
    from `learn_exponents`.
    """

    def __init__(self, history: History, constants: Constants, state: State) -> None:
        self._constants = constants
        self._exponents = state["exponents"]
        self._scores = ScoreModel(history, constants, state["scores"])
        self._gains = GainModel(self._scores, constants)
        self._fidelity = FidelityRule(self._scores, constants)
        timed = state["runtimes"]
        self._runtimes = RuntimeModel(history, constants, timed) if timed else None
        self._runtime_errors = timed and timed.get("errors", timed["logs"])
        self._n, m = history.scores.shape
        self._max_particles = max(constants.step_cells // m, constants.min_particles)

    @staticmethod
    def learn(history: History, constants: Constants) -> State:
        parameters, runtimes = encode_parameters(history.algorithms), None
        if history.has_runtimes:
            logs = log_seconds(history.runtimes)
            runtimes = Regression.learn(history, constants, logs, parameters)
        scores = ScoreModel.learn(history, constants, parameters)
        return {"scores": scores, "runtimes": runtimes, "exponents": constants.usual_exponents}

    def learn_exponents(self, history: History, weights: HeldOutWeights) -> list[float]:
        """`history` is the policy's own, with the groups that are to be held out."""
        errors = self._runtime_errors
        return learn_exponents(history, self._scores.warped, errors, weights, self._constants)

    @property
    def scores(self) -> ScoreModel:
        return self._scores

    def with_particles(self, warped: Floats) -> Self:
        """The same with other particles, as `ScoreModel.with_particles` takes them."""
        return self._with_scores(self._scores.with_particles(warped))

    def carried_to(self, query: Query) -> Self:
        """With the particles of `ScoreModel.carried_to`, where there are any."""
        return self._with_scores(scores) if (scores := self._scores.carried_to(query)) else self

    def prior(self, query: Query, dataset_weights: Floats | None) -> Prior:
        """`dataset_weights` are the ranker's r, of shape (n,). None stands for equal ones."""
        weights = np.full(self._n, 1 / self._n) if dataset_weights is None else dataset_weights
        constants, sources, runtimes = self._constants, self._scores.sources, None
        if self._runtimes:
            logs, errors = self._runtimes.predict(query)
            runtimes = RuntimePrior(logs, errors[sources], constants)
        return Prior(log_prior(weights, constants)[sources], runtimes)

    def first_runtimes(self, prior: Prior) -> Floats | None:
        """Shape (m,): what a session's first step expects."""
        if (runtimes := prior.runtimes) is None:
            return None
        weights = self._posterior(prior, self._scores.observe((), None), None)
        return runtimes.seconds(runtimes.observe(()), ALL_ROWS, weights / weights.sum())

    def propose(self, search: Search, prior: Prior) -> Proposal:
        constants, runtimes = self._constants, prior.runtimes
        outcomes = self._most_informative(search.full_outcomes)
        has_samples = search.query.curves or len(search.outcomes) > len(search.full_outcomes)
        samples = Samples(search.query, search.outcomes) if has_samples else None

        scores = self._scores.observe(outcomes, samples)
        timings = runtimes.observe(outcomes) if runtimes else None
        posterior = self._posterior(prior, scores, timings)
        rows = self._heaviest(posterior)
        weights = posterior[rows] / posterior[rows].sum()

        scores = self._scores.without_penalty(scores, outcomes)
        gains = self._gains.estimate(search, scores, rows, weights)
        if runtimes and timings:
            seconds: Floats | None = runtimes.seconds(timings, rows, weights)
        else:
            seconds = median_so_far(search)
        values = acquisition_values(gains, samples, constants)
        chosen = choose(search, values, gains.expected_gain, seconds, constants)
        if chosen is None:
            return Proposal(None, expected_loss=gains.expected_loss)

        gain = float(gains.expected_gain[chosen])
        loss = max(gains.expected_loss, gain)
        if seconds is None:
            return Proposal(Pick(chosen), gain, None, loss)
        pick, runtime = Pick(chosen), float(seconds[chosen])
        by_dataset = posterior.reshape(-1, self._n).sum(0)
        if sample := self._fidelity.sample_that_pays(search, chosen, runtime, by_dataset):
            pick, runtime = Pick(chosen, sample.size), runtime * sample.share_of_runtime
        return Proposal(pick, gain, runtime, loss)

    def _with_scores(self, scores: ScoreModel) -> Self:
        other = copy(self)
        other._scores, other._gains = scores, GainModel(scores, self._constants)
        return other

    def _posterior(
        self, prior: Prior, scores: Observations, timings: Observations | None
    ) -> Floats:
        """The particles' weights, of which the largest is 1."""
        constants = self._constants
        by_scores = scores.log_likelihood(constants)
        by_runtimes = timings.log_likelihood(constants) if timings else 0.0
        logs = factors(prior.log_prior, by_scores, by_runtimes, len(scores.past), constants)
        log_weights = np.asarray(sum(map(mul, self._exponents, logs)))
        return np.exp(log_weights - log_weights.max())

    def _most_informative(self, outcomes: Sequence[Outcome]) -> Sequence[Outcome]:
        """The first, which differ most from each other, and the best of the rest."""
        first, most = self._constants.first_observations, self._constants.max_observations
        if len(outcomes) <= most:
            return outcomes
        later = sorted(outcomes[first:], key=lambda o: inf if o.failed else -o.score)
        return [*outcomes[:first], *later][:most]

    def _heaviest(self, posterior: Floats) -> Rows:
        """The particles that a step reads."""
        if len(posterior) <= self._max_particles:
            return ALL_ROWS
        return highest(posterior, self._max_particles)
