"""Groups, times and weights: how they are read, and the folds that they give."""

import numpy as np
import pandas as pd
import pytest

from algorank.errors import InvalidInput
from algorank.formats import read_data_file
from algorank.metafeatures import define_problem
from algorank.runner.splits import split_problem
from support.tables import saved_model, write


def problem_of(y, task=None, **roles):
    x = np.random.default_rng(0).normal(size=len(y))
    frame = pd.DataFrame({"x": x, "y": y, **roles})
    return define_problem(frame, "y", task, **{role: role for role in roles})


def from_file(folder, sep=",", **roles):
    path = write(folder, {"x": [1, 2, 4, 8], "y": list("abab"), **roles}, sep=sep)
    return define_problem(read_data_file(path), "y", **{role: role.upper() for role in roles})


def test_groups_and_weights_are_no_predictors_and_the_time_is_one(tmp_path):
    problem = from_file(
        tmp_path,
        sep=";",
        groups=["NA", "EU", " EU", "NA"],
        time_column=["02.01.1970", "01.02.1970", "03.01.1970", "02.01.1970"],
        weights=["0,5", "1", "2,25", "1.000"],
    )
    assert problem.groups.tolist() == [0, 1, 1, 0]
    assert problem.times.tolist() == [1, 31, 2, 1]
    assert problem.weights.tolist() == [0.5, 1, 2.25, 1000]
    assert list(problem.kinds) == ["x", "time_column"]
    new = pd.DataFrame({"x": [2], "time_column": "01.02.1970"})
    assert saved_model(problem).predict(new).tolist() == ["b"]


def test_all_three_stay_with_their_rows():
    y = ["a", None, "b", "a", "b", "a"]
    problem = problem_of(
        y, groups=[7, None, 8, 9, 7, 9], time_column=range(6), weights=[1, -1, 3, 0, 5, 6]
    )
    assert "Dropped 1 of 5 rows, which lack a weight above zero in 'weights'." in problem.warnings
    part = problem.take(np.array([3, 1]))
    assert part.y.tolist() == ["a", "b"]
    assert np.array([part.groups, part.times, part.weights]).tolist() == [[2, 1], [5, 2], [6, 3]]


def test_long_identifiers_stay_apart_and_a_row_counter_is_a_time():
    problem = problem_of(["a", "b"] * 6, groups=2**62 + np.arange(12), time_column=range(12))
    assert problem.groups.tolist() == problem.times.tolist() == list(range(12))


@pytest.mark.parametrize(
    ("role", "cells", "message"),
    [
        ("groups", ["p", "", "q", "n/a"], "no group for 2 of 4 rows, where it holds 'n/a'"),
        ("groups", ["p"] * 4, "one group"),
        ("weights", [1, "", 2, 3], r"no weight for 1 of 4 rows\."),
        ("weights", [1, "heavy", "inf", 3], "holds 'heavy', 'inf'"),
        ("weights", [1, -2, 2, 3], "negative.*'-2'"),
        ("weights", [0] * 4, "No row has a weight above zero"),
        ("time_column", [2020, "", 2021, 2022], "no time for 1 of 4"),
        ("time_column", [2020] * 4, "two different times"),
        ("time_column", ["May", "June"] * 2, "neither dates nor numbers"),
        ("time_column", ["01/02/2020", "01/03/2020"] * 2, "--date-order"),
    ],
)
def test_a_bad_column_is_refused(tmp_path, role, cells, message):
    with pytest.raises(InvalidInput, match=message):
        from_file(tmp_path, **{role: cells})


def test_a_column_has_one_role():
    frame = pd.DataFrame({"x": range(4), "y": list("abab")})
    with pytest.raises(InvalidInput, match="both the target and the groups"):
        define_problem(frame, "y", groups="Y")


@pytest.mark.parametrize("count", [20, 3000])
def test_groups_stay_whole_and_classes_are_shared_out(count):
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.repeat(np.arange(count), rng.integers(4, 7, count)))
    y = np.where(groups % 4 == 0, "ill", "well")
    problem = problem_of(y, groups=groups)
    splits = split_problem(problem, None, seed=0)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(y)))
    for train, test in splits:
        assert len(train) + len(test) == len(y)
        assert not set(groups[train]) & set(groups[test])
        assert len(set(groups[test][y[test] == "ill"])) == pytest.approx(count / 20, rel=0.03)
        assert len(test) == pytest.approx(len(y) / 5, rel=0.15)
    assert set(split_problem(problem, None, seed=1)[0][1]) != set(splits[0][1])


def test_few_groups_give_fewer_folds_with_two_rows_each():
    problem = problem_of(np.arange(8) / 3, groups=list("aaaaaabc"))
    tests = [test.tolist() for _, test in split_problem(problem, 5, 0)]
    assert tests == [[6, 7], [0, 1, 2, 3, 4, 5]]


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"groups": list("ppqqrrrr")}, "only the class 'a'"),
        ({"groups": list("pppppppq")}, "outside the largest group"),
        ({"time_column": [1, 1, 2, 2, 3, 3, 3, 3]}, "No period"),
    ],
)
def test_folds_with_nothing_to_learn_are_refused(roles, message):
    with pytest.raises(InvalidInput, match=message):
        split_problem(problem_of(list("aaaabbbb"), **roles), 5, 0)


@pytest.mark.parametrize("periods", [2, 4, 30, 10**6])
@pytest.mark.parametrize("groups", [None, "brief", "lasting"])
def test_tests_come_after_their_training_rows_and_the_latest_first(periods, groups):
    rng = np.random.default_rng(periods)
    times = rng.integers(periods, size=600)
    ids = rng.integers(12, size=600) + (100 * (times * 9 // periods) if groups == "brief" else 0)
    roles = {"groups": ids} if groups else {}
    splits = split_problem(problem_of(rng.normal(size=600), time_column=times, **roles), 5, 0)
    assert len(splits) == {2: 1, 4: 2}.get(periods, 5)
    later = np.inf
    for train, test in splits:
        assert times[train].max() < times[test].min() <= times[test].max() < later
        later = times[test].min()
        if groups:
            assert not set(ids[train]) & set(ids[test])
        assert len(train) >= (times < later).sum() * (0.5 if groups else 1)
    if groups != "lasting":
        assert sum(len(test) for _, test in splits) == (times >= later).sum()
