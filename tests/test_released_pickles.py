"""What users pickled with a release loads, and predicts as it did."""

import importlib
import pickle

import joblib
import optuna
import pandas as pd
import pytest
import sklearn
from packaging.version import Version

from algorank import AlgorankSampler, AlgorankSearchCV
from support.released import TASKS, each_release, objective, outputs, recorded, releases_from
from support.service import create, ladder


def require(library, release):
    """No library promises to read the pickles of its later versions."""
    wrote = recorded(release, "pickles")["versions"][library.__name__]
    if Version(library.__version__) < Version(wrote):
        pytest.skip(f"written by {library.__name__} {wrote}")


@each_release
@pytest.mark.parametrize("task", TASKS)
def test_a_saved_pipeline_predicts_as_it_did(release, task):
    require(sklearn, release)
    pipeline = joblib.load(release / f"pipeline-{task}.joblib")
    then = recorded(release, "pickles")["predictions"][f"pipeline-{task}"]
    assert pipeline.predict(pd.read_csv(release / "table.csv")).tolist() == then


@each_release
@pytest.mark.filterwarnings("ignore:Unreadable cells")
def test_a_saved_pipeline_takes_a_single_row_with_a_stray_word(release):
    require(sklearn, release)
    pipeline = joblib.load(release / "pipeline-classification.joblib")
    row = pd.read_csv(release / "table.csv").query("stray == 'unknown'").head(1)
    then = recorded(release, "pickles")["predictions"]["pipeline-classification"]
    assert pipeline.predict(row).tolist() == [then[row.index[0]]]


@each_release
@pytest.mark.parametrize("kind", [*TASKS, "own"])
def test_a_fitted_search_predicts_and_scores_as_it_did(release, kind):
    require(sklearn, release)
    search = joblib.load(release / f"search-{kind}.joblib")
    rows = pd.read_csv(release / "table.csv")
    X, y = rows[search.feature_names_in_], rows[TASKS.get(kind, "label")]
    assert type(search) is AlgorankSearchCV
    assert (
        search.predict(X).tolist() == recorded(release, "pickles")["predictions"][f"search-{kind}"]
    )
    assert search.score(X, y) == search.best_estimator_.score(X, y)
    assert sklearn.clone(search).get_params()["n_iter"] == 10


@each_release
def test_a_pickled_study_keeps_its_trials(release):
    require(optuna, release)
    study = pickle.loads((release / "study.pickle").read_bytes())
    assert type(study.sampler) is AlgorankSampler
    assert [trial.params["C"] for trial in study.trials] == [0.1, 1.0]


@each_release
def test_a_pickled_sampler_drives_a_study(release, server, client, monkeypatch):
    require(optuna, release)
    create(server.http, "svms", ladder("ab"))
    client.add_algorithms("svms", [{"name": "a", "parameters": {"C": 7.0}}])
    monkeypatch.setenv("ALGORANK_URL", server.url)
    sampler = pickle.loads((release / "sampler.pickle").read_bytes())
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.optimize(objective, n_trials=3)
    assert study.trials[0].params == {"C": 7.0}
    assert client.join_session(study.user_attrs["algorank_session"]).step.stop_reason == "tests"


@releases_from("0.2.0")
@pytest.mark.filterwarnings("ignore:Unreadable cells")
def test_a_model_of_each_learner_predicts_as_it_did(release):
    facts, rows = recorded(release, "pickles"), pd.read_csv(release / "table.csv")
    for library in facts["versions"]:
        require(importlib.import_module(library), release)
    models = joblib.load(release / "learners.joblib")
    for model, then in zip(models, facts["predictions"]["learners"], strict=True):
        assert outputs(model, rows) == pytest.approx(then, rel=1e-4, abs=1e-4), model.only


@releases_from("0.2.0")
def test_a_pickled_advisor_keeps_its_history_and_its_session(release):
    then = recorded(release, "pickles")["advisor"]
    advisor = pickle.loads((release / "advisor.pickle").read_bytes())
    assert [entry.algorithm for entry in advisor.rank().ranking] == list("abcd")
    session = advisor.join_session(then["session"], worker="w")
    assert (session.best.score, session.ask().algorithm) == (0.7, then["leased"])


@releases_from("0.2.0")
def test_a_pickled_sampler_keeps_its_past_studies(release):
    require(optuna, release)
    sampler = pickle.loads((release / "from-studies.pickle").read_bytes())
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.optimize(objective, n_trials=1)
    assert study.trials[0].params["C"] < 0.3  # the better of the past trials had 0.1
