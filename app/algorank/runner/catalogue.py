"""The built-in algorithms: those of the starter scenarios, and `build-history`'s default."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from importlib.util import find_spec
from typing import Any

from algorank.errors import InvalidInput, quote_names
from algorank.metafeatures.target import Task
from algorank.records import Algorithm
from algorank.runner import learners
from algorank.runner.description import Encoding, Scaling

Part = dict[str, Any]  # a class and its parameters, as a description has them

_INTERPRETABLE = {"linear", "lda", "naive_bayes", "tree", "splines"}
# A learner's name among algorithms, its class without the task's suffix, and its family.
_LEARNERS = {
    "lightgbm": ("LightGBM", "boosting"),
    "xgboost": ("XGBoost", "boosting"),
    "catboost": ("CatBoost", "boosting"),
    "random_forest": ("Forest", "random_forest"),
    "extra_trees": ("Forest", "extra_trees"),
    "mlp": ("Network", "mlp"),
    "kernel_ridge": ("KernelRidge", "kernel_ridge"),
}


def built_in_algorithms(task: Task) -> list[Algorithm]:
    """Those whose library is installed. The first is a good guess on any table."""
    if task == "classification":
        algorithms = [*_for_both_tasks("Classifier"), *_classifiers()]
    else:
        algorithms = [*_for_both_tasks("Regressor"), *_regressors()]
    return [algorithm for algorithm in algorithms if is_installed(algorithm)]


def learner_class(algorithm: Algorithm) -> Any:
    """Its class if that is one of `learners`, or else None."""
    module, _, name = str((algorithm.estimator or {}).get("class")).rpartition(".")
    return (
        getattr(learners, name)
        if module == learners.__name__ and name in learners.__all__
        else None
    )


def is_installed(algorithm: Algorithm) -> bool:
    """False for a booster whose optional library is absent."""
    package = getattr(learner_class(algorithm), "package", None)
    return package is None or find_spec(package) is not None


def with_settings(algorithm: Algorithm, settings: Mapping[str, Any]) -> Algorithm:
    """A built-in learner with other settings, which are rounded so that its name is exact."""
    rounded = {
        name: float(f"{value:.3g}") if isinstance(value, float) else value
        for name, value in settings.items()
    }
    estimator, shown = dict(algorithm.estimator or {}), {**algorithm.parameters, **rounded}
    estimator["params"] = {**estimator.get("params", {}), **rounded}
    name = _name(algorithm.name.partition("(")[0], shown)
    return replace(algorithm, name=name, parameters=shown, estimator=estimator, traits={})


def select_algorithms(algorithms: Sequence[Algorithm], patterns: Sequence[str]) -> list[Algorithm]:
    """Those whose family or name is one of the patterns, in which * stands for any text."""

    def matches(algorithm: Algorithm, pattern: str) -> bool:
        literal_brackets = pattern.replace("[", "[[]")
        return pattern == algorithm.family or fnmatchcase(algorithm.name, literal_brackets)

    for pattern in patterns:
        if not any(matches(algorithm, pattern) for algorithm in algorithms):
            choices = dict.fromkeys(each.family or each.name for each in algorithms)
            raise InvalidInput(
                f"No algorithm matches {pattern!r}. Choose from {quote_names(choices, most=20)}."
            )
    return [each for each in algorithms if any(matches(each, pattern) for pattern in patterns)]


def _for_both_tasks(kind: str) -> Iterator[Algorithm]:
    def learner(name: str, *preparation: Any, **params: Any) -> Algorithm:
        return _learner(kind, name, *preparation, **params)

    yield learner("lightgbm", column_share=0.8)
    yield learner("lightgbm", leaves=3, learning_rate=0.2, min_leaf=10)
    yield learner("lightgbm", "target", leaves=8, min_leaf=8, column_share=0.5, row_share=0.8)
    yield learner(
        "lightgbm", leaves=20, learning_rate=0.04, column_share=0.4, row_share=0.8, min_leaf=6
    )
    yield learner(
        "lightgbm", "target", leaves=127, learning_rate=0.07, min_leaf=4, column_share=0.6
    )
    yield learner(
        "lightgbm", "target", leaves=10, learning_rate=0.15, min_leaf=4, random_splits=True
    )
    yield learner("lightgbm", leaves=63, min_leaf=4, column_share=0.9, random_splits=True)
    yield learner("xgboost", depth=6, column_share=0.6, row_share=0.8)
    yield learner("catboost", depth=6, learning_rate=0.15)
    yield learner("random_forest", trees=60, min_leaf=3, column_share=0.34)
    yield learner("extra_trees", trees=80, column_share=0.5, random_splits=True)
    yield learner("mlp", "target", "standard", width=96, learning_rate=0.01)
    yield learner("mlp", "target", "quantile", width=64, learning_rate=0.005, dropout=0.1)
    yield learner("kernel_ridge", "target", "standard", alpha=0.003, metric_rounds=0)
    yield learner("kernel_ridge", "target", "standard", alpha=0.01, metric_rounds=2)
    yield learner("kernel_ridge", "target", "quantile", alpha=0.2, metric_rounds=1)
    yield _model("tree", f"tree.DecisionTree{kind}", "none", max_depth=5, min_samples_leaf=8)
    yield _model("knn", f"neighbors.KNeighbors{kind}", n_neighbors=10, weights="distance")


def _classifiers() -> Iterator[Algorithm]:
    logistic = "linear_model.LogisticRegression"
    yield _model("linear", logistic, C=1.0)
    yield _model("linear", logistic, "quantile", C=0.05)
    yield _splines(_part(logistic, C=0.5, max_iter=50))
    lda = "discriminant_analysis.LinearDiscriminantAnalysis"
    yield _model("lda", lda, solver="lsqr", shrinkage=0.01)
    qda = "discriminant_analysis.QuadraticDiscriminantAnalysis"
    yield _model("qda", qda, solver="eigen", shrinkage=0.1)
    yield _model("naive_bayes", "naive_bayes.GaussianNB", var_smoothing=0.01)


def _regressors() -> Iterator[Algorithm]:
    shared: dict[str, Any] = {"leaves": 16, "min_leaf": 10, "column_share": 0.6}
    yield _learner("Regressor", "lightgbm", loss="poisson", learning_rate=0.15, **shared)
    yield _learner("Regressor", "lightgbm", loss="absolute", learning_rate=0.15, **shared)
    network: dict[str, Any] = {"width": 64, "learning_rate": 0.01, "loss": "absolute"}
    yield _learner("Regressor", "mlp", "target", "standard", **network)
    yield _model("linear", "linear_model.Ridge", alpha=0.1)
    yield _model("linear", "linear_model.Ridge", "quantile", alpha=30.0)
    yield _splines(_part("linear_model.RidgeCV", alphas=[0.01, 0.1, 1.0, 10.0]))


def _learner(
    kind: str, name: str, encode: Encoding = "native", scale: Scaling = "none", **params: Any
) -> Algorithm:
    stem, family = _LEARNERS[name]
    model = {"class": f"{learners.__name__}.{stem}{kind}", "params": params}
    shown = dict(params)
    if name == "extra_trees":
        del shown["random_splits"]
    if family == "boosting" and encode != "native":
        shown["encode"] = encode
    return _algorithm(name, family, {**model, "encode": encode}, shown, scale)


def _model(family: str, path: str, scale: Scaling = "standard", **params: Any) -> Algorithm:
    return _algorithm(family, family, _part(path, **params), params, scale)


def _splines(linear: Part) -> Algorithm:
    splines = _part("preprocessing.SplineTransformer", n_knots=4, degree=2)
    model = _part("pipeline.Pipeline", steps=[["splines", splines], ["linear", linear]])
    return _algorithm("splines", "splines", model, {"n_knots": 4}, "standard")


def _part(path: str, **params: Any) -> Part:
    return {"class": f"sklearn.{path}", "params": params}


def _algorithm(
    name: str, family: str, model: Part, shown: dict[str, Any], scale: Scaling
) -> Algorithm:
    if scale == "quantile":
        shown = {**shown, "scale": scale}
    return Algorithm(
        name=_name(name, shown),
        family=family,
        parameters=shown,
        estimator={**model, "scale": scale},
        traits={"interpretable": family in _INTERPRETABLE},
    )


def _name(learner: str, shown: Mapping[str, Any]) -> str:
    return f"{learner}({', '.join(f'{name}={value}' for name, value in shown.items())})"
