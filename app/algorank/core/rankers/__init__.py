"""Methods that order the algorithms from what is known of a dataset."""

from typing import Any

from algorank.core.method import Method
from algorank.core.rankers.adarank import AdaRank
from algorank.core.rankers.applicability import Applicability
from algorank.core.rankers.art_forest import ArtForest
from algorank.core.rankers.average_rank import AverageRank
from algorank.core.rankers.clustering_tree import ClusteringTree
from algorank.core.rankers.knn import Knn
from algorank.core.rankers.label_ranking_tree import LabelRankingTree
from algorank.core.rankers.pairwise import Pairwise
from algorank.core.rankers.partial_order import PartialOrderRanker
from algorank.core.rankers.performance_model import PerformanceModel
from algorank.core.rankers.regression import Regression

RANKERS: tuple[type[Method[Any]], ...] = (
    AverageRank,
    Knn,
    Regression,
    PerformanceModel,
    ClusteringTree,
    Applicability,
    Pairwise,
    PartialOrderRanker,
    LabelRankingTree,
    AdaRank,
    ArtForest,
)
