"""A scenario's metric as a scikit-learn scorer."""

from collections.abc import Callable
from difflib import get_close_matches
from typing import Any

from sklearn.metrics import get_scorer, get_scorer_names, r2_score

from algorank.core.metrics import find_metric, identity
from algorank.errors import InvalidInput, quote_names
from algorank.metafeatures.target import Task
from algorank.records import Direction

Scorer = Callable[[Any, Any, Any], float]

DEFAULT_METRICS: dict[Task, str] = {"classification": "accuracy", "regression": "r2"}
floored_r2 = r2_score  # pickles from 0.1.0 name it, and now get the true R² from it


def scorer_name(metric: str, direction: Direction) -> str:
    """The scorer for any spelling of a metric.

    Scorers are all maximised, so a minimised `rmse` is computed as `neg_root_mean_squared_error`.
    """
    name = metric if direction == "maximize" else f"neg_{metric}"
    if name not in get_scorer_names() and (known := find_metric(metric)):
        if known.direction != direction:
            raise InvalidInput(
                f"The metric {metric!r} is one to {known.direction}, not to {direction}. "
                f"Its negation is called {known.negated().name!r}."
            )
        name = next(
            (each for each in get_scorer_names() if identity(each) == identity(metric)), name
        )
    make_metric_scorer(name)
    return name


def make_metric_scorer(metric: str) -> Scorer:
    if metric not in get_scorer_names():
        close = get_close_matches(metric, get_scorer_names()) or DEFAULT_METRICS.values()
        raise InvalidInput(
            f"The metric {metric!r} cannot be computed here. It must be the name of a "
            f"scikit-learn scorer, such as {quote_names(close)}."
        )
    return get_scorer(metric)
