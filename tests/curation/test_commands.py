"""The commands, and with them the client, against a server with its worker."""

import json

from typer.testing import CliRunner

from algorank.cli import app


def test_a_history_is_curated_from_the_command_line(server, client, scenario_name, tmp_path):
    def algorank(command, *arguments):
        named = arguments if command == "undo" else (scenario_name, *arguments)
        line = [*command.split(), *map(str, named), "--url", server.url]
        finished = CliRunner().invoke(app, line, catch_exceptions=False)
        assert finished.exit_code == 0, finished.output
        return finished.stdout

    space = {"C": {"type": "float", "low": 0.5, "high": 2.0}}
    (tmp_path / "space.json").write_text(json.dumps(space))
    (table := tmp_path / "r.csv").write_text("dataset,algorithm,accuracy\nd,a,0.9\n")
    algorank("scenario", "--metric", "accuracy", "--direction", "maximize")
    algorank("scenario", "--metrics", "size=minimize")
    client.add_results(scenario_name, [{"dataset": "d", "algorithm": "a", "score": 0.5}])
    algorank("correct", "d", "a", "--runtime", 3, "--metrics", "size=7", "--note", "by hand")
    client.add_datasets(scenario_name, [{"name": "d", "group": "acme", "time": "2025-03"}])
    assert "by hand" in algorank("list results", "--group", "acme")
    assert "2025-03-01" in algorank("list datasets", "--until", "2025-03")
    assert json.loads(algorank("list datasets", "--since", "2025-04", "--json")) == []

    shown = algorank("import", table, "--space", tmp_path / "space.json")
    assert "'a' on 'd': score 0.5 → 0.9" in shown
    assert json.loads(algorank("scenario"))["space"] == space
    algorank("rename", "a", "b")
    algorank("rename", "d", "e", "--dataset")
    algorank("retire", "b")
    algorank("undo", shown.split()[-1])

    assert "undone" in algorank("imports")
    assert client.scenario(scenario_name).space is None
    assert [each.retired for each in client.algorithms(scenario_name)] == [True]
    (row,) = client.results(scenario_name)
    assert (row.place, row.score, row.runtime, row.metrics) == ("'b' on 'e'", 0.5, 3, {"size": 7})
    assert client.delete_results(scenario_name, dataset="e").deleted == 1
