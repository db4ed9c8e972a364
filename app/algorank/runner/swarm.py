"""Particle swarm optimisation of an estimator's parameters, as Sun and Pfahringer use it."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_classifier
from sklearn.model_selection import cross_val_score
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if

from algorank.runner.description import Tuning
from algorank.runner.scoring import Scorer
from algorank.runner.splits import make_splits

_INERTIA, _PULL = 0.7298, 1.49618  # the usual constriction coefficients
_INNER_FOLDS = 3


class SwarmTuned(MetaEstimatorMixin, BaseEstimator):
    """Tunes `estimator` by cross-validation inside the rows that `fit` is given, then fits it.

    The estimator's own parameters compete too. Saved pipelines refer to this class by its path.
    """

    def __init__(
        self, estimator: Any, tuning: Mapping[str, Any], scorer: Scorer, seed: int = 0
    ) -> None:
        self.estimator = estimator
        self.tuning = tuning
        self.scorer = scorer
        self.seed = seed

    def fit(self, X: Any, y: Any) -> Self:
        tuning = Tuning.model_validate(self.tuning)
        splits = make_splits(np.asarray(y), is_classifier(self), _INNER_FOLDS, self.seed)

        def params_at(position: np.ndarray) -> dict[str, Any]:
            shares = zip(tuning.ranges.root.items(), position, strict=True)
            return {name: span.value_at(float(share)) for (name, span), share in shares}

        def score(params: dict[str, Any]) -> float:
            model = clone(self.estimator).set_params(**params)
            try:
                scores = cross_val_score(
                    model, X, y, cv=splits, scoring=self.scorer, error_score="raise"
                )
            except ValueError:  # such as more neighbours than rows
                return -np.inf
            return float(np.nan_to_num(scores.mean(), nan=-np.inf))

        position, best = fly_swarm(lambda at: score(params_at(at)), tuning, self.seed)
        self.best_params_ = params_at(position) if best > score({}) else {}
        self.best_estimator_ = clone(self.estimator).set_params(**self.best_params_).fit(X, y)
        return self

    @property
    def classes_(self) -> np.ndarray:
        return self.best_estimator_.classes_

    def predict(self, X: Any) -> np.ndarray:
        return self.best_estimator_.predict(X)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        return self.best_estimator_.predict_proba(X)

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        return self.best_estimator_.decision_function(X)

    def score(self, X: Any, y: Any) -> float:
        return self.best_estimator_.score(X, y)

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.estimator)


def fly_swarm(
    objective: Callable[[np.ndarray], float], tuning: Tuning, seed: int
) -> tuple[np.ndarray, float]:
    """The best point found in the unit cube, and its value. Each round tries every particle."""
    rng = np.random.default_rng(seed)
    shape = (tuning.particles, len(tuning.ranges.root))
    # A Latin hypercube, since a small swarm can easily start all on one side.
    positions = (rng.random(shape).argsort(axis=0) + rng.random(shape)) / tuning.particles
    velocities = (rng.random(shape) - positions) / 2
    own_best, own_values = positions.copy(), np.full(tuning.particles, -np.inf)
    for _ in range(tuning.rounds):
        values = np.array([objective(position) for position in positions])
        improved = values > own_values
        own_best[improved], own_values[improved] = positions[improved], values[improved]
        leader = own_best[own_values.argmax()]
        velocities = _INERTIA * velocities + _PULL * (
            rng.random(shape) * (own_best - positions) + rng.random(shape) * (leader - positions)
        )
        moved = positions + velocities
        positions = moved.clip(0, 1)
        velocities[moved != positions] = 0
    return own_best[own_values.argmax()], float(own_values.max())
