"""The pipeline that users save."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import is_classifier
from sklearn.metrics import r2_score
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_consistent_length

from algorank.errors import InvalidInput
from algorank.tabular.cells import Cells
from algorank.tabular.labels import Labels
from algorank.tabular.notation import Notation
from algorank.tabular.reading import read_column


class TablePipeline(Pipeline):
    """A pipeline whose first step is a `Schema`, and which reads targets as it reads rows."""

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Takes `step__parameter` with metadata routing too, since its steps request nothing."""
        addressed = any("__" in name for name in params)
        with config_context(enable_metadata_routing=False if addressed else None):
            return super().fit(X, y, **params)

    def read_target(self, y: Any) -> np.ndarray:
        """`y` spelt as the predictions are: 4 becomes "04" again, and "1.795,50 €" a number.

        A missing target is None among labels, and NaN among numbers.
        """
        column, notation = self[0].target_, Notation.of(y)
        cells = Cells.of(y if isinstance(y, pd.Series) else pd.DataFrame(y).iloc[:, 0])
        values, _ = read_column(column, cells, notation)
        if not isinstance(values, Labels):
            return values
        # The classes may be truth values, or whatever else the pipeline was fitted on.
        known, _ = read_column(column, Cells.of(pd.Series(self.classes_)), Notation("typed"))
        assert isinstance(known, Labels)
        classes = dict(zip(known.texts(), self.classes_.tolist(), strict=True))
        spelt = [classes.get(level, level) for level in values.levels]
        labels = np.array([*spelt, None], dtype=object)[values.codes]
        is_complete = set(values.codes.tolist()) <= set(known.codes.tolist())
        return labels.astype(self.classes_.dtype) if is_complete else labels

    def score(self, X: Any, y: Any = None, sample_weight: Any = None, **params: Any) -> float:
        """Accuracy or R², over the rows that have a target."""
        if getattr(self[0], "target_", None) is None:
            return super().score(X, y, sample_weight=sample_weight, **params)
        truth, predicted = self.read_target(y), self.predict(X, **params)
        check_consistent_length(truth, predicted, sample_weight)
        if not (known := pd.notna(truth)).any():
            raise InvalidInput("No row has a target to score against.")
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        if is_classifier(self):
            return float(np.average(truth[known] == predicted[known], weights=weights))
        return float(r2_score(truth[known], predicted[known], sample_weight=weights))
