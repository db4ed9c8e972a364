"""The worth of testing a point next, and the search for the point that is worth the most.

    worth = chance that it runs and is allowed · Σ_guess weight · expected improvement / seconds

The seconds count only where time is the cost. With further objectives, the improvement is over the
best result within a random limit on them, which makes its mean the expected gain in hypervolume.
"""

from collections.abc import Iterator
from functools import cached_property
from math import inf
from typing import Literal

import numpy as np

from algorank.core.arrays import Floats, Ints
from algorank.core.goal import RUNTIME, sign_of
from algorank.core.learners.gaussian_process import expected_improvement
from algorank.core.metrics import find_metric
from algorank.core.scales import MIN_RUNTIME
from algorank.core.spaces.evidence import Evidence
from algorank.core.spaces.trade_offs import TradeOffs
from algorank.records import Cost

REFINED = 6  # the best candidates so far, whose neighbours are tried
SPREAD_AMONG = 3  # a first trial is the most novel of so many random points; more favour corners
POLISH_SCALES = (1, 0.3, 0.1)
BELOW_ALL = 2.0  # standard scores that any allowed result gains, while there is none

Aim = Literal["improve", "explore", "polish"]


class Acquisition:
    def __init__(
        self, evidence: Evidence, cost: Cost, seconds_left: float, rng: np.random.Generator
    ) -> None:
        self._evidence, self._cost, self._seconds_left, self._rng = (
            evidence,
            cost,
            seconds_left,
            rng,
        )
        experience = evidence.experience
        self._cube, self._goal, self._constants = (
            experience.cube,
            experience.goal,
            experience.constants,
        )
        self.belief = evidence.belief(rng)
        self._random = self._cube.draw(self._constants.candidates, rng)

    def best_first(self) -> Floats:
        """Candidate points, of shape (c, p)."""
        evidence, constants = self._evidence, self._constants
        is_early = evidence.started < constants.initial or len(evidence.trials) < 2
        if is_early and not len(evidence.experience.scores):
            return self._most_novel(self._random[:SPREAD_AMONG])
        if (aim := self._aim()) == "improve":
            points, worth, _ = self._candidates
        else:
            points = self._random if aim == "explore" else self._near_the_best()
            worth = self._judge(points, aim)[0]
        return points[np.argsort(-worth, kind="stable")]

    def expected_gain(self, features: Floats) -> float | None:
        means, deviations = self.belief.predict(features)
        gains = expected_improvement(means, deviations, self._incumbents)[0]
        return self._in_score_units(gains * self._evidence.chances_allowed(features)[0])

    def expected_loss(self) -> float | None:
        """Under each guess, how far above the best result the best candidate may well lie."""
        if not self._evidence.allowed.any():
            return None
        return self._in_score_units(self._candidates[2].max(0))

    def _aim(self) -> Aim:
        """A smooth model misses far regions and fine detail, so some trials look for each."""
        evidence, constants = self._evidence, self._constants
        if self._trade_offs or not evidence.allowed.any():
            return "improve"
        turn = evidence.started % constants.explore_every
        stall = evidence.since_best + constants.tie_trials * evidence.ties
        if turn == 0 and stall >= constants.patience:
            return "explore"
        return "polish" if turn == 1 and evidence.started > constants.polish_after else "improve"

    def _near_the_best(self) -> Floats:
        step = self._constants.steps[-1] * self._rng.choice(POLISH_SCALES)
        best = self._evidence.trials.points[self._own_leaders[:1]]
        return self._cube.move(best, self._constants.candidates, step, self._rng)

    @cached_property
    def _own_leaders(self) -> Ints:
        return np.lexsort([-self._evidence.scores, ~self._evidence.allowed])[:4]

    @cached_property
    def _candidates(self) -> tuple[Floats, Floats, Floats]:
        """The points (c, p), their worth (c,), and their reach under each guess (c, g)."""
        cube, constants, rng = self._cube, self._constants, self._rng
        points = np.concatenate([*self._starting_points()])
        worth, reach = self._judge(points)
        for step in constants.steps:
            moved = cube.move(points[np.argsort(-worth)[:REFINED]], constants.candidates, step, rng)
            more = (moved, *self._judge(moved))
            pairs = zip((points, worth, reach), more, strict=True)
            points, worth, reach = map(np.concatenate, pairs)
        return points, worth, reach

    def _starting_points(self) -> Iterator[Floats]:
        cube, evidence, count = self._cube, self._evidence, self._constants.candidates
        leaders = evidence.experience.leaders
        yield self._random
        yield cube.settle(leaders[self._rng.permutation(len(leaders))[:count]], self._rng)
        if len(of_group := evidence.experience.own_leaders):
            yield cube.settle(of_group, self._rng)
        if len(evidence.trials):
            own = self._own_leaders
            own = np.append(own, self._trade_offs.front if self._trade_offs else own[[0, 0]])
            yield cube.move(evidence.trials.points[own], count, self._constants.steps[0], self._rng)

    def _judge(self, points: Floats, aim: Aim = "improve") -> tuple[Floats, Floats]:
        """The worth of each point, and under each guess how far past the best it may reach."""
        evidence, constants, belief = self._evidence, self._constants, self.belief
        features = self._cube.features(points)
        means, deviations = belief.predict(features)
        chances = evidence.chances_allowed(features) * evidence.chances_to_run(features)
        gains = expected_improvement(means, deviations, self._incumbents) * chances[:, None]
        if self._trade_offs:
            worth = self._trade_offs.gains(features, means, deviations) * chances
        elif aim == "explore":  # the last guess is the one that knows no past study
            target = self._incumbents[-1] + constants.explore_margin
            worth = expected_improvement(means[:, -1], deviations[:, -1], target) * chances
        elif aim == "polish":  # the best result stands out from the model, as noise does
            best = self._cube.features(evidence.trials.points[self._own_leaders[:1]])
            target = belief.predict(best)[0]
            worth = expected_improvement(means, deviations, target) @ belief.weights * chances
        else:
            worth = gains @ belief.weights
        is_timed = self._cost == "seconds" or self._seconds_left < inf
        if is_timed and (forecast := evidence.forecast(RUNTIME)):
            runtimes = forecast.at(features)
            worth = (worth + 1e-30) * runtimes.chances_within(-inf, self._seconds_left)
            if self._cost == "seconds":
                worth /= np.maximum(runtimes.quantiles(0.5), MIN_RUNTIME)
        reach = (means + constants.reach * deviations - self._best) * chances[:, None]
        return worth, np.maximum(reach, gains)

    def _most_novel(self, points: Floats) -> Floats:
        """Those least like any started point first."""
        evidence, features = self._evidence, self._cube.features(points)
        started = np.concatenate([self._cube.features(evidence.trials.points), evidence.pending])
        return points[
            np.argsort(evidence.experience.scores.kernel(features, started).max(1, initial=0))
        ]

    @cached_property
    def _best(self) -> Floats:
        """For each guess, the score of the best result.

        Results that tie with it show a plateau, such as always predicting the largest class. A
        smooth model expects small gains all over that, so each tie raises the score to beat.
        """
        evidence, constants, units = self._evidence, self._constants, self.belief.units
        if not evidence.allowed.any():
            return units * evidence.scores.min(initial=0.0) - BELOW_ALL
        margin = min(constants.tie_margin * evidence.ties, constants.most_margin)
        return units * evidence.scores[evidence.allowed].max() + margin

    @cached_property
    def _incumbents(self) -> Floats:
        """For each guess, the score to beat: the best result's, or a pending point's."""
        if not len(pending := self._evidence.pending):
            return self._best
        expected = self.belief.predict(pending)[0][self._evidence.chances_allowed(pending) >= 0.5]
        return np.maximum(self._best, expected.max(0, initial=-inf))

    @cached_property
    def _trade_offs(self) -> TradeOffs | None:
        objectives = self._goal.objectives
        if not any(self._evidence.forecast(name) for name in objectives):
            return None
        return TradeOffs(self._evidence, self.belief, self._cube.features(self._random), self._rng)

    def _in_score_units(self, gains: Floats) -> float | None:
        """The mean over the guesses, and at most what the metric's range leaves."""
        evidence, goal, belief = self._evidence, self._goal, self.belief
        if not (evidence.allowed.any() and evidence.score_unit):
            return None
        gain = float(evidence.score_unit * (gains / belief.units) @ belief.weights)
        if (known := find_metric(goal.metric)) is None:
            return gain
        sign = sign_of(goal.direction)
        best = (sign * evidence.trials.values[goal.metric][evidence.allowed]).max()
        room = float(max(sign * known.low, sign * known.high) - best)
        return min(gain, room) if room >= 0 else gain
