"""Which datasets are held out together. A group is never split."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Literal

import numpy as np

from algorank.core.arrays import Ints, Mask
from algorank.core.groups import HasDatasets, group_codes
from algorank.core.history import History, Points
from algorank.errors import InvalidInput, MissingData, quote_names

DEFAULT_FOLDS = 10

# A number of folds to draw, a fold for each dataset's name, or None for the stored folds.
GroupFolds = int | Mapping[str, int] | None
Folds = GroupFolds | Literal["forward"]


def assign_folds(
    history: HasDatasets, folds: GroupFolds = None, seed: int = 0, groups: Ints | None = None
) -> Ints:
    """Each dataset's fold, numbered from 0 without gaps; at least two folds.

    With stored folds a group follows its first member that has one, and groups that have none
    are dealt out among them. Without two stored folds, ten are drawn. `groups`, numbered from 0,
    replace the stated ones.
    """
    groups = group_codes(history) if groups is None else groups
    n_groups = len(set(groups))
    if n_groups < 2:
        raise MissingData(
            "A back-test needs results on two or more datasets that are not all in one group. "
            "Add results on more datasets."
        )
    if isinstance(folds, Mapping):
        fold_of = _supplied(history, groups, folds)
    elif folds is None:
        fold_of = _stored(history, groups)
    elif folds < 2:
        raise InvalidInput(f"A back-test needs two or more folds, not {folds}.")
    else:
        fold_of = {}
    number = {fold: index for index, fold in enumerate(sorted(set(fold_of.values())))}
    count = len(number) or min(folds if isinstance(folds, int) else DEFAULT_FOLDS, n_groups)
    assigned = np.empty(n_groups, dtype=np.int64)
    assigned[list(fold_of)] = [number[fold] for fold in fold_of.values()]
    free = np.setdiff1d(np.arange(n_groups), list(fold_of))
    assigned[np.random.default_rng(seed).permutation(free)] = np.arange(len(free)) % count
    return assigned[groups]


def has_stored_folds(history: HasDatasets) -> bool:
    return bool(_stored(history, group_codes(history)))


def fold_notes(history: HasDatasets, assignment: Ints, folds: GroupFolds) -> list[str]:
    """Where the `assignment` is not quite what was asked for."""
    used = int(assignment.max()) + 1
    if isinstance(folds, int) and used < folds:
        return [f"There are only {used} datasets or groups, so each is a fold."]
    if isinstance(folds, Mapping) and (unused := set(folds) - {d.name for d in history.datasets}):
        return [f"The folds name datasets without results: {quote_names(sorted(unused))}."]
    return []


def held_out(assignment: Ints, forward: bool) -> Mask:
    """Going `forward`, the folds are periods, and nothing is there to predict the first from."""
    return assignment >= forward


def splits(assignment: Ints, forward: bool = False) -> Iterator[tuple[Ints, Ints]]:
    """The training rows and the held-out rows of each fold."""
    for fold in np.unique(assignment[held_out(assignment, forward)]):
        training = (assignment >= 0) & (assignment < fold) if forward else assignment != fold
        yield np.flatnonzero(training), np.flatnonzero(assignment == fold)


def training_history(history: History, rows: Ints) -> History:
    """These datasets alone, as if the others were not in the history.

    Where every run on a dataset failed, its runs count as the worst score of all datasets, which
    may be a held-out one's. They get the worst of these rows instead.
    """
    training = history.take(rows)
    succeeded = training.known & ~training.failed
    hopeless = succeeded.sum(1) == 0
    if training.failure_score is not None or not hopeless.any():
        return training
    worst = training.scores[succeeded].min() if succeeded.any() else 0.0
    borrowed = np.nanmax(training.scores[hopeless])

    def refloored(points: Points) -> Points:
        affected = hopeless[points.dataset] & (points.score == borrowed)
        return replace(points, score=np.where(affected, worst, points.score))

    return replace(
        training,
        scores=np.where(hopeless[:, None] & training.known, worst, training.scores),
        curves=refloored(training.curves),
        fold_scores=refloored(training.fold_scores),
    )


def _stored(history: HasDatasets, groups: Ints) -> dict[int, int]:
    fold_of: dict[int, int] = {}
    for dataset, group in zip(history.datasets, groups, strict=True):
        if dataset.evaluation_fold is not None:
            fold_of.setdefault(group, dataset.evaluation_fold)
    return fold_of if len(set(fold_of.values())) > 1 else {}


def _supplied(history: HasDatasets, groups: Ints, folds: Mapping[str, int]) -> dict[int, int]:
    if absent := [dataset.name for dataset in history.datasets if dataset.name not in folds]:
        raise InvalidInput(f"The folds leave out {quote_names(absent)}. Give every dataset a fold.")
    fold_of: dict[int, int] = {}
    for dataset, group in zip(history.datasets, groups, strict=True):
        if fold_of.setdefault(group, folds[dataset.name]) != folds[dataset.name]:
            raise InvalidInput(
                f"The folds split the group {dataset.group!r}. Put all its datasets in one fold."
            )
    if len(set(fold_of.values())) < 2:
        raise InvalidInput("The folds put all datasets together. Use two or more folds.")
    return fold_of
