"""The next test: the one with the most expected gain per test, or per second."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from statistics import median

import numpy as np

from algorank.core.arrays import Floats
from algorank.core.curves.samples import Samples
from algorank.core.history import History
from algorank.core.method import Proposal, State
from algorank.core.query import Outcome, Pick, Query, Search
from algorank.core.scales import MIN_RUNTIME
from algorank.core.spaces.encoding import encode_parameters
from algorank.core.strategies.planning.comparison import Rows
from algorank.core.strategies.planning.gains import GainModel, Outlook
from algorank.core.strategies.planning.runtimes import Baseline, RuntimeModel, chance_within
from algorank.core.strategies.planning.sampling import Sampler
from algorank.core.strategies.planning.scores import ScoreTable

# Powers of the three kinds of evidence in a past dataset's weight.
PRIOR_POWER, SCORE_POWER, RUNTIME_POWER = 0.8, 1.3, 0.5
PRIOR_FLOOR = 0.3  # of an even share: no dataset is ruled out by its metafeatures
TIME_POWER = 1.15  # above 1, since a quick test also informs the choice of the next
# The choice falls on the most overrated guess, and more so the less is really left to gain.
HALF_TRUSTED_AFTER, DISTRUST_POWER = 5, 1.5  # tests
FAILED_SAMPLE = 0.01  # what is left of an algorithm's promise once it has failed on a sample
TIE = 1e-4
FIRST_COMPARED, MOST_COMPARED = 12, 36
MOST_CELLS, FEWEST_ROWS = 2_500_000, 100  # of the history that one step reads


@dataclass(frozen=True, eq=False)
class Start:
    """What follows from the query alone, and so holds for a whole session."""

    log_prior: Floats
    runtimes: Baseline | None


class Planner:
    def __init__(self, history: History, state: State) -> None:
        self._history = history
        self._table = ScoreTable(history, state["scores"])
        self._gains, self._sampler = GainModel(self._table), Sampler(self._table)
        self._runtimes = RuntimeModel(history, state["runtimes"]) if state["runtimes"] else None
        n, m = history.scores.shape
        self._most_rows = max(MOST_CELLS // m, FEWEST_ROWS)
        # Equal weights are thinned in a scattered order, since like datasets have like names.
        self._scattered = np.random.default_rng(0).permutation(n)

    @staticmethod
    def learn(history: History) -> State:
        descriptions = encode_parameters(history.algorithms)
        return {
            "scores": ScoreTable.learn(history, descriptions),
            "runtimes": RuntimeModel.learn(history, descriptions) if history.has_runtimes else None,
        }

    def start(self, query: Query, dataset_weights: Floats | None) -> Start:
        n = len(self._history.datasets)
        prior = np.ones(n) if dataset_weights is None else n * dataset_weights
        return Start(
            PRIOR_POWER * np.log(prior + PRIOR_FLOOR),
            self._runtimes.baseline(query) if self._runtimes else None,
        )

    def propose(self, search: Search, start: Start) -> Proposal:
        outcomes = _most_telling(search.full_outcomes)
        has_samples = search.query.curves or len(search.outcomes) > len(search.full_outcomes)
        samples = Samples(search.query, search.outcomes) if has_samples else None
        results = self._table.compare(outcomes, samples)
        evidence = start.log_prior - SCORE_POWER * results.mismatch()
        if start.runtimes:
            timings = start.runtimes.compare(outcomes)
            evidence -= RUNTIME_POWER * timings.mismatch()
        likeness = np.exp(evidence - evidence.max())
        rows = self._heaviest(likeness)
        weights = likeness[rows] / likeness[rows].sum()
        outlook = self._gains.outlook(search, results, rows, weights)
        runtimes = start.runtimes
        seconds = runtimes.seconds(timings, rows, weights) if runtimes else _seconds_so_far(search)

        trust = 1 / (1 + (len(search.full_outcomes) / HALF_TRUSTED_AFTER) ** DISTRUST_POWER)
        gains = trust * outlook.score_per_unit * outlook.lead.astype(np.float64)
        chosen = _choose(search, _promise(outlook, samples), gains, seconds)
        if chosen is None:
            return Proposal(None, expected_loss=outlook.loss)
        gain = float(gains[chosen])
        loss = max(outlook.loss, gain)
        if seconds is None:
            return Proposal(Pick(chosen), gain, None, loss)
        pick, runtime = Pick(chosen), float(seconds[chosen])
        if _may_sample(search, chosen) and (
            sample := self._sampler.sample_that_pays(search, chosen, runtime, likeness)
        ):
            pick, runtime = Pick(chosen, sample.size), runtime * sample.share_of_runtime
        return Proposal(pick, gain, runtime, loss)

    def _heaviest(self, likeness: Floats) -> Rows:
        """The past datasets that a step reads."""
        if len(likeness) <= self._most_rows:
            return slice(None)
        order = np.argsort(-likeness[self._scattered], kind="stable")
        return self._scattered[order[: self._most_rows]]


def _promise(outlook: Outlook, samples: Samples | None) -> Floats:
    promise = outlook.lead + outlook.cover
    if samples is not None:
        # Cover cannot see an algorithm's own sample, so its lead speaks for both.
        promise[samples.algorithms] = 2 * outlook.lead[samples.algorithms]
        promise[samples.failing] *= FAILED_SAMPLE
    return promise


def _choose(search: Search, promise: Floats, gains: Floats, seconds: Floats | None) -> int | None:
    allowed = search.untried
    if seconds is not None and search.seconds_left < inf:
        allowed = allowed & (seconds <= search.seconds_left)
        promise = promise * chance_within(search.seconds_left, seconds)
    if seconds is not None and search.cost == "seconds":
        promise = promise / seconds**TIME_POWER
    if search.seconds_left <= 0 or not allowed.any():
        return None
    if search.min_gain and (worthwhile := allowed & (gains >= search.min_gain)).any():
        allowed = worthwhile
    promise = np.where(allowed, promise, -inf)
    for pick in search.pending:
        promise[pick.algorithm] = min(promise[pick.algorithm], 0)  # wait for its sample
    # Rounding differs between the columns of a product, and a tie goes to the first name.
    return int((promise >= promise.max() * (1 - TIE)).argmax())


def _may_sample(search: Search, algorithm: int) -> bool:
    if not search.allow_samples or search.cost != "seconds":
        return False
    finished = (outcome.algorithm for outcome in (*search.outcomes, *search.query.curves))
    return algorithm not in (*finished, *(pick.algorithm for pick in search.pending))


def _seconds_so_far(search: Search) -> Floats | None:
    """For a history without runtimes: every test takes as long as this session's median one."""
    timed = [each.runtime for each in search.full_outcomes if each.runtime >= 0 and not each.failed]
    return np.full(len(search.candidates), max(median(timed), MIN_RUNTIME)) if timed else None


def _most_telling(outcomes: Sequence[Outcome]) -> Sequence[Outcome]:
    """The first, which differ most from each other, and the best of the rest."""
    if len(outcomes) <= MOST_COMPARED:
        return outcomes
    later = sorted(outcomes[FIRST_COMPARED:], key=lambda o: inf if o.failed else -o.score)
    return [*outcomes[:FIRST_COMPARED], *later][:MOST_COMPARED]
