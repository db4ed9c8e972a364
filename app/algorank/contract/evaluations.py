"""Checks a back-test's request. It loads the methods, which the bodies in `jobs` must not."""

from collections.abc import Collection

from algorank.contract.jobs import MethodChoice, NewEvaluation
from algorank.core.evaluation.entries import check_measures_something, checked_entries
from algorank.core.metric_names import known_metric


def checked(request: NewEvaluation, metrics: Collection[str], has_space: bool) -> NewEvaluation:
    """For a history with these metrics: with its methods, and the metric as it is stored."""
    check_measures_something(request.settings)
    entries = checked_entries(request.entries, has_space, request.folds == "forward")
    methods = [MethodChoice(method=name, options=options) for name, options in entries]
    metric = request.metric and known_metric(request.metric, metrics, "metric")
    return request.model_copy(update={"methods": methods, "metric": metric})
