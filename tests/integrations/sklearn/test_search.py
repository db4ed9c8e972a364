import os
import pickle
from uuid import uuid4

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GroupKFold, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from algorank import Advisor
from algorank.errors import InvalidInput, NotFound
from support.described import (
    add_described_history,
    advisor_of,
    algorithms_for,
    described,
    flowers,
    patients,
)
from support.runner import KNN, LINEAR, NAP_SECONDS, STUMP, Unruly
from support.searches import history_of, search, two_classes

Y = flowers()["species"]
X = flowers().drop(columns="species")

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def classifiers():
    return advisor_of(algorithms_for("classification"), task="classification")


@pytest.mark.slow
def test_it_passes_the_estimator_checks_as_a_classifier():
    history = advisor_of(described({"linear": LINEAR}))
    check_estimator(search(scenario=history, task="classification", n_iter=1), on_skip=None)


@pytest.mark.slow
def test_it_passes_the_estimator_checks_around_a_regressor():
    # As scikit-learn checks its own searches: the checks of bad input expect the estimator's error.
    found = search(Ridge(), scenario=history_of("alpha", [0.1], "r2"), error_score="raise")
    check_estimator(found, on_skip=None)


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


@pytest.mark.parametrize("scoring", ["f1", "average_precision"])
def test_a_described_algorithm_is_scored_on_the_users_labels(scoring):
    rows, codes = two_classes()
    history = advisor_of(described({"linear": LINEAR}), scoring)
    found = search(scenario=history, scoring=scoring, cv=StratifiedKFold(2)).fit(rows, codes + 1)
    alike = make_pipeline(StandardScaler(), LogisticRegression())
    expected = cross_val_score(alike, rows, codes + 1, scoring=scoring, cv=found.cv)
    assert found.best_score_ == pytest.approx(expected.mean())


def test_a_scenarios_own_scorer_takes_the_last_of_two_texts_for_positive():
    (rows, codes), history = two_classes(), advisor_of(described({"linear": LINEAR}), "f1")
    texts = np.array(["no", "yes"])[codes]
    found, expected = (search(scenario=history).fit(rows, y) for y in (texts, codes))
    assert found.best_score_ == expected.best_score_
    assert found.score(rows, texts) == expected.score(rows, codes)


def test_described_algorithms_run_on_a_scenario_that_has_a_space():
    space = {"C": {"type": "float", "low": 1, "high": 2}}
    history = advisor_of(described({"linear": LINEAR}), space=space)
    assert search(scenario=history).fit(X, Y).best_params_ == {"algorithm": "linear"}


@pytest.mark.slow
def test_a_callable_gets_the_pipeline_and_the_users_rows(classifiers):
    table, seen = X.assign(colour=["red", "blue"] * 75).set_axis(range(1000, 1150)), []

    def scorer(pipeline, rows, labels):
        pd.testing.assert_frame_equal(rows, table.loc[labels.index])
        seen.extend(rows.index)
        return (pipeline.predict(rows) == labels).mean()

    found = search(scenario=classifiers, scoring=scorer, n_iter=1, error_score="raise")
    assert found.fit(table, Y.set_axis(table.index)).best_score_ > 0.9
    assert sorted(seen) == list(table.index)
    by_name = clone(found).set_params(scoring="accuracy").fit(table, Y)
    assert by_name.best_score_ == found.best_score_


@pytest.mark.parametrize(
    ("estimator", "cv", "routing"), [(None, None, False), (Ridge(), 3, False), (Ridge(), 3, True)]
)
def test_a_count_of_folds_keeps_groups_whole(estimator, cv, routing):
    groups, tested = np.arange(48) % 4, []
    rows = pd.DataFrame({"group": groups, "noise": np.random.default_rng(0).normal(size=48)})
    target = rows["noise"] if estimator else rows["noise"] > 0
    history = advisor_of([{"name": "only", "estimator": STUMP}], "score")

    def scorer(model, rows, target):
        tested.extend(rows["group"].unique())
        return 0

    with config_context(enable_metadata_routing=routing):
        search(estimator, scenario=history, cv=cv, scoring=scorer).fit(rows, target, groups=groups)
    assert sorted(tested) == [0, 1, 2, 3]


@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_described_algorithms_and_those_that_take_none_are_skipped(routing):
    rows, labels = two_classes()
    weights, cv = np.where(labels, 1.0, 9.0), StratifiedKFold(2)
    nested = {"class": "sklearn.pipeline.Pipeline", "params": {"steps": [["last", LINEAR]]}}
    history = advisor_of(described({"knn": KNN, "linear": nested}))
    with (
        config_context(enable_metadata_routing=routing),
        pytest.warns(FitFailedWarning, match="KNeighborsClassifier takes no sample_weight"),
    ):
        found = search(scenario=history, cv=cv, n_iter=1).fit(rows, labels, sample_weight=weights)

    def alike(train):
        model = make_pipeline(StandardScaler(), LogisticRegression())
        return model.fit(
            rows[train], labels[train], logisticregression__sample_weight=weights[train]
        )

    folds = cv.split(rows, labels)
    expected = [alike(train).score(rows[t], labels[t], weights[t]) for train, t in folds]
    assert found.best_score_ == pytest.approx(np.mean(expected))
    np.testing.assert_allclose(found.predict_proba(rows), alike(...).predict_proba(rows))


def test_a_described_algorithm_that_cannot_be_scored_is_named():
    history = advisor_of(
        described({"svm": {"class": "sklearn.svm.SVC"}, "linear": LINEAR}), "neg_log_loss"
    )
    with pytest.warns(FitFailedWarning, match="svm: AttributeError: .*predict_proba"):
        assert search(scenario=history).fit(X, Y).best_params_ == {"algorithm": "linear"}


def test_texts_for_the_users_estimator_need_no_option():
    texts, labels = ["good film", "bad film", "so good", "so bad"] * 3, [1, 0] * 6
    pipeline = make_pipeline(CountVectorizer(), LogisticRegression())
    history = history_of("countvectorizer__ngram_range", [(1, 2)])
    assert search(pipeline, scenario=history, metafeatures=True).fit(texts, labels).best_score_ == 1


def test_tests_on_samples_run_on_samples_and_are_not_listed():
    sizes = []

    def scorer(tree, rows, labels):
        sizes.append(tree.tree_.n_node_samples[0])
        return tree.score(rows, labels)

    halving = {"method": "successive_halving", "options": {"first_size": 20, "factor": 4}}
    curves = pd.DataFrame(
        [("past", depth, size, 0.5 + depth / 10) for depth in (1, 2, 3) for size in (20, None)],
        columns=["dataset", "param_max_depth", "sample_size", "accuracy"],
    )
    history = Advisor(curves, metric="accuracy", direction="maximize", method=halving)
    found = search(DecisionTreeClassifier(), scenario=history, scoring=scorer).fit(X, Y)
    assert set(sizes) == {20, 75}
    assert len(found.cv_results_["params"]) == sizes.count(75) / 2


def test_a_minimised_metric_is_posted_in_its_own_sign():
    advisor = history_of("alpha", [0.1], "mean_absolute_error", "minimize")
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
def test_with_seconds_it_runs_in_a_child_even_with_a_lambda():
    advisor = advisor_of(algorithms_for("regression"), "r2")
    table = patients().to_numpy()
    scoring = {"r2": lambda model, X, y: model.score(X, y), "process": lambda *_: os.getpid()}
    found = search(scenario=advisor, seconds=120, scoring=scoring, refit="r2")
    found.fit(table[:, :-1], table[:, -1])
    assert os.getpid() not in found.cv_results_["mean_test_process"]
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
    advisor = history_of("act", ["nap"])
    found = search(Unruly(), scenario=advisor).fit(X, Y)
    assert advisor.join_session(found.session_id_).step.compute_seconds >= 2 * NAP_SECONDS


def test_a_wrong_setting_is_named(client):
    with pytest.raises(InvalidInput, match="Name the scenario"):
        search(Ridge()).fit(X, Y)
    with pytest.raises(NotFound):
        search(scenario=uuid4().hex, url=client.url).fit(X, Y)
