import json

import pytest
from typer.testing import CliRunner

from algorank.cli import app
from algorank.errors import InvalidInput
from support.described import add_described_history, flowers, patients
from support.server import wait_for


@pytest.fixture
def run(server, tmp_path):
    def invoke(command, table, *options, **saving):
        table.to_csv(tmp_path / "data.csv", index=False, **saving)
        arguments = [command, str(tmp_path / "data.csv"), "--url", server.url, *map(str, options)]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return invoke


@pytest.fixture
def on_flowers(client, scenario_name):
    add_described_history(client, scenario_name, "classification")
    return ["--target", "species", "--scenario", scenario_name]


def test_recommend_prints_the_figures_of_the_ranking(run, client, scenario_name, on_flowers):
    sizes = {"past-0": 140, "past-1": 5000, "past-2": 90000}
    client.add_datasets(
        scenario_name,
        [{"name": name, "metafeatures": {"NumberOfInstances": n}} for name, n in sizes.items()],
    )
    wait_for(lambda: (now := client.scenario(scenario_name)).default_model_revision == now.revision)
    table = flowers().assign(row=range(150))
    answer = json.loads(run("recommend", table, *on_flowers, "--json").stdout)
    assert [each["algorithm"] for each in answer["ranking"]] == ["linear", "tree [deep]", "guess"]
    assert (answer["task"], answer["scenario"]) == ("classification", scenario_name)
    assert "Left out as identifiers: 'row'." in answer["warnings"]

    printed = run("recommend", table, *on_flowers, "--top", 2, sep=";", decimal=",")
    assert "data.csv: classification, 150 rows, 4 predictors" in printed.stdout
    (line,) = (line for line in printed.stdout.splitlines() if "tree [deep]" in line)
    second = answer["ranking"][1]
    figures = [second["expected_score"], *second["interval"].values()]
    assert line.split()[0] == "2"
    assert line.split()[3:] == [
        *"{:.3f} {:.3f} to {:.3f}".format(*figures).split(),
        f"{second['expected_runtime']:.2f}",
        f"{second['chance_best']:.0%}",
    ]
    assert "past-0: linear" in printed.stdout
    assert "guess" not in printed.stdout
    assert "Warning: Left out as identifiers: 'row'." in printed.stderr


def test_the_task_can_be_overridden(run, client, scenario_name):
    add_described_history(client, scenario_name, "regression")
    table = flowers().head(40).assign(species=[1, 2, 3, 4] * 10)
    flags = ["--target", "species", "--scenario", scenario_name, "--task", "regression", "--json"]
    answer = json.loads(run("recommend", table, *flags).stdout)
    assert answer["task"] == "regression"
    assert not any("taken as" in warning for warning in answer["warnings"])


@pytest.mark.parametrize("command", ["recommend", "estimate"])
def test_flags_answer_what_a_file_leaves_open(run, on_flowers, command):
    table = flowers().assign(month=["01/02/2020", "01/03/2020"] * 75)
    table.loc[0, "species"] = None
    with pytest.raises(InvalidInput, match="--date-order"):
        run(command, table, *on_flowers)
    flags = ["--date-order", "day-first", "--delimiter", "tab", "--top", 1, "--json"]
    answer = json.loads(run(command, table, *on_flowers, *flags, sep="\t").stdout)
    assert (
        "Read as dates, and used as instants and by their calendar parts: 'month'."
        in answer["warnings"]
    )


def test_estimate_reads_the_rows_without_a_target(run, on_flowers):
    table = flowers()
    truth = table["species"][::5].copy()
    table.loc[::5, "species"] = None
    chosen = ["--algorithm", "linear", "--algorithm", "guess"]
    answer = json.loads(run("estimate", table, *on_flowers, *chosen, "--json").stdout)
    linear, guess = answer["estimates"]
    assert answer["measure"] == "accuracy"
    assert [row["row"] for row in linear["rows"]] == list(range(1, 151, 5))
    assert (truth == [row["prediction"] for row in linear["rows"]]).mean() > 0.9
    assert linear["estimate"] > 0.9
    assert guess["estimate"] == pytest.approx(1 / 3, abs=0.05)


def test_estimate_warns_of_strange_rows_and_of_what_it_may_not_run(
    run, client, scenario_name, tmp_path
):
    add_described_history(client, scenario_name, "regression")
    unlisted = {"class": "sklearn.linear_model.Lars"}
    client.add_algorithms(scenario_name, [{"name": "tree [deep]", "estimator": unlisted}])
    (patients().drop(columns="target").head(20) + 1).to_csv(tmp_path / "new.csv", index=False)
    options = ["--scenario", scenario_name, "--rows", tmp_path / "new.csv", "--top", 2]
    printed = run("estimate", patients(), "--target", "target", *options)
    assert "Mean absolute error on 20 unlabelled rows, learning from 150" in printed.stdout
    assert "linear" in printed.stdout
    assert "100% of the unlabelled rows are unlike" in printed.stderr
    assert "not on the allow-list" in printed.stderr


def test_estimate_needs_unlabelled_rows(run, on_flowers):
    with pytest.raises(InvalidInput, match="no unlabelled rows"):
        run("estimate", flowers(), *on_flowers)
