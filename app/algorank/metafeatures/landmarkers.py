"""Landmarkers: how quick learners fare on the data, on less of it, and against each other.

Which algorithm wins depends on how the learners compare, far more than on how hard the problem
is. So beside its score each has a lead: the log of the typical error over its own.
"""

import warnings
from collections.abc import Collection
from itertools import combinations

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator

from algorank.core.arrays import Floats, Ints
from algorank.metafeatures.learners import classifiers, regressors
from algorank.metafeatures.measures import Values
from algorank.metafeatures.sample import Sample

FEWEST_ROWS = 10
_SUBSAMPLE_SIZES = (64, 256)
_SUBSAMPLED = ("Linear", "Kernel", "Neighbours", "Tree")
_FAMILIES = {
    "Linear": ("Linear", "Discriminant", "RobustLinear"),
    "Kernel": ("Kernel", "TightKernel"),
    "Neighbours": ("Neighbour", "Neighbours"),
    "Trees": ("Tree", "Forest", "Boosting"),
}
_ERROR_FLOOR = 0.01  # keeps one mistake on an easy problem from looking like a huge lead


def run_landmarkers(sample: Sample) -> Values:
    errors = _cross_validate(sample, _learners(sample, rows=1), training_rows=None)
    merit = {name: -np.log(error + _ERROR_FLOOR) for name, error in errors.items()}
    typical = np.median(list(merit.values()))
    values = {f"Landmark{name}Score": 1 - error for name, error in errors.items()}
    values |= {f"Landmark{name}Lead": own - typical for name, own in merit.items()}

    best = {
        family: np.max([merit[name] for name in members if name in merit])
        for family, members in _FAMILIES.items()
    }
    values |= {f"Landmark{a}Over{b}": best[a] - best[b] for a, b in combinations(best, 2)}
    values["LandmarkBestScore"] = 1 - np.min(list(errors.values()))

    for size in _SUBSAMPLE_SIZES:
        early = _cross_validate(sample, _SUBSAMPLED, training_rows=size)
        values |= {f"Subsample{size}{name}Score": 1 - error for name, error in early.items()}
        values |= {
            f"Subsample{size}{name}Gain": merit[name] + np.log(error + _ERROR_FLOOR)
            for name, error in early.items()
        }
    return values


def _cross_validate(sample: Sample, names: Collection[str], training_rows: int | None) -> Values:
    """Each learner's error. All see the same folds, so their differences are paired."""
    rows = len(sample.y)
    if rows < FEWEST_ROWS:
        return dict.fromkeys(names, np.nan)
    # Dealing out the rows in the target's order stratifies both classes and quantities.
    folds = np.empty(rows, dtype=np.int64)
    folds[np.argsort(sample.y, kind="stable")] = np.arange(rows) % (3 if rows > 600 else 5)
    predictions = {name: np.empty_like(sample.y) for name in names}
    # The learners are cut short on purpose, and rare classes are expected.
    with warnings.catch_warnings(action="ignore"), config_context(skip_parameter_validation=True):
        for fold in range(folds.max() + 1):
            test = folds == fold
            train = np.flatnonzero(~test)[:training_rows]
            X, y = sample.X[train], sample.y[train]
            learners = _learners(sample, len(train))
            can_learn = np.ptp(y) > 0 and np.ptp(X, axis=0).any()
            can_learn &= not sample.has_classes or len(np.unique(y)) < len(y)
            for name, predicted in predictions.items():
                predicted[test] = (
                    learners[name].fit(X, y).predict(sample.X[test]) if can_learn else y[0]
                )
    return {name: _error(sample, predicted) for name, predicted in predictions.items()}


def _learners(sample: Sample, rows: int) -> dict[str, BaseEstimator]:
    return classifiers(rows) if sample.has_classes else regressors(rows)


def _error(sample: Sample, predicted: Floats | Ints) -> float:
    """One minus balanced accuracy, or one minus R², where R² is at least −1."""
    if sample.has_classes:
        classes = sample.y.astype(np.int64)
        return float((np.bincount(classes, predicted != classes) / np.bincount(classes)).mean())
    return min(2.0, float(((predicted - sample.y) ** 2).sum() / (len(predicted) - 1)))
