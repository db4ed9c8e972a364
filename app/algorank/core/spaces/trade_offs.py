"""The expected gain in hypervolume, for a score and further objectives.

The hypervolume is the integral, over all limits t on the further objectives, of the best score
within t. So its expected gain at x is the mean over t of

    chance(x is within t) · expected improvement of x over the best result within t.

Limits are drawn evenly on the scale of each objective's link, which for seconds is logarithmic.
"""

import numpy as np
from scipy.special import ndtr

from algorank.core.arrays import Floats, Ints
from algorank.core.goal import sign_of
from algorank.core.learners.gaussian_process import expected_improvement
from algorank.core.spaces.belief import Belief
from algorank.core.spaces.evidence import Evidence

OVERHANG = 0.1  # the share by which limits reach past the range of an objective
BELOW_ALL = 0.5  # in standard scores: where the hypervolume begins, below the worst result


class TradeOffs:
    """Each of t limits is paired with one guess, which is drawn by its weight."""

    def __init__(
        self, evidence: Evidence, belief: Belief, anywhere: Floats, rng: np.random.Generator
    ) -> None:
        """`anywhere` has the features of random points, which show the objectives' ranges."""
        count = evidence.experience.constants.trade_offs
        self._guesses = rng.choice(len(belief.weights), count, p=belief.weights)
        self._objectives = []
        is_within = np.repeat(evidence.allowed[:, None], count, axis=1)
        pending_within = np.ones((len(evidence.pending), count), dtype=bool)
        for name, direction in evidence.experience.goal.objectives.items():
            if (forecast := evidence.forecast(name)) is None:
                continue
            sign, measured = sign_of(direction), forecast.link(evidence.trials.values[name])
            values = sign * np.append(forecast.at(anywhere).means, measured[np.isfinite(measured)])
            shares = (rng.permutation(count) + rng.random(count)) / count
            limits = values.min() + np.ptp(values) * ((1 + 2 * OVERHANG) * shares - OVERHANG)
            self._objectives.append((forecast, sign, limits))
            is_within &= sign * measured[:, None] >= limits
            pending_within &= sign * forecast.at(evidence.pending).means[:, None] >= limits

        units, scores = belief.units[self._guesses], evidence.scores[:, None]
        pending = belief.predict(evidence.pending)[0][:, self._guesses]
        within = np.where(
            np.concatenate([is_within, pending_within]),
            np.concatenate([units * scores, pending]),
            -np.inf,
        )
        floor = units * scores.min(initial=0.0) - BELOW_ALL
        self._incumbents = np.maximum(within.max(0, initial=-np.inf), floor)
        leads = is_within & (units * scores == self._incumbents)
        self.front: Ints = np.flatnonzero(leads.any(1))  # the trials that lead within some limit

    def gains(self, features: Floats, means: Floats, deviations: Floats) -> Floats:
        """Shape (c,), from the belief's (c, g) prediction at these points."""
        guesses = self._guesses
        gains = expected_improvement(means[:, guesses], deviations[:, guesses], self._incumbents)
        for forecast, sign, limits in self._objectives:
            predicted = forecast.at(features)
            gains *= ndtr((sign * predicted.means[:, None] - limits) / predicted.scales[:, None])
        return gains.mean(1)
