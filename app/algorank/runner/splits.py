"""Folds that respect groups and time, and samples. Both cope with rare classes and tiny tables."""

import warnings
from itertools import pairwise

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, StratifiedKFold

from algorank.errors import InvalidInput, quote_names
from algorank.metafeatures.problem import Problem

Split = tuple[np.ndarray, np.ndarray]  # the positions of the training rows and of the test rows

DEFAULT_FOLDS = 5
_FEWEST_TEST_ROWS = 2  # R² needs two
_NEVER_TESTED = 0.4  # the earliest rows: a model of fewer says little about one of all
_GROUPS_PLACED_SINGLY = 1000
_GROUP_TURNS = 3


def split_problem(problem: Problem, folds: int | None, seed: int) -> list[Split]:
    """One rule for a history's tests and a search's, so that their scores can be compared.

    No row is tested twice. With times, the latest fold comes first and the earliest rows are never
    tested. There are fewer folds than asked for if the rows, groups or times do not suffice.
    """
    y, folds = problem.y.to_numpy(), folds or DEFAULT_FOLDS
    classifies = problem.task == "classification"
    if problem.times is not None:
        splits = _forward_splits(problem.times, folds)
        if problem.groups is not None:
            splits = _part_groups(splits, problem.groups, seed)
        return _learnable(splits, pd.factorize(y)[0], problem)
    if problem.groups is None:
        return make_splits(y, classifies, folds, seed)
    return _group_splits(problem.groups, y if classifies else None, folds, seed)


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


def _group_splits(groups: np.ndarray, y: np.ndarray | None, folds: int, seed: int) -> list[Split]:
    """The fold with the most groups comes first, since its score is the steadiest."""
    groups, distinct = pd.factorize(groups)
    classes = np.zeros_like(groups) if y is None else pd.factorize(y)[0]
    for count in range(min(folds, len(distinct)), 1, -1):
        fold_of_group = _deal_groups(groups, classes, count, seed)
        fold_of_row = fold_of_group[groups]
        if np.bincount(fold_of_row, minlength=count).min() >= _FEWEST_TEST_ROWS:
            break
    else:
        raise InvalidInput("Cross-validation needs at least 2 rows outside the largest group.")
    order = np.argsort(-np.bincount(fold_of_group), kind="stable")
    splits = [(np.flatnonzero(fold_of_row != k), np.flatnonzero(fold_of_row == k)) for k in order]
    for train, _ in splits:
        if y is not None and np.ptp(classes[train]) == 0:
            raise InvalidInput(
                f"With one fold's groups held out, only the class {quote_names(y[train[:1]])} is "
                "left to learn from. The other classes need rows in more groups."
            )
    return splits


def _deal_groups(groups: np.ndarray, classes: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Each group's fold, such that the folds hold about equal shares of each class.

    The largest groups go, one by one, where their classes are scarcest. That is the idea of
    scikit-learn's `StratifiedGroupKFold`, which loops over every row and group in Python. Here the
    many small groups are dealt out like cards.
    """
    sizes, totals = np.bincount(groups), np.bincount(classes)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    by_size = shuffled[np.argsort(-sizes[shuffled], kind="stable")]
    large, small = np.split(by_size, [_GROUPS_PLACED_SINGLY])
    fold_of_group = np.empty(len(sizes), np.int64)

    rank = np.argsort(by_size)[groups]
    counts = np.zeros((len(large), len(totals)))
    np.add.at(counts, (rank[rank < len(large)], classes[rank < len(large)]), 1)
    held = np.zeros((folds, len(totals)))
    for group, count in zip(large, counts, strict=True):
        fold_of_group[group] = fold = np.lexsort([held.sum(axis=1), held @ (count / totals)])[0]
        held[fold] += count

    class_of_group = np.empty(len(sizes), np.int64)
    class_of_group[groups] = classes  # that of any one of its rows
    small = small[np.argsort(class_of_group[small], kind="stable")]
    fold_of_group[small] = np.arange(len(small)) % folds
    return fold_of_group


def _forward_splits(times: np.ndarray, folds: int) -> list[Split]:
    """Each fold tests on a period, and trains on all rows before it."""
    distinct, counts = np.unique(times, return_counts=True)
    rows_before, starts = np.cumsum(counts)[:-1], distinct[1:]
    wanted = len(times) * np.linspace(_NEVER_TESTED, 1, min(folds, len(times)), endpoint=False)
    # Cuts fall between two times: each at the nearest place to where it is wanted.
    nearest = np.searchsorted((rows_before[:-1] + rows_before[1:]) / 2, wanted)
    cuts, end = [np.inf], len(times)
    for cut in np.unique(nearest)[::-1] if len(starts) else ():
        if end - rows_before[cut] >= _FEWEST_TEST_ROWS:
            cuts.append(starts[cut])
            end = rows_before[cut]
    return [
        (np.flatnonzero(times < start), np.flatnonzero((times >= start) & (times < stop)))
        for stop, start in pairwise(cuts)
    ]


def _part_groups(splits: list[Split], groups: np.ndarray, seed: int) -> list[Split]:
    """The same splits, without the training rows of any group that is tested.

    Where groups last through many periods, that would leave little to train on. Then they take
    turns at being tested.
    """
    turn = np.random.default_rng(seed).permutation(groups.max() + 1)[groups] % _GROUP_TURNS
    parted = []
    for fold, (train, test) in enumerate(splits):
        if np.isin(groups[train], groups[test]).mean() > 0.5:
            turns = np.unique(turn[test])
            test = test[turn[test] == turns[fold % len(turns)]]
        parted.append((train[~np.isin(groups[train], groups[test])], test))
    return parted


def _learnable(splits: list[Split], codes: np.ndarray, problem: Problem) -> list[Split]:
    """Those that have something to test, and different targets to learn from."""
    kept = [
        (train, test)
        for train, test in splits
        if len(test) >= _FEWEST_TEST_ROWS and len(train) and np.ptp(codes[train]) > 0
    ]
    if not kept:
        others = "" if problem.groups is None else " of other groups"
        raise InvalidInput(
            f"No period has at least {_FEWEST_TEST_ROWS} rows to test on, and earlier rows{others} "
            f"with different values of {problem.y.name!r} to learn from. Check the time column."
        )
    return kept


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
