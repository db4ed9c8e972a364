"""The label ranking tree of Cheng, Hühn and Hüllermeier: the slides' LRT."""

from functools import cached_property
from math import comb

import numpy as np

from algorank.core.arrays import Floats
from algorank.core.features import Features
from algorank.core.history import History
from algorank.core.learners.mallows_tree import MallowsTree
from algorank.core.method import Progress, State
from algorank.core.rankers.base import FeatureOptions
from algorank.core.rankers.limits import check_all_pairs, check_limit
from algorank.core.rankers.pairs import all_pairs, duels
from algorank.core.rankers.single_tree import MaxDepth, MinLeaf, SingleTree
from algorank.core.rankers.targets import pooled, rank_targets

MOST_WORK = 5e9
REMEDY = "Use clustering_tree."


class LabelRankingTreeOptions(FeatureOptions):
    max_depth: MaxDepth = 10
    min_leaf: MinLeaf = 5


class LabelRankingTree(SingleTree[LabelRankingTreeOptions]):
    """One readable tree whose leaves gather rankings that lie close around a central ranking."""

    name = "label_ranking_tree"
    options_type = LabelRankingTreeOptions

    @classmethod
    def check(cls, history: History, options: LabelRankingTreeOptions) -> None:
        check_all_pairs(cls.name, history, REMEDY)
        _check_work(history, Features.of(history))

    @classmethod
    def fit(
        cls,
        history: History,
        features: Features,
        options: LabelRankingTreeOptions,
        progress: Progress,
    ) -> State:
        _check_work(history, features)  # again, now that meta-rules may have added to them
        pairs = all_pairs(history)
        verdicts = np.nan_to_num(2 * duels(history, pairs) - 1)
        grower = MallowsTree(features.filled, rank_targets(history), pairs, verdicts)
        return {"tree": grower.grow(options.min_leaf, options.max_depth, progress).state()}

    def pool(self, weights: Floats) -> Floats:
        """Borda's count, which estimates the centre of a Mallows model."""
        return pooled(weights, self._merits)

    @cached_property
    def _merits(self) -> Floats:
        return rank_targets(self.history)


def _check_work(history: History, features: Features) -> None:
    work = comb(len(history.algorithms), 2) * features.values.size
    check_limit(LabelRankingTree.name, "pairs × datasets × metafeatures", work, MOST_WORK, REMEDY)
