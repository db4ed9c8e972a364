"""Trials that are points of the objective's own space."""

import warnings
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial

from algorank.core.configuration import plain
from algorank.core.spaces.model import point_name
from algorank.core.spaces.space import parse_space
from algorank.errors import InvalidInput
from algorank.formats.studies import PastTrial
from algorank.integrations.optuna_sampler.notes import Claim, enqueued, trial_note
from algorank.integrations.optuna_sampler.objective_space import ObjectiveSpace
from algorank.integrations.optuna_sampler.reports import Report
from algorank.integrations.optuna_sampler.values import NO_VALUE, nearest
from algorank.interface.bodies import Body
from algorank.interface.recommender import Recommender

_LEADERS = 20


class PointsOfSpace:
    def __init__(self, recommender: Recommender, expected: Mapping[str, Any] | None) -> None:
        self._recommender = recommender
        self._expected = parse_space(expected) if expected else None
        self._space = ObjectiveSpace(self._expected)

    def learn(self, trial: FrozenTrial, ended: PastTrial) -> None:
        self._space.learn(trial, ended)

    def within(self, study: Study, fixed: Mapping[str, Any]) -> Body | None:
        """The fields of an ask for a trial with these enqueued values. None without a space."""
        partly_fixed = getattr(study.sampler, "_fixed_params", {})  # by PartialFixedSampler
        try:
            space = self._space.given({**partly_fixed, **fixed})
        except InvalidInput as error:
            warnings.warn(f"{error} So the fallback draws the trials.", stacklevel=2)
            return None
        return {"space": space.model_dump(mode="json")} if space else None

    def value(self, claim: Claim, name: str, distribution: BaseDistribution) -> Any:
        """Until the objective has shown its space, a proposal may be of another branch."""
        is_expected = self._expected and name in self._expected.root
        value = nearest(distribution, claim["parameters"].get(name, NO_VALUE))
        if value is not NO_VALUE or not is_expected or self._space.has_asked(name):
            return value
        values = (nearest(distribution, point.get(name, NO_VALUE)) for point in self._leaders)
        return next((value for value in values if value is not NO_VALUE), NO_VALUE)

    def reports(self, trial: FrozenTrial, result: dict[str, Any]) -> list[Report]:
        """What ran. A proposal that the objective changed would be made again, so it is skipped."""
        note, parameters = trial_note(trial), plain(trial.params)
        if note.get("interrupted") or not parameters:
            return []
        ran = Report(point_name(parameters), {"parameters": parameters, **result})
        claim = note.get("claim")
        if not claim or claim["algorithm"] == ran.algorithm or enqueued(trial):
            return [ran]
        skip = {"parameters": claim["parameters"], "status": "skipped"}
        return [Report(claim["algorithm"], skip), ran]

    @cached_property
    def _leaders(self) -> list[dict[str, Any]]:
        assert self._expected
        ranking = self._recommender.rank(space=self._expected.model_dump(mode="json"), top=_LEADERS)
        return [entry.parameters for entry in ranking.ranking]
