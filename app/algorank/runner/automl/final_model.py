"""The model that is saved, from the members' fold models and their fits on all rows."""

import pickle
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from algorank.records import Algorithm
from algorank.runner.automl.estimate import constant_guess, factors_for
from algorank.runner.automl.leaderboard import Candidate, Leaderboard
from algorank.runner.automl.race import Race
from algorank.runner.description import parse_description
from algorank.runner.ensembles.models import fitted_ensemble
from algorank.tabular.pipeline import TablePipeline

_ROUNDS_EXPONENT = 0.5  # more rows bear more rounds
_FOLDS_PER_REFIT = 2  # the fit on all rows counts as this many fold models, or as all of them


def for_all_rows(member: Candidate, growth: float) -> Algorithm:
    """With the rounds or trees that its test settled on, for `growth` times the rows."""
    settled, estimator = dict(member.folds[0].settled), dict(member.algorithm.estimator or {})
    if "rounds" in settled:
        settled["rounds"] = round(settled["rounds"] * growth**_ROUNDS_EXPONENT)
    estimator["params"] = {**estimator.get("params", {}), **settled}
    return replace(member.algorithm, estimator=estimator)


class FinalModel:
    """`saved` is for users. `held_out` is an ensemble that never saw the first fold."""

    def __init__(self, race: Race, board: Leaderboard, refitted: Mapping[Candidate, Any]) -> None:
        self._race, self._preparations = race, dict[object, Any]()
        self._bags = board.bags
        models, weights, first = [], [], []
        for member, weight in board.members.items():
            folds = [
                self._open(member, n, fold.model)
                for n, fold in enumerate(member.folds)
                if fold.model
            ]
            first.append(folds[0])
            for model, share in self._parts(member, folds, refitted.get(member)):
                models.append(model)
                weights.append(weight * share)
        if board.members:
            predicted = np.asarray(sum(w * member.predicted for member, w in board.members.items()))
        else:
            models, weights = [self._constant()], [1.0]
            predicted = np.array([constant_guess(race, race.test_rows)] * len(race.test_rows))
        self.factors = factors = factors_for(race, predicted)
        self.held_out = fitted_ensemble(first, list(board.members.values()), race.classes, factors)
        ensemble = fitted_ensemble(models, weights, race.classes, factors)
        self.saved = TablePipeline(
            [("read", FrozenEstimator(race.problem.schema)), ("model", ensemble)]
        )

    def _parts(
        self, member: Candidate, folds: list[Pipeline], refit: Any
    ) -> list[tuple[Pipeline, float]]:
        """Boosters and networks gain from a mean over several fits. Others only from more rows."""
        folds = folds if self._bags else folds[:1]
        if refit is None:
            return [(model, 1 / len(folds)) for model in folds]
        refit = self._sharing(member, "all rows", refit)
        if not (self._bags and "rounds" in member.folds[0].settled) or member.result.sample_size:
            return [(refit, 1.0)]
        total = len(folds) + max(len(folds), _FOLDS_PER_REFIT)
        return [(refit, 1 - len(folds) / total), *((model, 1 / total) for model in folds)]

    def _open(self, member: Candidate, fold: int, saved: bytes) -> Pipeline:
        return self._sharing(member, (member.result.sample_size, fold), pickle.loads(saved))

    def _sharing(self, member: Candidate, rows: object, model: Pipeline) -> Pipeline:
        """Models that prepare the same rows alike get one object, which then runs once."""
        description = parse_description(member.algorithm.estimator or {})
        shared = self._preparations.setdefault(
            (description.encode, description.scale, rows), model[0]
        )
        return Pipeline([("prepare", shared), ("model", model[-1])])

    def _constant(self) -> Pipeline:
        race = self._race
        is_median = race.loss.kind == "absolute"
        guess = (
            DummyClassifier()
            if len(race.classes)
            else DummyRegressor(strategy="median" if is_median else "mean")
        )
        model = Pipeline([("prepare", ColumnTransformer([])), ("model", guess)])
        return model.fit(race.problem.X, race.y, model__sample_weight=race.problem.weights)
