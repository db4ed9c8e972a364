"""Matches the user's scorers to a scenario's metrics, by name and sign."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import isfinite
from typing import Any, Self

from sklearn.metrics import get_scorer, get_scorer_names

from algorank.core.goal import sign_of
from algorank.core.metrics import find_metric, is_generic, match_metric
from algorank.errors import InvalidInput, quote_names
from algorank.records import Direction
from algorank.runner.scoring import scorer_name

UNNAMED = "score"  # as scikit-learn calls a single scorer
_VARIANTS = ("average", "multi_class")  # the arguments that make a function another metric
_ROUNDING = 1e-9


def default_scoring(metric: str, direction: Direction) -> str | None:
    """The scorer of a scenario's metric, or None if its name leaves that to the estimator."""
    if is_generic(metric) and direction == "maximize":
        return None
    if not match_metric(metric, get_scorer_names()):
        negated = ", negated so that higher is better" if direction == "minimize" else ""
        raise InvalidInput(
            f"scikit-learn has no scorer for the scenario's metric {metric!r}. "
            f"Pass a callable that computes it as `scoring`{negated}."
        )
    return scorer_name(metric, direction)


def sees_only_predictions(scorer: Any) -> bool:
    """Whether it came from `make_scorer`, or all its parts did."""
    parts = getattr(scorer, "_scorers", {UNNAMED: scorer}).values()
    return all(hasattr(part, "_score_func") for part in parts)


@dataclass(frozen=True)
class MetricMatch:
    """Turns what the scorers return into a session's score and further metrics."""

    directions: Mapping[str, Direction]  # of all the scenario's metrics
    metric: str  # the one that the session optimises
    key: str | None  # of the scorer that measures it, where there are several
    further: Mapping[str, tuple[str, int]] | None  # by key; None if a callable's keys will tell

    @classmethod
    def of(cls, scoring: Any, refit: Any, directions: Mapping[str, Direction]) -> Self:
        """The first of `directions` is the main metric. Raises if no scorer can stand for one."""
        key = refit if isinstance(refit, str) else None
        if not isinstance(scoring, list | tuple | dict):
            is_opaque = callable(scoring) and _computes(scoring) is None
            key = key if is_opaque else None
            metric = _optimised(key, scoring, directions)
            return cls(directions, metric, key, None if is_opaque else {})
        scorers = scoring if isinstance(scoring, dict) else {name: name for name in scoring}
        # A scorer that is named as its metric comes last, so that it wins over another for it.
        keys = sorted(scorers, key=lambda key: match_metric(key, directions) is not None)
        found = {key: match for key in keys if (match := _match(key, scorers[key], directions))}
        by_metric = {metric: key for key, (metric, _) in found.items()}
        key = key or next((by_metric[m] for m in directions if m in by_metric), next(iter(scorers)))
        return cls(directions, _optimised(key, scorers[key], directions), key, found)

    @property
    def scorer_name(self) -> str | None:
        """scikit-learn's for the optimised metric, if it has one."""
        match = match_metric(self.metric, get_scorer_names())
        return match[0] if match else None

    def measures(self, metric: str) -> bool:
        if self.further is None or metric == self.metric:
            return True
        return any(metric == name for name, _ in self.further.values())

    def main_score(self, scores: Any) -> Any:
        """Of one fold's number or dict of numbers."""
        if not isinstance(scores, dict):
            return scores
        key = self.key or (match_metric(self.metric, scores) or next(iter(scores.items())))[0]
        if key not in scores:
            raise InvalidInput(f"refit={key!r} is none of the scores: {quote_names(scores)}.")
        if self.key is None:
            _optimised(key, None, {self.metric: self.directions[self.metric]})
        return scores[key]

    def further_metrics(self, scores: Mapping[str, float]) -> dict[str, float]:
        found = self.further
        if found is None:
            found = {k: match for k in scores if (match := match_metric(k, self.directions))}
        return {
            metric: sign * scores[key]
            for key, (metric, sign) in found.items()
            if metric != self.metric and key in scores and isfinite(scores[key])
        }

    def check_ranges(self, score: float, further: Mapping[str, float]) -> None:
        """What a callable computes shows only in its values."""
        values = {self.metric: sign_of(self.directions[self.metric]) * score, **further}
        for name, value in values.items():
            metric = find_metric(name)
            if metric and not metric.low - _ROUNDING <= value <= metric.high + _ROUNDING:
                raise InvalidInput(
                    f"`scoring` gives {name} the value {value:g}, but that lies from "
                    f"{metric.low:g} to {metric.high:g}. The scorer that is optimised must negate "
                    "a metric to minimise, and any other that does needs `neg_` in its name."
                )


def _optimised(key: str | None, scorer: Any, directions: Mapping[str, Direction]) -> str:
    """The metric that the scorer stands for as the one to maximise."""
    computed, main = _computes(scorer), next(iter(directions))
    match = _match(key, scorer, directions)
    if match and computed and match_metric(computed, [match[0]]):
        metric, sign = match
        if sign != sign_of(directions[metric]):
            raise InvalidInput(
                f"The scenario is to {directions[metric]} {metric}, but `scoring` would do the "
                "opposite. Leave it out, or correct its greater_is_better."
            )
    if match:
        return match[0]
    claimed = computed or (key if key and _is_known(key) else None)
    # Only the user can tell what a metric that nobody knows is, and a scorer object tells it.
    vouched = not _is_known(main) and not isinstance(scorer, str)
    if claimed is None or vouched or is_generic(main):
        return main
    raise InvalidInput(
        f"`scoring` measures {claimed}, but the scenario has only {quote_names(directions)}. Leave "
        "it out, or use a scenario that has this metric."
        + ("" if _is_known(main) else f" If {main!r} is that, pass get_scorer({claimed!r}).")
    )


def _match(
    key: str | None, scorer: Any, directions: Mapping[str, Direction]
) -> tuple[str, int] | None:
    """The metric that a scorer measures, and the sign between them. A key cannot rename one."""
    computed = _computes(scorer)
    if match := computed and match_metric(computed, directions):
        return match
    if key is None:
        return None
    negates = getattr(get_scorer(scorer), "_sign", 1) < 0
    match = match_metric(f"neg_{key}" if negates else key, directions)
    return None if match and computed and _is_known(match[0]) else match


def _is_known(metric: str) -> bool:
    return bool(find_metric(metric) or match_metric(metric, get_scorer_names()))


def _computes(scorer: Any) -> str | None:
    """The name of what a scorer returns, or None if it is the user's own function."""
    if isinstance(scorer, str):
        return scorer
    function = getattr(scorer, "_score_func", None)  # `make_scorer` keeps it
    if function is None or not getattr(function, "__module__", "").startswith("sklearn."):
        return None
    alike = (name for name in get_scorer_names() if _variant(get_scorer(name)) == _variant(scorer))
    name = next(alike, function.__name__)
    bare = name.removeprefix("neg_")
    return f"neg_{bare}" if scorer._sign < 0 else bare


def _variant(scorer: Any) -> tuple[Callable[..., float], list[Any]]:
    signature = inspect.signature(scorer._score_func).parameters
    named = (name for name in _VARIANTS if name in signature)
    return scorer._score_func, [scorer._kwargs.get(name, signature[name].default) for name in named]
