"""How much of a blind guess's error a quick model removes, in each of the usual metrics.

Forecasts of scores are anchored on these. The other landmarkers compare learners on a small sample
of the largest classes. This one sees more rows and every class, in the shares that they have.
"""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax
from sklearn import config_context
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score
from sklearn.tree import ExtraTreeRegressor

from algorank.core.arrays import Floats, Ints
from algorank.metafeatures.landmarkers import FEWEST_ROWS
from algorank.metafeatures.measures import Values, moments, ratio, standardize
from algorank.metafeatures.problem import Problem
from algorank.metafeatures.sample import encode_rows, pick

MOST_CLASSES = 2000
_MOST_ROWS = 9000
_ROWS_OF_A_RARE_CLASS = 900
_FOLDS = 3
_ENOUGH_TESTED_ROWS = 2000  # after which no further fold is run
_TREES = 12
_SPLIT_DIMENSIONS = 12  # of the random projection of many classes, on which the trees split
_AVERAGED_CLASSES = 12  # that stand for all in a macro average of a metric that has to sort
_EVIDENCE = 1.5  # standard errors by which a model must beat the guess
_MIXES = np.array([(a, b, 4 - a - b) for a in range(5) for b in range(5 - a)]) / 4
_OF_CLASSES = ("Accuracy", "BalancedAccuracy", "LogLoss", "F1", "RocAuc", "AveragePrecision")
_OF_QUANTITIES = ("R2", "Rmse", "Mae")

Targets: TypeAlias = Floats | sparse.csr_array  # a column of quantities, or one for each class


def positive_class(labels: Iterable[Hashable]) -> Hashable:
    """Of two classes: 1, as in scikit-learn, or else the last in order."""
    return max(labels, key=lambda label: (label == 1, label))


def measure_skill(problem: Problem) -> Values:
    """A skill is 1 − the model's error / the guess's: 0 without signal, and 1 without error."""
    X, y = problem.X, problem.y
    has_classes = problem.task == "classification"
    baselines, skills = _of_classes(X, y) if has_classes else _of_quantities(X, y.to_numpy())
    names = _OF_CLASSES if has_classes else _OF_QUANTITIES
    found = zip(names, skills or [np.nan] * len(names), strict=True)
    return baselines | {f"Landmark{name}Skill": round(skill, 6) for name, skill in found}


def _of_quantities(predictors: pd.DataFrame, target: Floats) -> tuple[Values, list[float]]:
    standard, deviation = standardize(target), moments(target).std
    absolute = deviation * np.abs(standard - np.median(standard)).mean()
    baselines = {"BaselineRmse": deviation, "BaselineMae": absolute}
    if len(target) < FEWEST_ROWS:
        return baselines, []
    rows = np.random.default_rng(0).permutation(len(target))[:_MOST_ROWS]
    y = standard[rows]
    tested, models = _held_out(encode_rows(predictors, rows)[0], y, y[:, None], _ridge)
    y = y[tested]
    misses = np.column_stack([*models, np.full(len(y), y.mean())]) - y[:, None]
    errors = misses @ _best_mix(lambda shares: (misses @ shares) ** 2)
    squared = ratio((errors**2).mean(), y.var())
    absolute = ratio(np.abs(errors).mean(), np.abs(y - np.median(y)).mean())
    return baselines, [1 - squared, 1 - squared**0.5, 1 - absolute]


def _of_classes(predictors: pd.DataFrame, target: pd.Series) -> tuple[Values, list[float]]:
    classes, labels = pd.factorize(target)  # by first row, so that their spelling cannot matter
    sizes, count = np.bincount(classes), len(labels)
    positive = list(labels).index(positive_class(labels)) if count == 2 else None
    precision = 1 / count if positive is None else sizes[positive] / len(classes)
    if len(classes) < FEWEST_ROWS or count > MOST_CLASSES:
        return {"BaselinePrecision": precision}, []

    rows = _with_rare_classes(classes)
    y = classes[rows]
    one_hot = sparse.csr_array((np.ones(len(y)), (np.arange(len(y)), y)), (len(y), count))
    tested, models = _held_out(encode_rows(predictors, rows)[0], y, one_hot, _discriminant)
    # Rare classes are more common in the sample, which the weights undo.
    class_weights, y = sizes / np.bincount(y), y[tested]
    models = [each * class_weights / (each @ class_weights)[:, None] for each in models]
    weights, own = class_weights[y], (np.arange(len(y)), y)
    guess = np.broadcast_to(np.bincount(y, weights, count) / weights.sum(), (len(y), count))
    models = [*(0.99 * each + 0.01 * guess for each in models), guess]
    of_truth = np.column_stack([each[own] for each in models])
    mix = _best_mix(lambda shares: -weights * np.log(of_truth @ shares))
    chances = np.tensordot(mix, models, 1)
    errors, blind = (_class_errors(each, y, weights, positive) for each in (chances, guess))
    blind[_OF_CLASSES.index("F1")] = 1 - precision  # of a random guess: a constant one's is erratic
    skills = [1 - ratio(*pair) for pair in zip(errors, blind, strict=True)]
    return {"BaselinePrecision": precision}, skills


def _with_rare_classes(classes: Ints) -> Ints:
    """Shuffled rows, of which each class has its share, or enough to measure it by."""
    sizes = np.bincount(classes)
    floor = min(_ROWS_OF_A_RARE_CLASS, _MOST_ROWS // (2 * len(sizes)))
    quotas = np.maximum(sizes * _MOST_ROWS / len(classes), floor)
    rows = np.random.default_rng(0).permutation(len(classes))
    return rows[pd.Series(rows).groupby(classes[rows]).cumcount() < quotas[classes[rows]]]


def _class_errors(chances: Floats, y: Ints, weights: Floats, positive: int | None) -> list[float]:
    """In the order of `_OF_CLASSES`."""
    predicted, present = chances.argmax(1), np.unique(y)
    wrong = predicted != y
    averaged = present if positive is None else np.array([positive])
    f1 = f1_score(
        y, predicted, labels=averaged, average="macro", sample_weight=weights, zero_division=0
    )
    some = [c for c in averaged[pick(len(averaged), _AVERAGED_CLASSES)] if (y == c).std() > 0]
    by_order = (
        np.mean([score(y == c, chances[:, c], sample_weight=weights) for c in some] or np.nan)
        for score in (roc_auc_score, average_precision_score)
    )
    return [
        np.average(wrong, weights=weights),
        (np.bincount(y, wrong)[present] / np.bincount(y)[present]).mean(),
        np.average(-np.log(chances[np.arange(len(y)), y]), weights=weights),
        *(1 - score for score in (f1, *by_order)),
    ]


def _best_mix(losses: Callable[[Floats], Floats]) -> Floats:
    """The shares of the two models and the guess: all to the guess, if a gain could be luck."""
    guess = _MIXES[0]
    best: Floats = min(_MIXES, key=lambda shares: losses(shares).sum())
    gains = losses(guess) - losses(best)
    return best if gains.mean() > _EVIDENCE * gains.std() / np.sqrt(len(gains)) else guess


def _held_out(
    X: Floats, y: Floats | Ints, targets: Targets, linear: Callable[..., Floats]
) -> tuple[Ints, list[Floats]]:
    """The rows that were tested, and what a linear model and a forest predicted for them."""
    folds = np.empty(len(y), dtype=np.int64)
    folds[np.argsort(y, kind="stable")] = np.arange(len(y)) % _FOLDS
    needed = min(_FOLDS, -(-_ENOUGH_TESTED_ROWS * _FOLDS // len(y)))
    splits = [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in range(needed)]
    predicted = [
        np.vstack([learner(X[train], targets[train], X[test]) for train, test in splits])
        for learner in (linear, _forest)
    ]
    return np.concatenate([test for _, test in splits]), predicted


def _ridge(X: Floats, y: Floats, asked: Floats) -> Floats:
    centre = X.mean(0)
    slopes = _solve(X - centre, (X - centre).T @ y / len(X))
    return np.clip(y.mean() + (asked - centre) @ slopes, y.min(), y.max())


def _discriminant(X: Floats, one_hot: sparse.csr_array, asked: Floats) -> Floats:
    """scikit-learn's works out a covariance for each class, which is slow for hundreds."""
    sizes = one_hot.sum(0)
    means = one_hot.T @ X / np.maximum(sizes, 1)[:, None]
    slopes = _solve(X - one_hot @ means, means.T)
    return softmax(asked @ slopes - (means.T * slopes).sum(0) / 2 + np.log(sizes + 1e-9), axis=1)


def _solve(centred: Floats, right: Floats) -> Floats:
    """With the covariance of these rows, shrunk the more the fewer they are."""
    rows, width = centred.shape
    return np.linalg.solve(centred.T @ centred / rows + np.eye(width) * width / rows / 10, right)


def _forest(X: Floats, targets: Targets, asked: Floats) -> Floats:
    """Extra trees whose cost hardly grows with the classes."""
    (rows, width), outputs = X.shape, targets.shape[1]
    projection = np.eye(outputs)
    if outputs > _SPLIT_DIMENSIONS:
        projection = np.random.default_rng(0).normal(size=(outputs, _SPLIT_DIMENSIONS))
    X, asked, split_on = X.astype(np.float32), asked.astype(np.float32), targets @ projection
    columns, votes = min(width, max(6, width // 5)), sparse.csr_array((len(asked), outputs))
    with config_context(skip_parameter_validation=True):
        for seed in range(_TREES):
            tree = ExtraTreeRegressor(min_samples_leaf=2, max_features=columns, random_state=seed)
            leaves = tree.fit(X, split_on, check_input=False).apply(X, check_input=False)
            shares = 1 / (_TREES * np.bincount(leaves)[leaves])
            means = sparse.csr_array((shares, (leaves, np.arange(rows)))) @ sparse.csr_array(
                targets
            )
            votes += means[tree.apply(asked, check_input=False)]
    return votes.toarray()
