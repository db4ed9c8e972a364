"""A scenario's metric as a scikit-learn scorer."""

from collections.abc import Callable
from difflib import get_close_matches
from typing import Any

from sklearn.metrics import get_scorer, get_scorer_names, make_scorer, r2_score

from algorank.errors import InvalidInput, quote_names
from algorank.metafeatures.target import Task
from algorank.records import Direction

Scorer = Callable[[Any, Any, Any], float]

DEFAULT_METRICS: dict[Task, str] = {"classification": "accuracy", "regression": "r2"}
_LOWEST_R2 = -1.0


def scorer_name(metric: str, direction: Direction) -> str:
    """Scorers are all maximised, so a minimised `log_loss` is computed as `neg_log_loss`."""
    name = metric if direction == "maximize" else f"neg_{metric}"
    make_metric_scorer(name)
    return name


def make_metric_scorer(metric: str) -> Scorer:
    if metric == "r2":
        return make_scorer(floored_r2)
    if metric not in get_scorer_names():
        close = get_close_matches(metric, get_scorer_names()) or DEFAULT_METRICS.values()
        raise InvalidInput(
            f"The metric {metric!r} cannot be computed here. It must be the name of a "
            f"scikit-learn scorer, such as {quote_names(close)}."
        )
    return get_scorer(metric)


def floored_r2(truth: Any, predicted: Any) -> float:
    """R² has no lower bound, and one wild fold would swamp every mean over a history."""
    return max(r2_score(truth, predicted), _LOWEST_R2)
