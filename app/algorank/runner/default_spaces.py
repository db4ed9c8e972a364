"""Where tuning looks for the parameters of each built-in class."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from algorank.core.spaces.space import Space
from algorank.records import Algorithm
from algorank.runner import learners
from algorank.runner.description import Tuning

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
_BOOSTER = {"learning_rate": _log(0.015, 0.2), "l2": _log(0.01, 30.0)}
_SAMPLING = {"column_share": _even(0.2, 1.0), "row_share": _even(0.6, 1.0)}
_EITHER = {"type": "categorical", "choices": [False, True]}
# Likewise, for the classes of `learners`.
_LEARNER_RANGES: dict[str, Ranges] = {
    "LightGBM": _BOOSTER
    | _SAMPLING
    | {"leaves": _log(3, 255), "min_leaf": _log(2, 100), "random_splits": _EITHER},
    "XGBoost": _BOOSTER | _SAMPLING | {"depth": _even(2, 10), "min_leaf_weight": _log(0.1, 30.0)},
    "CatBoost": _BOOSTER | {"depth": _even(3, 8)},
    "Forest": {"column_share": _even(0.1, 1.0), "min_leaf": _log(1, 20)},
    "Network": {
        "width": _log(32, 256),
        "depth": _even(1, 4),
        "learning_rate": _log(0.001, 0.03),
        "weight_decay": _log(0.001, 0.5),
        "dropout": _even(0.0, 0.3),
    },
    "KernelRidge": {
        "alpha": _log(0.001, 3.0),
        "bandwidth": _log(0.3, 20.0),
        "metric_rounds": _even(0, 5),
    },
}


def learner_space(learner: type) -> Space:
    return Tuning.model_validate({"ranges": _LEARNER_RANGES[_stem(learner.__name__)]}).ranges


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
    module, _, name = str(component.get("class")).rpartition(".")
    params = component.get("params", {})
    ranges = (_LEARNER_RANGES if module == learners.__name__ else _RANGES).get(_stem(name), {})
    if name.endswith("DiscriminantAnalysis") and params.get("solver") in ("lsqr", "eigen"):
        ranges = {"shrinkage": _log(1e-3, 1.0)}
    yield from ((prefix + parameter, span) for parameter, span in ranges.items())
    parts = [*params.items(), *params.get("steps", ()), *params.get("estimators", ())]
    for label, part in parts:
        if isinstance(part, Mapping) and "class" in part:
            yield from _find_ranges(part, f"{prefix}{label}__")


def _stem(class_name: str) -> str:
    return class_name.removesuffix("Classifier").removesuffix("Regressor")
