"""Lets any classifier learn any labels. Saved pipelines refer to this class by its path."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils.metaestimators import available_if


class LabelledClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Fits `estimator` on the codes 0, 1, ... and predicts the labels behind them.

    scikit-learn refuses labels such as 2.5, and some other libraries take nothing but codes.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any, **params: Any) -> Self:
        codes, self.classes_ = pd.factorize(np.asarray(y), sort=True)
        self.estimator_ = clone(self.estimator).fit(X, codes, **params)
        return self

    def encode(self, y: Any) -> np.ndarray:
        """The codes of these labels, with -1 for a label that the fit did not see."""
        return pd.Index(self.classes_).get_indexer(y)

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.estimator_.predict(X)]

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        return self.estimator_.predict_proba(X)

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        return self.estimator_.decision_function(X)
