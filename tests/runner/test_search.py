"""`algorank search`: with a history in a file, with a starter, and against a real server."""

import json
import multiprocessing
import os
import signal
from pathlib import Path

import joblib
import pytest
from typer.testing import CliRunner

from algorank.cli import app
from algorank.errors import InvalidInput
from support.described import add_history, described, write_history
from support.runner import (
    DUMMY,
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
    write_history(Path("past"), described(estimators), **history)
    where = ["--history=past", "--history-option=method=average_rank"]
    return [*SEARCH, f"--seconds={seconds}", *where, "--allow", UNRULY]


def invoke(*command):
    return CliRunner().invoke(app, command, catch_exceptions=False)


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
    command = [*arguments(estimators), "--out=best.joblib"]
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
