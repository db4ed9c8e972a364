"""Turns a description into an estimator. Descriptions come from a server, which is not trusted."""

import importlib
import inspect
import re
from collections.abc import Collection, Mapping
from typing import Any

import pydantic

from algorank.errors import InvalidInput, quote_names
from algorank.runner import learners
from algorank.runner.description import Component, explain_invalid

_SCIKIT_LEARN = {
    "compose": "TransformedTargetRegressor",
    "cross_decomposition": "PLSRegression",
    "decomposition": "PCA",
    "discriminant_analysis": "LinearDiscriminantAnalysis QuadraticDiscriminantAnalysis",
    "dummy": "DummyClassifier DummyRegressor",
    "ensemble": """
        AdaBoostClassifier AdaBoostRegressor BaggingClassifier BaggingRegressor
        ExtraTreesClassifier ExtraTreesRegressor GradientBoostingClassifier
        GradientBoostingRegressor HistGradientBoostingClassifier HistGradientBoostingRegressor
        RandomForestClassifier RandomForestRegressor StackingClassifier StackingRegressor
        VotingClassifier VotingRegressor""",
    "feature_selection": "SelectKBest SelectPercentile VarianceThreshold",
    "kernel_approximation": "Nystroem",
    "kernel_ridge": "KernelRidge",
    "linear_model": """
        BayesianRidge ElasticNet HuberRegressor Lasso LinearRegression LogisticRegression
        Perceptron Ridge RidgeClassifier RidgeCV SGDClassifier SGDRegressor""",
    "naive_bayes": "BernoulliNB GaussianNB",
    "neighbors": "KNeighborsClassifier KNeighborsRegressor NearestCentroid",
    "neural_network": "MLPClassifier MLPRegressor",
    "pipeline": "Pipeline",
    "preprocessing": """
        MinMaxScaler PolynomialFeatures PowerTransformer QuantileTransformer RobustScaler
        SplineTransformer StandardScaler""",
    "svm": "LinearSVC LinearSVR SVC SVR",
    "tree": "DecisionTreeClassifier DecisionTreeRegressor",
}
ALLOWED = frozenset(
    f"sklearn.{module}.{name}" for module, names in _SCIKIT_LEARN.items() for name in names.split()
).union(f"{learners.__name__}.{name}" for name in learners.__all__)

# Parameters that name a place on disk, such as a Pipeline's `memory`, or that start processes.
_REFUSED = re.compile(r"(^|_)(memory|dir|directory|folder|path|file|filename|n_jobs)(_|$)")
_DEEPEST = 20


def build_estimator(component: Component, allow: Collection[str] = (), seed: int = 0) -> Any:
    """An unfitted estimator, made only of classes in `ALLOWED` or `allow`."""
    return _build(component, ALLOWED.union(allow), seed, depth=0)


def check_settable(name: str) -> None:
    if _REFUSED.search(name):
        raise InvalidInput(
            f"A description may not set {name!r}, since such parameters reach files or start "
            "processes. Leave it out."
        )


def _build(component: Component, allowed: frozenset[str], seed: int, depth: int) -> Any:
    cls = load_class(component.class_name, allowed)
    params = {"random_state": seed} if "random_state" in _named_parameters(cls) else {}
    for name, value in component.params.items():
        params[name] = _build_value(value, allowed, seed, depth + 1)
    return construct(cls, params)


def construct(cls: type, params: Mapping[str, Any]) -> Any:
    """An instance with parameters that a history chose."""
    if unknown := params.keys() - _named_parameters(cls):
        raise InvalidInput(f"{cls.__name__} has no parameter {quote_names(sorted(unknown))}.")
    for name in params:
        check_settable(name)
    try:
        return cls(**params)
    except TypeError as error:
        raise InvalidInput(f"{cls.__name__} cannot be built: {error}.") from None


def _named_parameters(cls: type) -> set[str]:
    """A class with **kwargs gets those of its bases. What it does with others is unknown."""
    named: set[str] = set()
    for base in (base for base in cls.__mro__[:-1] if "__init__" in vars(base)):
        _, *parameters = inspect.signature(vars(base)["__init__"]).parameters.values()
        named |= {each.name for each in parameters if each.kind is not each.VAR_KEYWORD}
        if all(each.kind is not each.VAR_KEYWORD for each in parameters):
            break
    return named


def _build_value(value: Any, allowed: frozenset[str], seed: int, depth: int) -> Any:
    if depth > _DEEPEST:
        raise InvalidInput(f"The estimator description is nested over {_DEEPEST} levels deep.")
    if isinstance(value, list | tuple):
        return [_build_value(item, allowed, seed, depth + 1) for item in value]
    if not (isinstance(value, Mapping) and "class" in value):
        return value
    try:
        component = Component.model_validate(value)
    except pydantic.ValidationError as error:
        raise explain_invalid("A nested estimator", error) from None
    return _build(component, allowed, seed, depth)


def load_class(path: str, allowed: Collection[str]) -> type:
    if path not in allowed:  # before the import, which itself runs code
        raise InvalidInput(
            f"The class {path!r} is not on the allow-list. If you trust it, name it with --allow."
        )
    module, _, name = path.rpartition(".")
    try:
        cls = getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InvalidInput(f"Cannot import {path!r}: {error}. Is it installed?") from None
    if not (isinstance(cls, type) and hasattr(cls, "fit") and hasattr(cls, "get_params")):
        raise InvalidInput(f"{path!r} is not a scikit-learn estimator class.")
    return cls
