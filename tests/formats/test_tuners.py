"""Files written by the real scikit-learn and Optuna."""

import warnings

import numpy as np
import optuna
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_iris
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from algorank.errors import InvalidInput
from support.files import load

SAVERS = {
    "a.csv": pd.DataFrame.to_csv,
    "german.csv": lambda frame, path: frame.to_csv(path, sep=";", decimal=",", index=False),
    "a.xlsx": pd.DataFrame.to_excel,
    "a.json": lambda frame, path: frame.to_json(path, date_format="iso", double_precision=15),
    "a.parquet": pd.DataFrame.to_parquet,
}


def saved(frame, tmp_path, name="a.csv"):
    SAVERS[name](pd.DataFrame(frame), tmp_path / name)
    return tmp_path / name


@pytest.fixture(scope="module")
def grid():
    # A negative C fails to fit.
    search = GridSearchCV(
        SVC(), {"C": np.array([-1, 1.0]), "gamma": [1e-5, 0.1, 30.0, 100.0]}, cv=3
    )
    with warnings.catch_warnings(action="ignore"):
        return search.fit(*load_iris(return_X_y=True))


@pytest.mark.parametrize("name", SAVERS)
def test_a_grid_search_ranks_as_scikit_learn_does(grid, tmp_path, name):
    found = grid.cv_results_
    imported = load(saved(found, tmp_path, name), dataset="iris", family="SVC")
    assert (imported.source.format, imported.source.direction) == ("sklearn", "maximize")
    best = imported.best_first()[0]
    assert (best.name, best.parameters) == ("SVC(C=1.0, gamma=0.1)", grid.best_params_)

    whole = imported.results[imported.results["fold"].isna()]
    np.testing.assert_allclose(whole["score"], found["mean_test_score"])
    per_fold = found["mean_fit_time"] + found["mean_score_time"]
    np.testing.assert_allclose(whole["runtime"], 3 * per_fold)
    assert whole["status"].tolist() == ["other"] * 4 + ["ok"] * 4
    assert len(imported.source.warnings) == 4
    third = imported.results[imported.results["fold"] == 2]
    np.testing.assert_allclose(third["score"], found["split2_test_score"])


def test_a_search_needs_a_dataset_and_is_maximised(grid, tmp_path):
    path = saved(grid.cv_results_, tmp_path)
    with pytest.raises(InvalidInput, match="dataset to one name"):
        load(path)
    with pytest.raises(InvalidInput, match="maximize, not minimize"):
        load(path, dataset="iris", direction="minimize")


def test_one_of_several_scorers_is_chosen_and_a_loss_gets_its_sign(tmp_path):
    scorers = ["r2", "neg_mean_squared_error"]
    search = GridSearchCV(Ridge(), {"alpha": [0.01, 100]}, scoring=scorers, refit=False, cv=2)
    found = search.fit(*load_diabetes(return_X_y=True)).cv_results_
    path = saved(found, tmp_path)
    with pytest.raises(InvalidInput, match=r"score_column.*'mean_test_r2'"):
        load(path, dataset="d")
    r2 = load(path, dataset="d", score_column="r2")
    assert (r2.source.metric, r2.results["score"][0]) == ("r2", found["mean_test_r2"][0])
    mse = load(path, dataset="d", metric="mse", direction="minimize")
    assert mse.results["score"][0] == -found["mean_test_neg_mean_squared_error"][0]
    assert r2.source.metrics == {"mean_squared_error": "minimize"}
    assert r2.results["metric:mean_squared_error"].tolist() == mse.results["score"].tolist()
    assert mse.results["metric:r2"].tolist()[-2:] == found["split1_test_r2"].tolist()
    assert mse.best_first("minimize")[0].parameters == {"alpha": 0.01}


def test_an_unnamed_loss_gets_its_sign(read):
    text = "params,mean_test_score\n{},-3\n"
    assert read(text, dataset="d", metric="rmse", direction="minimize").rows("score") == [(3,)]


def test_two_estimators_with_the_same_parameters_are_not_merged(read):
    text = "param_alpha,mean_test_score\n1,0.5\n1,0.75\n"
    with pytest.raises(InvalidInput, match=r"row 3.*two estimators.*set family"):
        read(text, dataset="d")
    assert read(text, dataset="d", family="Ridge").source.if_replacing is None
    assert "Set family" in read(text.replace("1,0.5", "2,0.5"), dataset="d").source.if_replacing


def test_estimators_among_the_parameters_stay_text(tmp_path):
    spaces = [{"step": [SVC(C=2)]}, {"step": [DecisionTreeClassifier()], "step__max_depth": [None]}]
    search = GridSearchCV(Pipeline([("step", SVC())]), spaces, cv=2).fit(
        *load_iris(return_X_y=True)
    )
    algorithms = load(saved(search.cv_results_, tmp_path), dataset="iris").source.algorithms
    assert [algorithm.parameters for algorithm in algorithms] == [
        {"step": "SVC(C=2)"},
        {"step": "DecisionTreeClassifier()", "step__max_depth": None},
    ]


def test_all_rounds_of_halving_are_curve_points(tmp_path):
    depths = {"max_depth": [1, 2, 3, 4]}
    tree = DecisionTreeClassifier(random_state=0)
    search = HalvingGridSearchCV(tree, depths, factor=2, cv=2, min_resources=60, random_state=0)
    search.fit(*load_iris(return_X_y=True))
    imported = load(saved(search.cv_results_, tmp_path), dataset="iris")
    means = imported.results[imported.results["fold"].isna()]
    assert means["sample_size"].tolist() == [60] * 4 + [120] * 2
    assert "points on learning curves" in imported.warnings


def objective(trial):
    trial.suggest_categorical("classifier", ["tree"])
    depth = trial.suggest_int("depth", 1, 9)
    if depth == 1:
        raise ValueError
    if depth == 2:
        trial.report(-100, 0)
        raise optuna.TrialPruned
    return abs(depth - 5) + trial.suggest_float("rate", 0, 1) + trial.number / 100


@pytest.fixture(scope="module")
def study():
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    for depth in (1, 2, 3, 5, 9, 5):
        study.enqueue_trial({"depth": depth, "rate": 0.25})
    study.optimize(objective, n_trials=6, catch=ValueError)
    study.ask()
    return study


@pytest.mark.parametrize("name", SAVERS)
def test_a_study_ranks_as_optuna_does(study, tmp_path, name):
    trials = study.trials_dataframe()
    imported = load(saved(trials, tmp_path, name), dataset="toy")
    assert (imported.source.format, imported.source.direction) == ("optuna", None)
    assert imported.rows("algorithm", "status") == [
        ("tree(depth=1)", "crash"),
        ("tree(depth=2)", "pruned"),
        ("tree(depth=3, rate=0.25)", "ok"),
        ("tree(depth=5, rate=0.25)", "ok"),
        ("tree(depth=9, rate=0.25)", "ok"),
        ("tree(depth=5, rate=0.25)", "ok"),
    ]
    assert imported.results["repetition"].nunique() == 6
    best = imported.best_first("minimize")[0]
    assert {"classifier": best.family, **best.parameters} == study.best_params
    assert isinstance(best.parameters["depth"], int)
    seconds = trials["duration"].dt.total_seconds()[:6]
    np.testing.assert_allclose(imported.results["runtime"], seconds, atol=0.002)
    assert len(imported.source.warnings) == 1


def test_one_of_several_objectives_is_chosen(tmp_path):
    study = optuna.create_study(
        directions=["minimize", "maximize"], sampler=optuna.samplers.RandomSampler(0)
    )
    study.optimize(lambda trial: (trial.suggest_int("x", 3, 3), 7), n_trials=1)
    path = saved(study.trials_dataframe(), tmp_path)
    with pytest.raises(InvalidInput, match="'values_0', 'values_1'"):
        load(path, dataset="toy")
    assert load(path, dataset="toy", score_column="values_1").rows() == [("toy", "x=3", 7)]
    both = load(path, dataset="toy", score_column="values_1", metrics={"values_0": "minimize"})
    assert both.rows("score", "metric:values_0") == [(7, 3)]


def test_named_objectives_are_all_kept(read):
    text = "number,values_accuracy,values_latency,params_x\n0,0.5,3,1\n"
    imported = read(text, dataset="d", metric="accuracy")
    assert imported.rows("score", "metric:latency") == [(0.5, 3)]


def test_trials_of_two_studies_add_up_and_a_grown_study_adds_only_its_new_ones(read):
    def repetitions(*trials):
        text = "number,value,params_x\n" + "".join(f"{n},{value},1\n" for n, value in trials)
        return read(text, dataset="d").results["repetition"].tolist()

    assert repetitions((0, 0.5)) != repetitions((0, 0.75))
    assert repetitions((0, 0.5)) == repetitions((0, 0.5), (1, 0.75))[:1]
