"""Small scenarios whose algorithms can really be run."""

import tempfile
from pathlib import Path

import pandas as pd
from sklearn.datasets import load_diabetes, load_iris

from algorank import Advisor
from algorank.formats import ScenarioContent, write_export
from algorank.records import RESULT_DTYPES, Algorithm, Dataset

PAST = ["past-0", "past-1", "past-2"]
ALGORITHMS = {
    "classification": {
        "linear": ("discriminant_analysis.LinearDiscriminantAnalysis", {"solver": "lsqr"}),
        "tree [deep]": ("tree.DecisionTreeClassifier", {"max_depth": 6}),
        "guess": ("dummy.DummyClassifier", {}),
    },
    "regression": {
        "linear": ("linear_model.Ridge", {}),
        "tree [deep]": ("tree.DecisionTreeRegressor", {"max_depth": 6}),
        "guess": ("dummy.DummyRegressor", {}),
    },
}
METRICS = {"classification": "accuracy", "regression": "r2"}


def past_results(algorithms, direction):
    """On each past dataset the algorithms rank in the order given."""
    sign = 1 if direction == "maximize" else -1
    return [
        {
            "dataset": dataset,
            "algorithm": algorithm["name"],
            "score": 0.5 - sign * (0.05 + row / 100) * place,
            "runtime": 0.01,
        }
        for row, dataset in enumerate(PAST)
        for place, algorithm in enumerate(algorithms)
    ]


def add_history(
    client, scenario, algorithms, metric="accuracy", direction="maximize", **scenario_options
):
    client.create_scenario(scenario, metric=metric, direction=direction, **scenario_options)
    client.add_algorithms(scenario, algorithms)
    client.add_results(scenario, past_results(algorithms, direction))
    return scenario


def write_history(folder, algorithms, metric="accuracy", direction="maximize", task=None):
    results = pd.DataFrame(past_results(algorithms, direction), columns=list(RESULT_DTYPES))
    content = ScenarioContent(
        name="past",
        metric=metric,
        direction=direction,
        failure_score=None,
        task=task,
        datasets=list(map(Dataset, PAST)),
        algorithms=[Algorithm(**each) for each in algorithms],
        results=[results.assign(status="ok", repetition=1).astype(RESULT_DTYPES)],
    )
    write_export(content, "parquet", folder)
    return folder


def advisor_of(algorithms, *objective, metrics=None, space=None, **options):
    """It proposes the algorithms in the order given."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = write_history(Path(scratch, "past"), algorithms, *objective, **options)
        method = "auto" if space else "average_rank"  # no other searches a space
        return Advisor(folder, metrics=metrics, space=space, method=method)


def described(estimators):
    return [{"name": name, "estimator": estimator} for name, estimator in estimators.items()]


def algorithms_for(task):
    return [
        {
            "name": name,
            "parameters": params,
            "estimator": {"class": f"sklearn.{path}", "params": params},
        }
        for name, (path, params) in ALGORITHMS[task].items()
    ]


def add_described_history(client, scenario, task):
    return add_history(client, scenario, algorithms_for(task), METRICS[task])


def flowers():
    iris = load_iris(as_frame=True)
    return iris.data.assign(species=iris.target_names[iris.target])


def patients():
    return load_diabetes(as_frame=True).frame.head(150)
