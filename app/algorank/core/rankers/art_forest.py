"""Sun and Pfahringer's forest of approximate ranking trees (§5.7)."""

from functools import cached_property
from math import log2, sqrt

import numpy as np
from pydantic import Field

from algorank.core.arrays import Floats, Ints
from algorank.core.features import Features
from algorank.core.history import History
from algorank.core.learners.bagging import bootstrap, out_of_bag_weights
from algorank.core.learners.pca import principal_columns
from algorank.core.learners.trees import Growth, SortedTable, Trees
from algorank.core.method import Prediction, Progress, State
from algorank.core.query import Query
from algorank.core.rankers.base import FeatureOptions, FeatureRanker, Seed, TreeCount
from algorank.core.rankers.limits import check_forests
from algorank.core.rankers.targets import EXACT_COLUMNS, pooled, rank_targets, standardize_rows

METAFEATURES_SHOWN = 15


class ArtForestOptions(FeatureOptions):
    trees: TreeCount = 200
    features: int | None = Field(
        None,
        ge=1,
        le=10_000,
        description="The metafeatures drawn at each node; by default log2(M) + 1 of M.",
    )
    agreement: float = Field(
        0.95,
        ge=0,
        le=1,
        description="A node is a leaf once the mean Spearman correlation between its rankings "
        "reaches this. 1 grows full trees.",
    )
    seed: Seed = 0


class ArtForest(FeatureRanker[ArtForestOptions]):
    """Bagged trees that split the datasets at a metafeature's median until their rankings agree."""

    name = "art_forest"
    options_type = ArtForestOptions

    @classmethod
    def check(cls, history: History, options: ArtForestOptions) -> None:
        check_forests(cls.name, history, 1, options.trees, "Set fewer trees.")

    @classmethod
    def fit(
        cls, history: History, features: Features, options: ArtForestOptions, progress: Progress
    ) -> State:
        rng, merits = np.random.default_rng(options.seed), rank_targets(history)
        drawn = options.features or int(log2(len(features.names))) + 1
        # The cosine of two such rows is Spearman's correlation, ties included.
        directions = standardize_rows(merits) / sqrt(merits.shape[1])
        trees = Trees.grow(
            SortedTable(features.filled),
            principal_columns(merits, EXACT_COLUMNS),
            bootstrap(np.arange(len(merits)), options.trees, rng),
            Growth("median", features=drawn, agreement=options.agreement),
            rng,
            principal_columns(directions, EXACT_COLUMNS),
        )
        return {"trees": trees.state()}

    def rank(self, vector: Floats, query: Query) -> Prediction:
        weights = self._trees.weights(self.features.fill(vector), len(self.history.datasets))
        return Prediction(pooled(weights, self._merits), dataset_weights=weights)

    def held_out_weights(self, rows: Ints) -> Floats:
        return out_of_bag_weights(self._trees, self.features.filled, rows)[rows].toarray()

    def describe_fit(self) -> str:
        trees = self._trees
        splits = trees.feature >= 0
        leaves = (~splits).sum() / trees.count
        use = np.bincount(trees.feature[splits], trees.size[splits])
        most_used = np.argsort(-use, kind="stable")[: min(METAFEATURES_SHOWN, (use > 0).sum())]
        return "\n".join(
            [
                f"{trees.count} trees of {leaves:.0f} leaves on average. "
                "The metafeatures that split the most datasets:",
                *(f"{use[f] / use.sum():6.1%}  {self.features.names[f]}" for f in most_used),
            ]
        )

    @cached_property
    def _trees(self) -> Trees:
        return Trees(**self.state["trees"])

    @cached_property
    def _merits(self) -> Floats:
        return rank_targets(self.history)
