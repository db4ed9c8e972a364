"""`algorank search` as an estimator."""

import contextlib
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError

from algorank import AlgorankClassifier, AlgorankRegressor, InvalidInput
from algorank.integrations.sklearn import automl
from algorank.integrations.sklearn.inputs import as_problem
from support.described import advisor_of, algorithms_for, described
from support.runner import LINEAR, STUMP, LocalEvaluator, messy_table

TABLE, NEW = (messy_table(seed=seed).drop(columns="day") for seed in (0, 1))
X = TABLE.drop(columns=["label", "amount"])


@pytest.fixture
def without_children(monkeypatch):
    monkeypatch.setattr(
        automl, "ProcessEvaluator", lambda _: contextlib.nullcontext(LocalEvaluator())
    )


@pytest.mark.slow
def test_a_classifier_reports_its_search_and_predicts_by_column_names():
    advisor = advisor_of(described({"linear": LINEAR, "stump": STUMP}))
    model = AlgorankClassifier(600, scenario=advisor, n_jobs=1)
    with pytest.warns(UserWarning, match="Left out as identifiers: 'id'"):
        model.fit(X.assign(ward=np.arange(120) % 9), TABLE["label"], groups="ward")
    assert (model.metric_, model.stop_reason_) == ("accuracy", "exhausted")
    assert model.results_["algorithm"].tolist() == ["linear", "stump"]
    assert model.best_["algorithm"] == model.ensemble_[0]["algorithm"] == "linear"
    assert model.importances_.index.tolist() == ["size", "colour", "noise"]
    assert advisor.join_session(model.session_id_).details().state == "finished"

    loaded = pickle.loads(pickle.dumps(model))
    assert loaded.score(NEW, NEW["label"]) == pytest.approx(model.score_, abs=0.08)
    assert model.score_ > model.baseline_ + 0.3
    likeliest = loaded.classes_[loaded.predict_proba(NEW).argmax(axis=1)]
    assert likeliest.tolist() == model.model_.predict(NEW).tolist()


@pytest.mark.slow
@pytest.mark.usefixtures("without_children")
def test_a_regressor_takes_arrays_and_reports_an_error_with_its_own_sign():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(200, 3))
    y = 10 * rows[:, 0] + 10 * rows[:, 1] + rng.normal(size=200)
    advisor = advisor_of(algorithms_for("regression"), "rmse", "minimize")
    model = AlgorankRegressor(600, scenario=advisor, ensemble=False).fit(rows, list(y))
    assert [(each["algorithm"], each["weight"]) for each in model.ensemble_] == [("linear", 1)]
    assert (model.score_, model.baseline_) == pytest.approx((1, 14), rel=0.15)
    assert model.predict([[1, 2, 0]]) == pytest.approx([30], abs=1)
    with pytest.raises(ValueError, match="expecting 3 features"):
        model.predict(rows[:, :2])


def test_values_for_each_row_stay_with_their_rows_and_are_no_predictors():
    table, y = pd.DataFrame({"x": [1, 2, 4, 8]}, index=[9, 8, 7, 6]), pd.Series([1, 2, 1, 2])
    times = pd.to_datetime(["1970-01-04", "1970-01-03", "1970-01-02", "1970-01-01"])
    problem = as_problem(table, y, "classification", "sort", list("aabb"), times, [2, 0, 3, 4])
    assert (list(problem.X), problem.y.name, problem.y.tolist()) == (["x"], "sort", [1, 1, 2])
    rows = np.column_stack([problem.X["x"], problem.groups, problem.times, problem.weights])
    assert rows.tolist() == [[1, 0, 3, 2], [4, 1, 1, 3], [8, 1, 0, 4]]


def test_an_unfitted_one_follows_the_conventions():
    assert is_classifier(AlgorankClassifier())
    assert is_regressor(AlgorankRegressor())
    assert clone(AlgorankRegressor(5, metric="mae")).get_params()["metric"] == "mae"
    with pytest.raises(NotFittedError):
        AlgorankClassifier().predict_proba(X)


@pytest.mark.parametrize(
    ("parameters", "arguments", "error", "message"),
    [
        ({"seconds": 0}, {}, ValueError, "'seconds' parameter"),
        ({}, {"groups": "ward"}, InvalidInput, "no column 'ward'"),
        ({}, {"times": [1, 2]}, ValueError, "inconsistent numbers of samples"),
        ({}, {"sample_weight": -np.ones(120)}, InvalidInput, "negative"),
    ],
)
def test_bad_arguments_are_refused_before_any_search(parameters, arguments, error, message):
    with pytest.raises(error, match=message):
        AlgorankClassifier(**parameters).fit(X, TABLE["label"], **arguments)
