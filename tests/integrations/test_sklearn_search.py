import pickle
from uuid import uuid4

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, StratifiedKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from algorank import AlgorankSearchCV
from algorank.errors import InvalidInput, NotFound
from support.described import add_described_history, add_history, flowers, patients

Y = flowers()["species"]
X = flowers().drop(columns="species")

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def search(server):
    return lambda *estimator, **params: AlgorankSearchCV(
        *estimator, **{"url": server.url, "metafeatures": False, "cv": 2, **params}
    )


@pytest.fixture
def classifiers(client, scenario_name):
    return add_described_history(client, scenario_name, "classification")


def settings(name, *values):
    return [{"name": f"{name}={value}", "parameters": {name: value}} for value in values]


def test_it_passes_the_estimator_checks_as_a_classifier(search, classifiers):
    check_estimator(search(scenario=classifiers, task="classification", n_iter=1), on_skip=None)


def test_it_passes_the_estimator_checks_around_a_regressor(search, client, scenario_name):
    add_history(client, scenario_name, settings("alpha", 0.1), "r2")
    check_estimator(search(Ridge(), scenario=scenario_name), on_skip=None)


def test_it_fits_a_table_with_text_and_gaps(search, client, classifiers):
    table = X.assign(colour=["red", "blue", None] * 50, ref=[f"A-{row}" for row in range(150)])
    table.iloc[3, 0] = np.nan
    labels = Y.map({"setosa": "true", "versicolor": " 1.0", "virginica": "false"})
    with pytest.warns(UserWarning, match="identifiers: 'ref'"):
        found = search(scenario=classifiers, metafeatures=True).fit(table, labels)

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


def test_with_an_estimator_it_agrees_with_a_grid_search(search, client, scenario_name):
    add_history(client, scenario_name, settings("max_depth", 1, 3, -1))
    tree, cv = DecisionTreeClassifier(random_state=0), StratifiedKFold(3)
    ours = search(tree, scenario=scenario_name, cv=cv).fit(X, Y)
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


def test_a_minimised_metric_is_posted_in_its_own_sign(search, client, scenario_name):
    add_history(client, scenario_name, settings("alpha", 0.1), "mean_absolute_error", "minimize")
    table, groups = patients(), np.arange(150) % 7
    rows, target = table.drop(columns="target"), table["target"]
    found = search(Ridge(), scenario=scenario_name, cv=GroupKFold(3))
    found.fit(rows, target, groups=groups)
    error = -cross_val_score(
        Ridge(0.1), rows, target, groups=groups, cv=found.cv, scoring="neg_mean_absolute_error"
    ).mean()
    assert found.best_score_ == pytest.approx(-error)
    assert client.join_session(found.session_id_).best.score == pytest.approx(error)


def test_with_seconds_it_runs_in_a_child_and_still_predicts_arrays(search, client, scenario_name):
    add_described_history(client, scenario_name, "regression")
    table = patients().to_numpy()
    found = search(scenario=scenario_name, seconds=120).fit(table[:, :-1], table[:, -1])
    assert found.best_params_ == {"algorithm": "linear"}
    assert found.best_estimator_.score(table[:, :-1], table[:, -1]) > 0.4
    assert not hasattr(found, "predict_proba")


def test_a_server_cannot_choose_classes_or_files(search, client, scenario_name):
    unlisted = "sklearn.naive_bayes.MultinomialNB"
    estimator = {"class": unlisted, "scale": "none"}
    algorithm = {"name": "odd", "estimator": estimator, "parameters": {"memory": "cache"}}
    add_history(client, scenario_name, [algorithm])
    with pytest.raises(InvalidInput, match="not on the allow-list"):
        search(scenario=scenario_name).fit(X, Y)
    with pytest.raises(InvalidInput, match="may not set 'memory'"):
        search(DecisionTreeClassifier(), scenario=scenario_name).fit(X, Y)
    assert search(scenario=scenario_name, allow=[unlisted]).fit(X, Y).best_score_ > 0.7


def test_a_wrong_setting_is_named(search):
    with pytest.raises(InvalidInput, match="Name the scenario"):
        search(Ridge()).fit(X, Y)
    with pytest.raises(NotFound):
        search(scenario=uuid4().hex).fit(X, Y)
