"""Scorers against a scenario's metrics, and constraints on them."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer, make_scorer

from algorank import InvalidInput
from algorank.integrations.sklearn.scoring import MetricMatch, default_scoring
from support.described import add_history
from support.searches import history_of, search, stored, two_classes

X, Y = two_classes()
MODEL, STRENGTHS = LogisticRegression(), [1e-4, 1.0]
LOSS = make_scorer(metrics.log_loss, greater_is_better=False, response_method="predict_proba")


def own(estimator, X, y):
    return estimator.score(X, y)


@pytest.mark.parametrize(
    ("metric", "direction", "scoring"),
    [
        ("RMSE", "minimize", "neg_root_mean_squared_error"),
        ("neg_mae", "maximize", "neg_mean_absolute_error"),
        ("auc", "maximize", "roc_auc"),
        ("brier_score", "minimize", "neg_brier_score"),
        ("score", "maximize", None),
    ],
)
def test_any_spelling_of_a_metric_has_its_scorer(metric, direction, scoring):
    assert default_scoring(metric, direction) == scoring
    assert MetricMatch.of(scoring, True, {metric: direction}).metric == metric


@pytest.mark.parametrize(
    ("metric", "direction", "scoring", "refit"),
    [
        ("logloss", "minimize", LOSS, True),
        ("macro_f1", "maximize", make_scorer(metrics.f1_score, average="macro"), True),
        ("kappa", "maximize", make_scorer(metrics.cohen_kappa_score), True),
        ("accuracy", "maximize", own, True),
        ("score", "maximize", "f1", True),
        ("top1", "maximize", get_scorer("accuracy"), True),
        ("top1", "maximize", {"top1": "accuracy", "f1": "f1"}, "top1"),
        ("accuracy", "maximize", ["f1", "accuracy"], False),
    ],
)
def test_a_scorer_that_may_be_the_metric_is_taken(metric, direction, scoring, refit):
    assert MetricMatch.of(scoring, refit, {metric: direction}).metric == metric


@pytest.mark.parametrize(
    ("metric", "direction", "scoring", "refit", "cause"),
    [
        ("accuracy", "maximize", "neg_log_loss", True, "measures neg_log_loss, but"),
        ("accuracy", "maximize", LOSS, True, "measures neg_log_loss, but"),
        ("f1", "maximize", make_scorer(metrics.f1_score, average="macro"), True, "f1_macro, but"),
        ("mse", "minimize", make_scorer(metrics.mean_squared_error), True, "the opposite"),
        ("accuracy", "minimize", "accuracy", True, "the opposite"),
        ("profit", "maximize", "accuracy", True, r"pass get_scorer\('accuracy'\)"),
        ("accuracy", "maximize", ["f1", "accuracy"], "f1", "measures f1, but"),
        ("accuracy", "maximize", {"accuracy": "f1"}, "accuracy", "measures f1, but"),
        ("accuracy", "maximize", {"recall": own}, "recall", "measures recall, but"),
    ],
)
def test_a_scorer_of_another_metric_or_sign_is_refused(metric, direction, scoring, refit, cause):
    with pytest.raises(InvalidInput, match=cause):
        MetricMatch.of(scoring, refit, {metric: direction})


def test_a_metric_without_a_scorer_asks_for_one():
    with pytest.raises(InvalidInput, match=r"Pass a callable .* negated"):
        default_scoring("cost", "minimize")


def test_a_callable_that_forgot_to_negate_is_refused_before_anything_is_posted():
    history = history_of("C", STRENGTHS, "log_loss", "minimize")
    refused = search(MODEL, scenario=history, scoring=lambda *fold: -LOSS(*fold))
    with pytest.raises(InvalidInput, match="gives log_loss the value -"):
        refused.fit(X, Y)
    assert history.join_session(refused.session_id_).step.tests == 0


FURTHER = {"logloss": "minimize", "size": "minimize"}
SCORERS = {
    "accuracy": "accuracy",
    "loss": "neg_log_loss",
    "size": lambda model, X, y: np.abs(model.coef_).sum(),
    "f1": "f1",
}


@pytest.fixture(scope="module", params=["advisor", pytest.param("server", marks=pytest.mark.slow)])
def several(request):
    """A history of accuracy, log loss and size, and the arguments that name it."""
    if request.param == "advisor":
        advisor = history_of("C", STRENGTHS, metrics=FURTHER)
        return advisor, {"scenario": advisor}
    client, name = request.getfixturevalue("client"), "sklearn-several-metrics"
    add_history(client, name, stored(*({"C": C} for C in STRENGTHS)), metrics=FURTHER)
    return client, {"scenario": name, "url": client.url}


def test_the_scorers_that_the_scenario_has_are_posted_in_its_sign(several):
    host, source = several
    found = search(MODEL, scoring=SCORERS, refit="accuracy", **source).fit(X, Y)
    table = found.cv_results_
    posted = host.join_session(found.session_id_).details().results
    assert [each.score for each in posted] == pytest.approx(table["mean_test_accuracy"])
    assert [each.metrics for each in posted] == [
        pytest.approx({"logloss": -loss, "size": size})
        for loss, size in zip(table["mean_test_loss"], table["mean_test_size"], strict=True)
    ]


def test_a_further_metric_can_be_the_one_to_optimise(several):
    host, source = several
    found = search(MODEL, scoring="neg_log_loss", **source).fit(X, Y)
    session = host.join_session(found.session_id_)
    assert (session.step.metric, session.best.score) == (
        "logloss",
        pytest.approx(-found.best_score_),
    )


@pytest.mark.parametrize("constraints", [{"size": {"max": 0.1}}, {"neg_size": {"min": -0.1}}])
def test_the_best_meets_the_constraints(several, constraints):
    host, source = several
    options = {"scoring": SCORERS, "refit": "accuracy", "constraints": constraints}
    found = search(MODEL, **options, **source).fit(X, Y)
    assert found.best_params_ == {"C": 1e-4}
    assert found.cv_results_["rank_test_accuracy"][found.best_index_] == 2
    assert found.cv_results_["allowed"].tolist() == (found.cv_results_["param_C"] < 1).tolist()
    assert host.join_session(found.session_id_).best.score == pytest.approx(found.best_score_)


def test_constraints_need_no_history():
    options = {"scoring": SCORERS, "refit": "accuracy", "constraints": {"size": {"max": 0.1}}}
    assert search(MODEL, {"C": STRENGTHS}, **options).fit(X, Y).best_params_ == {"C": 1e-4}


def test_with_nothing_allowed_there_are_results_but_no_best():
    found = search(MODEL, {"C": STRENGTHS}, constraints={"runtime": {"max": 1e-9}})
    with pytest.raises(InvalidInput, match="None of the 2 candidates met the constraints"):
        found.fit(X, Y)
    assert found.cv_results_["allowed"].tolist() == [False, False]
    assert not hasattr(found, "best_estimator_")


@pytest.mark.parametrize(
    ("constraints", "cause"),
    [
        ({"size": {"max": 1}}, "no scorer measures 'size'"),
        ({"weight": {"max": 1}}, "has no metric 'weight'"),
        ({"runtime": {"most": 1}}, "most"),
    ],
)
def test_a_constraint_that_nothing_could_meet_is_refused(constraints, cause):
    history = history_of("C", STRENGTHS, metrics=FURTHER)
    with pytest.raises(InvalidInput, match=cause):
        search(MODEL, scenario=history, constraints=constraints).fit(X, Y)
