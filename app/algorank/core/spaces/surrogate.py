"""A surrogate model of this session's results (§5.2.1, eq. 5.1-5.3), with expected improvement."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from pydantic import Field
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist
from scipy.special import ndtr

from algorank.core.arrays import Floats, Ints
from algorank.core.history import History
from algorank.core.method import Method, Options, Progress, Proposal, State
from algorank.core.query import Outcome, Pick, Search
from algorank.core.scales import log_seconds
from algorank.core.spaces.encoding import encode_parameters
from algorank.errors import MissingData

MOST_RESULTS = 200  # in one fit, which is cubic in them
LENGTHS, NOISES = (1.0, 2.0, 4.0), (1e-3, 0.05)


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
        if not any(algorithm.parameters for algorithm in history.algorithms):
            raise MissingData(
                "surrogate needs the algorithms' parameters, and none has any. "
                "Add the algorithms' parameters."
            )
        return {}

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
            process = _fit(self._points, tested, _soften(np.nan_to_num(scores, nan=distinct[0])))
            merit = gains = _improvement(process, pending[-MOST_RESULTS:], distinct[-1])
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
        means = _fit(self._points, np.array([each.algorithm for each in timed]), logs).means
        return np.exp(np.clip(means, logs.min(), logs.max()))


@dataclass(frozen=True, eq=False)
class _Process:
    points: Floats
    tested: Ints
    length: float
    noise: float
    scale: float
    means: Floats

    def deviations(self, pending: Ints) -> Floats:
        """As they will be once the pending tests have ended, whatever those find."""
        seen = np.append(self.tested, pending)
        cross = _matern(cdist(self.points[seen], self.points), self.length)
        factor = np.linalg.cholesky(cross[:, seen] + self.noise * np.eye(len(seen)))
        explained = (solve_triangular(factor, cross, lower=True) ** 2).sum(0)
        return self.scale * np.sqrt(np.maximum(1 - explained, 0) + self.noise)


def _fit(points: Floats, tested: Ints, values: Floats) -> _Process:
    """The likeliest of a few kernels, each with its likeliest scale."""
    size = float(np.ptp(values)) or 1.0
    centred, distances = (values - values.mean()) / size, cdist(points[tested], points)
    fits = []
    for length, noise in product(LENGTHS, NOISES):
        covariance = _matern(distances[:, tested], length) + noise * np.eye(len(tested))
        weights = np.linalg.solve(covariance, centred)
        variance = max(centred @ weights / len(tested), 1e-12)
        surprise = len(tested) * np.log(variance) + np.linalg.slogdet(covariance)[1]
        fits.append((surprise, length, noise, variance, weights))
    _, length, noise, variance, weights = min(fits, key=lambda fit: fit[0])
    means = values.mean() + size * weights @ _matern(distances, length)
    return _Process(points, tested, length, noise, size * np.sqrt(variance), means)


def _matern(distances: Floats, length: float) -> Floats:
    scaled = np.sqrt(5) * distances / length
    return (1 + scaled + scaled**2 / 3) * np.exp(-scaled)


def _improvement(process: _Process, pending: Ints, best: float) -> Floats:
    """Expected, over the best result or what a pending test promises."""
    deviations = process.deviations(pending)
    z = (process.means - process.means[pending].max(initial=best)) / deviations
    return deviations * np.maximum(z * ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi), 0)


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
