"""The scenarios that ship with the package."""

from pathlib import Path

import pandas as pd
import pytest

import algorank
from algorank.runner.catalogue import built_in_algorithms
from support.files import load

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
