"""The quick learners that stand in for families of algorithms."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.linear_model import HuberRegressor, LogisticRegression, Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from algorank.core.arrays import Floats, Ints

_TREES = 16


class QuickBoosting(BaseEstimator):
    """Least-squares boosting with one tree a round for all classes.

    scikit-learn's boosters grow a tree per class, so their cost would have no ceiling.
    """

    def __init__(self, has_classes: bool) -> None:
        self.has_classes = has_classes

    def fit(self, X: Floats, y: Floats | Ints) -> Self:
        targets = np.eye(int(y.max()) + 1)[y.astype(int)] if self.has_classes else y[:, None]
        self.start_ = targets.mean(axis=0)
        self.trees_: list[DecisionTreeRegressor] = []
        X, residuals = X.astype(np.float32), targets - self.start_
        columns = min(X.shape[1], max(6, X.shape[1] // 5))
        for seed in range(_TREES):
            tree = DecisionTreeRegressor(
                max_depth=4, min_samples_leaf=5, max_features=columns, random_state=seed
            )
            self.trees_.append(tree.fit(X, residuals, check_input=False))
            residuals = residuals - self._step(tree, X)
        return self

    def predict(self, X: Floats) -> Floats | Ints:
        X = X.astype(np.float32)
        total = self.start_ + sum(self._step(tree, X) for tree in self.trees_)
        return total.argmax(axis=1) if self.has_classes else total[:, 0]

    @staticmethod
    def _step(tree: DecisionTreeRegressor, X: Floats) -> Floats:
        # On small tables, checking the input again for each tree costs more than the tree.
        return 0.3 * tree.predict(X, check_input=False).reshape(len(X), -1)


class QuickKernel(BaseEstimator):
    """An SVM with its default RBF kernel, which BLAS computes much faster than libsvm does."""

    def __init__(self, machine: SVC | SVR) -> None:
        self.machine = machine

    def fit(self, X: Floats, y: Floats | Ints) -> Self:
        self.rows_, self.gamma_ = X, 1 / (X.shape[1] * X.var())
        self.machine.set_params(kernel="precomputed").fit(self._kernel(X), y)
        return self

    def predict(self, X: Floats) -> Floats | Ints:
        return self.machine.predict(self._kernel(X))

    def _kernel(self, X: Floats) -> Floats:
        return rbf_kernel(X, self.rows_, self.gamma_)


def classifiers(rows: int) -> dict[str, BaseEstimator]:
    """Fresh learners for a training set of so many rows."""
    return {
        "Linear": LogisticRegression(max_iter=40, tol=1e-3),
        "Discriminant": LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.01),
        "Bayes": GaussianNB(var_smoothing=1e-3),
        "Kernel": QuickKernel(SVC(tol=0.01)),
        "TightKernel": QuickKernel(SVC(C=20, tol=0.01)),
        "Neighbour": KNeighborsClassifier(1, algorithm="brute"),
        "Neighbours": KNeighborsClassifier(min(10, rows), algorithm="brute"),
        "Stump": DecisionTreeClassifier(max_depth=1, random_state=0),
        "Tree": DecisionTreeClassifier(max_depth=10, min_samples_leaf=2, random_state=0),
        "Forest": ExtraTreesClassifier(_TREES, random_state=0),
        "Boosting": QuickBoosting(has_classes=True),
    }


def regressors(rows: int) -> dict[str, BaseEstimator]:
    """Fresh learners for a training set of so many rows."""
    return {
        "Linear": Ridge(),
        "RobustLinear": HuberRegressor(alpha=1.0, max_iter=20),
        "Kernel": QuickKernel(SVR(tol=0.01)),
        "TightKernel": QuickKernel(SVR(C=10, tol=0.05)),
        "Neighbour": KNeighborsRegressor(1, algorithm="brute"),
        "Neighbours": KNeighborsRegressor(min(10, rows), algorithm="brute"),
        "Stump": DecisionTreeRegressor(max_depth=1, random_state=0),
        "Tree": DecisionTreeRegressor(max_depth=8, min_samples_leaf=5, random_state=0),
        "Forest": ExtraTreesRegressor(_TREES, max_features=0.5, min_samples_leaf=2, random_state=0),
        "Boosting": QuickBoosting(has_classes=False),
    }
