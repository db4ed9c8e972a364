"""The history's scores as particles, and a session's results laid beside them."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from math import inf
from typing import Self

import numpy as np
from scipy.linalg import block_diag

from algorank.core.arrays import Floats, Ints, known_mean
from algorank.core.auto.completion import complete
from algorank.core.auto.constants import Constants
from algorank.core.auto.observations import ALL_ROWS, Observations, Rows
from algorank.core.auto.warping import Warping
from algorank.core.curves.samples import Samples
from algorank.core.curves.table import CurveTable
from algorank.core.history import History
from algorank.core.method import State
from algorank.core.query import Outcome, Query
from algorank.core.scales import possible_scores
from algorank.core.yardstick import Yardstick


class ScoreModel:
    """The prior over a new dataset's scores.

    Attributes
    ----------
    warping : Warping
    warped : float32 array of shape (n, m)
        The history's warped scores, without gaps. Each row is a particle.
    sources : rows
        The past dataset of each particle, whose runtimes, curves and failures it shares.
    """

    def __init__(self, history: History, constants: Constants, state: State) -> None:
        self.history, self._constants = history, constants
        self.warping = Warping(**state["scale"])
        self.warped: Floats = state["units"]
        self.sources: Rows = ALL_ROWS
        self._past, self._worst = self.warped, self.warped.min(1)
        self._extremes = float(np.nanmin(history.scores)), float(np.nanmax(history.scores))
        self._ceilings = self.warping.ceiling, possible_scores(history)[1]

    @staticmethod
    def learn(history: History, constants: Constants, parameters: Floats) -> State:
        """`parameters` are the algorithms' encoded ones, of shape (m, d)."""
        warping, factors = Warping.learn(history, constants), constants.score_factors
        warped = complete(warping.warp(history.scores), parameters, factors, constants)
        return {"scale": dict(vars(warping)), "units": warped.astype(np.float32)}

    def with_particles(self, warped: Floats) -> Self:
        """The same with other particles, of shape (c · n, m): c rounds through the datasets."""
        other = copy(self)
        other.warped, other._worst = warped, warped.min(1)
        other.sources = np.arange(len(warped)) % len(self._past)
        vars(other).pop("_worst_success", None)
        return other

    def carried_to(self, query: Query) -> Self | None:
        """With each particle restated for the new dataset, by a `Yardstick`. None without one.

        An accuracy of 0.9, or an RMSE of 5, means another thing on each dataset.
        """
        if self.warped.size > self._constants.carried_cells:
            return None
        if self._yardstick.anchor(query.metafeatures) is None:
            return None
        carried = self._yardstick.carried(self._unwarped, query.metafeatures)
        assert carried is not None
        if self.history.failure_score is not None:
            carried[self.history.failed] = self.history.failure_score
        other = self.with_particles(self.warping.warp(carried).astype(np.float32))
        other._extremes = float(carried.min()), float(carried.max())
        return other

    @cached_property
    def curves(self) -> CurveTable:
        return CurveTable(self.history)

    def observe(self, outcomes: Sequence[Outcome], samples: Samples | None) -> Observations:
        """One observation for each full result, and one for the last point of each curve."""
        past = self.warped.T[[outcome.algorithm for outcome in outcomes]].astype(np.float64)
        new = self.warping.warp(np.array([outcome.score for outcome in outcomes]))
        residuals = new[:, None] - past
        if (failed := np.isnan(new)).any():
            residuals[failed] = self._failure_value(residuals[~failed]) - past[failed]
            if self.history.failure_score is not None:
                pruned = [place for place, outcome in enumerate(outcomes) if outcome.pruned]
                residuals[pruned] = self._as_poor_successes(past[pruned], new)
        noise: Floats | float = self._constants.score_noise
        if samples:
            points, sampled, sample_noise = self._last_points(samples)
            past = np.vstack([past, points])
            residuals = np.vstack([residuals, sampled[:, None] - points])
            noise = block_diag(noise * np.eye(len(outcomes)), sample_noise)
        return Observations(past, residuals, noise, self._constants.score_offset_variance)

    def without_penalty(self, observed: Observations, outcomes: Sequence[Outcome]) -> Observations:
        """What conditions the particles: the same, with each failure as a poor success.

        A failure says which past datasets are alike. The size of its penalty is the user's choice,
        and says nothing of the other algorithms' scores.
        """
        failed = [place for place, outcome in enumerate(outcomes) if outcome.failed]
        if not failed or self.history.failure_score is None:
            return observed
        new = self.warping.warp(np.array([outcome.score for outcome in outcomes]))
        residuals = observed.residuals.copy()
        residuals[failed] = self._as_poor_successes(observed.past[failed], new)
        return replace(observed, residuals=residuals)

    def headroom(self, score: float, outcomes: Sequence[Outcome]) -> float:
        """The most that can be gained: up to the ceiling, and no more than all scores span."""
        seen = [*self._extremes, *(each.score for each in outcomes if not each.failed)]
        left = (ceiling - score for ceiling in self._ceilings if score <= ceiling)
        return min(max(seen) - min(seen) or inf, *left, inf)

    def _as_poor_successes(self, past: Floats, new: Floats) -> Floats:
        """The residuals of tests that reached the worst success, of a particle or the session."""
        return np.minimum(np.fmin(self._worst_success, np.fmin.reduce(new)) - past, 0)

    @cached_property
    def _yardstick(self) -> Yardstick:
        return Yardstick(self.history)

    @cached_property
    def _unwarped(self) -> Floats:
        return np.where(self.history.known, self.history.scores, self.warping.unwarp(self.warped))

    @cached_property
    def _worst_success(self) -> Floats:
        succeeded = (self.history.known & ~self.history.failed)[self.sources]
        return np.where(succeeded, self.warped, self.warped.max(1, keepdims=True)).min(1)

    def _failure_value(self, residuals_of_successes: Floats) -> Floats:
        """What a failure counts as: the penalty, or each particle's worst at this level."""
        if self.history.failure_score is not None:
            return self.warping.warp(self.history.failure_score)
        return self._worst + residuals_of_successes.sum(0) / max(len(residuals_of_successes), 1)

    def _last_points(self, samples: Samples) -> tuple[Floats, Floats, Floats]:
        """The ends of the k highest curves: past ones (k, n), new ones (k,), and noise (k, k)."""
        constants = self._constants
        scores, sizes = samples.last(samples.score), samples.last(samples.size)
        kept = np.argsort(-scores, kind="stable")[: constants.max_observed_samples]
        algorithms: Ints = samples.algorithms[kept]
        points = self.warping.warp(self.curves.scores(algorithms, sizes[kept], hold_ends=True))
        full = self.warped[:, algorithms]
        points = points[self.sources] + (full - self._past[:, algorithms][self.sources])
        lacking = np.isnan(points)
        points = np.where(lacking, full - known_mean(full - points, 0, default=0), points)
        # Without past curves, it is unknown how far all samples fall short, and how far each does.
        unknown = np.sqrt(constants.unknown_curve_variance * lacking.mean(0))
        shared = constants.unknown_curve_shared * np.outer(unknown, unknown)
        noise = np.diag(constants.sample_noise + unknown**2) + shared
        return points.T, self.warping.warp(scores[kept]), noise
