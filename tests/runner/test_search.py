"""`algorank search`: with a history in a file, with a starter, and against a real server."""

import io
import json
import multiprocessing
import os
import signal
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from algorank.cli import app
from algorank.errors import AlgorankError, InvalidInput
from support.described import add_history, described, write_history
from support.runner import (
    BOOSTER,
    DUMMY,
    KNN,
    LINEAR,
    STUMP,
    UNRULY,
    classification_table,
    marked_process,
    unruly,
)
from support.server import Process, is_gone, wait_for

SEARCH = ["search", "data.csv", "--target=label"]


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    classification_table().to_csv("data.csv", index=False)
    return tmp_path / "data.csv"


def arguments(estimators, seconds=600, **history):
    """For a history that proposes its algorithms in the order given."""
    if not Path("past").exists():
        write_history(Path("past"), described(estimators), **history)
    where = ["--history=past", "--history-option=method=average_rank"]
    return [*SEARCH, f"--seconds={seconds}", *where, "--allow", UNRULY]


def invoke(*command):
    return CliRunner().invoke(app, command, catch_exceptions=False)


def searched(table, estimators, *options, **history):
    """The report of a search of this table, which ends by itself."""
    table.to_csv("data.csv", index=False)
    command = [*arguments(estimators, **history), "--jobs=1", "--out=model.joblib", "--json"]
    return json.loads(invoke(*command, *options).stdout)


def says(answer, words):
    return any(words in warning for warning in answer["warnings"])


def heed_ctrl_c():
    """Tests that a script starts in the background inherit an order to ignore it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.slow
def test_it_saves_the_best_pipeline_and_reports_every_test(client, scenario_name, data):
    foreign = {"class": "subprocess.Popen"}
    estimators = {"broken": unruly("raise"), "foreign": foreign, "dummy": DUMMY, "bare": None}
    add_history(client, scenario_name, described(estimators | {"linear": LINEAR, "stump": STUMP}))
    data.with_suffix(".joblib").write_text("an earlier model")

    where = [f"--url={client.url}", f"--scenario={scenario_name}"]
    run = invoke(*SEARCH, "--seconds=600", *where, "--allow", UNRULY, "--json")
    answer = json.loads(run.stdout)
    assert {result["algorithm"]: result["status"] for result in answer["results"]} == {
        "broken": "crash",
        "foreign": "not_applicable",
        "dummy": "ok",
        "linear": "ok",
        "stump": "ok",
    }
    assert (answer["best"]["algorithm"], answer["stop_reason"]) == ("linear", "exhausted")
    assert any("'subprocess.Popen' is not on the allow-list" in w for w in answer["warnings"])

    assert data.with_suffix(".joblib").read_text() == "an earlier model"
    new = classification_table(seed=1)
    predicted = joblib.load("data-2.joblib").predict(new.drop(columns="label"))
    assert (predicted == new["label"]).mean() > 0.9

    session = client.join_session(answer["session"]).details()
    assert (session.state, session.best.score) == ("finished", answer["best"]["score"])
    assert "foreign" not in {result.algorithm for result in session.results}


@pytest.mark.slow
def test_ctrl_c_keeps_the_best_so_far_and_ends_the_child(data, monkeypatch):
    marker = data.with_name("hanging")
    estimators = {"linear": LINEAR, "slow": unruly("hang", marker=str(marker))}
    command = [*arguments(estimators), "--jobs=1", "--out=best.joblib"]
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
    with Process(data.parent, *command, popen={"preexec_fn": heed_ctrl_c}) as search:
        wait_for(lambda: marked_process(marker) or search.process.poll() is not None)
        child = marked_process(marker)
        search.process.send_signal(signal.SIGINT)
        assert search.process.wait(60) == 0
    assert "you stopped it.\nBest: linear, accuracy 0.9" in search.output()
    assert is_gone(child)
    assert set(joblib.load("best.joblib").predict(classification_table())) == {"yes", "no"}


@pytest.mark.slow
def test_the_budget_ends_a_test_that_would_never_end(data):
    children = set(multiprocessing.active_children())
    command = arguments({"linear": LINEAR, "slow": unruly("hang")}, seconds=3)
    answer = json.loads(invoke(*command, "--time-limit=900", "--json").stdout)
    assert [result["status"] for result in answer["results"]] == ["ok", "cancelled"]
    assert answer["stop_reason"] == "wall_seconds"
    assert set(multiprocessing.active_children()) <= children


@pytest.mark.slow
@pytest.mark.usefixtures("silent_url")
def test_with_no_server_it_says_so_in_one_line_and_saves_a_model(data):
    table = classification_table()[["size", "colour", "label"]]
    table.to_csv(data, index=False)
    run = invoke(*SEARCH, "--seconds=4")
    assert "starter-classification is answered in this process" in run.stderr.splitlines()[0]
    assert "Saved to data.joblib" in run.stdout
    assert (joblib.load("data.joblib").predict(table) == table["label"]).mean() > 0.85


@pytest.mark.slow
@pytest.mark.usefixtures("data")
def test_on_noise_it_expects_chance_and_says_so():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, 4))).assign(label=rng.permutation(["a", "b"] * 150))
    answer = searched(table, {"linear": LINEAR, "knn": KNN, "stump": STUMP})
    assert answer["baseline"] == 0.5
    assert abs(answer["score"] - 0.5) < 2 * answer["standard_error"] < 0.1
    assert [("no better than a constant guess" in text) for text in answer["warnings"]] == [True]


@pytest.mark.slow
@pytest.mark.usefixtures("data")
def test_subjects_with_one_label_each_are_noticed_and_score_as_chance_when_kept_whole():
    rng, subject = np.random.default_rng(0), np.arange(320) // 8
    table = pd.DataFrame(rng.normal(size=(40, 5))[subject] + rng.normal(0, 0.05, (320, 5)))
    table = table.assign(who=[f"s{n}" for n in subject], label=np.where(subject % 2, "ill", "well"))
    flattered = searched(table, {"knn": KNN})
    assert flattered["score"] > 0.95
    assert says(flattered, "use --groups who")

    honest = searched(table, {"knn": KNN}, "--groups=who")
    assert abs(honest["score"] - 0.5) < 2 * honest["standard_error"] < 0.2
    assert says(honest, "no better than a constant guess")
    assert not says(honest, "--groups")
    assert len(joblib.load("model.joblib").predict(table.drop(columns="who"))) == 320
    with pytest.raises(InvalidInput, match="use --groups"):
        searched(table, {"knn": KNN}, "--group=who")


@pytest.mark.slow
@pytest.mark.usefixtures("data")
def test_with_a_time_column_the_score_is_that_of_a_forecast():
    """The label flips every 15 days, which neighbours in time reveal and the past does not."""
    days = np.random.default_rng(0).permutation(300)
    table = pd.DataFrame({"day": days + 0.5, "label": np.where(days // 15 % 2, "on", "off")})
    assert searched(table, {"knn": KNN})["score"] > 0.85
    assert searched(table, {"knn": KNN}, "--time-column=day")["score"] < 0.6


@pytest.mark.slow
@pytest.mark.usefixtures("data")
def test_weights_decide_the_fit_and_the_score_and_predict_needs_none():
    """A third of the rows have nine tenths of the weight, and the opposite rule."""
    x, heavy = np.random.default_rng(0).normal(size=300), np.arange(300) % 3 == 0
    table = pd.DataFrame({"x": x, "w": np.where(heavy, 18, 1), "label": (x > 0) == heavy})
    answer = searched(table, {"knn": KNN, "linear": LINEAR}, "--weights=w")
    assert [result["algorithm"] for result in answer["results"]] == ["linear"]
    assert answer["score"] == pytest.approx(0.9, abs=0.05)
    assert list(answer["importances"]) == ["x"]
    Path("new.csv").write_text("x\n-2\n2\n")
    assert invoke("predict", "model.joblib", "new.csv").stdout == "label\nFalse\nTrue\n"


@pytest.mark.slow
@pytest.mark.usefixtures("data")
def test_five_hundred_classes_get_a_model_without_boosting():
    rng, classes = np.random.default_rng(0), np.arange(2000) % 500
    table = pd.DataFrame(rng.normal(size=(500, 4))[classes] + rng.normal(0, 0.01, (2000, 4)))
    table["label"] = [f"{number:03}" for number in classes]
    nearest = KNN | {"params": {"n_neighbors": 1}}
    answer = searched(table, {"booster": BOOSTER, "nearest": nearest}, "--folds=2")
    assert [member["algorithm"] for member in answer["ensemble"]] == ["nearest"]
    assert answer["baseline"] < 0.01 < 0.95 < answer["score"]
    printed = invoke("predict", "model.joblib", "data.csv").stdout
    assert (pd.read_csv(io.StringIO(printed), dtype=str)["label"] == table["label"]).mean() > 0.99


@pytest.mark.slow
@pytest.mark.usefixtures("data")
def test_a_limit_on_the_time_to_predict_passes_over_a_better_model():
    dawdler, table = "support.runner.Dawdler", classification_table()
    estimators = {"dawdler": {"class": dawdler}, "dummy": DUMMY}
    options = f"--allow={dawdler}", "--folds=2"
    answer = searched(table, estimators, *options, "--max-predict-ms=1000")
    assert [member["algorithm"] for member in answer["ensemble"]] == ["dummy"]
    assert answer["results"][0]["score"] > answer["score"]
    with pytest.raises(AlgorankError, match=r"Raise --max-predict-ms to \d+"):
        searched(table, estimators, "--only=dummy", "--max-predict-ms=0.001")


@pytest.mark.slow
def test_a_history_for_the_other_task_is_refused(data):
    with pytest.raises(InvalidInput, match=r"(?=.*regression)(?=.*classification)"):
        invoke(*arguments({"linear": LINEAR}, metric="r2", task="regression"))


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--seconds=0", "must be above 0"),
        ("--seconds=nan", "must be above 0"),
        ("--out=data.csv", "names data.csv itself"),
        ("--out=absent/model.joblib", "Cannot write to the folder 'absent'"),
    ],
)
def test_bad_options_are_refused_at_once(data, option, message):
    with pytest.raises(InvalidInput, match=message):
        invoke(*arguments({"linear": LINEAR}), option)
