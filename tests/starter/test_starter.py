"""The scenarios that ship with the package."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pytest

import algorank
from algorank import Advisor
from algorank.connect import connect
from algorank.core.model import Model
from algorank.core.query import Query
from algorank.core.shipped import shipped_model, shipped_results
from algorank.db.backup import restore
from algorank.db.store import Store
from algorank.formats import read_results
from algorank.records import metric_column
from algorank.runner.catalogue import built_in_algorithms
from algorank.runner.ensembles.portfolio import portfolio_of
from algorank.runner.scoring import OFFERED_METRICS
from algorank.services.starter import load_starters, newest_starter
from algorank.settings import Settings
from algorank.starter import STARTERS, starter_for
from support.files import load
from support.histories import assert_same_history
from support.released import RELEASES, recorded
from support.service import api_alone, bearer, ok

STARTER = Path(algorank.__file__).parent / "starter"
LISTING = Path(__file__).parents[2] / "benchmarks" / "public_datasets.csv"


@pytest.mark.parametrize(("task", "sources"), [("classification", 100), ("regression", 45)])
def test_a_starter_has_every_built_in_algorithm_on_every_listed_dataset(task, sources):
    starter = load(STARTER / f"starter-{task}")
    source, results = starter.source, starter.results
    listed = pd.read_csv(LISTING).query("use == 'starter' and task == @task")
    assert {each.name for each in source.datasets} == set(listed["name"])
    assert len({each.group or each.name for each in source.datasets}) >= sources
    assert all(each.columns and len(each.metafeatures) >= 80 for each in source.datasets)

    # A change to the catalogue calls for benchmarks/starter.py.
    described = {each.name: each.estimator for each in source.algorithms}
    assert described == {each.name: each.estimator for each in built_in_algorithms(task)}
    whole = results[results["fold"].isna() & results["sample_size"].isna()]
    tested = whole.groupby("algorithm", observed=True).size()
    assert (tested[~tested.index.str.startswith("catboost")] == len(listed)).all()
    assert len(tested) == len(described)
    assert (
        whole[[metric_column(name) for name in OFFERED_METRICS[task][1:]]].notna().mean().min()
        > 0.95
    )
    assert len(portfolio_of(source.algorithms)) >= 4
    assert (whole["status"] == "ok").mean() > 0.99
    assert (whole["runtime"] > 0).all()


def test_the_starter_is_small():
    assert sum(path.stat().st_size for path in STARTER.rglob("*.*")) < 9e6


def layout(state):
    return {key: layout(part) for key, part in state.items()} if isinstance(state, dict) else None


@pytest.fixture(scope="module", params=STARTERS)
def results(request):
    return read_results(STARTERS[request.param].folder)[0]


@pytest.fixture
def no_fits(monkeypatch):
    monkeypatch.setattr(Model, "fit", lambda *_: pytest.fail("run benchmarks/starter_models.py"))


@pytest.mark.slow
@pytest.mark.parametrize("results", ["starter-regression"], indirect=True)
def test_the_shipped_model_is_what_a_fit_gives(results):
    """If this fails, run benchmarks/starter_models.py. One script makes them all."""
    history = results.matrix()
    assert_same_history(
        shipped_results(STARTERS[f"starter-{results.task}"].folder).matrix(), history
    )
    shipped, fresh = shipped_model(history), Model.fit(history, "auto")
    assert layout(shipped.method.state) == layout(fresh.method.state)
    queries = [Query(dataset.metafeatures) for dataset in history.datasets]
    merits = [np.array([model.predict(q).merit for q in queries]) for model in (shipped, fresh)]
    # Under another LAPACK the forests split otherwise, so the two need only be close.
    by_dataset = [(merit - merit.mean(0)).ravel() for merit in merits]
    assert np.corrcoef(by_dataset)[0, 1] > 0.98


def test_a_changed_starter_does_not_get_the_shipped_model(results):
    history = results.matrix()
    assert shipped_model(replace(history, scores=history.scores - 0.001)) is None
    assert shipped_model(history, "knn") is None


@pytest.mark.slow
def test_a_new_server_answers_each_metric_without_a_fit_as_an_advisor_does(database_url, no_fits):
    with api_alone(database_url) as http:
        load_starters(http.app.state.store)
        assert [each["name"] for each in ok(http.get("/v1/scenarios"))["items"]] == list(STARTERS)
        for name, starter in STARTERS.items():
            advisor, described = Advisor(name), shipped_results(starter.folder).datasets[3]
            assert f"starter-{advisor.scenario.task}" == name
            for metric in [advisor.scenario.metric, *advisor.scenario.metrics]:
                question = {"metafeatures": described.metafeatures, "metric": metric}
                served = ok(http.post(f"/v1/scenarios/{name}/rankings", json=question))
                own = advisor.rank(**question).model_dump(mode="json")
                assert (served["method"], served["warnings"]) == ("auto", [])
                assert served | {"model": None} == own | {"model": None}


@pytest.mark.slow
def test_a_store_of_the_first_release_gets_the_new_starters_beside_its_own(
    database_url, monkeypatch, no_fits
):
    """The recorded store's one scenario plays its old starter, and the other was deleted."""
    release, old = RELEASES[0], "starter-regression"
    facts = recorded(release, "facts")
    with closing(Store(Settings(database_url=database_url))) as store:
        restore(store, release / "store.dump")
        with store.transaction() as db:
            db.exec_driver_sql("INSERT INTO loaded_starters VALUES (%s)", [(n,) for n in STARTERS])
            db.exec_driver_sql("UPDATE scenarios SET name = %s", (old,))
            db.exec_driver_sql("UPDATE jobs SET scenario = %s", (old,))

    with api_alone(database_url) as http:
        http.headers.update(bearer(facts["key"]))
        for _start in range(2):
            load_starters(http.app.state.store)
        counts = {s["name"]: s["counts"] for s in ok(http.get("/v1/scenarios"))["items"]}
        assert list(counts) == [old, f"{old}-v2"]
        assert counts[old] == facts["counts"]
        listed = ok(http.get(f"/v1/scenarios/{old}/sessions"))["items"]
        assert facts["session"] in [session["id"] for session in listed]

        monkeypatch.setattr(httpx, "Client", lambda **_: http)
        url = str(http.base_url)
        assert connect(old, url=url).scenario.name == old
        newest = connect(starter_for("regression"), url=url)
        assert (newest.scenario.name, newest.rank().method) == (f"{old}-v2", "auto")
        assert newest_starter(http.app.state.store, "regression") == f"{old}-v2"
