"""What models predict, in one form that can be averaged, and the scores of such predictions.

A regressor gives a number for each row, and a classifier a probability for each of the problem's
classes. Classes are the codes 0, 1, ... of their labels in sorted order.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import average_precision_score, roc_auc_score

from algorank.metafeatures.skill import positive_class
from algorank.runner.scoring import make_class_scorer

LEAST_CHANCE = 1e-15  # in a log loss
_ONE_AGAINST_REST = {"roc_auc": roc_auc_score, "average_precision": average_precision_score}


def predict(model: Any, X: np.ndarray, class_count: int) -> np.ndarray:
    """Of a model that was fitted on codes, perhaps not on all. A regressor has no classes."""
    if not class_count:
        return np.asarray(model.predict(X), dtype=np.float64).reshape(len(X))
    chances = np.zeros((len(X), class_count))
    if hasattr(model, "predict_proba"):
        chances[:, model.classes_] = model.predict_proba(X)
    elif hasattr(model, "decision_function"):
        margins = model.decision_function(X)
        both = np.column_stack([np.zeros(len(X)), margins]) if margins.ndim == 1 else margins
        chances[:, model.classes_] = softmax(both, axis=1)
    else:
        chances[np.arange(len(X)), model.predict(X)] = 1
    return chances


@dataclass(frozen=True, eq=False)
class Scoring:
    """A scikit-learn scorer, for predictions that are made already. Higher is better.

    With over two classes, `f1`, `roc_auc` and `average_precision` are means over the classes.
    """

    name: str
    classes: np.ndarray  # the labels; none for regression

    @cached_property
    def _scorer(self) -> Any:
        name = "f1_macro" if self.name == "f1" and len(self.classes) > 2 else self.name
        return make_class_scorer(name, self.classes if len(self.classes) else None, as_codes=True)

    @property
    def positive(self) -> int:
        """Of two classes, the code of the one that `f1` is about."""
        return list(self.classes).index(positive_class(self.classes))

    def __call__(
        self,
        y: np.ndarray,
        predicted: np.ndarray,
        weights: np.ndarray | None = None,
        decided: np.ndarray | None = None,
    ) -> float:
        """The `decided` classes are by default the likeliest. NaN if these rows give no score."""
        if self.name == "neg_log_loss":
            chances = predicted[np.arange(len(y)), y].astype(np.float64).clip(LEAST_CHANCE)
            return float(np.average(np.log(chances), weights=weights))
        with config_context(skip_parameter_validation=True, enable_metadata_routing=False):
            if self.name in _ONE_AGAINST_REST:
                return self._one_against_rest(y, predicted, weights)
            model = _Classified(predicted, decided) if len(self.classes) else _Regressed(predicted)
            is_weighted = weights is not None and np.ptp(weights) > 0  # some scorers take none
            weighted = {"sample_weight": weights} if is_weighted else {}
            return float(self._scorer(model, predicted, y, **weighted))

    def of_part(self, y: np.ndarray, *rest: Any) -> float:
        """NaN also where the scorer refuses these few rows, as some do if a class is absent."""
        try:
            return self(y, *rest)
        except ValueError:
            return np.nan

    def _one_against_rest(self, y: np.ndarray, predicted: np.ndarray, weights: Any) -> float:
        if len(present := np.unique(y)) < 2:
            return np.nan
        measure = _ONE_AGAINST_REST[self.name]
        codes = [self.positive] if len(self.classes) == 2 else present
        return float(
            np.mean([measure(y == c, predicted[:, c], sample_weight=weights) for c in codes])
        )


class _Regressed(RegressorMixin, BaseEstimator):
    def __init__(self, predicted: np.ndarray) -> None:
        self.predicted = predicted

    def predict(self, _: object) -> np.ndarray:
        return self.predicted


class _Classified(ClassifierMixin, BaseEstimator):
    def __init__(self, chances: np.ndarray, decided: np.ndarray | None) -> None:
        self.chances, self.decided = chances, decided
        self.classes_ = np.arange(chances.shape[1])

    def predict(self, _: object) -> np.ndarray:
        return self.chances.argmax(axis=1) if self.decided is None else self.decided

    def predict_proba(self, _: object) -> np.ndarray:
        return self.chances
