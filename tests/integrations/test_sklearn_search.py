import pickle
from uuid import uuid4

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, StratifiedKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from algorank import AlgorankSearchCV
from algorank.errors import InvalidInput, NotFound
from support.described import add_described_history, advisor_of, algorithms_for, flowers, patients
from support.runner import NAP_SECONDS, Unruly

Y = flowers()["species"]
X = flowers().drop(columns="species")

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def search(*estimator, **params):
    return AlgorankSearchCV(*estimator, **{"metafeatures": False, "cv": 2, **params})


@pytest.fixture(scope="module")
def classifiers():
    return advisor_of(algorithms_for("classification"), task="classification")


def settings(name, *values):
    return [{"name": f"{name}={value}", "parameters": {name: value}} for value in values]


@pytest.mark.slow
def test_it_passes_the_estimator_checks_as_a_classifier(classifiers):
    check_estimator(search(scenario=classifiers, task="classification", n_iter=1), on_skip=None)


@pytest.mark.slow
def test_it_passes_the_estimator_checks_around_a_regressor():
    advisor = advisor_of(settings("alpha", 0.1), "r2")
    check_estimator(search(Ridge(), scenario=advisor), on_skip=None)


def test_it_fits_a_table_with_text_and_gaps_against_a_server(client, scenario_name):
    classifiers = add_described_history(client, scenario_name, "classification")
    table = X.assign(colour=["red", "blue", None] * 50, ref=[f"A-{row}" for row in range(150)])
    table.iloc[3, 0] = np.nan
    labels = Y.map({"setosa": "true", "versicolor": " 1.0", "virginica": "false"})
    with pytest.warns(UserWarning, match="identifiers: 'ref'"):
        found = search(scenario=classifiers, metafeatures=True, url=client.url).fit(table, labels)

    results = pd.DataFrame(found.cv_results_).set_index("param_algorithm")
    assert results["rank_test_score"].to_dict() == {"linear": 1, "tree [deep]": 2, "guess": 3}
    assert found.best_params_ == {"algorithm": "linear", "solver": "lsqr"}
    assert is_classifier(found)
    assert (pickle.loads(pickle.dumps(found)).predict(table) == labels).mean() > 0.95
    assert (found.classes_[found.predict_proba(table).argmax(axis=1)] == labels).mean() > 0.95

    session = client.join_session(found.session_id_)
    assert (session.step.state, session.best.score) == (
        "finished",
        pytest.approx(found.best_score_),
    )
    session.publish("flowers")
    (published,) = (each for each in client.datasets(classifiers) if each.name == "flowers")
    assert published.metafeatures["NumberOfClasses"] == 3


def test_with_an_estimator_it_agrees_with_a_grid_search():
    advisor = advisor_of(settings("max_depth", 1, 3, -1))
    tree, cv = DecisionTreeClassifier(random_state=0), StratifiedKFold(3)
    ours = search(tree, scenario=advisor, cv=cv).fit(X, Y)
    depths = [params["max_depth"] for params in ours.cv_results_["params"]]
    grid = GridSearchCV(tree, {"max_depth": depths}, cv=cv)
    with pytest.warns(RuntimeWarning, match="fits failed"):
        grid.fit(X, Y)

    assert set(ours.cv_results_) == {*grid.cv_results_, "status", "error"}
    for name in (name for name in grid.cv_results_ if name.endswith("test_score")):
        np.testing.assert_allclose(ours.cv_results_[name], grid.cv_results_[name])
    assert (ours.best_params_, ours.best_index_) == (grid.best_params_, grid.best_index_)
    assert ours.score(X, Y) == grid.score(X, Y)
    assert ours.cv_results_["status"][depths.index(-1)] == "crash"


def test_a_minimised_metric_is_posted_in_its_own_sign():
    advisor = advisor_of(settings("alpha", 0.1), "mean_absolute_error", "minimize")
    table, groups = patients(), np.arange(150) % 7
    rows, target = table.drop(columns="target"), table["target"]
    found = search(Ridge(), scenario=advisor, cv=GroupKFold(3))
    found.fit(rows, target, groups=groups)
    error = -cross_val_score(
        Ridge(0.1), rows, target, groups=groups, cv=found.cv, scoring="neg_mean_absolute_error"
    ).mean()
    assert found.best_score_ == pytest.approx(-error)
    assert advisor.join_session(found.session_id_).best.score == pytest.approx(error)


@pytest.mark.slow
def test_with_seconds_it_runs_in_a_child_and_still_predicts_arrays():
    advisor = advisor_of(algorithms_for("regression"), "r2")
    table = patients().to_numpy()
    found = search(scenario=advisor, seconds=120).fit(table[:, :-1], table[:, -1])
    assert found.best_params_ == {"algorithm": "linear"}
    assert found.best_estimator_.score(table[:, :-1], table[:, -1]) > 0.4
    assert not hasattr(found, "predict_proba")


def test_a_history_cannot_choose_classes_or_files():
    unlisted = "sklearn.naive_bayes.MultinomialNB"
    estimator = {"class": unlisted, "scale": "none"}
    algorithm = {"name": "odd", "estimator": estimator, "parameters": {"memory": "cache"}}
    advisor = advisor_of([algorithm])
    with pytest.raises(InvalidInput, match="not on the allow-list"):
        search(scenario=advisor).fit(X, Y)
    with pytest.raises(InvalidInput, match="may not set 'memory'"):
        search(DecisionTreeClassifier(), scenario=advisor).fit(X, Y)
    assert search(scenario=advisor, allow=[unlisted]).fit(X, Y).best_score_ > 0.7


def test_clones_share_an_advisor_and_a_pickle_takes_it_along(classifiers):
    found = clone(search(scenario=classifiers, n_iter=1)).fit(X, Y)
    assert classifiers.join_session(found.session_id_).best.algorithm == "linear"
    loaded = pickle.loads(pickle.dumps(found))
    assert loaded.scenario.join_session(found.session_id_).best.algorithm == "linear"
    assert loaded.fit(X, Y).best_score_ == found.best_score_


@pytest.mark.slow
@pytest.mark.usefixtures("silent_url")
def test_with_no_server_it_uses_the_starter(caplog):
    assert search(n_iter=2).fit(X, Y).best_score_ > 0.9
    assert "starter-classification is answered in this process" in caplog.text


def test_a_history_for_the_other_task_is_refused(classifiers):
    for estimator in (None, Ridge()):
        with pytest.raises(InvalidInput, match=r"(?=.*regression)(?=.*classification)"):
            search(estimator, scenario=classifiers).fit(X, X.sum(axis=1))


def test_the_runtime_of_an_estimator_that_waits_is_posted_on_the_wall_clock():
    advisor = advisor_of(settings("act", "nap"))
    found = search(Unruly(), scenario=advisor).fit(X, Y)
    assert advisor.join_session(found.session_id_).step.compute_seconds >= 2 * NAP_SECONDS


def test_a_wrong_setting_is_named(client):
    with pytest.raises(InvalidInput, match="Name the scenario"):
        search(Ridge()).fit(X, Y)
    with pytest.raises(NotFound):
        search(scenario=uuid4().hex, url=client.url).fit(X, Y)
