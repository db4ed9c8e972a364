"""A session's trials beside the past studies: what they say of its score and its other metrics."""

from functools import cached_property

import numpy as np

from algorank.core.arrays import Floats, Mask
from algorank.core.goal import Goal
from algorank.core.learners.relevance import Relevance
from algorank.core.metrics import find_metric
from algorank.core.spaces.belief import Belief
from algorank.core.spaces.experience import Experience, most_telling, score_unit
from algorank.core.spaces.forecast import Forecast
from algorank.core.spaces.scaling import Link
from algorank.core.spaces.studies import Trials

ALLOWED_FIRST = 1000  # more than any two standard scores differ
LEAST_CHANCE = 0.05  # that a trial runs
STEADY_AFTER = 50  # with each so many results, the kernels are refitted less often


class Evidence:
    """For one step. Of a long session, `trials` has only those that tell the most."""

    def __init__(self, experience: Experience, trials: Trials, pending: Floats) -> None:
        self.experience, self._every_trial = experience, trials
        most = experience.constants.session_trials
        scores, allowed = experience.standard_scores(trials), _are_allowed(trials, experience.goal)
        kept = most_telling(scores + ALLOWED_FIRST * allowed, most)
        self.trials, self.allowed = trials.take(kept), allowed[kept]
        self.scores = scores[kept] - scores[kept[:1]]  # so that equal scores are all 0
        self.pending = experience.cube.features(pending[-most:])
        self.started = len(trials) + len(pending)
        counted = np.where(allowed, scores, -np.inf)
        leaders = np.flatnonzero(allowed & (counted == counted.max(initial=-np.inf)))
        self.ties = max(len(leaders) - 1, 0)  # with the best
        self.since_best = self.started - 1 - int(leaders[0]) if len(leaders) else 0
        self._forecasts: dict[str, Forecast | None] = {}

    def belief(self, rng: np.random.Generator) -> Belief:
        experience, early = self.experience, self._early_trials
        seen = np.concatenate([experience.cube.features(self.trials.points), self.pending])
        kernel = self._refit(experience.scores.kernel, early, experience.standard_scores(early))
        return Belief(experience.scores, kernel, seen, self.scores, experience.constants, rng)

    @cached_property
    def score_unit(self) -> float:
        """What one standard score is worth: by these trials or, if they tie, by past studies."""
        own = score_unit(self.trials.values[self.experience.goal.metric], self.scores)
        return own or self.experience.score_unit

    def forecast(self, metric: str) -> Forecast | None:
        """None while neither a past study nor a trial has measured it."""
        if metric not in self._forecasts:
            self._forecasts[metric] = self._forecast(metric)
        return self._forecasts[metric]

    def quantiles(self, metric: str, features: Floats, share: float) -> Floats | None:
        if (forecast := self.forecast(metric)) is None:
            return None
        values, known = forecast.at(features).quantiles(share), find_metric(metric)
        # A share's link keeps it in its range, unless the history has it in percent.
        return (
            values.clip(known.low, known.high) if known and known.high - known.low > 1 else values
        )

    def chances_allowed(self, features: Floats) -> Floats:
        """By the constraints whose metrics have a forecast."""
        chances = np.ones(len(features))
        for name, bounds in self.experience.goal.constraints.items():
            if forecast := self.forecast(name):
                chances *= forecast.at(features).chances_within(*bounds.interval)
        return chances

    def chances_to_run(self, features: Floats) -> Floats | float:
        """Where past studies or this session failed, a trial is likely to fail too."""
        if self._failures is None:
            return 1.0
        return np.clip(1 - self._failures.at(features).means, LEAST_CHANCE, 1)

    @cached_property
    def _failures(self) -> Forecast | None:
        prior, failed = self.experience.failures, self.trials.failed
        if not (len(prior) or failed.any()):
            return None
        return Forecast(
            prior, prior.kernel, Link(1.0), *self.experience.sample(self.trials, failed * 1.0)
        )

    def _forecast(self, metric: str) -> Forecast | None:
        (prior, link), values = self.experience.metric(metric), self.trials.values[metric]
        if link is None and np.isnan(values).all():
            return None
        kernel, link = prior.kernel, link or Link.of(metric, values)
        if not len(prior):
            early = self._early_trials.values[metric]
            kernel = self._refit(kernel, self._early_trials, Link.of(metric, early)(early))
        return Forecast(prior, kernel, link, *self.experience.sample(self.trials, link(values)))

    @cached_property
    def _early_trials(self) -> Trials:
        """The kernels are fitted on these. They change only every few results, which saves fits."""
        trials, constants = self._every_trial, self.experience.constants
        every = constants.refit_every * (1 + len(trials) // STEADY_AFTER)
        early = trials.take(slice(len(trials) // every * every))
        if len(early) <= constants.session_trials:
            return early
        scores = self.experience.standard_scores(early)
        return early.take(most_telling(scores, constants.session_trials))

    def _refit(self, kernel: Relevance, trials: Trials, values: Floats) -> Relevance:
        features, values = self.experience.sample(trials, values)
        if len(np.unique(values)) < 3:
            return kernel
        return self.experience.refitted(kernel, features.tobytes(), values.tobytes())


def _are_allowed(trials: Trials, goal: Goal) -> Mask:
    allowed = ~np.isnan(trials.values[goal.metric])
    for name, bounds in goal.constraints.items():
        low, high = bounds.interval
        allowed &= (low <= trials.values[name]) & (trials.values[name] <= high)
    return allowed
