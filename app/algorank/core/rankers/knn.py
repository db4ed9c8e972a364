"""Average ranking over the nearest datasets (§5.2.1)."""

from functools import cached_property

from algorank.core.arrays import Floats
from algorank.core.method import Prediction
from algorank.core.query import Query
from algorank.core.rankers.average_rank import RuntimeWeight, runtime_warnings
from algorank.core.rankers.base import FeatureOptions, FeatureRanker, Neighbours
from algorank.core.rankers.targets import pooled, rank_targets


class KnnOptions(FeatureOptions):
    k: Neighbours = 10
    q: RuntimeWeight = 0.0


class Knn(FeatureRanker[KnnOptions]):
    """Orders algorithms by their mean rank on the k past datasets with the nearest metafeatures."""

    name = "knn"
    options_type = KnnOptions

    @cached_property
    def _merits(self) -> Floats:
        return rank_targets(self.history, self.options.q)

    def rank(self, vector: Floats, query: Query) -> Prediction:
        return Prediction(pooled(self.features.space.weights(vector, self.options.k), self._merits))

    def warnings(self) -> list[str]:
        return runtime_warnings(self.history, self.options.q)
