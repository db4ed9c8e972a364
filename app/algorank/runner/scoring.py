"""A scenario's metric as a scikit-learn scorer."""

from collections.abc import Callable
from difflib import get_close_matches
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import get_scorer, get_scorer_names, r2_score

from algorank.core.metrics import check_direction, match_metric
from algorank.errors import InvalidInput, quote_names
from algorank.metafeatures.problem import Problem
from algorank.metafeatures.skill import positive_class
from algorank.records import Direction, Task

Scorer = Callable[[Any, Any, Any], float]

DEFAULT_METRICS: dict[Task, str] = {"classification": "accuracy", "regression": "r2"}
OFFERED_METRICS: dict[Task, tuple[str, ...]] = {
    "classification": (
        "accuracy",
        "balanced_accuracy",
        "roc_auc",
        "log_loss",
        "f1",
        "average_precision",
    ),
    "regression": ("r2", "rmse", "mae"),
}
floored_r2 = r2_score  # pickles from 0.1.0 name it, and now get the true R² from it


@cache
def scorer_name(metric: str, direction: Direction) -> str:
    """The scorer for any spelling of a metric.

    Scorers are all maximised, so a minimised `rmse` is computed as `neg_root_mean_squared_error`.
    """
    check_direction(metric, direction)
    maximised = metric if direction == "maximize" else f"neg_{metric}"
    name, sign = match_metric(maximised, get_scorer_names()) or (metric, 0)
    if sign < 0:
        raise InvalidInput(
            f"The metric {metric!r} is not one to {direction}: its scorer is {name!r}."
        )
    make_metric_scorer(name)
    return name


def make_problem_scorer(metric: str, problem: Problem) -> Scorer:
    """For a model that learns the classes' codes, as a `LabelledClassifier`'s does."""
    labels = problem.y.to_numpy() if problem.task == "classification" else None
    return make_class_scorer(metric, labels, as_codes=True)


def make_class_scorer(metric: str, labels: np.ndarray | None, as_codes: bool = False) -> Scorer:
    """Of two classes, the positive one is 1, as in scikit-learn, or else the last in order."""
    scorer: Any = make_metric_scorer(metric)
    if labels is not None and scorer._get_pos_label() == 1:
        classes = sorted(pd.unique(labels))
        if len(classes) == 2:
            positive = positive_class(classes)
            scorer._kwargs["pos_label"] = classes.index(positive) if as_codes else positive
    return scorer


def make_metric_scorer(metric: str) -> Scorer:
    if metric not in get_scorer_names():
        close = get_close_matches(metric, get_scorer_names()) or DEFAULT_METRICS.values()
        raise InvalidInput(
            f"The metric {metric!r} cannot be computed here. It must be the name of a "
            f"scikit-learn scorer, such as {quote_names(close)}."
        )
    return get_scorer(metric)
