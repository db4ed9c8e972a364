"""Cross-validation of described estimators, in the process that calls it."""

import time
import warnings
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf, isfinite
from statistics import geometric_mean
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from algorank.core.goal import sign_of
from algorank.core.metrics import usual_direction
from algorank.errors import InvalidInput
from algorank.metafeatures.problem import Problem
from algorank.processes import OutOfTime
from algorank.records import Algorithm
from algorank.runner.description import parse_description
from algorank.runner.ensembles.losses import Loss
from algorank.runner.learners.base import IterativeLearner, Learner
from algorank.runner.pipelines import build_pipeline, weight_parameter
from algorank.runner.predictions import Scoring, predict
from algorank.runner.preparation import PreparedFold, PreparedFolds
from algorank.runner.scoring import scorer_name
from algorank.runner.splits import Split, sample_split
from algorank.runner.trials import Fold

_HOPELESS = 1.25  # give up once the folds to come would take this many times the time left
_STOPPING_ROWS, _MOST_STOPPING_FOLDS = 300, 3


@dataclass(frozen=True)
class PredictedFold(Fold):
    predicted: np.ndarray = field(kw_only=True, repr=False)  # for the fold's test rows


@dataclass(eq=False)
class Validation:
    """How algorithms are tested on one problem: all on the same folds, by the same scorer.

    A learner that stops early finds its number of rounds on the first fold, or on up to three small
    ones, and keeps it for the rest. Stopping each fold on its own test rows would flatter it.
    """

    problem: Problem
    splits: Sequence[Split]
    scoring: str  # the name of a scikit-learn scorer
    allow: Collection[str] = ()
    seed: int = 0
    metrics: Sequence[str] = ()  # further ones, to measure on all rows

    def __post_init__(self) -> None:
        self.y, self.classes = self.problem.y.to_numpy(), np.array([])
        if self.problem.task == "classification":
            self.y, self.classes = pd.factorize(self.y, sort=True)
        self.score = Scoring(self.scoring, self.classes)

    @cached_property
    def _prepared(self) -> PreparedFolds:
        return PreparedFolds(self.problem.X, self.y)

    @cached_property
    def test_rows(self) -> np.ndarray:
        """Of all folds in turn, which is the order of out-of-fold predictions."""
        return np.concatenate([test for _, test in self.splits])

    @cached_property
    def loss(self) -> Loss:
        rows = self.test_rows
        return Loss.of(self.scoring, self.y[rows], self.weights(rows), len(self.classes) > 0)

    def weights(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.problem.weights is None else self.problem.weights[rows]

    def pipeline(self, estimator: Mapping[str, Any]) -> Pipeline:
        return build_pipeline(
            estimator, self.problem, self.allow, metric=self.scoring, seed=self.seed
        )

    def configuration(self, algorithm: Algorithm) -> Mapping[str, Any]:
        if algorithm.estimator is None:
            raise InvalidInput("It has no estimator description.")
        model = self.pipeline(algorithm.estimator)["model"]
        if self.problem.weights is not None:
            weight_parameter(model)
        return algorithm.estimator

    def fold_count(self, sample_size: int | None) -> int:
        return len(self.splits) if sample_size is None else 1

    def splits_for(self, sample_size: int | None) -> Sequence[Split]:
        """A sample is drawn from the first fold's training rows, and scored on its test rows."""
        if sample_size is None:
            return self.splits
        labels = self.y if len(self.classes) else None
        return [sample_split(self.splits[0], labels, sample_size, self.seed)]

    def cross_validate(
        self, estimator: Mapping[str, Any], sample_size: int | None = None, seconds: float = inf
    ) -> Sequence[Fold]:
        """Raises `OutOfTime` as soon as the folds are bound to take over `seconds`."""
        limit, count = time.monotonic() + seconds, self.fold_count(sample_size)
        folds: list[Fold] = []
        for fold, _ in self.folds(estimator, sample_size):
            folds.append(fold)
            check_pace(folds, count, limit)
        return folds

    def folds(
        self, estimator: Mapping[str, Any], sample_size: int | None, fit_seconds: float = inf
    ) -> Iterator[tuple[PredictedFold, Pipeline]]:
        """Each fold with its model. A `Learner` keeps what it has after `fit_seconds`."""
        pipeline, splits = self.pipeline(estimator), self.splits_for(sample_size)
        description, model = parse_description(estimator), pipeline["model"]

        def prepare(number: int) -> PreparedFold:
            split_id: Hashable = sample_size, number
            return self._prepared.get(description, pipeline, splits[number], split_id)

        def run(number: int) -> tuple[Any, PreparedFold, float]:
            prepared, (train, test) = prepare(number), splits[number]
            started, params = time.monotonic(), {}
            if _stops_early(model):
                params["validation"] = prepared.test, self.y[test], self.weights(test)
            deadline = started + fit_seconds - prepared.seconds
            fitted = self._fit_model(model, prepared.train, train, deadline, **params)
            return fitted, prepared, prepared.seconds + time.monotonic() - started

        first, stopping_seconds = None, 0.0
        if _stops_early(model):
            stopped = [run(number) for number in range(_stopping_folds(splits))]
            model.set_params(rounds=round(geometric_mean(fit[0].rounds_ for fit in stopped)))
            if len(stopped) == 1:
                (first,) = stopped
            else:
                stopping_seconds = sum(seconds for _, _, seconds in stopped) / len(splits)
        for number, (_, test) in enumerate(splits):
            fitted, prepared, seconds = first if first and not number else run(number)
            fold = self._scored(fitted, prepared, test, seconds + stopping_seconds, not sample_size)
            yield fold, Pipeline([("prepare", prepared.preparation), ("model", fitted)])

    def fit(self, estimator: Mapping[str, Any]) -> Pipeline:
        """As a fold's model, but fitted on all rows."""
        _, (_, preparation), (_, model) = self.pipeline(estimator).steps
        with warnings.catch_warnings(action="ignore"):
            X = np.asarray(preparation.fit_transform(self.problem.X, self.y))
        fitted = self._fit_model(model, X, np.arange(len(X)), inf)
        return Pipeline([("prepare", preparation), ("model", fitted)])

    def _fit_model(
        self, model: Any, X: np.ndarray, rows: np.ndarray, deadline: float, **params: Any
    ) -> Any:
        """A copy of the model, fitted on these rows, which `X` holds prepared."""
        if isinstance(model, Learner):
            params["deadline"] = deadline
        else:
            X = X.copy()
        if (weights := self.weights(rows)) is not None:
            params[weight_parameter(model)] = weights
        with warnings.catch_warnings(action="ignore"):
            return clone(model).fit(X, self.y[rows], **params)

    def _scored(
        self, model: Any, prepared: PreparedFold, test: np.ndarray, seconds: float, in_full: bool
    ) -> PredictedFold:
        with warnings.catch_warnings(action="ignore"):
            started = time.monotonic()
            predicted = predict(model, prepared.test.copy(), len(self.classes))
            predict_seconds = time.monotonic() - started
            if not np.isfinite(predicted).all():
                raise ValueError("a prediction is no number")
            outcome = self.y[test], predicted, self.weights(test)
            if not isfinite(score := self.score(*outcome)):
                raise ValueError(f"a fold scored {score}")
            metrics = {name: self._measure(name, outcome) for name in self.metrics if in_full}
        known = {name: value for name, value in metrics.items() if isfinite(value)}
        return PredictedFold(score, seconds, predict_seconds, known, predicted=predicted)

    def _measure(self, metric: str, outcome: tuple[Any, ...]) -> float:
        direction = usual_direction(metric) or "maximize"
        return sign_of(direction) * Scoring(scorer_name(metric, direction), self.classes)(*outcome)


def out_of_fold(folds: Sequence[PredictedFold]) -> np.ndarray:
    """Their predictions, for as many of `Validation.test_rows` as they cover."""
    return np.concatenate([fold.predicted for fold in folds])


def check_pace(done: Sequence[Fold], folds: int, deadline: float) -> None:
    """Raises `OutOfTime` if the remaining folds are bound to end after the deadline."""
    to_come = done[-1].seconds * (folds - len(done)) if done else 0
    if to_come and to_come > _HOPELESS * (deadline - time.monotonic()):
        raise OutOfTime


def _stops_early(model: Any) -> bool:
    return isinstance(model, IterativeLearner) and model.rounds is None


def _stopping_folds(splits: Sequence[Split]) -> int:
    rows = np.cumsum([len(test) for _, test in splits[:_MOST_STOPPING_FOLDS]])
    return min(int((rows < _STOPPING_ROWS).sum()) + 1, len(rows))
