import logging
import math
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import optuna
import pandas as pd
import psycopg
import pytest
from optuna.samplers import RandomSampler
from optuna.storages import RDBStorage
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import TrialState

from algorank.errors import InvalidInput
from algorank.formats import ImportOptions, open_source, read_results, storages
from algorank.formats.storages import pack_storage
from algorank.formats.studies import PastStudies, PastStudy

pytestmark = pytest.mark.filterwarnings(
    "ignore:Choices for a categorical", "ignore::optuna.exceptions.ExperimentalWarning"
)


def fill(storage):
    """As a team leaves a storage. Its studies have 8 and 2 results."""
    study = optuna.create_study(storage=storage, study_name="iris", direction="maximize")
    endings = [0.5, 0.6, 0.7, 0.8, 0.9, "pruned", "failed", math.inf, "running"]
    for number, ending in enumerate(endings):
        study.enqueue_trial({"kind": "net" if number % 4 else "svm", "layers": 1 + number % 2})
        trial = study.ask()
        if trial.suggest_categorical("kind", ["net", "svm"]) == "net":
            for layer in range(trial.suggest_int("layers", 1, 3)):
                trial.suggest_int(f"units_{layer}", 8, 64, step=8)
        else:
            trial.suggest_categorical("shape", [[1, 2], None])
        trial.set_user_attr("predict_seconds", number / 10)
        trial.set_user_attr("epoch", number)
        trial.set_user_attr("token", "private-text")
        trial.report(0.25, 1)
        if ending in ("pruned", "failed"):
            study.tell(trial, state=TrialState.PRUNED if ending == "pruned" else TrialState.FAIL)
        elif ending != "running":
            study.tell(trial, ending)
    nameless = optuna.create_study(storage=storage, sampler=RandomSampler(0))
    for _ in range(2):  # Optuna 4.0's `optimize` fails on psycopg 3
        trial = nameless.ask()
        nameless.tell(trial, trial.suggest_float("rate", 0.5, 0.5, log=True))
    optuna.create_study(storage=storage, study_name="empty")


def fill_database(url):
    storage = RDBStorage(url)
    fill(storage)
    storage.remove_session()
    storage.engine.dispose()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("storages")
    fill_database(f"sqlite:///{folder}/studies.db")
    fill(JournalStorage(JournalFileBackend(str(folder / "studies.log"))))
    return folder


def changed_copy(folder, to, script):
    path = shutil.copy(folder / "studies.db", to / "studies.db")
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
    return path


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def studies(*each):
    """Each is the directions, the metric names, one trial's values, and its user attributes."""
    made = []
    for number, (directions, names, values, attributes) in enumerate(each):
        study = optuna.create_study(study_name=f"s{number}", directions=directions.split())
        if names:
            study.set_metric_names(names)
        point = {"x": optuna.distributions.FloatDistribution(0, 1)}
        study.add_trial(
            optuna.create_trial(
                values=values, params={"x": 0.5}, distributions=point, user_attrs=attributes
            )
        )
        made.append(PastStudy.of(study))
    return PastStudies(optuna_studies=made)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["{}/studies.db", "sqlite:///{}/studies.db", "{}/studies.log"])
def test_a_storage_brings_its_results_metrics_and_space(folder, source):
    before = contents(folder)
    with open_source(source.format(folder)) as opened:
        iris, nameless = (rows for _, rows in pd.concat(opened.results()).groupby("dataset"))
    assert contents(folder) == before
    assert (opened.metric, opened.direction) == ("value", "maximize")
    assert opened.metrics == {"predict_seconds": "minimize"}
    assert list(iris["status"]) == ["ok"] * 5 + ["pruned", "crash", "crash"]
    np.testing.assert_equal(iris["score"].values, [0.5, 0.6, 0.7, 0.8, 0.9, 0.25, np.nan, np.nan])
    assert iris["metric:predict_seconds"][3] == 0.3
    assert (iris["runtime"] > 0).all()
    # The same point twice, in a study that minimises.
    assert (list(nameless["score"]), nameless["repetition"].nunique()) == ([-0.5, -0.5], 2)
    assert {name: each["when"] for name, each in opened.space.items() if each["when"]} == {
        "shape": {"kind": ["svm"]},
        "layers": {"kind": ["net"]},
        "units_0": {"kind": ["net"]},
        "units_1": {"layers": [2, 3]},
    }
    assert opened.space["shape"]["choices"] == [[1, 2], None]
    assert opened.space["units_0"]["step"] == 8
    for mention in ("running", "'empty'", "'epoch'", "negated"):
        assert mention in " ".join(opened.warnings)


@pytest.mark.slow
@pytest.mark.parametrize(
    "script",
    [
        "drop index ix_trials_study_id; update alembic_version set version_num = 'v3.0.0.d'",
        "pragma journal_mode = wal",
    ],
    ids=["old schema", "write-ahead log"],
)
def test_nothing_is_written_to_or_beside_a_database(folder, tmp_path, script, monkeypatch):
    path = changed_copy(folder, tmp_path, script)
    before = contents(tmp_path)
    monkeypatch.setattr(logging.getLogger(), "handlers", [])
    assert len(read_results(path)[0]) == 10
    assert contents(tmp_path) == before
    assert not logging.getLogger(optuna.__name__).disabled


@pytest.mark.slow
def test_a_packed_storage_has_what_is_still_in_the_log_and_needs_no_optuna(
    folder, tmp_path, monkeypatch
):
    path = changed_copy(folder, tmp_path, "pragma journal_mode = wal")
    (tmp_path / "out").mkdir()
    with closing(sqlite3.connect(path)) as writer:
        writer.executescript("update studies set study_name = 'wine' where study_name = 'iris'")
        packed = pack_storage(path, tmp_path / "out")
    assert "private-text" not in packed.read_text()
    monkeypatch.setattr(storages, "find_spec", lambda name: None)
    assert read_results(packed)[0].datasets[-1].name == "wine"
    assert pack_storage(path, tmp_path / "out") is None
    with pytest.raises(InvalidInput, match="Optuna is not installed"):
        read_results(path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("drop table version_info", "without Optuna's tables"),
        ("update alembic_version set version_num = 'v99'", "newer than Optuna"),
        ("update trial_params set distribution_json = '{'", "Cannot read studies.db"),
        ("delete from trial_params", "no finished trial"),
    ],
)
def test_an_unusable_database_is_refused_with_the_cause(folder, tmp_path, script, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_results(changed_copy(folder, tmp_path, script))


def test_a_missing_database_is_not_created(tmp_path):
    with pytest.raises(InvalidInput, match="does not exist"):
        read_results(f"sqlite:///{tmp_path}/typo.db")
    assert contents(tmp_path) == {}


@pytest.mark.parametrize("place", ["me:hunter2@{}/db", "{}/db?password=hunter2"])
def test_no_message_has_the_password(silent_url, place):
    with pytest.raises(InvalidInput, match=r"Cannot read postgresql://127\.0\.0\.1") as refusal:
        read_results("postgresql://" + place.format(silent_url.removeprefix("http://")))
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("given", "options", "main", "values"),
    [
        ([("maximize", ["acc"], [0.9], {"precision": 16})], {}, "acc", {"acc": [0.9]}),
        ([("minimize", ["accuracy"], [0.1], {})], {}, "value", {"value": [0.1]}),
        (
            [("maximize", None, [0.5], {"val_accuracy": 0.9, "neg_log_loss": -2})],
            {"metric": "accuracy"},
            "accuracy",
            {"accuracy": [0.9], "value": [0.5], "log_loss": [2]},
        ),
        ([("maximize", None, [-3], {})], {"metric": "rmse"}, "rmse", {"rmse": [3]}),
        (
            [("minimize maximize", ["latency", "auc"], [4, 0.8], {"size": 7})],
            {"metric": "roc_auc", "metrics": {"size": "minimize"}},
            "roc_auc",
            {"roc_auc": [0.8], "latency": [4], "size": [7]},
        ),
        (
            [("maximize minimize", None, [1, 2], {}), ("maximize maximize", None, [3, 4], {})],
            {},
            "value",
            {"value": [1, 3], "values_1": [2, -4]},
        ),
        (
            [("maximize", None, [0.9], {}), ("minimize", None, [0.2], {})],
            {"metric": "accuracy"},
            "accuracy",
            {"accuracy": [0.9]},
        ),
    ],
)
def test_each_number_becomes_the_right_metric(given, options, main, values):
    results, _ = read_results(studies(*given), ImportOptions(**options))
    assert results.metric == main
    assert {name: list(each) for name, each in results.columns.values.items()} == values


@pytest.mark.parametrize(
    ("study", "remedy"),
    [
        (("maximize", ["f1"], [0.9], {}), "has the metric .value_f1."),
        (("minimize", None, [0.1], {}), "best if low"),
        (("maximize maximize", None, [0.9, 0.8], {}), "Set score_column"),
        (("maximize", None, [0.9], {"val_acc": 0.9, "test_acc": 0.8}), "Set score_column"),
    ],
)
def test_a_score_that_may_be_another_metric_is_refused(study, remedy):
    with pytest.raises(InvalidInput, match=remedy):
        read_results(studies(study), ImportOptions(metric="accuracy"))


def test_postgres_is_read_on_the_clients_side_and_again_adds_only_what_is_new(
    client, scenario_name, database_url
):
    storage = RDBStorage(database_url.replace("postgresql://", "postgresql+psycopg://"))
    fill(storage)
    assert client.import_file(scenario_name, database_url).report.results.added == 10
    optuna.load_study(study_name="iris", storage=storage).tell(8, 0.95)
    storage.remove_session()
    storage.engine.dispose()
    again = client.import_file(scenario_name, database_url).report.results
    assert (again.added, again.unchanged) == (1, 10)
    assert client.recommender(scenario_name).scenario.space["units_1"]["when"] == {"layers": [2, 3]}


def test_a_database_without_optunas_tables_gets_none(database_url):
    with pytest.raises(InvalidInput, match="version_info"):
        read_results(database_url)
    with psycopg.connect(database_url) as connection:
        assert not connection.execute("select from pg_tables where schemaname = 'public'").rowcount


def test_an_uploaded_database_is_read_by_the_server(http, client, scenario_name, folder):
    files = {"file": ("upload", (folder / "studies.db").read_bytes())}
    http.post(f"/v1/scenarios/{scenario_name}/imports", files=files).raise_for_status()
    # Imports into one scenario run in order, so this one finds the other's results.
    again = client.import_file(scenario_name, folder / "studies.db").report.results
    assert (again.added, again.unchanged) == (0, 10)
