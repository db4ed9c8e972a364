"""A session in a search space, on a simulated clock, and how good it was."""

from collections.abc import Callable
from math import nan

import numpy as np

from algorank.core.arrays import Floats
from algorank.core.evaluation.measures import MEAN_LOSS_TESTS
from algorank.core.evaluation.past_study import PastStudy
from algorank.core.evaluation.replay import play
from algorank.core.evaluation.report import BacktestSettings
from algorank.core.goal import sign_of
from algorank.core.sessions.budget import Budget
from algorank.core.sessions.engine import Engine
from algorank.core.sessions.events import Tell
from algorank.core.sessions.space_policy import SpacePolicy, SpaceView
from algorank.core.sessions.state import SessionState, Trial
from algorank.core.spaces.cube import Parameters
from algorank.core.spaces.model import Observation, SpaceModel, SpaceSearch

REGRET_AT = (1, 5, 10, 20, 50)  # trials
NEVER = 2  # times its length: the trials that a search is charged if it never matches a study

Objective = Callable[[Parameters], Observation]


def replay_study(
    model: SpaceModel, study: PastStudy, objective: Objective, settings: BacktestSettings, seed: int
) -> Floats:
    """The scores in order of arrival, with higher as better, and NaN for a trial without one.

    It has as many trials as the study had, and ends early at the study's best, which no loss is
    measured beyond.
    """
    sign, best = sign_of(study.goal.direction), np.nanmax(study.scores)
    typical = float(np.median(study.seconds)) if len(study.seconds) else 1.0

    def run(trial: Trial) -> tuple[Tell, float]:
        found = objective(trial.algorithm.parameters)
        told = Tell(trial.algorithm.name, found.score, found.runtime, found.status)
        return told, found.runtime or typical

    view = SpaceView(
        study.cube.space, SpaceSearch(seed=seed, group=study.dataset.group, time=study.dataset.time)
    )
    engine, state = Engine(SpacePolicy(model.propose, view), Budget()), SessionState(sign)
    scores: list[float] = []
    for _, told, _ in play(engine, state, run, trials_of(study, settings), settings.workers):
        scores.append(nan if told.score is None else sign * told.score)
        if scores[-1] >= best:
            break
    return np.array(scores)


def trials_of(study: PastStudy, settings: BacktestSettings) -> int:
    return min(len(study.runs), settings.max_tests)


class StudyTrace:
    """What one search, or the study itself, had reached after each trial."""

    def __init__(self, study: PastStudy, scores: Floats, settings: BacktestSettings) -> None:
        self._study, self._settings = study, settings
        self._losses = study.losses(scores if len(scores) else np.array([nan]))

    def losses(self, trials: int) -> Floats:
        """After 1, 2... `trials` trials. A search that has ended keeps what it had."""
        return self._losses[np.minimum(np.arange(trials), len(self._losses) - 1)]

    def regrets(self, trials: int) -> Floats:
        return 100 * np.minimum(self.losses(trials) / self._study.scale, 1)

    def measures(self) -> dict[str, float]:
        study, tolerance = self._study, self._settings.tolerance
        if tolerance is None:
            tolerance = study.usual_tolerance
        regrets = self.regrets(trials_of(study, self._settings))
        matches = 1 + np.flatnonzero(self._losses <= tolerance * (1 + 1e-9))
        return {
            "mean_regret": regrets.mean(),
            **{f"regret_{at}": regrets[at - 1] for at in REGRET_AT if at <= len(regrets)},
            "trials_to_match": matches[0] if len(matches) else NEVER * len(study.runs),
            "matched": float(len(matches) > 0),
            "mean_loss": self.losses(MEAN_LOSS_TESTS).mean(),
            "final_loss": self.losses(len(regrets))[-1],
        }
