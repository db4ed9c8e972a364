"""A rising map from scores to units in which datasets can be compared, whatever the metric."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from algorank.core.arrays import Floats, known_max
from algorank.core.history import MAX_SCORE, History

QUANTILES = 100
LINEAR_REACH = 10  # in typical leads of the best algorithm over the median one
QUANTILE_SHARE = 0.5
LOG_ADVANTAGE = 0.5  # logs are taken if they cut the variety of the datasets' spreads to this
MOST_CELLS = 1_000_000  # that the map is drawn from


@dataclass(frozen=True, eq=False)
class ScoreScale:
    """Half the score itself, with far outliers drawn in, and half its normal quantile.

    The quantile spreads out scores that crowd below a ceiling. Where datasets' errors differ by
    orders of magnitude, the log stands in for the score. One unit is about a typical dataset's
    standard deviation.
    """

    knots: Floats
    units: Floats
    ceiling: float  # the best possible score, where the history shows one

    @classmethod
    def learn(cls, history: History) -> Self:
        scores = history.scores[:: 1 + int(history.known.sum()) // MOST_CELLS]
        pooled = np.sort(scores[~np.isnan(scores)])
        middle = pooled[len(pooled) // 2]
        leads = np.array([np.nanmax(row) - np.nanmedian(row) for row in scores])
        lead = np.median(leads[leads > 0]) if leads.any() else np.ptp(pooled) or abs(middle) or 1.0
        reach = max(LINEAR_REACH * float(lead), 1 / MAX_SCORE)
        sizes = np.abs(pooled[pooled != 0])
        smallest = max(np.quantile(sizes, 1 / QUANTILES) if len(sizes) else 1.0, 1 / MAX_SCORE)

        quantiles = np.unique(np.quantile(pooled, np.linspace(0, 1, QUANTILES), method="nearest"))
        knots = np.unique(
            [*quantiles, *_ladder(middle, reach / LINEAR_REACH), *_ladder(0, smallest)]
        )

        def deviations(units: Floats) -> Floats:
            found = np.nanstd(np.interp(scores, knots, units), axis=1)
            return found[found > 1e-12] if (found > 1e-12).any() else np.ones(1)

        direct = np.arcsinh(np.arcsinh((knots - middle) / reach))
        logarithmic = np.arcsinh(knots / smallest)
        if np.log(deviations(logarithmic)).std() < LOG_ADVANTAGE * np.log(deviations(direct)).std():
            direct = logarithmic
        places = (pooled.searchsorted(quantiles) + pooled.searchsorted(quantiles, "right")) / 2
        margin = max(len(pooled) / QUANTILES, 1)  # keeps the extremes from standing far out
        normal = np.interp(knots, quantiles, ndtri((places + margin) / (len(pooled) + 2 * margin)))
        units = (1 - QUANTILE_SHARE) * direct / np.median(deviations(direct))
        units += QUANTILE_SHARE * normal / np.median(deviations(normal))
        bests = known_max(history.scores, 1)
        has_ceiling = (bests == bests.max()).sum() > 1 and bests.min() < bests.max()
        return cls(knots, units, float(bests.max()) if has_ceiling else MAX_SCORE)

    def to_units(self, scores: Floats | float) -> Floats:
        return np.asarray(np.interp(scores, self.knots, self.units))

    def to_scores(self, units: Floats | float) -> Floats:
        return np.asarray(np.interp(units, self.units, self.knots))

    def gains(self, units: Floats, score: float) -> Floats:
        """How far each of these units lies above `score`, as a difference of scores."""
        ceiling = self.ceiling if score <= self.ceiling else MAX_SCORE
        return np.maximum(np.minimum(self.to_scores(units), ceiling) - score, 0)


def _ladder(centre: float, first_step: float) -> Floats:
    """Knots in growing steps on both sides, out to the largest score that a client can post."""
    steps = np.geomspace(first_step, max(first_step, 2 * MAX_SCORE), 2 * QUANTILES)
    return np.concatenate([centre - steps, centre + steps])
