"""Cross-validation of described estimators, in the process that calls it."""

import time
import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf, isfinite
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from algorank.errors import InvalidInput
from algorank.metafeatures.problem import Problem
from algorank.processes import OutOfTime
from algorank.records import Algorithm
from algorank.runner.description import parse_description
from algorank.runner.labels import LabelledClassifier
from algorank.runner.pipelines import build_pipeline
from algorank.runner.preparation import PreparedFolds
from algorank.runner.scoring import Scorer, make_problem_scorer
from algorank.runner.splits import Split, sample_split
from algorank.runner.trials import Fold

_HOPELESS = 1.25  # give up once the folds to come would take this many times the time left


@dataclass(eq=False)
class Validation:
    """How algorithms are tested on one problem: all on the same folds, by the same scorer."""

    problem: Problem
    splits: Sequence[Split]
    scoring: str  # the name of a scikit-learn scorer
    allow: Collection[str] = ()
    seed: int = 0

    @cached_property
    def _prepared(self) -> PreparedFolds:
        return PreparedFolds(self.problem.X)

    def pipeline(self, estimator: Mapping[str, Any]) -> Pipeline:
        return build_pipeline(
            estimator, self.problem, self.allow, metric=self.scoring, seed=self.seed
        )

    def configuration(self, algorithm: Algorithm) -> Mapping[str, Any]:
        if algorithm.estimator is None:
            raise InvalidInput("It has no estimator description.")
        self.pipeline(algorithm.estimator)
        return algorithm.estimator

    def cross_validate(
        self, estimator: Mapping[str, Any], sample_size: int | None = None, seconds: float = inf
    ) -> list[Fold]:
        """A sample is drawn from the first fold's training rows, and scored on its test rows alone.

        Raises `OutOfTime` as soon as the folds are bound to take over `seconds`.
        """
        limit = time.monotonic() + seconds
        pipeline, description = self.pipeline(estimator), parse_description(estimator)
        y = self.problem.y.to_numpy()
        splits, scorer = self.splits, make_problem_scorer(self.scoring, self.problem)
        if sample_size is not None:
            classes = y if self.problem.task == "classification" else None
            splits = [sample_split(splits[0], classes, sample_size, self.seed)]
        folds: list[Fold] = []
        for train, test in splits:
            check_pace(folds, len(splits), limit)
            split_id = sample_size, len(folds)
            prepared = self._prepared.get(description, pipeline, (train, test), split_id)
            with warnings.catch_warnings(action="ignore"):
                started = time.monotonic()
                model = clone(pipeline["model"]).fit(prepared.train.copy(), y[train])
                fitted = time.monotonic()
                score = _score(scorer, model, prepared.test.copy(), y[test])
            fit_seconds = prepared.seconds + fitted - started
            folds.append(Fold(score, fit_seconds, time.monotonic() - fitted))
        return folds

    def fit(self, estimator: Mapping[str, Any]) -> Pipeline:
        """The pipeline, fitted on all rows."""
        with warnings.catch_warnings(action="ignore"):
            return self.pipeline(estimator).fit(self.problem.X, self.problem.y.to_numpy())


def check_pace(done: Sequence[Fold], folds: int, deadline: float) -> None:
    """Raises `OutOfTime` if the remaining folds are bound to end after the deadline."""
    to_come = done[-1].seconds * (folds - len(done)) if done else 0
    if to_come > _HOPELESS * (deadline - time.monotonic()):
        raise OutOfTime


def _score(scorer: Scorer, model: Any, X: np.ndarray, y: np.ndarray) -> float:
    if isinstance(model, LabelledClassifier):  # scorers are fussy about labels too
        model, y = model.estimator_, model.encode(y)
    if not isfinite(score := scorer(model, X, y)):
        raise ValueError(f"a fold scored {score}")
    return float(score)
