"""Nominal columns as numbers, from their categories and without a pass over their texts."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

_FOLDS = 5
_PRIOR_ROWS = 10  # a level counts as having this many more rows, of the overall mean
_MOST_CLASSES = 4  # the commonest get a column each


class LevelCodes(TransformerMixin, BaseEstimator):
    """0, 1, ... for the levels that the fit saw, in their order, and NaN for any other."""

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.levels_ = [_seen_levels(_categorical(X[name])) for name in X]
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        codes = np.empty(X.shape, np.float32)
        for position, (name, levels) in enumerate(zip(X, self.levels_, strict=True)):
            column = _categorical(X[name])
            known = np.append(levels.get_indexer(column.categories), -1)
            codes[:, position] = np.where(known < 0, np.nan, known)[column.codes]
        return codes


class TargetMeans(TransformerMixin, BaseEstimator):
    """Each level's mean target, standardised. A training row gets that of the other folds.

    scikit-learn's `TargetEncoder` makes a column for every class, and refuses labels such as 2.5.
    """

    def __init__(self, classifies: bool, random_state: int | None = None) -> None:
        self.classifies, self.random_state = classifies, random_state

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: pd.DataFrame, y: Any = None, **_: Any) -> np.ndarray:
        self.codes_, targets = LevelCodes().fit(X), self._targets(np.asarray(y))
        fold = np.random.default_rng(self.random_state).permutation(len(X)) % _FOLDS
        self.means_, columns = [], []
        for codes, levels in zip(self._codes(X).T, self.codes_.levels_, strict=True):
            cells, size = codes * _FOLDS + fold, (len(levels) + 1) * _FOLDS
            counts, *sums = (np.bincount(cells, each, size) for each in (None, *targets.T))
            own = np.column_stack([counts, *sums]).reshape(len(levels) + 1, _FOLDS, -1)
            total = own.sum(axis=1, keepdims=True)
            self.means_.append(_shrunk_means(total)[:, 0])
            columns.append(_shrunk_means(total - own)[codes, fold])
        return np.hstack(columns)

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        columns = zip(self.means_, self._codes(X).T, strict=True)
        return np.hstack([means[codes] for means, codes in columns])

    def _codes(self, X: pd.DataFrame) -> np.ndarray:
        """0 stands for a missing or a new level."""
        return np.nan_to_num(self.codes_.transform(X) + 1).astype(np.intp)

    def _targets(self, y: np.ndarray) -> np.ndarray:
        targets = y[:, None]
        if self.classifies:
            codes, classes = pd.factorize(y, sort=True)
            commonest = np.argsort(-np.bincount(codes), kind="stable")
            targets = codes[:, None] == commonest[: 1 if len(classes) == 2 else _MOST_CLASSES]
        spread = targets.std(axis=0)
        return (targets - targets.mean(axis=0)) / np.where(spread > 0, spread, 1)


def _shrunk_means(counts_and_sums: np.ndarray) -> np.ndarray:
    return counts_and_sums[..., 1:] / (counts_and_sums[..., :1] + _PRIOR_ROWS)


def _categorical(column: pd.Series) -> pd.Categorical:
    return column.astype("category").array


def _seen_levels(column: pd.Categorical) -> pd.Index:
    return column.categories[
        np.bincount(column.codes + 1, minlength=len(column.categories) + 1)[1:] > 0
    ]
