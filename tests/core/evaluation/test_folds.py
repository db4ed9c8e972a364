from dataclasses import replace

import numpy as np
import pytest

from algorank.core.evaluation.folds import assign_folds, splits
from algorank.errors import InvalidInput, MissingData
from support.histories import history_of


def history_with(groups, stored=None):
    history = history_of(np.ones((len(groups), 2)))
    described = zip(history.datasets, groups, stored or [None] * len(groups), strict=True)
    datasets = (replace(d, group=group, evaluation_fold=fold) for d, group, fold in described)
    return replace(history, datasets=tuple(datasets))


@pytest.mark.parametrize("seed", range(5))
def test_drawn_folds_hold_out_every_group_once_and_whole(seed):
    groups = np.random.default_rng(seed).integers(12, size=40).astype(str)
    held = []
    for training, held_out in splits(assign_folds(history_with(groups.tolist()), 4, seed)):
        assert not set(groups[training]) & set(groups[held_out])
        held.append(held_out)
    assert len(held) == 4
    assert sorted(np.concatenate(held)) == list(range(40))


def test_ten_even_folds_are_the_default():
    assert np.bincount(assign_folds(history_with([None] * 30))).tolist() == [3] * 10


def test_stored_folds_are_used_unless_a_number_is_given():
    history = history_with([None] * 4, [7, 3, 7, 3])
    assert assign_folds(history).tolist() == [1, 0, 1, 0]
    assert sorted(assign_folds(history, 4)) == [0, 1, 2, 3]


def test_a_group_overrules_stored_folds():
    history = history_with(["g", "g", None, "g"], [1, 2, 2, None])
    assert assign_folds(history).tolist() == [0, 0, 1, 0]


def test_supplied_folds_overrule_stored_ones():
    history = history_with([None] * 3, [1, 2, 2])
    assert assign_folds(history, {"d000": 9, "d001": 9, "d002": 0}).tolist() == [1, 1, 0]


@pytest.mark.parametrize(
    ("folds", "message"),
    [
        (1, "two or more folds"),
        ({"d000": 1, "d001": 1}, "leave out 'd002'"),
        ({"d000": 1, "d001": 2, "d002": 2}, "split the group 'g'"),
        ({"d000": 1, "d001": 1, "d002": 1}, "all datasets together"),
    ],
)
def test_bad_folds_name_their_fault(folds, message):
    with pytest.raises(InvalidInput, match=message):
        assign_folds(history_with(["g", "g", None]), folds)


@pytest.mark.parametrize("groups", [[None], ["g", "g"]])
def test_one_group_cannot_be_back_tested(groups):
    with pytest.raises(MissingData, match="Add results on more datasets"):
        assign_folds(history_with(groups))
