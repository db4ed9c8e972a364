"""A description and a problem give a pipeline: read the columns, prepare them, learn."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

import pandas as pd
from sklearn.base import is_classifier, is_regressor
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    OneHotEncoder,
    OrdinalEncoder,
    QuantileTransformer,
    StandardScaler,
)
from sklearn.utils.validation import has_fit_parameter

from algorank.errors import InvalidInput, quote_names
from algorank.metafeatures.problem import Problem
from algorank.runner.description import Description, parse_description
from algorank.runner.encoders import LevelCodes, TargetMeans
from algorank.runner.estimators import build_estimator, check_settable
from algorank.runner.labels import LabelledClassifier
from algorank.runner.learners.base import Learner
from algorank.runner.scoring import DEFAULT_METRICS, make_problem_scorer
from algorank.runner.swarm import SwarmTuned
from algorank.tabular.pipeline import TablePipeline

_MOST_DUMMIES = 32  # per column; the rarer levels share one
_DUMMIES_BESIDE_MEANS = 12
_QUANTILES = 100


def build_pipeline(
    estimator: Mapping[str, Any],
    problem: Problem,
    allow: Collection[str] = (),
    *,
    metric: str | None = None,
    seed: int = 0,
) -> Pipeline:
    """An unfitted pipeline that takes `problem.X`, or any table with the original columns.

    `allow` names further classes that the description may use. A swarm tunes for `metric`.
    """
    description = parse_description(estimator)
    return TablePipeline(
        [
            ("read", FrozenEstimator(problem.schema)),  # learned once, from all rows
            ("prepare", _build_preparation(description, problem, seed)),
            ("model", _build_model(description, problem, allow, metric, seed)),
        ]
    )


def weight_parameter(model: Any) -> str:
    """The name under which its `fit` takes the rows' weights, such as `model__sample_weight`."""
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        return f"{name}__{weight_parameter(last)}"
    if isinstance(model, LabelledClassifier):
        return weight_parameter(model.estimator)
    if isinstance(model, TransformedTargetRegressor) and model.regressor is not None:
        return weight_parameter(model.regressor)
    if not has_fit_parameter(model, "sample_weight"):
        raise InvalidInput(f"{type(model).__name__} takes no sample_weight.")
    return "sample_weight"


def _build_preparation(description: Description, problem: Problem, seed: int) -> ColumnTransformer:
    X = problem.X
    numeric, nominal = _by_kind(X)
    if description.encode == "native":
        return ColumnTransformer(
            [("numeric", "passthrough", numeric), ("nominal", LevelCodes(), nominal)]
        )
    impute = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    scale = {
        "none": "passthrough",
        "standard": StandardScaler(),
        "quantile": make_pipeline(
            QuantileTransformer(n_quantiles=min(_QUANTILES, len(X)), random_state=seed),
            StandardScaler(),
        ),
    }[description.scale]
    dummies = partial(OneHotEncoder, handle_unknown="infrequent_if_exist", sparse_output=False)
    encode = {
        "onehot": dummies(max_categories=_MOST_DUMMIES),
        "target": make_pipeline(LevelCodes(), dummies(max_categories=_DUMMIES_BESIDE_MEANS)),
        "ordinal": OrdinalEncoder(
            handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-1
        ),
    }[description.encode]
    parts = [("numeric", make_pipeline(impute, scale), numeric), ("nominal", encode, nominal)]
    if description.encode == "target":
        many = [name for name in nominal if len(X[name].cat.categories) > _DUMMIES_BESIDE_MEANS]
        means = TargetMeans(problem.task == "classification", seed)
        parts.append(("means", make_pipeline(means, scale), many))
    return ColumnTransformer(parts)


def _by_kind(X: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The numeric columns and the nominal ones, which is their order once prepared."""
    is_nominal = X.dtypes == "category"
    return list(X.columns[~is_nominal]), list(X.columns[is_nominal])


def _build_model(
    description: Description,
    problem: Problem,
    allow: Collection[str],
    metric: str | None,
    seed: int,
) -> Any:
    model = build_estimator(description, allow, seed)
    classifies = problem.task == "classification"
    try:
        suits = is_classifier(model) if classifies else is_regressor(model)
        settable = model.get_params()
    except (AttributeError, TypeError, ValueError) as error:  # such as steps that are not pairs
        raise InvalidInput(f"The parts of {description.class_name} do not fit: {error}.") from None
    if not suits:
        raise InvalidInput(f"{description.class_name} is not an estimator for {problem.task}.")
    if description.encode == "native" and "categorical_features" in settable:
        first = len(_by_kind(problem.X)[0])
        model.set_params(categorical_features=list(range(first, problem.X.shape[1])))
    if tuning := description.tune:
        if unknown := tuning.ranges.root.keys() - settable:
            raise InvalidInput(
                f"{description.class_name} has no parameter {quote_names(sorted(unknown))} to tune."
            )
        for name in tuning.ranges.root:
            check_settable(name)
        scorer = make_problem_scorer(metric or DEFAULT_METRICS[problem.task], problem)
        model = SwarmTuned(model, tuning.model_dump(), scorer, seed)
    return LabelledClassifier(model) if classifies and not isinstance(model, Learner) else model
