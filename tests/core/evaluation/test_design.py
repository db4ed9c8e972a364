from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from algorank.core.evaluation.design import Design
from algorank.core.evaluation.folds import splits
from algorank.core.evaluation.near_copies import Likeness, near_copies
from algorank.core.evaluation.periods import MOST_PERIODS, assign_periods
from algorank.errors import MissingData
from algorank.records import Dataset
from support.customers import month, results_of, tastes
from support.histories import history_of


def design_of(history, folds=None):
    return Design.of(history, folds, 0, lambda: Likeness(history.scores, history.metafeatures))


def test_a_report_says_which_question_it_answers():
    history = results_of(tastes()).matrix()
    whole, forward = (design_of(history, folds).report_fields() for folds in (None, "forward"))
    assert "a new group" in whole["question"]
    assert "48 in 12 groups" in whole["question"]
    assert '"forward"' in whole["question"]
    assert "a known group's next dataset" in forward["question"]
    assert [forward[key] for key in ("datasets", "groups", "folds")] == [36, 12, 3]


@pytest.mark.parametrize(
    ("scores", "described"), [(tastes(), False), (tastes(algorithms=3, noise=0.5), True)]
)
def test_near_copies_are_held_out_together_and_named(scores, described):
    design = design_of(results_of(scores, grouped=False, described=described).matrix())
    assert not np.ptp(design.assignment.reshape(12, 4), axis=1).any()
    assert design.report_fields()["groups"] == 12
    assert design.near_copies[0] == ["c00 m0", "c00 m1", "c00 m2", "c00 m3"]
    assert "kept in one fold" in design.notes[0]


def test_a_users_own_folds_stand_with_a_warning():
    history = results_of(tastes(), grouped=False).matrix()
    design = design_of(history, {d.name: row % 2 for row, d in enumerate(history.datasets)})
    assert design.assignment.tolist() == [0, 1] * 24
    assert "flatters" in design.notes[0]


def test_a_copy_without_a_group_joins_the_group_that_it_is_like():
    history = results_of(tastes()).matrix()
    datasets = (replace(history.datasets[0], group=None), *history.datasets[1:])
    assert len(set(design_of(replace(history, datasets=datasets)).groups[:4])) == 1


def test_scattered_datasets_are_seldom_taken_for_copies():
    rng, mistaken = np.random.default_rng(0), 0
    for factors in [1, 2, 8] * 10:
        traits = rng.normal(size=(60, factors))
        scores = traits @ rng.normal(size=(factors, 8)) + rng.normal(0, 0.1, (60, 8))
        mistaken += bool(list(near_copies(Likeness(scores, traits))))
    assert mistaken <= 1


def test_like_metafeatures_with_unlike_scores_are_no_copies():
    scores = tastes(48, 1).reshape(12, 4, 8)
    assert not design_of(results_of(scores, grouped=False, described=True).matrix()).near_copies


def test_going_forward_only_earlier_datasets_are_learned_from():
    datasets = [Dataset(str(at), time=(at and month(at // 2)) or None) for at in range(6)]
    design = Design.of(replace(history_of([[1]] * 6), datasets=datasets), "forward", 0, None)
    found = [[rows.tolist() for rows in each] for each in splits(design.assignment, forward=True)]
    assert found == [[[1], [2, 3]], [[1, 2, 3], [4, 5]]]
    assert "1 of the datasets have no time" in design.notes[0]


def test_jobs_that_run_minutes_apart_share_a_period():
    datasets = [
        Dataset("", group=str(group), time=month(number) + timedelta(minutes=group))
        for number in range(12)
        for group in range(5)
    ]
    assert assign_periods(datasets).tolist() == np.repeat(range(12), 5).tolist()


def test_of_very_many_periods_the_latest_are_predicted():
    days = [Dataset("", group="g", time=month(0) + timedelta(day)) for day in range(100)]
    assert assign_periods(days).tolist() == [0] * (99 - MOST_PERIODS) + [*range(MOST_PERIODS + 1)]


def test_going_forward_needs_two_times():
    with pytest.raises(MissingData, match="Give the datasets a time"):
        assign_periods([Dataset("a", time=month(0)), Dataset("b")])
