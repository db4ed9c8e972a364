"""Where a swarm looks for the parameters of each built-in class."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from algorank.records import Algorithm

Ranges = dict[str, dict[str, Any]]


def _even(low: float, high: float) -> dict[str, Any]:
    return {"low": low, "high": high}


def _log(low: float, high: float) -> dict[str, Any]:
    return {"low": low, "high": high, "log": True}


_FOREST = {"max_features": _even(0.05, 1.0), "min_samples_leaf": _log(1, 20)}
# By the class's name, without its module and without "Classifier" or "Regressor".
_RANGES: dict[str, Ranges] = {
    "RandomForest": _FOREST,
    "ExtraTrees": _FOREST,
    "HistGradientBoosting": {
        "learning_rate": _log(0.01, 0.4),
        "max_leaf_nodes": _log(2, 64),
        "min_samples_leaf": _log(2, 50),
        "max_features": _even(0.1, 1.0),
    },
    "GradientBoosting": {"learning_rate": _log(0.01, 0.4), "max_depth": _even(1, 8)},
    "AdaBoost": {"learning_rate": _log(0.01, 2.0), "n_estimators": _log(10, 200)},
    "DecisionTree": {"max_depth": _log(2, 30), "min_samples_leaf": _log(1, 50)},
    "KNeighbors": {"n_neighbors": _log(1, 60), "p": _even(1, 2)},
    "LogisticRegression": {"C": _log(1e-3, 1e3)},
    "Ridge": {"alpha": _log(1e-3, 1e3)},
    "Lasso": {"alpha": _log(1e-4, 1.0)},
    "ElasticNet": {"alpha": _log(1e-4, 1.0), "l1_ratio": _even(0.05, 1.0)},
    "Huber": {"epsilon": _even(1.05, 3.0), "alpha": _log(1e-4, 100.0)},
    "SplineTransformer": {"n_knots": _even(2, 10)},
    "GaussianNB": {"var_smoothing": _log(1e-9, 1.0)},
    "BernoulliNB": {"alpha": _log(0.01, 100.0), "binarize": _even(0.0, 1.0)},
    "SVC": {"C": _log(0.03, 100.0), "gamma": _log(1e-3, 1.0)},
    "SVR": {"C": _log(0.03, 100.0), "gamma": _log(1e-3, 1.0), "epsilon": _log(0.01, 0.5)},
    "KernelRidge": {"alpha": _log(1e-3, 10.0), "gamma": _log(1e-3, 1.0)},
    "MLP": {"alpha": _log(1e-4, 10.0), "learning_rate_init": _log(1e-3, 0.03)},
}


def with_swarm(algorithm: Algorithm, particles: int, rounds: int) -> Algorithm | None:
    """The algorithm, tuned within each fold. None if none of its parameters has a range."""
    estimator = dict(algorithm.estimator or {})
    own = estimator.get("tune") or {}
    if not (ranges := own.get("ranges") or dict(_find_ranges(estimator))):
        return None
    estimator["tune"] = {"particles": particles, "rounds": rounds, **own, "ranges": ranges}
    return replace(
        algorithm,
        name=f"{algorithm.name} + pso",
        parameters={**algorithm.parameters, "tuner": "pso"},
        estimator=estimator,
    )


def _find_ranges(component: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The ranges of a component and of its parts, under the names that `set_params` takes."""
    name = str(component.get("class")).rpartition(".")[2]
    params = component.get("params", {})
    ranges = _RANGES.get(name.removesuffix("Classifier").removesuffix("Regressor"), {})
    if name.endswith("DiscriminantAnalysis") and params.get("solver") in ("lsqr", "eigen"):
        ranges = {"shrinkage": _log(1e-3, 1.0)}
    yield from ((prefix + parameter, span) for parameter, span in ranges.items())
    parts = [*params.items(), *params.get("steps", ()), *params.get("estimators", ())]
    for label, part in parts:
        if isinstance(part, Mapping) and "class" in part:
            yield from _find_ranges(part, f"{prefix}{label}__")
