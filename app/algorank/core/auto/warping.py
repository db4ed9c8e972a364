"""Output warping: a rising map from scores to units in which datasets can be compared."""

from dataclasses import dataclass
from math import ceil, log
from typing import Self

import numpy as np
from scipy.special import ndtri

from algorank.core.arrays import Floats, known_max
from algorank.core.auto.constants import Constants
from algorank.core.history import MAX_SCORE, History
from algorank.core.scales import possible_scores

LADDER_RATIO = 1.4  # between the distances of successive knots from a centre


@dataclass(frozen=True, eq=False)
class Warping:
    """A piecewise linear map, the same for all datasets, whatever the metric:

        z(y) = (1 − warp_quantile_share) · g(y) / σ_g + warp_quantile_share · Φ⁻¹(F(y)) / σ_F.

    g is asinh(asinh((y − median) / reach)), which draws far outliers in. Where datasets' errors
    differ by orders of magnitude, it is a signed log instead. F is the distribution of all past
    scores, so the second term spreads out scores that crowd below a ceiling. Each σ is the median
    over the datasets of that term's standard deviation, which makes one unit about as much.

    Unless the metric has a known range, z is the same however the scores are scaled or shifted.

    Attributes
    ----------
    knots : array of shape (k,)
        Rising scores, out to the largest that a client can give.
    units : array of shape (k,)
        z at the knots.
    ceiling : float
        The best possible score, where several datasets reach the same one; else `MAX_SCORE`.
    """

    knots: Floats
    units: Floats
    ceiling: float

    @classmethod
    def learn(cls, history: History, constants: Constants) -> Self:
        count, share = constants.warp_quantiles, constants.warp_quantile_share
        scores = history.scores[:: 1 + int(history.known.sum()) // constants.warp_cells]
        pooled = np.sort(scores[~np.isnan(scores)])
        median = pooled[len(pooled) // 2]
        levels = np.array([np.nanmedian(row) for row in scores])
        gaps = known_max(scores, 1) - levels
        levels, gaps = levels[gaps > 0], gaps[gaps > 0]
        gap = float(np.median(gaps) if len(gaps) else np.ptp(pooled) or abs(median) or 1)
        reach = max(constants.warp_linear_reach * gap, 1 / MAX_SCORE)
        has_range = np.isfinite(possible_scores(history)).any()
        origin = 0.0 if has_range else median + _origin(levels - median, gaps)
        sizes = np.abs(pooled[pooled != origin] - origin)
        smallest = max(float(np.quantile(sizes, 1 / count)) if len(sizes) else gap, 1 / MAX_SCORE)

        quantiles = np.unique(np.quantile(pooled, np.linspace(0, 1, count), method="nearest"))
        around_median = _ladder(median, reach / constants.warp_linear_reach)
        knots = np.unique([*quantiles, *around_median, *_ladder(origin, smallest)])

        def deviations(units: Floats) -> Floats:
            found = np.nanstd(np.interp(scores, knots, units), axis=1)
            return found[found > 1e-12] if (found > 1e-12).any() else np.ones(1)

        direct = np.arcsinh(np.arcsinh((knots - median) / reach))
        logarithmic = np.arcsinh((knots - origin) / smallest)
        variety, with_logs = (np.log(deviations(each)).std() for each in (direct, logarithmic))
        if with_logs < constants.warp_log_advantage * variety:
            direct = logarithmic
        places = (pooled.searchsorted(quantiles) + pooled.searchsorted(quantiles, "right")) / 2
        margin = max(len(pooled) / count, 1)  # keeps the extremes from standing far out
        normal = np.interp(knots, quantiles, ndtri((places + margin) / (len(pooled) + 2 * margin)))
        units = (1 - share) * direct / np.median(deviations(direct))
        units += share * normal / np.median(deviations(normal))
        return cls(knots, units, _ceiling(history))

    def warp(self, scores: Floats | float) -> Floats:
        return np.asarray(np.interp(scores, self.knots, self.units))

    def unwarp(self, units: Floats | float) -> Floats:
        return np.asarray(np.interp(units, self.units, self.knots))


def _origin(levels: Floats, gaps: Floats) -> float:
    """The score at which the gap from a dataset's median to its best would vanish: no error.

    It is the intercept of level = origin + slope · gap, fitted to the relative errors.
    """
    if not len(gaps):
        return 0.0
    gaps = np.maximum(gaps, 1 / MAX_SCORE)
    design = np.column_stack([gaps.min() / gaps, np.ones(len(gaps))])
    origin = np.linalg.lstsq(design, levels / gaps, rcond=1e-6)[0][0] * gaps.min()
    return float(np.clip(origin, -MAX_SCORE, MAX_SCORE))


def _ladder(centre: float, first_step: float) -> Floats:
    """Knots in growing steps on both sides, out to the largest score."""
    rungs = max(ceil(log(2 * MAX_SCORE / first_step, LADDER_RATIO)), 0)
    steps = first_step * LADDER_RATIO ** np.arange(1 + rungs)
    return np.concatenate([centre - steps, centre + steps])


def _ceiling(history: History) -> float:
    bests = known_max(history.scores, 1)
    is_shared = (bests == bests.max()).sum() > 1 and bests.min() < bests.max()
    return float(bests.max()) if is_shared else MAX_SCORE
