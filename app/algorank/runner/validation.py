"""Cross-validation of described estimators, in the process that calls it."""

import time
import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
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
from algorank.runner.scoring import Scorer, make_metric_scorer
from algorank.runner.splits import Split, sample_rows
from algorank.runner.trials import Fold

_CACHE_BYTES = 256 << 20
_HOPELESS = 1.25  # give up once the folds to come would take this many times the time left


@dataclass(frozen=True, eq=False)
class _PreparedFold:
    train: np.ndarray
    test: np.ndarray
    seconds: float


@dataclass(eq=False)
class Validation:
    """How algorithms are tested on one problem: all on the same folds, by the same scorer."""

    problem: Problem
    splits: Sequence[Split]
    scoring: str | Scorer  # higher is better; a callable must be picklable
    allow: Collection[str] = ()
    seed: int = 0
    # Most algorithms share their preparation, which on small tables costs more than their fit.
    _prepared: dict[tuple[Any, ...], _PreparedFold] = field(default_factory=dict, init=False)

    def pipeline(self, estimator: Mapping[str, Any]) -> Pipeline:
        metric = self.scoring if isinstance(self.scoring, str) else None
        return build_pipeline(estimator, self.problem, self.allow, metric=metric, seed=self.seed)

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
        splits = self.splits if sample_size is None else [self._sample(sample_size)]
        folds: list[Fold] = []
        for train, test in splits:
            to_come = folds[-1].seconds * (len(splits) - len(folds)) if folds else 0
            if to_come > _HOPELESS * (limit - time.monotonic()):
                raise OutOfTime
            key = (description.encode, description.scale, sample_size, len(folds))
            with warnings.catch_warnings(action="ignore"):
                prepared = self._prepare(key, pipeline["prepare"], train, test)
                started = time.monotonic()
                model = clone(pipeline["model"]).fit(prepared.train.copy(), y[train])
                fitted = time.monotonic()
                score = self._score(model, prepared.test.copy(), y[test])
            fit_seconds = prepared.seconds + fitted - started
            folds.append(Fold(score, fit_seconds, time.monotonic() - fitted))
        return folds

    def fit(self, estimator: Mapping[str, Any]) -> Pipeline:
        """The pipeline, fitted on all rows."""
        with warnings.catch_warnings(action="ignore"):
            return self.pipeline(estimator).fit(self.problem.X, self.problem.y.to_numpy())

    def _sample(self, size: int) -> Split:
        train, test = self.splits[0]
        stratify = self.problem.task == "classification"
        return sample_rows(train, self.problem.y.to_numpy(), stratify, size, self.seed), test

    def _prepare(
        self, key: tuple[Any, ...], preparation: Any, train: np.ndarray, test: np.ndarray
    ) -> _PreparedFold:
        if key in self._prepared:
            return self._prepared[key]
        started, X, preparation = time.monotonic(), self.problem.X, clone(preparation)
        rows = preparation.fit_transform(X.iloc[train]), preparation.transform(X.iloc[test])
        prepared = _PreparedFold(rows[0], rows[1], time.monotonic() - started)
        wanted = [prepared, *self._prepared.values()]
        if sum(fold.train.nbytes + fold.test.nbytes for fold in wanted) <= _CACHE_BYTES:
            self._prepared[key] = prepared
        return prepared

    def _score(self, model: Any, X: np.ndarray, y: np.ndarray) -> float:
        if callable(self.scoring):
            score = self.scoring(model, X, y)
        elif isinstance(model, LabelledClassifier):  # named scorers are fussy about labels too
            score = make_metric_scorer(self.scoring)(model.estimator_, X, model.encode(y))
        else:
            score = make_metric_scorer(self.scoring)(model, X, y)
        if not isfinite(score):
            raise ValueError(f"a fold scored {score}")
        return float(score)
