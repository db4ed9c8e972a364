"""A regression model for each algorithm (§5.2.2-5.2.7)."""

from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import Field

from algorank.core.arrays import Floats
from algorank.core.features import Features
from algorank.core.groups import group_codes
from algorank.core.history import History
from algorank.core.learners.ensemble import Ensemble, fit_ensemble
from algorank.core.learners.regressors import REGRESSORS, Task
from algorank.core.method import Prediction, Progress, State, ignore_progress
from algorank.core.novelty import Extent
from algorank.core.query import Query
from algorank.core.rankers.base import (
    FeatureOptions,
    FeatureRanker,
    Neighbours,
    Seed,
    TreeCount,
)
from algorank.core.rankers.limits import check_forests, check_limit
from algorank.core.rankers.targets import (
    Normalization,
    normalized_targets,
    score_limits,
    score_scales,
    to_scores,
)
from algorank.core.score_forecast import TAIL
from algorank.core.yardstick import Yardstick

MOST_PROCESS_DATASETS = 2_000
MOST_TREE_ALGORITHMS = 2_000
FEWEST_OWN_ERRORS = 9  # the fewest that have a 10% quantile


class RegressionOptions(FeatureOptions):
    learner: Literal["linear", "tree", "model_tree", "knn", "gp", "forest", "blend"] = Field(
        "forest", description="The regressor. A blend weighs all six by their held-out errors."
    )
    normalize: Normalization = "zscore"
    k: Neighbours = 10
    trees: TreeCount = 50
    seed: Seed = 0

    @property
    def learners(self) -> list[str]:
        return list(REGRESSORS) if self.learner == "blend" else [self.learner]


class Regression(FeatureRanker[RegressionOptions]):
    """Predicts each algorithm's score from the metafeatures, with an 80% interval.

    Normalised scores are turned back by two more regressions, of a dataset's level and spread.
    The interval holds the middle 80% of the errors made on held-out past datasets.
    """

    name = "regression"
    options_type = RegressionOptions

    @classmethod
    def check(cls, history: History, options: RegressionOptions) -> None:
        (n, m), learners = history.scores.shape, set(options.learners)
        method, remedy = f"regression with {options.learner}", "Use the learner linear or knn."
        if "gp" in learners:
            check_limit(method, "datasets", n, MOST_PROCESS_DATASETS, remedy)
        if learners & {"tree", "model_tree", "forest"}:
            check_limit(method, "algorithms", m, MOST_TREE_ALGORITHMS, remedy)
        if "forest" in learners:
            check_forests(method, history, m, options.trees, "Set fewer trees.")

    @classmethod
    def fit(
        cls, history: History, features: Features, options: RegressionOptions, progress: Progress
    ) -> State:
        task, state = _task(history, features, options), {}
        state["scores"], held_out = fit_ensemble(task, options.learners, progress)
        if options.normalize != "none":
            scaling = _scaling_task(history, task)
            state["scales"], scales = fit_ensemble(scaling, options.learners, ignore_progress)
            held_out = to_scores(held_out, scales)
        limits = score_limits(history)
        margins = _margins(history.scores - np.clip(held_out, limits[0], limits[1]))
        return state | {"margins": margins, "limits": limits}

    def rank(self, vector: Floats, query: Query) -> Prediction:
        scores, scales = self._models
        merit = expected = scores.predict(vector)
        if scales is not None:
            merit, expected = np.round(merit, 10), to_scores(merit, scales.predict(vector))
        if self._misreads(query):
            return Prediction(merit)
        expected = np.clip(expected, *self.state["limits"])
        low, high = np.clip(expected + self.state["margins"], *self.state["limits"])
        return Prediction(merit, expected, low, high)

    def describe_fit(self) -> str | None:
        if self.options.learner != "blend":
            return None
        weights = zip(self.options.learners, self.state["scores"]["weights"], strict=True)
        return "Weights in the blend: " + ", ".join(f"{name} {w:.2f}" for name, w in weights) + "."

    def _misreads(self, query: Query) -> bool:
        """Whether its scores would hold a penalty, or ignore what the dataset itself shows."""
        history, (yardstick, extent) = self.history, self._bearings
        has_failures = history.failed.any() or history.mixed_scores is not None
        anchor = yardstick.anchor(query.metafeatures)
        return bool(
            (has_failures and history.failure_score is not None)
            or (anchor and anchor.has_landmark)
            or yardstick.units_vary
            or extent.novelty(query).warnings
        )

    @cached_property
    def _bearings(self) -> tuple[Yardstick, Extent]:
        return Yardstick(self.history), Extent(self.history)

    @cached_property
    def _models(self) -> tuple[Ensemble, Ensemble | None]:
        task = _task(self.history, self.features, self.options)
        scores = Ensemble(task, self.state["scores"])
        if "scales" not in self.state:
            return scores, None
        return scores, Ensemble(_scaling_task(self.history, task), self.state["scales"])


def _task(history: History, features: Features, options: RegressionOptions) -> Task:
    targets = normalized_targets(history, options.normalize)
    return Task(features, targets, group_codes(history), options.k, options.trees, options.seed)


def _scaling_task(history: History, task: Task) -> Task:
    return replace(task, targets=score_scales(history, task.targets))


def _margins(errors: Floats) -> Floats:
    """Shape (2, m): what to add to a prediction for the ends of its interval.

    An algorithm with few results goes by the errors of all.
    """
    tails, own = [TAIL, 1 - TAIL], (~np.isnan(errors)).sum(0) >= FEWEST_OWN_ERRORS
    margins = np.empty((2, errors.shape[1]))
    margins[:] = np.nanquantile(errors, tails, method="weibull")[:, None]
    if own.any():
        margins[:, own] = np.nanquantile(errors[:, own], tails, axis=0, method="weibull")
    return np.array([np.minimum(margins[0], 0), np.maximum(margins[1], 0)])
