"""The built-in algorithms: those of the starter scenarios, and `build-history`'s default."""

from collections.abc import Iterator
from typing import Any

from algorank.metafeatures.target import Task
from algorank.records import Algorithm
from algorank.runner.description import Scaling

Part = dict[str, Any]  # a class and its parameters, as a description has them

_INTERPRETABLE = {"linear", "lda", "naive_bayes", "tree", "splines"}
_ON_RAW_COLUMNS = {"random_forest", "extra_trees", "boosting", "tree"}
# Settings that hold for a whole family, and are therefore left out of names.
_FIXED: dict[str, dict[str, Any]] = {
    # Early stopping would set in at 10,000 rows, and fails on a class with one member.
    "boosting": {"early_stopping": False, "max_bins": 127},
    "mlp": {"max_iter": 50, "tol": 0.001, "n_iter_no_change": 5},
}


def built_in_algorithms(task: Task) -> list[Algorithm]:
    if task == "classification":
        return [*_for_both_tasks("Classifier"), *_classifiers()]
    return [*_for_both_tasks("Regressor"), *_regressors()]


def _for_both_tasks(kind: str) -> Iterator[Algorithm]:
    forest = f"ensemble.RandomForest{kind}"
    yield _model("random_forest", forest, n_estimators=80, max_features=0.3)
    yield _model("random_forest", forest, n_estimators=30, max_features=0.5, min_samples_leaf=5)
    extra = f"ensemble.ExtraTrees{kind}"
    yield _model("extra_trees", extra, n_estimators=80, max_features=0.3)
    yield _model("extra_trees", extra, n_estimators=50, max_features=0.8, min_samples_leaf=2)
    boosting = f"ensemble.HistGradientBoosting{kind}"
    yield _model("boosting", boosting, max_iter=50, max_leaf_nodes=4, learning_rate=0.12)
    yield _model("boosting", boosting, max_iter=60, max_leaf_nodes=24, max_features=0.3)
    yield _model(
        "boosting", boosting, max_iter=150, max_leaf_nodes=8, min_samples_leaf=5, max_features=0.3
    )
    tree = f"tree.DecisionTree{kind}"
    yield _model("tree", tree, max_depth=3)
    yield _model("tree", tree, max_depth=7, min_samples_leaf=8)
    yield _model("tree", tree, min_samples_leaf=2)
    knn = f"neighbors.KNeighbors{kind}"
    yield _model("knn", knn, n_neighbors=1)
    yield _model("knn", knn, n_neighbors=5, weights="distance", p=1)
    yield _model("knn", knn, n_neighbors=15)
    yield _model("knn", knn, "quantile", n_neighbors=20, weights="distance", p=1)


def _classifiers() -> Iterator[Algorithm]:
    logistic = "linear_model.LogisticRegression"
    yield _model("linear", logistic, C=0.05)
    yield _model("linear", logistic, C=1.0)
    yield _model("linear", logistic, C=100.0)
    yield _model("linear", logistic, "quantile", C=0.5)
    yield _splines(_part(logistic))
    lda = "discriminant_analysis.LinearDiscriminantAnalysis"
    yield _model("lda", lda, solver="lsqr", shrinkage=0.01)
    yield _model("lda", lda, solver="lsqr", shrinkage=0.4)
    qda = "discriminant_analysis.QuadraticDiscriminantAnalysis"
    yield _model("qda", qda, solver="eigen", shrinkage=0.1)
    yield _model("naive_bayes", "naive_bayes.GaussianNB", var_smoothing=0.01)
    yield _model("naive_bayes", "naive_bayes.BernoulliNB", "quantile")
    yield _model("svm", "svm.SVC", C=1.0)
    yield _model("svm", "svm.SVC", C=8.0)
    yield _model("svm", "svm.SVC", C=30.0, gamma=0.01)
    yield _model("svm", "svm.SVC", "quantile", C=2.0)
    yield _model("svm", "svm.SVC", C=0.5, kernel="poly", degree=2, coef0=1.0)
    mlp = "neural_network.MLPClassifier"
    yield _model("mlp", mlp, hidden_layer_sizes=[64, 32], alpha=0.01, learning_rate_init=0.005)
    network = _part(
        mlp, hidden_layer_sizes=[64], alpha=0.05, learning_rate_init=0.01, **_FIXED["mlp"]
    )
    yield _blend("Classifier", "mlp", network, voting="soft")


def _regressors() -> Iterator[Algorithm]:
    yield _model("linear", "linear_model.Ridge", alpha=0.01)
    yield _model("linear", "linear_model.Ridge", alpha=30.0)
    yield _model("linear", "linear_model.Ridge", "quantile", alpha=3.0)
    yield _splines(_part("linear_model.RidgeCV", alphas=[0.01, 0.1, 1.0, 10.0]))
    yield _scaled("linear", "linear_model.ElasticNet", alpha=0.02, l1_ratio=0.9)
    yield _scaled("linear", "linear_model.HuberRegressor", epsilon=1.5)
    yield _scaled("svm", "svm.SVR", C=1.0)
    yield _scaled("svm", "svm.SVR", C=6.0)
    yield _scaled("svm", "svm.SVR", "quantile", C=2.0)
    kernel_ridge = "kernel_ridge.KernelRidge"
    yield _scaled("kernel_ridge", kernel_ridge, kernel="laplacian", alpha=0.03)
    yield _scaled("kernel_ridge", kernel_ridge, kernel="laplacian", alpha=0.5)
    yield _scaled("kernel_ridge", kernel_ridge, kernel="poly", degree=2, alpha=1.0)
    mlp = "neural_network.MLPRegressor"
    yield _scaled("mlp", mlp, hidden_layer_sizes=[64], alpha=0.1, learning_rate_init=0.01)
    yield _scaled("mlp", mlp, hidden_layer_sizes=[64, 32], alpha=0.01, learning_rate_init=0.005)
    boosting = "ensemble.HistGradientBoostingRegressor"
    yield _model(
        "boosting", boosting, max_iter=350, max_leaf_nodes=16, min_samples_leaf=4, max_features=0.4
    )
    laplacian = _part(kernel_ridge, kernel="laplacian", alpha=0.1)
    yield _blend("Regressor", "kernel_ridge", _on_standard_target(laplacian))


def _model(family: str, path: str, scale: Scaling = "standard", **params: Any) -> Algorithm:
    return _algorithm(family, _part(path, **params, **_FIXED.get(family, {})), params, scale)


def _scaled(family: str, path: str, scale: Scaling = "standard", **params: Any) -> Algorithm:
    regressor = _part(path, **params, **_FIXED.get(family, {}))
    return _algorithm(family, _on_standard_target(regressor), params, scale)


def _on_standard_target(regressor: Part) -> Part:
    """So that the regressor's settings suit a target in any unit."""
    scaler = _part("preprocessing.StandardScaler")
    return _part("compose.TransformedTargetRegressor", regressor=regressor, transformer=scaler)


def _splines(linear: Part) -> Algorithm:
    splines = _part("preprocessing.SplineTransformer", n_knots=4, degree=2)
    model = _part("pipeline.Pipeline", steps=[["splines", splines], ["linear", linear]])
    return _algorithm("splines", model, {"n_knots": 4})


def _blend(kind: str, smooth_family: str, smooth: Part, **params: Any) -> Algorithm:
    """The mean of three learners that err in different ways."""
    boosting = {"max_iter": 90, "max_leaf_nodes": 12, "min_samples_leaf": 10, "max_features": 0.4}
    extra_trees = {"n_estimators": 50, "max_features": 0.6, "min_samples_leaf": 2}
    members = {
        "boosting": _part(f"ensemble.HistGradientBoosting{kind}", **boosting, **_FIXED["boosting"]),
        "extra_trees": _part(f"ensemble.ExtraTrees{kind}", **extra_trees),
        smooth_family: smooth,
    }
    estimators = [list(member) for member in members.items()]
    model = _part(f"ensemble.Voting{kind}", estimators=estimators, **params)
    return _algorithm("blend", model, {"of": "+".join(members)})


def _part(path: str, **params: Any) -> Part:
    return {"class": f"sklearn.{path}", "params": params}


def _algorithm(
    family: str, model: Part, shown: dict[str, Any], scale: Scaling = "standard"
) -> Algorithm:
    if scale == "quantile":
        shown = {**shown, "scale": scale}
    settings = ", ".join(f"{name}={value}" for name, value in shown.items())
    return Algorithm(
        name=f"{family}({settings})",
        family=family,
        parameters=shown,
        estimator={**model, "scale": "none" if family in _ON_RAW_COLUMNS else scale},
        traits={"interpretable": family in _INTERPRETABLE},
    )
