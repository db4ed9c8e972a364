"""The worth of testing each point next: its expected improvement, if it is allowed."""

from functools import cached_property
from math import inf

import numpy as np

from algorank.core.arrays import Floats, Mask
from algorank.core.goal import RUNTIME, sign_of
from algorank.core.learners.relevance import Relevance
from algorank.core.metrics import find_metric
from algorank.core.spaces.belief import WITHOUT_HISTORY, Belief, expected_improvement
from algorank.core.spaces.experience import Experience, most_telling, score_unit
from algorank.core.spaces.forecast import Forecast
from algorank.core.spaces.scaling import Link
from algorank.core.spaces.studies import Trials
from algorank.records import Cost


class Acquisition:
    """For one step of a session."""

    def __init__(
        self,
        experience: Experience,
        trials: Trials,
        pending: Floats,
        cost: Cost,
        seconds_left: float,
        rng: np.random.Generator,
    ) -> None:
        self._experience, self._cube, self._goal = experience, experience.cube, experience.goal
        self._constants = constants = experience.constants
        self._cost, self._seconds_left, self._rng = cost, seconds_left, rng
        self._started = len(trials) + len(pending)
        self._every_trial = trials
        scores = experience.standard_scores(trials)
        kept = most_telling(
            np.where(self._are_allowed(trials), scores + 100, scores), constants.session_points
        )
        self._trials, self._scores = trials.take(kept), scores[kept]
        self._pending = self._cube.features(pending[-constants.session_points :])
        self._forecasts: dict[str, Forecast | None] = {}
        self._seen: list[Floats] = []

    @cached_property
    def belief(self) -> Belief:
        experience, c = self._experience, self._constants
        prior = experience.scores
        seen = np.concatenate([self._cube.features(self._trials.points), self._pending])
        early = self._early_trials
        kernel = self._kernel(prior.kernel, early, experience.standard_scores(early))
        hypotheses = c.hypotheses if len(prior) else (WITHOUT_HISTORY,)
        if (
            c.explore_every
            and self._started >= c.explore_from
            and self._started % c.explore_every == 0
        ):
            hypotheses = (WITHOUT_HISTORY,)
        return Belief(prior, kernel, seen, self._scores, c, hypotheses, self._rng)

    def best_first(self) -> Floats:
        """Candidates from past leaders, the session's best and chance, refined in a few rounds."""
        cube, constants, rng = self._cube, self._constants, self._rng
        points = cube.draw(constants.random, rng)
        if not len(self._experience.scores) and self._started < constants.initial:
            return points
        leaders = self._experience.leaders
        leaders = leaders[rng.permutation(len(leaders))[: constants.leaders]]
        parts = [points, cube.settle(leaders, rng)]
        if len(self._trials):
            parts.append(
                cube.move(self._own_leaders(), constants.neighbours, constants.rounds[0], rng)
            )
        points = np.concatenate(parts)
        merits = self._merits(points)
        for step in constants.rounds:
            moved = cube.move(points[np.argsort(-merits)[:6]], constants.neighbours, step, rng)
            points, merits = np.concatenate([points, moved]), np.append(merits, self._merits(moved))
        return points[np.argsort(-merits, kind="stable")]

    def expected_gain(self, features: Floats) -> float | None:
        if not self._unit or not self._allowed.any():
            return None
        gains = expected_improvement(
            *self.belief.predict(features), self._incumbents(self._allowed)
        )
        chances = self.chances_allowed(features)
        return self._in_score_units(gains[0] * (1 if chances is None else chances[0]))

    def expected_loss(self) -> float | None:
        if not self._unit or not self._allowed.any() or not self._seen:
            return None
        return self._in_score_units(np.max(self._seen, 0))

    def quantiles(self, metric: str, features: Floats, share: float) -> Floats | None:
        if (forecast := self._forecast(metric)) is None:
            return None
        values, known = forecast.at(features).quantiles(share), find_metric(metric)
        return values.clip(known.low, known.high) if known else values

    def chances_allowed(self, features: Floats) -> Floats | None:
        """None without constraints, or while nothing is known of one's metric."""
        chances = []
        for name, bounds in self._goal.constraints.items():
            if (forecast := self._forecast(name)) is None:
                return None
            chances.append(forecast.at(features).chances_within(*bounds.interval))
        return np.prod(chances, 0) if chances else None

    def may_end_in_time(self, features: Floats) -> bool:
        if self._seconds_left == inf or not len(self._trials):
            return self._seconds_left > 0
        seconds = self.quantiles(RUNTIME, features, 0.25)
        return self._seconds_left > (0 if seconds is None else seconds[0])

    def _merits(self, points: Floats) -> Floats:
        features, belief = self._cube.features(points), self.belief
        means, deviations = belief.predict(features)
        chances = np.ones(len(points))
        for name, bounds in self._goal.constraints.items():
            if forecast := self._forecast(name):
                chances *= forecast.at(features).chances_within(*bounds.interval)
        gains = expected_improvement(means, deviations, self._incumbents(self._allowed))
        self._seen.append((gains * chances[:, None]).max(0))
        merits = gains @ belief.weights * chances
        is_timed = self._cost == "seconds" or self._seconds_left < inf
        if is_timed and (forecast := self._forecast(RUNTIME)):
            runtimes = forecast.at(features)
            merits = (merits + 1e-30) * runtimes.chances_within(-inf, self._seconds_left)
            if self._cost == "seconds":
                merits /= np.maximum(runtimes.medians, 1e-3)
        return merits

    def _incumbents(self, counted: Mask) -> Floats:
        """For each guess, the best of these results and of the pending points."""
        belief = self.belief
        if counted.any():
            best = belief.units * self._scores[counted].max()
        else:
            best = belief.units * self._scores.min(initial=0.0) - 2
        return np.maximum(best, self._pending_scores)

    @cached_property
    def _pending_scores(self) -> Floats:
        means = self.belief.predict(self._pending)[0]
        if (chances := self.chances_allowed(self._pending)) is not None:
            means = means[chances >= 0.5]
        return means.max(0, initial=-inf)

    def _own_leaders(self) -> Floats:
        order = np.lexsort([-self._scores, ~self._allowed])
        return self._trials.points[order[[0, 0, *range(min(len(order), 4))]]]

    @cached_property
    def _allowed(self) -> Mask:
        return self._are_allowed(self._trials)

    def _are_allowed(self, trials: Trials) -> Mask:
        allowed = ~np.isnan(trials.values[self._goal.metric])
        for name, bounds in self._goal.constraints.items():
            low, high = bounds.interval
            allowed &= (low <= trials.values[name]) & (trials.values[name] <= high)
        return allowed

    @cached_property
    def _unit(self) -> float:
        return (
            score_unit(self._trials.values[self._goal.metric], self._scores)
            or self._experience.score_unit
        )

    def _in_score_units(self, gains: Floats) -> float:
        goal, belief = self._goal, self.belief
        gain, room = float(self._unit * (gains / belief.units) @ belief.weights), inf
        if (known := find_metric(goal.metric)) and known.direction == goal.direction:
            sign = sign_of(goal.direction)
            best = (sign * self._trials.values[goal.metric][self._allowed]).max()
            room = max(sign * known.low, sign * known.high) - best
        return min(gain, float(room)) if room >= 0 else gain

    def _forecast(self, metric: str) -> Forecast | None:
        if metric not in self._forecasts:
            experience, values = self._experience, self._trials.values[metric]
            (prior, link), early = experience.metric(metric), self._early_trials
            if link is None and np.isnan(values).all():
                return None
            kernel, link = prior.kernel, link or Link.of(metric, values)
            if not len(prior):
                early_link = Link.of(metric, early.values[metric])
                kernel = self._kernel(kernel, early, early_link(early.values[metric]))
            seen, linked = experience.sample(self._trials, link(values))
            self._forecasts[metric] = Forecast(prior, kernel, link, seen, linked)
        return self._forecasts[metric]

    @cached_property
    def _early_trials(self) -> Trials:
        """Those that the kernels are fitted on. They change only every few results."""
        trials, constants = self._every_trial, self._constants
        every = constants.refit_every * (1 + len(trials) // 50)
        early = trials.take(slice(len(trials) // every * every))
        return early.take(
            most_telling(self._experience.standard_scores(early), constants.session_points)
        )

    def _kernel(self, kernel: Relevance, trials: Trials, values: Floats) -> Relevance:
        features, values = self._experience.sample(trials, values)
        if len(np.unique(values)) < 3:
            return kernel
        return self._experience.refitted(kernel, features.tobytes(), values.tobytes())
