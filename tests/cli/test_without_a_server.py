"""The commands with a history in a file, and the starters when no server answers."""

import json
import shlex
import sys

import pandas as pd
import pytest

from algorank import Advisor, Unavailable
from algorank.cli import main
from algorank.client import transport
from algorank.connect import connect
from algorank.records import metric_column
from support.runner import classification_table, messy_table
from support.server import answering
from support.service import ladder

pytestmark = pytest.mark.usefixtures("silent_url")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command beside data.csv and past.csv, for its exit code, output and messages."""
    monkeypatch.chdir(tmp_path)
    classification_table().to_csv("data.csv", index=False)
    pd.DataFrame(ladder()).rename(columns={"score": "x"}).to_csv("past.csv", index=False)

    def command(line):
        monkeypatch.setattr(sys, "argv", ["algorank", *line.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return command


PAST = "--history past.csv --metric accuracy --direction maximize --history-option score_column=x"


def test_a_starter_is_answered_in_process_and_one_line_says_so(run, silent_url):
    code, output, messages = run("recommend data.csv --target label --json")
    answer = json.loads(output)
    assert (code, answer["scenario"], answer["method"]) == (0, "starter-classification", "auto")
    assert len(answer["ranking"]) == len(Advisor("starter-classification").algorithms())
    (line,) = [line for line in messages.splitlines() if silent_url in line]
    assert line.endswith("so starter-classification is answered in this process.")


@pytest.mark.parametrize("flags", ["--scenario mine", "--url {}"])
def test_another_scenario_or_a_stated_url_still_needs_its_server(run, silent_url, flags):
    code, _, messages = run(f"recommend data.csv --target label {flags.format(silent_url)}")
    assert code == 1
    assert f"Nothing answers at {silent_url}" in messages


def test_a_url_in_the_environment_is_not_replaced(monkeypatch, silent_url):
    monkeypatch.setenv("ALGORANK_URL", silent_url)
    with pytest.raises(Unavailable):
        connect("starter-regression").rank()


@pytest.mark.parametrize("status", [200, 403, 404, 500])
def test_another_program_at_the_default_address_is_no_server(monkeypatch, status):
    with answering(status) as (url, _):
        monkeypatch.setattr(transport, "DEFAULT_URL", url)
        assert isinstance(connect("starter-regression"), Advisor)


def test_a_search_does_not_wait_past_its_budget_for_a_server_that_is_away(run):
    with answering(503, {"Retry-After": "30"}) as (url, asked):
        code, _, messages = run(f"search data.csv --target label --seconds 20 --url {url}")
    assert (code, len(asked)) == (1, 1)
    assert "503" in messages


def test_a_server_at_the_default_address_answers(monkeypatch, server):
    monkeypatch.setattr(transport, "DEFAULT_URL", server.url)
    assert not isinstance(connect("starter-regression"), Advisor)


def test_a_regression_file_is_not_ranked_on_the_classification_history(run):
    messy_table().drop(columns="label").to_csv("data.csv", index=False)
    code, _, messages = run("recommend data.csv --target amount --scenario starter-classification")
    assert code == 1
    assert "task is regression, but the history is for classification" in messages


def test_recommend_learns_from_a_file(run):
    _, output, _ = run(f"recommend data.csv --target label --json {PAST}")
    assert [entry["algorithm"] for entry in json.loads(output)["ranking"]] == list("abcd")


def test_recommend_ranks_by_a_further_metric_of_a_file(run, tmp_path):
    (past := tmp_path / "past").mkdir()
    stated = {"metric": "accuracy", "direction": "maximize", "metrics": {"log_loss": "minimize"}}
    (past / "scenario.json").write_text(json.dumps(stated | {"format_version": 2}))
    rows = pd.DataFrame(ladder())
    rows.assign(**{metric_column("log_loss"): rows["score"]}).to_csv(
        past / "results.csv", index=False
    )
    _, output, _ = run("recommend data.csv --target label --json --history past --metric log_loss")
    assert [entry["algorithm"] for entry in json.loads(output)["ranking"]] == list("dcba")


def test_recommend_ends_in_a_command_and_on_request_in_code(run):
    _, output, _ = run("recommend data.csv --target label --top 1 --decimal . --code")
    command = shlex.split(output.split("To run the first:\n")[1].splitlines()[0])
    assert command[:5] == ["algorank", "search", "data.csv", "--target", "label"]
    assert command[-4:-1] == ["--decimal", ".", "--only"]
    assert output.count(command[-1]) > 1
    assert "model.fit(X, y)" in output


def test_evaluate_back_tests_a_file(run):
    _, output, _ = run(f"evaluate -m portfolio --json {PAST}")
    report = json.loads(output)
    assert (report["datasets"], report["rows"][0]["estimates"]["top_loss"]["value"]) == (3, 0)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("evaluate", "Name a scenario"),
        (f"evaluate mine {PAST}", "not both"),
        ("evaluate starter-regression --direction maximize", "go with --history"),
        ("evaluate --history past.csv --history-option score_column=x", "metric and direction"),
    ],
)
def test_a_history_that_is_unclear_is_refused(run, line, message):
    code, _, messages = run(line)
    assert code == 1
    assert message in messages


def test_a_recommendation_in_a_space_or_within_constraints(run, tmp_path):
    space = {"depth": {"type": "int", "low": 1, "high": 3}}
    (tmp_path / "space.json").write_text(json.dumps(space))
    command = f"recommend data.csv --target label {PAST}"
    code, output, _ = run(f"{command} --space space.json --exclude depth=2 --json")
    points = sorted(entry["parameters"]["depth"] for entry in json.loads(output)["ranking"])
    assert (code, points) == (0, [1, 3])
    code, output, _ = run(f"{command} --max runtime=0.5 --top 1")
    assert (code, " allowed\n" in output, " c " in output) == (0, True, True)


@pytest.mark.slow
def test_evaluate_goes_forward_and_shows_each_period(run):
    months = [
        {"customer": customer, "month": f"2025-0{month}", "algorithm": name, "x": name == customer}
        for customer in "ab"
        for month in (1, 2, 3)
        for name in "ab"
    ]
    pd.DataFrame(months).astype({"x": float}).to_csv("past.csv", index=False)
    _, output, _ = run(f"evaluate -m last_best --folds forward --set max_tests=1 {PAST}")
    assert "a known group's next dataset" in output
    assert ["2025-03-01", "2", "0", "0.5"] in [line.split() for line in output.splitlines()]
