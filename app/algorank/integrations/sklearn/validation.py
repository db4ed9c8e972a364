"""Cross-validation of the user's own estimator, with an algorithm's parameters set on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import cross_validate

from algorank.errors import InvalidInput
from algorank.records import Algorithm
from algorank.runner.estimators import check_settable
from algorank.runner.scoring import Scorer
from algorank.runner.splits import Split
from algorank.runner.trials import Configuration, Fold


@dataclass(frozen=True, eq=False)
class EstimatorValidation:
    """An `Objective` that tests on all rows, and is never interrupted."""

    estimator: Any
    X: Any
    y: Any
    splits: Sequence[Split]
    scorer: Scorer

    def configuration(self, algorithm: Algorithm) -> Configuration:
        for name in algorithm.parameters:
            check_settable(name)  # the history chose them
        return algorithm.parameters

    def cross_validate(
        self, parameters: Configuration, sample_size: int | None, seconds: float
    ) -> list[Fold]:
        estimator = clone(self.estimator).set_params(**parameters)
        found = cross_validate(
            estimator, self.X, self.y, cv=self.splits, scoring=self.scorer, error_score="raise"
        )
        if not np.isfinite(found["test_score"]).all():
            raise InvalidInput(f"The folds scored {found['test_score']}. Choose another `scoring`.")
        figures = np.column_stack([found["test_score"], found["fit_time"], found["score_time"]])
        return [Fold(*fold) for fold in figures.tolist()]

    def fit(self, parameters: Configuration) -> Any:
        return clone(self.estimator).set_params(**parameters).fit(self.X, self.y)
