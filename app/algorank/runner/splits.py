"""Folds and samples that cope with rare classes and tiny tables."""

import warnings

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, StratifiedKFold

from algorank.errors import InvalidInput
from algorank.metafeatures.problem import Problem

Split = tuple[np.ndarray, np.ndarray]  # the positions of the training rows and of the test rows

_FEWEST_TEST_ROWS = 2  # R² needs two


def default_folds(rows: int) -> int:
    """Larger folds give steadier scores, so fewer of them do."""
    return 5 if rows < 2000 else 3


def split_problem(problem: Problem, folds: int | None, seed: int) -> list[Split]:
    """One rule for a history's tests and a search's, so that their scores can be compared."""
    y = problem.y.to_numpy()
    return make_splits(y, problem.task == "classification", folds or default_folds(len(y)), seed)


def make_splits(y: np.ndarray, stratify: bool, folds: int, seed: int) -> list[Split]:
    """Shuffled folds, fewer than asked for if the rows do not suffice."""
    folds = min(folds, len(y) // _FEWEST_TEST_ROWS)
    if folds < 2:
        raise InvalidInput(f"Cross-validation needs at least 4 rows, and there are {len(y)}.")
    return shuffled_splits(y, stratify, folds, seed)


def shuffled_splits(y: np.ndarray, stratify: bool, folds: int, seed: int) -> list[Split]:
    codes, _ = pd.factorize(y)
    stratify = stratify and np.bincount(codes).max() >= folds
    splitter = (StratifiedKFold if stratify else KFold)(folds, shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        warnings.filterwarnings("ignore", "The number of unique classes")
        return list(splitter.split(codes, codes))


def sample_split(split: Split, labels: np.ndarray | None, size: int, seed: int) -> Split:
    """Trains on a sample of the training rows, and tests on all the test rows."""
    return sample_rows(split[0], labels, size, seed), split[1]


def sample_rows(rows: np.ndarray, labels: np.ndarray | None, size: int, seed: int) -> np.ndarray:
    """`size` of `rows`. A larger sample holds the smaller ones, and each class comes in early."""
    rows = np.random.default_rng(seed).permutation(rows)
    if labels is not None:
        classes = pd.Series(rows).groupby(labels[rows])
        share_of_class = classes.cumcount() / classes.transform("size")
        rows = rows[np.argsort(share_of_class.to_numpy(), kind="stable")]
    return rows[:size]
