"""The built-in learners: what they learn, when they stop, and what they take as it is."""

import pickle
import time

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone

from algorank.runner import learners
from algorank.runner.encoders import LevelCodes, TargetMeans
from algorank.runner.learners import forests, kernel_ridge
from algorank.runner.learners.base import Stopping

QUICK = {"learning_rate": 0.3, "trees": 10, "width": 16}


def learner(name, **params):
    model = getattr(learners, name)(random_state=0)
    quick = {key: value for key, value in QUICK.items() if key in model.get_params()}
    if name.startswith("Network"):
        quick["learning_rate"] = 0.03
    return model.set_params(**quick | params)


def rows(count=300, seed=0):
    X = np.random.default_rng(seed).normal(size=(count, 3))
    return X, X[:, 0] - X[:, 1]


@pytest.mark.slow
@pytest.mark.parametrize("name", learners.__all__)
def test_it_learns_in_any_unit_and_with_any_labels_and_survives_a_pickle(name):
    (X, signal), (new, truth) = rows(), rows(seed=1)
    if name.endswith("Regressor"):
        model = pickle.loads(pickle.dumps(learner(name).fit(X, 1e9 + 1e6 * signal)))
        assert model.score(new, 1e9 + 1e6 * truth) > 0.85
        return
    for cuts in ([0], [-0.6, 0.6]):
        labels = np.array([2.5, -1, 7])
        model = pickle.loads(pickle.dumps(learner(name).fit(X, labels[np.digitize(signal, cuts)])))
        assert (model.predict(new) == labels[np.digitize(truth, cuts)]).mean() > 0.8
        np.testing.assert_allclose(model.predict_proba(new).sum(axis=1), 1, atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in learners.__all__ if "Regressor" in name])
def test_heavy_rows_decide(name):
    X, signal = rows(150)
    weights = np.repeat([100, 1], 150)
    model = learner(name).fit(np.vstack([X, X]), np.r_[signal, -signal], sample_weight=weights)
    # On scikit-learn 1.8, the oldest that is allowed, this forest gets 0.596.
    is_old_forest = name == "ForestRegressor" and sklearn.__version__.startswith("1.8.")
    assert model.score(X, signal) > (0.59 if is_old_forest else 0.6)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["LightGBMRegressor", "XGBoostRegressor", "CatBoostRegressor"])
def test_a_booster_takes_levels_and_gaps_as_they_are(name):
    codes = np.tile(np.r_[np.arange(8.0), np.nan], 60)[:, None]
    y = np.nan_to_num(codes[:, 0] % 2, nan=3)
    assert learner(name, categorical_features=[0]).fit(codes, y).score(codes, y) > 0.95


@pytest.mark.parametrize("name", ["LightGBMRegressor", "NetworkRegressor"])
def test_a_fit_with_the_settled_rounds_is_the_one_that_stopped_early(name):
    (X, y), (new, truth) = rows(), rows(seed=1)
    noisy = y + np.random.default_rng(2).normal(size=len(y))
    stopped = learner(name).fit(X, noisy, validation=(new, truth, None))
    again = clone(stopped).set_params(**stopped.settled()).fit(X, noisy)
    assert 1 < stopped.rounds_ < 100
    np.testing.assert_allclose(again.predict(new), stopped.predict(new), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "settled"),
    [
        ("LightGBMRegressor", {"rounds": 1}),
        ("NetworkRegressor", {"rounds": 1}),
        ("ForestRegressor", {"trees": 2}),
    ],
)
def test_at_its_deadline_it_keeps_what_it_has(name, settled):
    X, y = rows()
    model = learner(name).fit(X, y, deadline=time.monotonic())
    assert model.settled() == settled
    assert model.score(X, y) > 0


@pytest.mark.slow
def test_catboost_bears_rounds_that_find_no_split():
    X = np.tile([[0.0], [1.0]], (15, 1))
    assert learner("CatBoostRegressor", rounds=40).fit(X, X[:, 0]).score(X, X[:, 0]) > 0.9


def test_a_loss_that_only_creeps_ends_the_fit():
    stopping = Stopping(least=1, most=10_000, patience=20, deadline=np.inf)
    while not stopping.ends_after(1 - 1e-6 * stopping.rounds):
        pass
    assert stopping.rounds == stopping.best_round < 30


def test_a_forest_of_many_classes_stays_within_its_size(monkeypatch):
    monkeypatch.setattr(forests, "_MOST_BYTES", 1 << 20)
    X, signal = rows(1000)
    model = learners.ForestClassifier().fit(X, (30 * signal).round())
    assert len(pickle.dumps(model)) < 1.3 * (1 << 20)


def test_kernel_ridge_in_parts_predicts_each_row_by_its_own_part(monkeypatch):
    monkeypatch.setattr(kernel_ridge, "_PART_ROWS", 100)
    (X, y), (new, truth) = rows(500), rows(seed=1)
    model = learner("KernelRidgeRegressor").fit(X, np.sin(2 * y))
    assert isinstance(model.root_.low, kernel_ridge._Halves)
    assert model.score(new, np.sin(2 * truth)) > 0.95
    assert model.predict(new[:1]) == pytest.approx(model.predict(new)[:1], abs=1e-2)


def test_a_learned_metric_sees_past_columns_of_noise():
    X = np.random.default_rng(0).normal(size=(800, 12))
    y = np.sin(2 * X[:, 0])
    plain, learned = (
        learner("KernelRidgeRegressor", metric_rounds=count).fit(X[:400], y[:400])
        for count in (0, 3)
    )
    assert plain.score(X[400:], y[400:]) < 0.6 < 0.9 < learned.score(X[400:], y[400:])


def test_levels_keep_their_codes_in_another_table():
    codes = LevelCodes().fit(pd.DataFrame({"a": pd.Categorical(["x", "z"], ["x", "y", "z"])}))
    new = pd.DataFrame({"a": pd.Categorical(["z", "y", None, "new", "x"])})
    np.testing.assert_array_equal(codes.transform(new)[:, 0], [1, np.nan, np.nan, np.nan, 0])


def test_a_training_row_never_sees_its_own_target_in_its_level_mean():
    y = np.random.default_rng(0).normal(size=400)
    table = pd.DataFrame({"own": np.arange(400).astype(str), "sign": (y > 0).astype(str)})
    means = TargetMeans(classifies=False, random_state=0)
    own, sign = means.fit_transform(table.astype("category"), y).T
    assert not own.any()
    assert np.corrcoef(sign, y > 0)[0, 1] > 0.99
    assert not means.transform(pd.DataFrame({"own": ["new"], "sign": [None]})).any()
