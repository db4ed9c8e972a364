"""Small scenarios whose algorithms can really be run."""

from sklearn.datasets import load_diabetes, load_iris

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


def add_history(client, scenario, algorithms, metric="accuracy", direction="maximize"):
    """Three past datasets, on each of which the algorithms rank in the order given."""
    sign = 1 if direction == "maximize" else -1
    client.create_scenario(scenario, metric=metric, direction=direction)
    client.add_algorithms(scenario, algorithms)
    client.add_results(
        scenario,
        [
            {
                "dataset": f"past-{row}",
                "algorithm": algorithm["name"],
                "score": 0.5 - sign * (0.05 + row / 100) * place,
                "runtime": 0.01,
            }
            for row in range(3)
            for place, algorithm in enumerate(algorithms)
        ],
    )
    return scenario


def add_described_history(client, scenario, task):
    algorithms = [
        {
            "name": name,
            "parameters": params,
            "estimator": {"class": f"sklearn.{path}", "params": params},
        }
        for name, (path, params) in ALGORITHMS[task].items()
    ]
    return add_history(client, scenario, algorithms, METRICS[task])


def flowers():
    iris = load_iris(as_frame=True)
    return iris.data.assign(species=iris.target_names[iris.target])


def patients():
    return load_diabetes(as_frame=True).frame.head(150)
