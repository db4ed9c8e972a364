"""A predictive clustering tree (§5.2.4); on ranks, the slides' PCTR."""

from functools import cached_property

import numpy as np

from algorank.core.arrays import Floats
from algorank.core.features import Features
from algorank.core.history import History
from algorank.core.learners.pca import principal_columns
from algorank.core.learners.trees import Growth, SortedTable, Trees
from algorank.core.method import Progress, State
from algorank.core.rankers.base import FeatureOptions
from algorank.core.rankers.single_tree import MaxDepth, MinLeaf, SingleTree
from algorank.core.rankers.targets import EXACT_COLUMNS, Normalization, normalized_targets, pooled


class ClusteringTreeOptions(FeatureOptions):
    normalize: Normalization = "rank"
    max_depth: MaxDepth = 5
    min_leaf: MinLeaf = 5


class ClusteringTree(SingleTree[ClusteringTreeOptions]):
    """One readable tree whose leaves gather the datasets on which all algorithms fare alike."""

    name = "clustering_tree"
    options_type = ClusteringTreeOptions

    @classmethod
    def fit(
        cls,
        history: History,
        features: Features,
        options: ClusteringTreeOptions,
        progress: Progress,
    ) -> State:
        targets = principal_columns(normalized_targets(history, options.normalize), EXACT_COLUMNS)
        growth = Growth(min_leaf=options.min_leaf, max_depth=options.max_depth)
        table, every_row = SortedTable(features.filled), [np.arange(len(targets))]
        tree = Trees.grow(table, targets, every_row, growth, np.random.default_rng(0))
        return {"tree": tree.state()}

    def pool(self, weights: Floats) -> Floats:
        if self.options.normalize == "none":
            return weights @ self._targets
        return pooled(weights, self._targets)

    @cached_property
    def _targets(self) -> Floats:
        return normalized_targets(self.history, self.options.normalize)
