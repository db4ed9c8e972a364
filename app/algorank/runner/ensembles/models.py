"""The last step of the pipeline that `search` saves. Saved files refer to it by its path."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.pipeline import Pipeline

from algorank.runner.ensembles.decisions import decide
from algorank.runner.pipelines import weight_parameter
from algorank.runner.predictions import predict


class _Ensemble(BaseEstimator):
    """A weighted mean of pipelines, each with the steps `prepare` and `model`."""

    models: Sequence[Pipeline]
    weights: Sequence[float]

    def _fit(self, X: pd.DataFrame, y: np.ndarray, weights: Any) -> None:
        self.models_ = [
            clone(model).fit(
                X, y, **({} if weights is None else {weight_parameter(model): weights})
            )
            for model in self.models
        ]

    def _mean(self, X: pd.DataFrame, class_count: int) -> np.ndarray:
        members = list(zip(self.weights, self.models_, strict=True))
        total = np.zeros((len(X), class_count) if class_count else len(X))
        for preparation in {id(model[0]): model[0] for model in self.models_}.values():
            prepared = np.asarray(preparation.transform(X))
            for weight, model in members:
                if model[0] is preparation:
                    total += weight * predict(model[-1], prepared.copy(), class_count)
        return total


class EnsembleRegressor(RegressorMixin, _Ensemble):
    def __init__(self, models: Sequence[Pipeline], weights: Sequence[float]) -> None:
        self.models, self.weights = models, weights

    def fit(self, X: pd.DataFrame, y: Any, sample_weight: Any = None) -> Self:
        self._fit(X, np.asarray(y), sample_weight)
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self._mean(X, 0)


class EnsembleClassifier(ClassifierMixin, _Ensemble):
    """Answers the class whose probability, times its entry in `factors`, is largest."""

    def __init__(
        self, models: Sequence[Pipeline], weights: Sequence[float], factors: dict[Any, float]
    ) -> None:
        self.models, self.weights, self.factors = models, weights, factors

    def fit(self, X: pd.DataFrame, y: Any, sample_weight: Any = None) -> Self:
        codes, self.classes_ = pd.factorize(np.asarray(y), sort=True)
        self._fit(X, codes, sample_weight)
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return self._mean(X, len(self.classes_))

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        usual = max(self.factors.values())
        factors = np.array([self.factors.get(label, usual) for label in self.classes_.tolist()])
        return self.classes_[decide(self.predict_proba(X), factors)]


def fitted_ensemble(
    models: Sequence[Pipeline], weights: Sequence[float], classes: np.ndarray, factors: np.ndarray
) -> EnsembleClassifier | EnsembleRegressor:
    """Of models that are fitted already, on the codes of the `classes` if there are any."""
    if len(classes):
        ensemble: Any = EnsembleClassifier(
            models, weights, dict(zip(classes.tolist(), factors.tolist(), strict=True))
        )
        ensemble.classes_ = classes
    else:
        ensemble = EnsembleRegressor(models, weights)
    ensemble.models_ = models
    return ensemble
