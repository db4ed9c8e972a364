"""Pipelines, folds and scores, in this process."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import cross_val_score

from algorank.errors import InvalidInput
from algorank.runner.catalogue import built_in_algorithms
from algorank.runner.learners.base import IterativeLearner
from algorank.runner.scoring import scorer_name
from algorank.runner.splits import make_splits, sample_rows
from support.runner import (
    BOOSTER,
    KNN,
    LINEAR,
    classification_table,
    measure,
    messy_table,
    unruly,
    validation_of,
)


@pytest.mark.slow
def test_scores_equal_those_of_the_whole_pipeline_refitted_in_each_fold():
    table = classification_table()
    table.loc[0, "size"] = 1e4  # scaling with this row in sight would squash the column
    validation = validation_of(table)
    X, y = validation.problem.X, validation.problem.y
    # In turn, since later descriptions reuse the folds that earlier ones prepared.
    for description in (LINEAR, KNN, {**KNN, "scale": "none"}, {**KNN, "encode": "ordinal"}):
        expected = cross_val_score(validation.pipeline(description), X, y, cv=validation.splits)
        assert [fold.score for fold in validation.cross_validate(description)] == list(expected)


def test_a_fitted_pipeline_reads_tables_as_they_come():
    validation = validation_of()
    problem = validation.problem
    pipeline = pickle.loads(pickle.dumps(validation.pipeline(LINEAR).fit(problem.X, problem.y)))
    new = pd.DataFrame(
        {
            "label": None,
            "day": ["2031-05-06", None],
            "colour": ["violet", None],
            "noise": None,
            "size": ["3.5", "-3.5"],
        },
        index=[9, 4],
    )
    assert list(pipeline.predict(new)) == ["yes", "no"]
    assert list(pipeline.predict(new.tail(1))) == ["no"]
    assert pipeline.predict_proba(new)[0, list(pipeline.classes_).index("yes")] > 0.9
    with pytest.raises(InvalidInput, match="lacks the columns 'size'"):
        pipeline.predict(new.drop(columns="size"))


@pytest.mark.parametrize(
    ("task", "target", "other", "metric", "good"),
    [
        ("classification", "label", "amount", "accuracy", 0.9),
        ("regression", "amount", "label", "r2", 0.9),
    ],
)
@pytest.mark.slow
def test_every_built_in_algorithm_learns_a_messy_table(task, target, other, metric, good):
    validation = validation_of(messy_table(150).drop(columns=other), target, metric)
    algorithms = built_in_algorithms(task)
    scores = [validation.cross_validate(each.estimator, 100)[0].score for each in algorithms]
    assert len({each.name for each in algorithms}) == len(algorithms) >= 20
    assert min(scores) > 0.5
    assert max(scores) > good


@pytest.mark.parametrize(("rows", "stopped"), [(1500, [True]), (600, [True] * 2), (90, [True] * 3)])
def test_rounds_are_found_on_the_first_folds_and_then_held(monkeypatch, rows, stopped):
    fits, fit = [], IterativeLearner.fit

    def watched(self, X, y, **params):
        fits.append("validation" in params)
        return fit(self, X, y, **params)

    monkeypatch.setattr(IterativeLearner, "fit", watched)
    validation = validation_of(classification_table(rows))
    models = [model[-1] for _, model in validation.folds(BOOSTER, None)]
    assert fits == stopped + [False] * (2 if rows == 1500 else 3)
    assert len({model.rounds_ for model in models}) == 1


def test_a_class_that_a_fold_never_saw_gets_no_probability():
    table = classification_table().sort_values("size", ignore_index=True)
    table.loc[:9, "label"] = "early"
    validation = replace(validation_of(table), splits=[(np.arange(10, 120), np.arange(20))])
    for description in (LINEAR, BOOSTER):
        (fold,) = validation.cross_validate(description)
        assert fold.predicted.shape == (20, 3)
        assert not fold.predicted[:, 0].any()


def test_a_sample_limits_the_rows_that_a_fit_sees():
    validation, fails_above_30 = validation_of(), unruly("raise", above=30)
    assert len(measure(validation, fails_above_30, 30).folds) == 1
    assert measure(validation, fails_above_30, 31).error == "RuntimeError: no fit today"


def test_scorers_of_two_classes_work_with_labels_of_text():
    assert measure(validation_of(scoring="f1"), LINEAR).score > 0.85


@pytest.mark.parametrize("scoring", ["f1", "average_precision"])
def test_of_the_classes_1_and_2_the_positive_one_is_1(scoring):
    table = classification_table().drop(columns="size")
    validation = validation_of(table.assign(label=1 + (table["label"] == "no")), scoring=scoring)
    X, y, splits = validation.problem.X, validation.problem.y, validation.splits
    expected = cross_val_score(validation.pipeline(LINEAR), X, y, cv=splits, scoring=scoring)
    assert [fold.score for fold in validation.cross_validate(LINEAR)] == pytest.approx(expected)


def test_a_score_that_is_no_number_is_a_crash():
    validation = validation_of(scoring="roc_auc")
    one_class = np.flatnonzero(validation.problem.y == "yes")
    measurement = measure(replace(validation, splits=[(np.arange(120), one_class)]), LINEAR)
    assert (measurement.status, measurement.score) == ("crash", None)


def test_a_dreadful_r2_is_reported_as_it_is():
    validation = validation_of(messy_table().drop(columns="label"), "amount", "r2")
    guesses = [
        {"class": "sklearn.dummy.DummyRegressor", "params": {"strategy": "constant", "constant": c}}
        for c in (5e3, 5e4)
    ]
    bad, worse = (measure(validation, guess).score for guess in guesses)
    assert worse < -1000 < bad < -10


@pytest.mark.parametrize(
    ("metric", "direction", "scorer"),
    [
        ("log_loss", "minimize", "neg_log_loss"),
        ("RMSE", "minimize", "neg_root_mean_squared_error"),
        ("neg_mae", "maximize", "neg_mean_absolute_error"),
        ("area_under_roc_curve", "maximize", "roc_auc"),
        ("jaccard_macro", "maximize", "jaccard_macro"),
    ],
)
def test_a_metric_in_any_spelling_has_its_scorer(metric, direction, scorer):
    assert scorer_name(metric, direction) == scorer


def test_a_metric_that_is_unknown_or_in_the_wrong_direction_is_refused():
    with pytest.raises(InvalidInput, match="one to minimize, not to maximize"):
        scorer_name("rmse", "maximize")
    with pytest.raises(InvalidInput, match="such as 'accuracy'"):
        scorer_name("acuracy", "maximize")


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 6), min_size=4, max_size=40), st.integers(2, 12))
def test_folds_test_each_row_once_and_samples_are_nested(labels, folds):
    y = np.array(labels)
    splits = make_splits(y, True, folds, seed=0)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(y)))
    assert all(len(train) and not set(train) & set(test) for train, test in splits)

    train = splits[0][0]
    classes = len(set(y[train]))
    small, large = (sample_rows(train, y, size, seed=0) for size in (classes, classes + 3))
    assert set(y[small]) == set(y[train])
    assert set(small) <= set(large) <= set(train)
