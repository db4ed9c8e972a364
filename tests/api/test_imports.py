"""Imports and exports through the server."""

import json

import pytest

from algorank import JobFailed
from algorank.formats import ImportOptions, read_results
from algorank.records import RESULT_KEY
from algorank.services.imports import import_path
from algorank.services.snapshots import current_snapshot
from support.histories import assert_same_history, random_rows, results_frame
from support.server import run_cli
from support.service import ACCURACY, api_alone, create, ended, ladder, ok, upload

TABLE = "dataset,algorithm,score,runtime\nd0,a,0.9,10\nd0,b,0.1,1\n00003,NA,0.5,\n"
NOTHING = {"datasets": 0, "algorithms": 0, "results": 0}


def report_of(http, started):
    job = ended(http, started)
    assert job["status"] == "ready", job["error"]
    return job["report"]


def contents(client, scenario):
    parts = (client.results(scenario), client.datasets(scenario), client.algorithms(scenario))
    settings = client.scenario(scenario).model_dump(
        include={"metric", "direction", "failure_score"}
    )
    return settings, [sorted((row.model_dump() for row in part), key=str) for part in parts]


def test_an_import_counts_its_changes_and_a_second_makes_none(http, path):
    first = report_of(http, upload(http, path, "r.csv", TABLE))
    assert first["results"] == {"added": 1, "replaced": 1, "unchanged": 1}
    assert first["datasets"] == {"added": 1, "replaced": 0, "unchanged": 1}
    second = report_of(http, upload(http, path, "../../r.csv", TABLE))
    assert second["results"] == {"added": 0, "replaced": 0, "unchanged": 3}
    assert ok(http.get(path))["revision"] == 2


def test_a_dry_run_shows_the_file_and_stores_nothing(http, scenario_name):
    path = f"/v1/scenarios/{scenario_name}"
    report = report_of(http, upload(http, path, "r.csv", TABLE, dry_run="true"))
    assert [row["algorithm"] for row in report["preview"]] == ["a", "b", "NA"]
    assert report["results"]["added"] == 3
    assert "direction" in report["warnings"][-1]
    ok(http.get(path), 404)


def test_a_direction_is_never_guessed_or_overruled(http, scenario_name):
    path = f"/v1/scenarios/{scenario_name}"
    assert "direction" in ended(http, upload(http, path, "r.csv", TABLE, metric="score"))["error"]
    report_of(http, upload(http, path, "r.csv", TABLE, **ACCURACY))
    flipped = ended(http, upload(http, path, "r.csv", TABLE, direction="minimize"))
    assert "another scenario" in flipped["error"]


def test_a_fault_far_into_a_file_stores_nothing(client, http, scenario_name, tmp_path):
    path = create(http, scenario_name)
    rows = "".join(f"d{n // 100},a{n % 100},0.5\n" for n in range(300_000))
    (tmp_path / "r.csv").write_text(f"dataset,algorithm,score\n{rows}d,a,good\n")
    with pytest.raises(JobFailed, match=r"300,?002"):
        client.import_file(scenario_name, tmp_path / "r.csv")
    assert ok(http.get(path))["counts"] == NOTHING


@pytest.mark.parametrize("format", ["csv", "parquet", "aslib"])
def test_an_export_imports_as_the_same_scenario(client, http, scenario_name, tmp_path, format):
    odd = {"dataset": "=1+1", "algorithm": '-é, "x"'}
    extras = [
        odd | {"status": "memout"},
        odd | {"score": 0.1 + 0.2, "fold": 0, "repetition": 2},
        odd | {"score": 1e-300, "sample_size": 91, "runtime": 0},
    ]
    settings = {"metric": "error", "direction": "minimize", "failure_score": 7.5}
    create(http, scenario_name, ladder() + extras, **settings)
    client.add_datasets(scenario_name, [{"name": "d0", "metafeatures": {"n": 3}, "group": "@g"}])
    client.add_algorithms(scenario_name, [{"name": "idle", "parameters": {"k": [1, None]}}])

    client.export(scenario_name, tmp_path / "export.zip", format=format)
    client.import_file(f"{scenario_name}-copy", tmp_path / "export.zip")
    assert contents(client, f"{scenario_name}-copy") == contents(client, scenario_name)


def test_the_commands_import_export_and_evaluate(server, scenario_name, tmp_path):
    def algorank(*arguments):
        finished = run_cli(*arguments, url=server.url)
        assert finished.returncode == 0, finished.stderr
        return finished.stdout

    rows = [f"{row['dataset']};{row['algorithm']};{row['score']}" for row in ladder()]
    (tmp_path / "r.csv").write_text("\n".join(["task;learner;result", *rows]))
    (tmp_path / "folds.csv").write_text("dataset,fold\nd0,1\nd1,1\nd2,2\n")
    flags = ["--metric", "accuracy", "--direction", "maximize", "--algorithm-columns", "learner"]
    assert "results: 12 added" in algorank("import", scenario_name, tmp_path / "r.csv", *flags)

    algorank("export", scenario_name, tmp_path / "out")
    again = json.loads(algorank("import", scenario_name, tmp_path / "out", "--json"))
    assert again["results"]["unchanged"] == 12
    assert "overwrites nothing" in run_cli("export", scenario_name, tmp_path / "out").stderr

    choice = "active_testing:q=1/8,gain=difference"
    table = algorank("evaluate", scenario_name, "-m", choice, "--folds", tmp_path / "folds.csv")
    assert "3 datasets, 4 algorithms, 2 folds" in table
    assert "q=0.125" in table


def test_a_scenario_keeps_its_task_through_an_export(client, scenario_name, tmp_path):
    client.create_scenario(scenario_name, metric="score", direction="maximize", task="regression")
    client.add_results(scenario_name, [{"dataset": "d", "algorithm": "a", "score": 1}])
    client.export(scenario_name, file := tmp_path / "history.zip")
    client.import_file(copy := f"{scenario_name}-copy", file)
    assert client.scenario(copy).task == "regression"

    client.create_scenario(copy, metric="score", direction="maximize", task="classification")
    with pytest.raises(JobFailed, match="for classification, but this import is for regression"):
        client.import_file(copy, file)


def test_a_file_gives_the_same_history_with_and_without_a_server(database_url, tmp_path):
    """Two tables share keys, so this also holds the bulk merge to the rule of `Results.of`."""
    rows = results_frame(random_rows(2000)).drop_duplicates(RESULT_KEY)
    folds = rows[rows["fold"].notna() & rows["sample_size"].isna()]
    rows.to_csv(tmp_path / "results.csv", index=False)
    folds.assign(score=2.0).to_csv(tmp_path / "fold_results.csv", index=False)
    (tmp_path / "metafeatures.csv").write_text("dataset,rows,gaps\nd1,150,\nunused,3,0.5\n")
    (tmp_path / "algorithms.csv").write_text('algorithm,parameters\na1,"{""C"": 1.0}"\n')
    options = ImportOptions(metric="rmse", direction="minimize")
    local, warnings = read_results(tmp_path, options)
    with api_alone(database_url) as http:
        store = http.app.state.store
        with store.transaction() as connection:
            report = import_path(store, connection, "s", tmp_path, options)
        stored = current_snapshot(store, "s").results
    assert (report.results.added, report.warnings) == (len(local), warnings)
    assert local.repeated_rows == len(folds) > 50
    assert stored.datasets == local.datasets
    assert_same_history(stored.matrix(), local.matrix())
