"""A test's fidelity: whether to try a sample of the rows before paying for the full test."""

from dataclasses import dataclass

import numpy as np

from algorank.core.arrays import Floats
from algorank.core.auto.constants import Constants
from algorank.core.auto.scores import ScoreModel
from algorank.core.growth import ROWS_METAFEATURE
from algorank.core.query import Search


@dataclass(frozen=True)
class Sample:
    size: int
    share_of_runtime: float  # of the full test's


class FidelityRule:
    """Replays the decision on the past curves: sample first, and test in full only what may win.

    On past dataset i the algorithm is *promoted* if its score on the sample, plus the mean and one
    standard deviation of the rise from there to the full score, beats the best there of the
    session's full tests. With g its gain over that best, and c the sample's share of the runtime,
    a sample pays if

        E[g · promoted] / (E[c] + P(promoted)) > sample_margin · E[g].
    """

    def __init__(self, scores: ScoreModel, constants: Constants) -> None:
        self._scores, self._constants = scores, constants
        self._sizes = np.unique(scores.history.curves.at)

    def sample_that_pays(
        self, search: Search, algorithm: int, seconds: float, weights: Floats
    ) -> Sample | None:
        """`seconds` is the full test's runtime, and `weights` are those of all n particles."""
        size = self._size_to_consider(search, algorithm, seconds)
        if size is None:
            return None
        scores, point = self._scores, (np.array([algorithm]), np.array([size]))
        sampled = scores.warping.warp(scores.curves.scores(*point))[:, 0]
        times = np.exp(scores.curves.log_runtimes(*point))[:, 0]
        full_times = scores.history.runtimes[:, algorithm]
        usable = ~np.isnan(sampled + times) & (full_times > 0)
        usable &= scores.curves.full_sizes >= 2 * size
        weights = weights[usable]
        if weights.sum() ** 2 <= self._constants.sample_min_datasets * (weights @ weights):
            return None
        weights = weights / weights.sum()

        full, sampled = scores.warped[usable], sampled[usable]
        results = search.full_outcomes if search.chances is None else search.allowed
        incumbents = full[:, [outcome.algorithm for outcome in results]].max(1)
        rises = full[:, algorithm] - sampled
        optimistic_rise = weights @ rises + np.sqrt(weights @ (rises - weights @ rises) ** 2)
        promoted = sampled + optimistic_rise > incumbents
        gains = weights * np.maximum(full[:, algorithm] - incumbents, 0)
        cost = float(weights @ np.minimum(times[usable] / full_times[usable], 1))
        needed = self._constants.sample_margin * gains.sum() * (cost + weights @ promoted)
        return Sample(size, cost) if gains @ promoted > needed else None

    def _size_to_consider(self, search: Search, algorithm: int, seconds: float) -> int | None:
        """The largest past sample that is small enough, for a dear test that has had none."""
        if not search.allow_samples or search.cost != "seconds" or search.best is None:
            return None
        spent = np.nansum([outcome.runtime for outcome in search.outcomes])
        if seconds < self._constants.sample_min_cost * spent:
            return None
        finished = (outcome.algorithm for outcome in (*search.outcomes, *search.query.curves))
        if algorithm in (*finished, *(pick.algorithm for pick in search.pending)):
            return None
        rows = search.query.rows or search.query.metafeatures.get(ROWS_METAFEATURE) or 0
        sizes = self._sizes[self._sizes <= rows / self._constants.sample_reduction]
        return int(sizes[-1]) if len(sizes) else None
