"""scikit-learn's forests, grown until a deadline and within a size that can be saved."""

import time
from typing import Any

import numpy as np
from sklearn import ensemble

from algorank.runner.learners.base import Classifier, Learner, Regressor, Rows

_MOST_BYTES = 48 << 20
_NODE_BYTES = 64  # and 8 for each class
_FIRST_TREES = 2
_FEWEST_TREES = 25  # that fit in the bytes; more trees would have to be smaller


class _Forest(Learner):
    def __init__(
        self,
        trees: int = 100,
        column_share: float = 0.4,
        min_leaf: int = 1,
        random_splits: bool = False,
        random_state: int | None = None,
    ) -> None:
        self.trees, self.column_share, self.min_leaf = trees, column_share, min_leaf
        self.random_splits, self.random_state = random_splits, random_state

    def settled(self) -> dict[str, Any]:
        return {"trees": len(self.forest_.estimators_)}

    def _fit(self, rows: Rows, deadline: float) -> None:
        node_bytes = _NODE_BYTES + 8 * max(self._class_count, 1)
        most_leaves = max(_MOST_BYTES // (2 * node_bytes * _FEWEST_TREES), 2)
        kind = "ExtraTrees" if self.random_splits else "RandomForest"
        self.forest_ = getattr(
            ensemble, kind + ("Classifier" if self._class_count else "Regressor")
        )(
            max_features=self.column_share,
            min_samples_leaf=self.min_leaf,
            max_leaf_nodes=most_leaves if most_leaves < len(rows.y) else None,
            warm_start=True,
            random_state=self.random_state,
        )
        started, grown, wanted = time.monotonic(), 0, min(_FIRST_TREES, self.trees)
        while wanted > grown:
            self.forest_.set_params(n_estimators=wanted).fit(*rows)
            grown, now = wanted, time.monotonic()
            size = node_bytes * sum(tree.tree_.node_count for tree in self.forest_.estimators_)
            room = min(_MOST_BYTES / size, (deadline - started) / (now - started))
            wanted = int(min(self.trees, grown * room))

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return self.forest_.predict_proba(X) if self._class_count else self.forest_.predict(X)


class ForestClassifier(Classifier, _Forest):
    """A random forest, or with `random_splits` extremely randomised trees."""


class ForestRegressor(Regressor, _Forest):
    """A random forest, or with `random_splits` extremely randomised trees."""
