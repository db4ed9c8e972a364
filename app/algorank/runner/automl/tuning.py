"""New settings for the learners that lead, proposed by algorank's own search of spaces."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import log
from typing import Any

from algorank.core.goal import Goal
from algorank.core.history import Results
from algorank.core.spaces.model import Observation, SpaceModel, SpaceSearch
from algorank.core.spaces.space import Space
from algorank.errors import InvalidInput
from algorank.records import Algorithm
from algorank.runner.automl.leaderboard import Candidate, Leaderboard
from algorank.runner.automl.race import Race
from algorank.runner.catalogue import learner_class, with_settings
from algorank.runner.default_spaces import learner_space
from algorank.runner.trials import Measurement
from algorank.runner.validation import PredictedFold, out_of_fold

_GOAL = Goal(metric="gain", direction="maximize")
_NO_LOSS = 1e-12
_MOST_OBSERVATIONS = 200  # beyond them a proposal would take longer than a test


@dataclass
class _Study:
    """The tuning of one learner. A score is the log of how many times less loss than `start`."""

    start: Candidate
    space: Space
    observations: list[Observation] = field(default_factory=list)
    pending: dict[str, Mapping[str, Any]] = field(default_factory=dict)
    seconds: float = 0.0

    def __post_init__(self) -> None:
        nothing = Results.of([], metric=_GOAL.metric, direction=_GOAL.direction)
        self.model = SpaceModel.fit(nothing, self.space, _GOAL, "no_history")
        self.seconds = self.start.result.measurement.runtime
        estimator = learner_class(self.start.algorithm)(
            **(self.start.algorithm.estimator or {}).get("params", {})
        )
        with contextlib.suppress(InvalidInput):  # it may lie outside the space
            known = self.space.check({name: getattr(estimator, name) for name in self.space.root})
            self.observations.append(Observation(known, "ok", 0.0, self.seconds))


class Tuner:
    """Shares the time among the kinds of learner in the ensemble, by their weights."""

    def __init__(self, race: Race, board: Leaderboard) -> None:
        self._race, self._board = race, board
        self._studies: dict[type, _Study] = {}

    def propose(self) -> Algorithm | None:
        """None if no candidate has a space."""
        if (study := self._next_study()) is None:
            return None
        latest, seed = study.observations[-_MOST_OBSERVATIONS:], len(self._board.results)
        search = SpaceSearch(
            latest, list(study.pending.values()), seed=self._race.seed + seed, cost="seconds"
        )
        if (point := study.model.propose(search).parameters) is None:
            return None
        algorithm = with_settings(study.start.algorithm, point)
        study.pending[algorithm.name] = point
        return algorithm

    def tell(self, algorithm: Algorithm, measurement: Measurement) -> None:
        study = self._studies[learner_class(algorithm)]
        study.seconds += measurement.runtime
        if (point := study.pending.pop(algorithm.name, None)) is None:
            return
        folds = [fold for fold in measurement.folds if isinstance(fold, PredictedFold)]
        if not folds:
            study.observations.append(Observation(point, "crash", runtime=measurement.runtime))
            return
        runtime = measurement.runtime * len(self._race.splits) / len(folds)
        study.observations.append(Observation(point, "ok", self._gain(study, folds), runtime))

    def _gain(self, study: _Study, folds: Sequence[PredictedFold]) -> float:
        """On the folds that were run, so that a test which has lost still tells by how much."""
        predicted = out_of_fold(folds)
        loss = self._race.loss.take(slice(len(predicted)))
        before, after = study.start.errors[: len(predicted)], loss.errors(predicted)
        was, now = (max(float(loss.mean(errors)), _NO_LOSS) for errors in (before, after))
        return log(was / now)

    def _next_study(self) -> _Study | None:
        """Where no member has a space, that of the best candidate which has one."""
        tunable = [each for each in self._board.candidates if learner_class(each.algorithm)]
        if not tunable:
            return None
        members = {each: weight for each, weight in self._board.members.items() if each in tunable}
        weights: dict[type, float] = {}
        for leader, weight in (members or {min(tunable, key=lambda each: each.loss): 1.0}).items():
            kind = learner_class(leader.algorithm)
            weights[kind] = weights.get(kind, 0) + weight
            if kind not in self._studies:
                self._studies[kind] = _Study(leader, learner_space(kind))
        return self._studies[max(weights, key=lambda k: weights[k] / self._studies[k].seconds)]
