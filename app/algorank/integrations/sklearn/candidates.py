"""What an algorithm of a session becomes: a described pipeline, or settings of an estimator."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from algorank.errors import InvalidInput
from algorank.integrations.sklearn.parameters import named_parts
from algorank.interface.recommender import Recommender
from algorank.metafeatures import Problem
from algorank.records import Algorithm
from algorank.runner.description import Description, parse_description
from algorank.runner.pipelines import build_pipeline, weight_parameter


@dataclass(frozen=True, eq=False)
class Candidate:
    params: dict[str, Any]  # as `cv_results_` lists them
    estimator: Any
    fit_params: Mapping[str, Any]
    description: Description | None = None  # with one, the estimator has its parameters already


@dataclass(frozen=True, eq=False)
class Pipelines:
    """Builds each algorithm from its description."""

    problem: Problem
    allow: Collection[str]
    metric: str | None  # that a swarm tunes for
    seed: int
    sample_weight: Any

    def build(self, algorithm: Algorithm) -> Candidate:
        if algorithm.estimator is None:
            raise InvalidInput("It has no estimator description.")
        pipeline = build_pipeline(
            algorithm.estimator, self.problem, self.allow, metric=self.metric, seed=self.seed
        )
        weights = self.sample_weight
        fit_params = {} if weights is None else {weight_parameter(pipeline): weights}
        return Candidate(
            self.label(algorithm), pipeline, fit_params, parse_description(algorithm.estimator)
        )

    def label(self, algorithm: Algorithm) -> dict[str, Any]:
        return {**algorithm.parameters, "algorithm": algorithm.name}


@dataclass(frozen=True, eq=False)
class Settings:
    """Sets each algorithm's parameters on the user's estimator."""

    estimator: Any
    as_objects: Callable[[Mapping[str, Any]], dict[str, Any]]
    fit_params: Mapping[str, Any]

    def build(self, algorithm: Algorithm) -> Candidate:
        return Candidate(self.as_objects(algorithm.parameters), self.estimator, self.fit_params)

    def label(self, algorithm: Algorithm) -> dict[str, Any]:
        return dict(algorithm.parameters)


def settings_of(estimator: Any, recommender: Recommender) -> list[str] | None:
    """Of a history with several families, the estimator's own. None stands for all algorithms.

    Or an SVM with `C=1` would be credited to the logistic regression with `C=1`.
    """
    algorithms = recommender.algorithms()
    if len(algorithms) > 1 and not any(algorithm.parameters for algorithm in algorithms):
        raise InvalidInput(
            f"No algorithm of {recommender.scenario.name!r} has `parameters` to set on the "
            "estimator. Add them to the history, or pass param_distributions."
        )
    parts = {part.__name__.casefold() for part in named_parts(estimator)}
    own = {each.name for each in algorithms if (each.family or "").casefold() in parts}
    kept = [each.name for each in algorithms if each.name in own or not each.family]
    return kept if own and len(kept) < len(algorithms) else None
