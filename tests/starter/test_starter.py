"""The scenarios that ship with the package."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import algorank
from algorank import Advisor, Client
from algorank.core.model import Model
from algorank.core.query import Query
from algorank.formats import read_results
from algorank.runner.catalogue import built_in_algorithms
from algorank.starter import STARTERS
from support.files import load
from support.server import Server

STARTER = Path(algorank.__file__).parent / "starter"
LISTING = Path(__file__).parents[2] / "benchmarks" / "public_datasets.csv"


@pytest.mark.parametrize(("task", "sources"), [("classification", 80), ("regression", 30)])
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
    assert len(whole) == len(listed) * len(described)
    assert (whole["status"] == "ok").mean() > 0.99
    assert (whole["runtime"] > 0).all()


def test_the_starter_is_small():
    assert sum(path.stat().st_size for path in STARTER.rglob("*.*")) < 3e6


def layout(state):
    return {key: layout(part) for key, part in state.items()} if isinstance(state, dict) else None


@pytest.mark.slow
@pytest.mark.parametrize("name", STARTERS)
def test_the_shipped_model_is_what_a_fit_gives(name):
    """If this fails, run benchmarks/starter_models.py."""
    history = read_results(STARTERS[name].folder)[0].matrix()
    shipped, fresh = Model.load(history, STARTERS[name].fitted()), Model.fit(history, "auto")
    assert layout(shipped.method.state) == layout(fresh.method.state)
    queries = [Query(dataset.metafeatures) for dataset in history.datasets]
    merits = [np.array([model.predict(q).merit for q in queries]) for model in (shipped, fresh)]
    # Under another LAPACK the forests split otherwise, so the two need only be close.
    by_dataset = [(merit - merit.mean(0)).ravel() for merit in merits]
    assert np.corrcoef(by_dataset)[0, 1] > 0.98


@pytest.mark.slow
def test_a_new_server_without_a_worker_answers_a_starter_as_an_advisor_does(tmp_path):
    with Server(tmp_path, "--no-worker", load_starter=True) as server, Client(server.url) as client:
        for name in STARTERS:
            described = read_results(STARTERS[name].folder)[0].datasets[3].metafeatures
            answers = [
                each.rank(metafeatures=described).model_dump(exclude={"model"})
                for each in (client.recommender(name), Advisor(name))
            ]
            assert (answers[0]["method"], answers[0]["warnings"]) == ("auto", [])
            assert answers[0] == answers[1]
            assert f"starter-{client.scenario(name).task}" == name
