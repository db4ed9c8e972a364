"""All that is learned from past studies, for one space and one goal."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from algorank.core.arrays import Floats, Ints
from algorank.core.goal import Goal, sign_of
from algorank.core.learners.relevance import Relevance, Sample
from algorank.core.spaces.constants import Constants
from algorank.core.spaces.cube import Cube
from algorank.core.spaces.prior import Prior, spread
from algorank.core.spaces.scaling import Link, lower_quantile, standard_scores
from algorank.core.spaces.studies import Trials
from algorank.errors import LimitExceeded

LEADERS_PER_STUDY = 3
MAX_CELLS = 50_000_000  # of trials by features, at 8 bytes each


class Experience:
    """`scores` and `failures` are the priors of the standard scores and of the chance to fail.

    `names` has the studies that `scores` is of, and `leaders` their best points.
    """

    def __init__(
        self, studies: Mapping[str, Trials], cube: Cube, goal: Goal, constants: Constants
    ) -> None:
        self.cube, self.goal, self.constants = cube, goal, constants
        active = (~np.isnan(cube.draw(256, np.random.default_rng(0)))).sum(1).mean()
        lengths = np.where(cube.is_parent, constants.parent_length, constants.length * active**0.5)
        self._first_kernel = Relevance(cube.owners, lengths, constants.noise)
        self._studies = [
            study.take(most_telling(self.standard_scores(study), constants.study_trials))
            for study in studies.values()
        ]
        _check_size(sum(map(len, self._studies)), len(cube.owners))
        self._metrics: dict[str, tuple[Prior, Link | None]] = {}
        self.refitted = lru_cache(maxsize=64)(self._refit)

        self.names: list[str] = []
        samples, leaders, units = [], [cube.encode([])], []
        for name, study in zip(studies, self._studies, strict=True):
            scores = self.standard_scores(study)
            if len(np.unique(scores[~np.isnan(scores)])) > 1:  # or else it prefers no point
                self.names.append(name)
                samples.append(self.sample(study, scores))
                leaders.append(study.points[np.argsort(-scores, kind="stable")[:LEADERS_PER_STUDY]])
                units.append(score_unit(study.values[goal.metric], scores))
        self.scores = Prior.fit(samples, self._first_kernel, constants)
        self.leaders = np.concatenate(leaders)
        failing = self._studies if any(study.failed.any() for study in self._studies) else []
        failures = [self.sample(study, study.failed * 1.0) for study in failing]
        self.failures = Prior.fit(failures, self._first_kernel, constants)
        self.score_unit = float(np.mean([unit for unit in units if unit] or [0.0]))

    @property
    def nbytes(self) -> int:
        metrics = 3 + len(self.goal.constraints) + len(self.goal.objectives)
        trials = sum(2 * study.points.nbytes for study in self._studies)
        return metrics * self.scores.nbytes + trials + 2**20

    def standard_scores(self, trials: Trials) -> Floats:
        oriented = sign_of(self.goal.direction) * trials.values[self.goal.metric]
        return standard_scores(oriented, trials.pruned, trials.failed, self.constants.rank_share)

    def sample(self, trials: Trials, values: Floats) -> Sample:
        known = ~np.isnan(values)
        return self.cube.features(trials.points[known]), values[known]

    def metric(self, name: str) -> tuple[Prior, Link | None]:
        """On the scale of its link, which is None if no study measured it. Fitted on first use."""
        if name not in self._metrics:
            studies = [s for s in self._studies if not np.isnan(s.values[name]).all()]
            values = [study.values[name] for study in studies]
            link = Link.of(name, np.concatenate(values)) if studies else None
            samples = [self.sample(s, link(s.values[name])) for s in studies] if link else []
            self._metrics[name] = Prior.fit(samples, self._first_kernel, self.constants), link
        return self._metrics[name]

    def _refit(self, kernel: Relevance, features: bytes, values: bytes) -> Relevance:
        """The kernel for a session's trials. They come as bytes, so that it can be remembered."""
        constants, observed = self.constants, np.frombuffer(values)
        sample = np.frombuffer(features).reshape(len(observed), -1), observed
        spreads = constants.session_length_spread, constants.noise_spread
        return kernel.fitted([sample], *spreads, constants.session_steps)


def _check_size(trials: int, features: int) -> None:
    if trials * features > MAX_CELLS:
        raise LimitExceeded(
            f"{trials:,} past trials by {features:,} numbers and choices is more than a space can "
            f"be searched with: {MAX_CELLS:,}. Delete some studies, or offer fewer choices."
        )


def most_telling(scores: Floats, most: int) -> Ints:
    """All trials, or of a long study the best and an even selection of the rest, in their order."""
    if len(scores) <= most:
        return np.arange(len(scores))
    order = np.argsort(-scores, kind="stable")
    best, rest = order[: most // 3], order[most // 3 :]
    return np.sort(np.append(best, rest[spread(len(rest), most - len(best))]))


def score_unit(scores: Floats, standard: Floats) -> float:
    """What one standard score is worth among the better half of the trials; 0 if they tie."""
    known = ~np.isnan(scores)
    if not known.any():
        return 0.0
    scores, standard = scores[known], standard[known]
    better = standard >= lower_quantile(standard, 0.5)
    if not np.ptp(standard[better]):
        better[:] = True
    return float(np.ptp(scores[better]) / (np.ptp(standard[better]) or 1.0))
