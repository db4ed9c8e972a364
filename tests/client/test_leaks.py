"""Nothing leaves the user's machine, or is lost on it, that they did not ask for."""

import zipfile
from pathlib import Path

import pytest
import yaml

from algorank import Client, InvalidInput, Unavailable
from algorank.formats.packing import pack_folder
from support.server import answering, run_cli
from support.service import ACCURACY, create, ladder

RESULTS = "dataset,algorithm,score\nd,a,0.5\n"
SECRETS = [".env", ".git/config", "keys.json", "customers.csv", "old/results.csv", "train.py"]


def fill(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(RESULTS)
    return folder


@pytest.mark.parametrize(
    "wanted",
    [
        ["results.csv"],
        ["Fold Results.TSV.gz", "datasets.parquet", "scenario.json", "scores.xlsx"],
        ["algorank/results.parquet", "algorithm_runs.arff", "cv.arff", "description.txt"],
    ],
)
def test_only_the_tables_that_the_format_names_are_packed(tmp_path, wanted):
    pack_folder(fill(tmp_path / "project", wanted + SECRETS).parent, tmp_path / ".zip")
    assert sorted(zipfile.ZipFile(tmp_path / ".zip").namelist()) == wanted


@pytest.mark.parametrize("names", [SECRETS, ["notes.txt"], ["customers.csv", "train.py"]])
def test_a_folder_without_such_tables_is_refused(tmp_path, names):
    with pytest.raises(InvalidInput, match="one by one"):
        pack_folder(fill(tmp_path / "project", names), tmp_path / "out.zip")


def test_an_import_names_what_it_did_not_send(client, scenario_name, tmp_path):
    job = client.import_file(scenario_name, fill(tmp_path, ["results.csv", *SECRETS]), **ACCURACY)
    assert job.report.results.added == 1
    assert job.warnings == [
        "Left alone, and not sent: 'customers.csv', 'keys.json', 'old', 'train.py'."
    ]


def test_a_cut_export_leaves_the_earlier_file(tmp_path):
    (file := tmp_path / "history.zip").write_text("earlier")
    cut = answering(200, {"Content-Length": "100"}, b"PK")
    with cut as (url, _), pytest.raises(Unavailable, match="cut short"):
        Client(url).export("s", file)
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(file, "earlier")]


def test_compose_publishes_on_loopback_by_default():
    compose = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_text())
    (port,) = [
        port for service in compose["services"].values() for port in service.get("ports", [])
    ]
    assert port.startswith("${ALGORANK_BIND:-127.0.0.1}:")


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_escape_codes_in_names_reach_no_terminal(server, http, scenario_name, tmp_path, flags):
    create(http, scenario_name, ladder(["a\x1b]0;title\x07", "b\x9b2J\u202e"]))
    (file := tmp_path / "data.csv").write_text("x,y\n" + "1.5,no\n2.5,yes\n" * 10)
    command = ["recommend", file, "--target", "y", "--scenario", scenario_name, *flags]
    printed = run_cli(*command, url=server.url).stdout
    assert "]0;" in printed
    assert not set(printed) & set("\x1b\x07\x9b\u202e")
