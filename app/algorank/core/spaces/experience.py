"""All that is learned from past studies, for one space and one goal."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from datetime import datetime
from functools import lru_cache

import numpy as np

from algorank.core.arrays import Floats, Ints
from algorank.core.goal import Goal, sign_of
from algorank.core.learners.relevance import Relevance, Sample
from algorank.core.recurrence.forecast import NextDataset
from algorank.core.spaces.constants import Constants
from algorank.core.spaces.cube import Cube
from algorank.core.spaces.group_past import GroupPriors
from algorank.core.spaces.prior import Prior, spread
from algorank.core.spaces.scaling import Link, lower_quantile, standard_scores
from algorank.core.spaces.studies import Trials
from algorank.errors import LimitExceeded
from algorank.records import Dataset

LEADERS_PER_STUDY = 3
MAX_CELLS = 50_000_000  # of trials by features, at 8 bytes each


class Experience:
    """`scores` and `failures` are the priors of the standard scores and of the chance to fail.

    `names` has the studies that `scores` is of, and `leaders` their best points. `coming` is
    set only in the result of `for_group`.
    """

    def __init__(
        self,
        studies: Mapping[str, Trials],
        datasets: Sequence[Dataset],
        cube: Cube,
        goal: Goal,
        constants: Constants,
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
        named = {dataset.name: dataset for dataset in datasets}
        self._datasets = [named[name] for name in studies]
        self._fitted: dict[str, tuple[GroupPriors, Link | None]] = {}
        self._metrics: dict[str, tuple[Prior, Link | None]] = {}
        self._asker: tuple[str, datetime | None] | None = None
        self.coming: NextDataset | None = None
        self._for_groups = lru_cache(constants.kept_groups)(self._for_group)
        self.refitted = lru_cache(maxsize=64)(self._refit)

        self._in_order: list[Floats] = []  # each study's points, best first
        places, samples, units = [], [], []
        for place, study in enumerate(self._studies):
            scores = self.standard_scores(study)
            if len(np.unique(scores[~np.isnan(scores)])) > 1:  # or else it prefers no point
                places.append(place)
                samples.append(self.sample(study, scores))
                self._in_order.append(study.points[np.argsort(-scores, kind="stable")])
                units.append(score_unit(study.values[goal.metric], scores))
        self.names = [self._datasets[place].name for place in places]
        self._scores = self._fit(places, samples)
        self.scores, self.leaders = self._scores.usual, self._leaders_of(range(len(places)))
        self.own_leaders = self._leaders_of([])
        failing = self._studies if any(study.failed.any() for study in self._studies) else []
        failures = [self.sample(study, study.failed * 1.0) for study in failing]
        self.failures = Prior.fit(failures, self._first_kernel, constants)
        self.score_unit = float(np.mean([unit for unit in units if unit] or [0.0]))

    @property
    def nbytes(self) -> int:
        metrics = 3 + len(self.goal.constraints) + len(self.goal.objectives)
        trials = sum(2 * study.points.nbytes for study in self._studies)
        priors = metrics * (1 + self.constants.kept_groups * bool(self._scores.timeline.series))
        return priors * self.scores.nbytes + 2 * trials + 2**20

    def for_group(self, group: str | None, time: datetime | None) -> "Experience":
        """With the priors for that group's study at that time, if it has past ones."""
        return self._for_groups(group, time) if group in self._scores.timeline.series else self

    def last_points(self, group: str | None, time: datetime | None) -> Floats:
        """Of the group's latest study up to that time, best first."""
        past = self._scores.timeline.past(group, time)
        return self._in_order[past[-1]] if past else self.cube.encode([])

    def standard_scores(self, trials: Trials) -> Floats:
        oriented = sign_of(self.goal.direction) * trials.values[self.goal.metric]
        return standard_scores(oriented, trials.pruned, trials.failed, self.constants.rank_share)

    def sample(self, trials: Trials, values: Floats) -> Sample:
        known = ~np.isnan(values)
        return self.cube.features(trials.points[known]), values[known]

    def metric(self, name: str) -> tuple[Prior, Link | None]:
        """On the scale of its link, which is None if no study measured it. Fitted on first use."""
        if name not in self._metrics:
            priors, link = self._fitted.get(name) or self._fit_metric(name)
            self._fitted[name] = priors, link
            prior = priors.next_study(*self._asker)[0] if self._asker else priors.usual
            self._metrics[name] = prior, link
        return self._metrics[name]

    def _fit_metric(self, name: str) -> tuple[GroupPriors, Link | None]:
        studies = {
            at: s for at, s in enumerate(self._studies) if not np.isnan(s.values[name]).all()
        }
        values = [study.values[name] for study in studies.values()]
        link = Link.of(name, np.concatenate(values)) if studies else None
        samples = [self.sample(s, link(s.values[name])) for s in studies.values()] if link else []
        return self._fit(list(studies), samples), link

    def _fit(self, places: list[int], samples: list[Sample]) -> GroupPriors:
        prior = Prior.fit(samples, self._first_kernel, self.constants)
        trials = np.array([len(values) for _, values in samples])
        return GroupPriors(prior, [self._datasets[at] for at in places], trials, self.constants)

    def _for_group(self, group: str, time: datetime | None) -> "Experience":
        """The copy shares what is fitted."""
        other = copy(self)
        other._asker, other._metrics = (group, time), {}
        other.scores, coming = self._scores.next_study(group, time)
        if coming:
            other.coming, left = coming, 1 - coming.explained
            other.own_leaders = self._leaders_of(coming.past[-self.constants.own_leaders :])
            close, *others = self.constants.hypotheses
            hypotheses = replace(close, own=close.own * left), *others
            novelty = self.constants.novelty * left
            other.constants = replace(self.constants, hypotheses=hypotheses, novelty=novelty)
        return other

    def _leaders_of(self, studies: Sequence[int]) -> Floats:
        leaders = (self._in_order[at][:LEADERS_PER_STUDY] for at in studies)
        return np.concatenate([self.cube.encode([]), *leaders])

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
