"""A surrogate model of this session's results (§5.2.1, eq. 5.1-5.3), with expected improvement."""

from functools import cached_property

import numpy as np
from pydantic import Field
from scipy.spatial.distance import cdist

from algorank.core.arrays import Floats, Ints
from algorank.core.history import History
from algorank.core.learners.gaussian_process import (
    GaussianProcess,
    expected_improvement,
    most_likely,
)
from algorank.core.learners.kernels import Matern
from algorank.core.method import Method, Options, Progress, Proposal, State
from algorank.core.query import Outcome, Pick, Search
from algorank.core.scales import log_seconds
from algorank.core.spaces.encoding import encode_parameters
from algorank.errors import MissingData

MOST_RESULTS = 200  # in one fit, which is cubic in them
KERNELS = (Matern(1.0), Matern(2.0), Matern(4.0))
NOISES = (1e-3, 0.05)  # variances, relative to that of the signal


class SurrogateOptions(Options):
    initial: int = Field(
        5, ge=2, le=1000, description="How many tests are spread out before the model chooses."
    )
    seed: int = Field(0, ge=0, lt=2**32, description="Seeds the first tests.")


class Surrogate(Method[SurrogateOptions]):
    """Needs no past results: models this session's scores over the algorithms' parameters.

    The first tests are spread over the families and parameters. Each later one has the highest
    expected improvement under a Gaussian process, or with `cost: "seconds"` the highest per
    predicted second. A failure counts as the worst score, and a pending test lowers the
    uncertainty around it. From then on steps report their expected gain, and `min_gain` applies.
    """

    name = "surrogate"
    options_type = SurrogateOptions
    estimates_gain = True
    needs_results = False

    @classmethod
    def learn(cls, history: History, options: SurrogateOptions, progress: Progress) -> State:
        if any(algorithm.parameters for algorithm in history.algorithms):
            return {}
        if history.datasets:
            raise MissingData(
                "surrogate needs the algorithms' parameters, and none has any. "
                "Add the algorithms' parameters."
            )
        raise MissingData(  # it stands in for any method here, so the user may not know its name
            f"There is nothing to learn from: no result has a value of {history.metric!r}, and no "
            "algorithm has parameters. Add such results, or the algorithms' parameters."
        )

    def propose(self, search: Search) -> Proposal:
        if not search.untried.any():
            return Proposal(None)
        results = _most_telling(search.full_outcomes)
        tested = np.array([result.algorithm for result in results], dtype=np.int64)
        pending = np.array([pick.algorithm for pick in search.pending], dtype=np.int64)
        seconds = self._seconds(results)
        allowed = search.untried
        if seconds is not None:
            allowed = allowed & (seconds <= search.seconds_left)
        if not allowed.any():
            return Proposal(None)

        scores, gains = np.array([result.score for result in results]), None
        distinct = np.unique(scores[~np.isnan(scores)])
        if len(search.full_outcomes) < self.options.initial or len(distinct) < 2:
            merit = self._novelty(np.append(tested, pending))
        else:
            softened = _soften(np.nan_to_num(scores, nan=distinct[0]))
            posterior = _Posterior(self._points, tested, softened)
            incumbent = search.best.score if search.best else distinct[0]
            merit = gains = posterior.expected_improvement(incumbent, pending[-MOST_RESULTS:])
            if search.cost == "seconds" and seconds is not None:
                merit = gains / seconds
            if (worthwhile := allowed & (gains >= search.min_gain)).any():
                allowed = worthwhile
        choice = int(np.where(allowed, merit, -np.inf).argmax())
        return Proposal(
            Pick(choice),
            expected_gain=None if gains is None else float(gains[choice]),
            expected_runtime=None if seconds is None else float(seconds[choice]),
        )

    @cached_property
    def _points(self) -> Floats:
        return encode_parameters(self.history.algorithms)

    def _novelty(self, started: Ints) -> Floats:
        """A random order, among the algorithms that are far from every started one."""
        draws = np.random.default_rng(self.options.seed).random(len(self._points))
        nearest = cdist(self._points, self._points[started[-MOST_RESULTS:]]).min(1, initial=1.0)
        return nearest + draws * 1e-3

    def _seconds(self, results: list[Outcome]) -> Floats | None:
        """A crash says nothing of how long a run takes, so only successes count."""
        timed = [each for each in results if not (each.failed or np.isnan(each.runtime))]
        if not timed:
            return None
        logs = log_seconds([each.runtime for each in timed])
        means = _Posterior(self._points, np.array([each.algorithm for each in timed]), logs).means
        return np.exp(np.clip(means, logs.min(), logs.max()))


class _Posterior:
    """Of a Gaussian process at all (m, d) points, given its values at the `tested` ones.

    The kernel is the likeliest of a few, with its likeliest variance.
    """

    def __init__(self, points: Floats, tested: Ints, values: Floats) -> None:
        self._points, self._tested = points, tested
        size = float(np.ptp(values)) or 1.0
        centred = (values - values.mean()) / size
        self._kernel, self._noise = most_likely(KERNELS, NOISES, points[tested], centred[:, None])
        duals = GaussianProcess(self._kernel, points[tested], self._noise).precision @ centred
        self._scale = size * np.sqrt(max(centred @ duals / len(tested), 1e-12))
        self.means = values.mean() + size * duals @ self._kernel(points[tested], points)

    def deviations(self, pending: Ints) -> Floats:
        """As they will be once the pending tests have ended, whatever those find."""
        seen = self._points[np.append(self._tested, pending)]
        process = GaussianProcess(self._kernel, seen, self._noise)
        left = np.maximum(1 - process.variance_explained(self._points), 0)
        return self._scale * np.sqrt(left + self._noise)

    def expected_improvement(self, incumbent: float, pending: Ints) -> Floats:
        """Over the incumbent or the highest mean of a pending test."""
        to_beat = self.means[pending].max(initial=incumbent)
        return expected_improvement(self.means, self.deviations(pending), to_beat)


def _soften(scores: Floats) -> Floats:
    """Pull scores below the median in, so that one disaster does not drown the good ones."""
    middle = np.median(scores)
    unit = scores.max() - middle or np.ptp(scores)
    shortfall = np.maximum(middle - scores, 0)
    return np.maximum(scores, middle) - unit * np.log1p(shortfall / unit)


def _most_telling(results: tuple[Outcome, ...]) -> list[Outcome]:
    """All of them, or in a long session the best and the latest."""
    if len(results) <= MOST_RESULTS:
        return list(results)
    earlier, latest = results[: -MOST_RESULTS // 2], results[-MOST_RESULTS // 2 :]
    best = sorted(earlier, key=lambda result: np.inf if result.failed else -result.score)
    return [*best[: MOST_RESULTS // 2], *latest]
