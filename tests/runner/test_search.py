"""The search loop and `algorank search`, against a real server."""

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
from algorank.records import Algorithm
from algorank.runner.evaluators import LocalEvaluator
from algorank.runner.loop import FixedTrials
from algorank.runner.search import Search
from support.runner import (
    DUMMY,
    LINEAR,
    STUMP,
    UNRULY,
    classification_table,
    marked_process,
    unruly,
    validation_of,
)
from support.server import Process, is_gone, wait_for


@pytest.fixture
def scenario_of(client, scenario_name):
    """Makes a scenario and a model that proposes its algorithms in the order given."""

    def make(estimators, metric="accuracy", direction="maximize"):
        client.create_scenario(scenario_name, metric=metric, direction=direction)
        algorithms = [{"name": name, "estimator": each} for name, each in estimators.items()]
        client.add_algorithms(scenario_name, algorithms)
        sign = 1 if direction == "maximize" else -1
        results = [
            {"dataset": "past", "algorithm": name, "score": sign / place}
            for place, name in enumerate(estimators, start=1)
        ]
        client.add_results(scenario_name, results)
        return scenario_name, client.fit(scenario_name, "average_rank").id

    return make


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    classification_table().to_csv("data.csv", index=False)
    return tmp_path / "data.csv"


def arguments(client, scenario, model, seconds=600):
    where = [f"--url={client.url}", f"--scenario={scenario}", f"--model={model}"]
    return ["search", "data.csv", "--target=label", f"--seconds={seconds}", *where]


def invoke(*command):
    return CliRunner().invoke(app, command, catch_exceptions=False)


def heed_ctrl_c():
    """Tests that a script starts in the background inherit an order to ignore it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_it_saves_the_best_pipeline_and_reports_every_test(client, scenario_of, data):
    foreign = {"class": "subprocess.Popen"}
    estimators = {"broken": unruly("raise"), "foreign": foreign, "dummy": DUMMY, "bare": None}
    scenario, model = scenario_of(estimators | {"linear": LINEAR, "stump": STUMP})
    data.with_suffix(".joblib").write_text("an earlier model")

    run = invoke(*arguments(client, scenario, model), "--allow", UNRULY, "--json")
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


def test_ctrl_c_keeps_the_best_so_far_and_ends_the_child(client, scenario_of, data, monkeypatch):
    marker = data.with_name("hanging")
    scenario, model = scenario_of({"linear": LINEAR, "slow": unruly("hang", marker=str(marker))})
    command = [*arguments(client, scenario, model), "--allow", UNRULY, "--out=best.joblib"]
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
    with Process(data.parent, *command, popen={"preexec_fn": heed_ctrl_c}) as search:
        wait_for(lambda: marked_process(marker) or search.process.poll() is not None)
        child = marked_process(marker)
        search.process.send_signal(signal.SIGINT)
        assert search.process.wait(60) == 0
    assert "you stopped it.\nBest: linear, accuracy 0.9" in search.output()
    assert is_gone(child)
    assert set(joblib.load("best.joblib").predict(classification_table())) == {"yes", "no"}


def test_the_budget_ends_a_test_that_would_never_end(client, scenario_of, data):
    scenario, model = scenario_of({"linear": LINEAR, "slow": unruly("hang")})
    children = set(multiprocessing.active_children())
    command = [*arguments(client, scenario, model, 3), "--allow", UNRULY, "--time-limit=900"]
    answer = json.loads(invoke(*command, "--json").stdout)
    assert [result["status"] for result in answer["results"]] == ["ok", "cancelled"]
    assert answer["stop_reason"] == "wall_seconds"
    assert client.join_session(answer["session"]).details().tests == 1
    assert set(multiprocessing.active_children()) <= children


def test_a_minimised_metric_is_posted_in_its_own_direction(client, scenario_of):
    scenario, model = scenario_of({"dummy": DUMMY, "linear": LINEAR}, "log_loss", "minimize")
    session = client.start_session(scenario, model=model)
    search = Search(validation_of(scoring="neg_log_loss"), LocalEvaluator())
    search.follow(session)
    assert search.best.algorithm.name == session.best.algorithm == "linear"
    assert 0 < session.best.score < 0.5


def test_a_winner_that_cannot_be_fitted_on_all_rows_is_not_kept():
    search = Search(validation_of(), LocalEvaluator())
    search.run(FixedTrials([search.plan(Algorithm("a", estimator=unruly("raise", above=100)))]))
    (attempt,) = search.results
    assert attempt.measurement.status == "ok"
    assert (search.best, search.model) == (None, None)
    assert "could not be fitted on all rows" in attempt.measurement.error


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--seconds=0", "must be above 0"),
        ("--seconds=nan", "must be above 0"),
        ("--out=data.csv", "the data file itself"),
        ("--out=absent/model.joblib", "Cannot write to the folder 'absent'"),
    ],
)
def test_bad_options_are_refused_at_once(client, data, option, message):
    with pytest.raises(InvalidInput, match=message):
        invoke("search", "data.csv", "--target=label", "--seconds=9", f"--url={client.url}", option)
