"""Keeps folds whose columns are prepared already, since most algorithms prepare them alike.

On small tables, that costs more than their fit.
"""

import time
import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from algorank.runner.description import Description
from algorank.runner.splits import Split

_CACHE_BYTES = 256 << 20


@dataclass(frozen=True, eq=False)
class PreparedFold:
    train: np.ndarray
    test: np.ndarray
    seconds: float
    preparation: Any  # the fitted transformer


class PreparedFolds:
    """Of one problem's `X` and `y`."""

    def __init__(self, X: pd.DataFrame, y: Any) -> None:
        self._X, self._y = X, np.asarray(y)
        self._kept: dict[Hashable, PreparedFold] = {}

    def get(
        self, description: Description, pipeline: Pipeline, split: Split, split_id: Hashable
    ) -> PreparedFold:
        """Its arrays are shared, so copy what an estimator might change."""
        key = description.encode, description.scale, split_id
        if key in self._kept:
            return self._kept[key]
        started, preparation = time.monotonic(), clone(pipeline["prepare"])
        with warnings.catch_warnings(action="ignore"):
            train = np.asarray(preparation.fit_transform(self._X.iloc[split[0]], self._y[split[0]]))
            test = np.asarray(preparation.transform(self._X.iloc[split[1]]))
        prepared = PreparedFold(train, test, time.monotonic() - started, preparation)
        wanted = [prepared, *self._kept.values()]
        if sum(fold.train.nbytes + fold.test.nbytes for fold in wanted) <= _CACHE_BYTES:
            self._kept[key] = prepared
        return prepared
