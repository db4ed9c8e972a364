"""`algorank build-history`, run in this process."""

import json
import multiprocessing
from dataclasses import replace

import pytest
import sklearn
from distributed import LocalCluster
from typer.testing import CliRunner

from algorank.cli import app
from algorank.errors import InvalidInput
from algorank.records import Algorithm
from algorank.runner.ensembles.portfolio import portfolio_of
from algorank.runner.history.build import HistoryBuild
from algorank.runner.history.describing import describe
from algorank.runner.history.export import write_folder
from algorank.runner.history.inputs import list_data_files, read_algorithms
from algorank.runner.history.journal import algorithm_key
from algorank.runner.history.protocol import DataFile, Protocol
from support.files import load
from support.runner import (
    LINEAR,
    STUMP,
    UNRULY,
    LocalEvaluator,
    classification_table,
    messy_table,
    unruly,
)

ALGORITHMS = {"linear": LINEAR, "stump": STUMP, "broken": unruly("raise", above=150)}


def write_inputs(folder):
    classification_table(400).to_csv(folder / "large.csv", index=False)
    classification_table(60, seed=1).to_csv(folder / "00003.csv.gz", sep=";", index=False)
    (folder / "listing.csv").write_text(
        "File;Group;Time\nlarge.csv;twins;31.03.2025\n00003.csv.gz;;\n"
    )
    entries = [{"name": name, "estimator": estimator} for name, estimator in ALGORITHMS.items()]
    (folder / "algorithms.json").write_text(json.dumps(entries))


def build_history(folder, *arguments):
    common = [f"--journal={folder / 'journal'}", f"--algorithms={folder / 'algorithms.json'}"]
    command = ["build-history", *map(str, arguments), *common, "--allow", UNRULY]
    return CliRunner().invoke(app, command, catch_exceptions=False)


def read_folder(folder):
    built = load(folder)
    return built.results, built.source


def library_build(folder, protocol=None, algorithms=("linear", "stump"), target=None):
    chosen = [Algorithm(name, estimator=ALGORITHMS[name]) for name in algorithms]
    protocol = protocol or Protocol("classification", "accuracy", allow=(UNRULY,))
    build = HistoryBuild(chosen, protocol, folder / "journal")
    build.add(DataFile("large", folder / "large.csv", target))
    return build


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    write_inputs(folder)
    listing, out = f"--listing={folder / 'listing.csv'}", f"--out={folder / 'out'}"
    return folder, build_history(folder, "mine", listing, out, "--jobs=2")


@pytest.fixture
def inputs(tmp_path):
    write_inputs(tmp_path)
    return tmp_path


@pytest.mark.slow
def test_the_folder_has_folds_runtimes_curves_failures_and_descriptions(built):
    folder, run = built
    results, source = read_folder(folder / "out")
    assert (run.exit_code, source.metric, source.direction) == (0, "accuracy", "maximize")
    assert source.task == "classification"
    assert "broken on large: crash, RuntimeError: no fit today" in run.stderr

    large = results[results["dataset"] == "large"]
    linear = large[(large["algorithm"] == "linear") & large["sample_size"].isna()]
    folds, whole = linear.dropna(subset="fold"), linear[linear["fold"].isna()].iloc[0]
    assert sorted(folds["fold"]) == [1, 2, 3, 4, 5]
    assert whole["score"] == pytest.approx(folds["score"].mean())
    assert whole["runtime"] == pytest.approx(folds["runtime"].sum(), abs=1e-4)
    assert whole["metric:log_loss"] == pytest.approx(folds["metric:log_loss"].mean())
    assert source.metrics["log_loss"] == "minimize"
    broken = large[large["algorithm"] == "broken"]
    assert set(zip(broken["sample_size"].fillna(0), broken["status"], strict=True)) == {
        (0, "crash"),
        (128, "ok"),
    }

    datasets = {dataset.name: dataset for dataset in source.datasets}
    assert {name: each.group for name, each in datasets.items()} == {
        "00003": None,
        "large": "twins",
    }
    assert datasets["large"].time.isoformat() == "2025-03-31T00:00:00+00:00"
    assert datasets["large"].metafeatures["NumberOfInstances"] == 400
    assert datasets["large"].columns[2]["kind"] == "nominal"
    assert {each.name: each.estimator for each in source.algorithms} == ALGORITHMS


@pytest.mark.slow
def test_a_log_shows_progress_from_the_start(built):
    lines = built[1].stderr.splitlines()
    assert lines[0].startswith("Loading")
    assert {"Describing: 0 of 2", "Describing: 1 of 2, last large", "Testing: 0 of 9"} <= {*lines}
    assert any(line.startswith("Testing: 9 of 9") for line in lines)


@pytest.mark.slow
def test_the_same_file_name_makes_a_dataset_for_each_time(built, client, scenario_name):
    for month in ("2025-03", "2025-04"):
        flags = ["--group=acme", f"--time={month}", f"--url={client.url}"]
        build_history(built[0], scenario_name, built[0] / "00003.csv.gz", *flags)
    stored = [(each.name, each.time.month) for each in client.datasets(scenario_name, group="acme")]
    assert stored == [("00003", 3), ("00003 2025-04-01", 4)]


@pytest.mark.slow
def test_a_second_run_takes_it_all_from_the_journal_to_a_server(built, client, scenario_name):
    folder, _ = built
    listing = f"--listing={folder / 'listing.csv'}"
    run = build_history(folder, scenario_name, listing, f"--url={client.url}")
    assert "0 tests to run; 9 are in the journal" in run.stderr
    expected, _ = read_folder(folder / "out")
    stored = [result.score for result in client.results(scenario_name)]
    assert client.scenario(scenario_name).task == "classification"
    assert len(stored) == len(expected)
    assert sorted(filter(None, stored)) == pytest.approx(sorted(expected["score"].dropna()))
    assert {each.name: each.estimator for each in client.algorithms(scenario_name)} == ALGORITHMS
    assert {each.group for each in client.datasets(scenario_name)} == {None, "twins"}


@pytest.mark.slow
def test_other_settings_are_measured_anew(built):
    folder, _ = built
    assert not library_build(folder).missing()
    for changed in ({"seed": 1}, {"folds": 3}, {"max_rows": 300}):
        assert (
            len(library_build(folder, Protocol("classification", "accuracy", **changed)).missing())
            >= 2
        )
    assert library_build(folder, target="colour").missing()


@pytest.mark.slow
def test_failures_can_be_tried_again(built):
    build = library_build(built[0], algorithms=ALGORITHMS)
    build.forget_failures()
    assert [(test.algorithm.name, test.sample_size) for test in build.missing()] == [
        ("broken", None)
    ]


@pytest.mark.slow
def test_a_timeout_stands_until_the_limit_is_raised(inputs):
    short = Protocol("classification", "accuracy", curves=False, time_limit=1e-6)
    library_build(inputs, short, ["linear"]).run(LocalEvaluator())
    ((_, recalled),) = library_build(inputs, short, ["linear"]).measurements()
    assert (recalled.status, recalled.runtime) == ("timeout", 1e-6)
    assert library_build(inputs, replace(short, time_limit=2), ["linear"]).missing()


@pytest.mark.slow
def test_a_stopped_build_goes_on_unless_the_data_or_a_library_has_changed(inputs, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        library_build(inputs).run(LocalEvaluator(), interrupt)
    assert len(library_build(inputs).missing()) == 3

    with monkeypatch.context() as upgraded:
        upgraded.setattr(sklearn, "__version__", "99.0")
        assert len(library_build(inputs).missing()) == 4
    described = library_build(inputs)
    classification_table(400, seed=5).to_csv(inputs / "large.csv", index=False)
    assert len(library_build(inputs).missing()) == 4
    with pytest.raises(InvalidInput, match="has changed meanwhile"):
        described.run(LocalEvaluator())


def test_the_key_holds_the_version_of_an_allowed_class_however_deep(monkeypatch):
    bagged = {"class": "sklearn.ensemble.BaggingClassifier", "params": {"estimator": unruly("nap")}}
    algorithms = [Algorithm("a", estimator=each) for each in (bagged, LINEAR)]
    before = [algorithm_key(each) for each in algorithms]
    monkeypatch.setattr("support.__version__", "2", raising=False)
    assert [algorithm_key(each) in before for each in algorithms] == [False, True]


@pytest.mark.slow
def test_a_damaged_journal_is_named(inputs):
    (inputs / "journal").mkdir()
    (inputs / "journal" / "journal.sqlite3").write_text("something else")
    with pytest.raises(InvalidInput, match="Cannot use the journal"):
        library_build(inputs)


@pytest.mark.slow
def test_a_dask_cluster_tunes_and_measures(inputs):
    swarm = ["--tune=pso", "--particles=2", "--rounds=1", "--folds=2"]
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster:
        options = [*swarm, "--only=lin*", f"--dask={cluster.scheduler_address}"]
        build_history(
            inputs,
            "mine",
            f"--listing={inputs / 'listing.csv'}",
            *options,
            f"--out={inputs / 'out'}",
        )
        with cluster.get_client() as dask:
            executed = dask.run(lambda dask_worker: dask_worker.state.executed_count)
            children = dask.run(lambda: len(multiprocessing.active_children()))
    assert (sum(executed.values()), sum(children.values())) == (2, 0)
    results, source = read_folder(inputs / "out")
    assert set(results["algorithm"]) == {"linear + pso"}
    assert list(source.algorithms[0].estimator["tune"]["ranges"]) == ["C"]
    assert results["score"].min() > 0.7


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Name one or more data files"),
        (["absent.csv"], "do not exist: 'absent.csv'"),
        (["large.csv", "large.csv"], "Several files would be the dataset 'large'"),
        (["large.csv", "--target=lable"], r"large.csv: There is no column 'lable'"),
        (["large.csv", "amounts.csv"], "large.csv looks like classification and amounts.csv"),
        (["large.csv", "amounts.csv", "--jobs=2"], "^large.csv looks like classification and"),
        (["amounts.csv"], "'linear': .* is not an estimator for regression"),
        (["large.csv", "--only=svm"], "No algorithm matches 'svm'"),
        (["large.csv", "--metric=lift"], "'lift' cannot be computed"),
        (["--listing=large.csv"], "A listing needs `file`"),
        (["large.csv", "--out=."], "is not empty"),
    ],
)
def test_bad_input_is_refused_before_any_test(inputs, monkeypatch, arguments, message):
    monkeypatch.chdir(inputs)
    messy_table().to_csv("amounts.csv", index=False)
    with pytest.raises(InvalidInput, match=message):
        build_history(inputs, "mine", "--out=out", *arguments)
    assert not (inputs / "journal").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[", "is not JSON"),
        ('[{"name": "a", "parameters": {"C": NaN}}]', "NaN is no number"),
        ("[]", "lists no algorithms"),
        ('[{"name": "a"}]', "no `estimator` for 'a'"),
        ('{"algorithms": [{"nome": "a"}]}', "not valid at 0.name"),
        (json.dumps([{"name": "a", "estimator": LINEAR}] * 2), "'a' more than once"),
    ],
)
def test_a_bad_list_of_algorithms_names_its_fault(tmp_path, text, message):
    (tmp_path / "list.json").write_text(text, encoding="utf-8-sig")
    with pytest.raises(InvalidInput, match=message):
        read_algorithms(tmp_path / "list.json")


def test_names_in_a_listing_stay_text(inputs):
    (inputs / "named.csv").write_text("file,name,group,target\nlarge.csv, 007, NA, 1.50\n")
    (file,) = list_data_files([], inputs / "named.csv", None)
    assert file == DataFile("007", inputs / "large.csv", "1.50", "NA")


def test_a_metric_to_minimise_is_stored_in_its_own_sign(inputs):
    build = library_build(inputs, Protocol("classification", "logloss", 2, curves=False))
    build.run(LocalEvaluator())
    write_folder(build, "losses", inputs / "out")
    results, source = read_folder(inputs / "out")
    assert (source.metric, source.direction) == ("logloss", "minimize")
    assert len(results) == 6
    assert (results["score"] > 0).all()


def test_a_scenario_keeps_its_spelling_of_the_metric_and_its_space(built, client, scenario_name):
    folder, space = built[0], {"C": {"type": "float", "low": 1, "high": 2}}
    client.create_scenario(scenario_name, metric="acc", direction="maximize", space=space)
    arguments = [scenario_name, f"--listing={folder / 'listing.csv'}", f"--url={client.url}"]
    with pytest.raises(InvalidInput, match="scored by acc, not by f1"):
        build_history(folder, *arguments, "--metric=f1")
    assert "0 tests to run" in build_history(folder, *arguments, "--metric=accuracy").stderr
    assert client.scenario(scenario_name).space.keys() == {"C"}


@pytest.mark.slow
def test_from_ten_files_on_a_portfolio_is_chosen_from_the_journals_predictions(built):
    build = library_build(built[0], algorithms=ALGORITHMS)
    described = describe(build.tests[0].file, build.protocol)

    def portfolio_after_adding(copies):
        for number in copies:
            build.include(replace(described, file=replace(described.file, name=f"copy {number}")))
        build.choose_portfolio()
        return [algorithm.name for algorithm in portfolio_of(build.algorithms)]

    assert portfolio_after_adding(range(8)) == []
    portfolio = portfolio_after_adding([8])
    assert portfolio[0] == "linear"
    assert "broken" not in portfolio
