"""One empirical performance model over datasets and configurations (§5.2.1, eq. 5.5)."""

from functools import cached_property
from math import ceil

import numpy as np
from pydantic import Field

from algorank.core.arrays import Floats
from algorank.core.features import Features
from algorank.core.history import History
from algorank.core.learners.per_target_trees import PerTargetTrees
from algorank.core.learners.trees import Growth, SortedTable, Trees
from algorank.core.method import Prediction, Progress, State
from algorank.core.query import Query
from algorank.core.rankers.base import FeatureOptions, FeatureRanker, Seed
from algorank.core.rankers.targets import (
    Normalization,
    normalized_targets,
    score_limits,
    score_scales,
    to_scores,
)
from algorank.core.spaces.encoding import encode_parameters
from algorank.errors import MissingData

# Results are sampled beyond these, so that time and memory stay bounded.
MOST_TABLE_CELLS = 10_000_000
MOST_ROWS_PER_TREE = 20_000
NEIGHBOURS = 10  # that give the level and spread of scores, and stand in for unknown metafeatures


class PerformanceModelOptions(FeatureOptions):
    normalize: Normalization = "rank"
    trees: int = Field(50, ge=1, le=500, description="The trees of the forest.")
    seed: Seed = 0


class PerformanceModel(FeatureRanker[PerformanceModelOptions]):
    """One forest over metafeatures and parameters; it scores configurations that never ran too."""

    name = "performance_model"
    options_type = PerformanceModelOptions
    needs_metafeatures = False

    @classmethod
    def check(cls, history: History, options: PerformanceModelOptions) -> None:
        if len(history.algorithms) > 1 and not encode_parameters(history.algorithms).size:
            raise MissingData(
                "performance_model tells algorithms apart by their family and parameters, and "
                "these have none that differ. Add the algorithms' parameters."
            )

    @classmethod
    def fit(
        cls,
        history: History,
        features: Features,
        options: PerformanceModelOptions,
        progress: Progress,
    ) -> State:
        rng, parameters = np.random.default_rng(options.seed), _parameters(history)
        width, cells = len(features.names) + parameters.shape[1], np.flatnonzero(history.known)
        cells = rng.choice(cells, min(len(cells), MOST_TABLE_CELLS // width), replace=False)
        datasets, algorithms = np.unravel_index(cells, history.scores.shape)
        table = SortedTable(np.hstack([features.filled[datasets], parameters[algorithms]]))
        targets = normalized_targets(history, options.normalize)
        target, drawn = targets[datasets, algorithms], min(len(cells), MOST_ROWS_PER_TREE)
        samples = list(rng.integers(len(cells), size=(options.trees, drawn)))
        growth = Growth("random", features=ceil(width / 3), min_leaf=2)
        trees = Trees.grow(table, target[:, None], samples, growth, rng)
        forest = PerTargetTrees.join([(trees, trees.leaf_means(target))])
        scales = score_scales(history, targets)
        return {"forest": forest.state(), "scales": scales, "limits": score_limits(history)}

    def rank(self, vector: Floats, query: Query) -> Prediction:
        forest, parameters = PerTargetTrees(**self.state["forest"]), self._parameters
        answers = [
            forest.predict(np.hstack([np.tile(dataset, (len(parameters), 1)), parameters]))[:, 0]
            for dataset in self._completions(vector)
        ]
        merit = expected = np.mean(answers, 0)
        if self.options.normalize != "none":
            nearest = self.features.space.nearest(vector, NEIGHBOURS)
            expected = to_scores(merit, self.state["scales"][nearest].mean(0))
        return Prediction(merit, np.clip(expected, *self.state["limits"]))

    def _completions(self, vector: Floats) -> Floats:
        """The vector itself, or copies of it with the gaps filled from a few near datasets.

        Following both branches instead could visit much of the forest for every algorithm.
        """
        filled = self.features.fill(vector)
        if not np.isnan(filled).any():
            return filled[None]
        near = self.features.space.nearest(vector, NEIGHBOURS)
        donors = self.features.filled[near[:: ceil(len(near) / NEIGHBOURS)]]
        return np.where(np.isnan(filled), donors, filled)

    @cached_property
    def _parameters(self) -> Floats:
        return _parameters(self.history)


def _parameters(history: History) -> Floats:
    """At least one column, so that even a single algorithm on bare datasets makes a table."""
    encoded = encode_parameters(history.algorithms)
    return encoded if encoded.size else np.zeros((len(encoded), 1))
