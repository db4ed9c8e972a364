"""Xu and Li's (2007) AdaRank, with datasets as queries and algorithms as documents."""

from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import Field

from algorank.core.arrays import Floats, Ints, average_ranks
from algorank.core.features import Features
from algorank.core.history import History
from algorank.core.method import Prediction, Progress, State
from algorank.core.query import Query
from algorank.core.rankers.base import FeatureOptions, FeatureRanker
from algorank.core.rankers.targets import pooled, rank_targets, standardize_rows

BANDS = ("lowest", "second", "third", "highest")  # quarters; the next number stands for unknown
UNKNOWN = len(BANDS)
REASONS_SHOWN = 5


class AdaRankOptions(FeatureOptions):
    rounds: int = Field(30, ge=1, le=500, description="The most weak rankers to combine.")
    measure: Literal["spearman", "ndcg"] = Field(
        "spearman", description="The measure of a ranking that boosting raises."
    )


class AdaRank(FeatureRanker[AdaRankOptions]):
    """Boosts weak rankers, each the average ranking within a quarter of one metafeature's range.

    Each round takes the unused one that does best on the datasets which the mix so far ranks
    worst. The model is the mix, of all rounds, that ranked the history best.
    """

    name = "adarank"
    options_type = AdaRankOptions

    @classmethod
    def fit(
        cls, history: History, features: Features, options: AdaRankOptions, progress: Progress
    ) -> State:
        merits = rank_targets(history)
        measure, bands = _Measure(merits, options.measure), _bands(features, features.values).T
        quality = np.array([measure.of(_band_weights(own) @ merits, own) for own in bands])
        n, rounds = len(merits), min(options.rounds, len(bands))
        attention, mix = np.full(n, 1 / n), np.zeros(merits.shape)
        chosen: list[int] = []
        says, reached = [], []
        for _ in range(rounds):
            weighted = quality @ attention
            weighted[chosen] = -np.inf  # or the best one would be picked again and again
            chosen.append(int(weighted.argmax()))
            says.append(float(np.arctanh(np.clip(weighted.max(), 1e-6, 1 - 1e-6))))
            own = bands[chosen[-1]]
            mix += says[-1] * (_band_weights(own) @ merits)[own]
            achieved = measure.of(mix, np.arange(n))
            attention = np.exp(-achieved) / np.exp(-achieved).sum()
            reached.append(round(achieved.mean(), 10))
            progress(len(chosen) / rounds)
        kept = 1 + int(np.argmax(reached))
        return {"features": chosen[:kept], "says": np.array(says[:kept]) / sum(says[:kept])}

    def rank(self, vector: Floats, query: Query) -> Prediction:
        bands = _bands(self.features, vector)[self.state["features"]]
        weights = self.state["says"] @ self._weights[np.arange(len(bands)), bands]
        reasons = [
            f"{self.features.names[feature]} is in the {BANDS[band]} quarter (weight {say:.2f})"
            for feature, band, say in zip(
                self.state["features"], bands, self.state["says"], strict=True
            )
            if band != UNKNOWN
        ]
        return Prediction(pooled(weights, self._merits), reasons=reasons[:REASONS_SHOWN])

    def describe_fit(self) -> str:
        rounds = zip(self.state["features"], self.state["says"], strict=True)
        lines = (f"{say:6.2f}  {self.features.names[feature]}" for feature, say in rounds)
        return "\n".join(["weight  metafeature of the weak ranker", *lines])

    @cached_property
    def _weights(self) -> Floats:
        bands = _bands(self.features, self.features.values).T
        return np.array([_band_weights(own) for own in bands[self.state["features"]]])

    @cached_property
    def _merits(self) -> Floats:
        return rank_targets(self.history)


def _bands(features: Features, values: Floats) -> Ints:
    quarters = np.minimum(features.space.scale(values) * len(BANDS), len(BANDS) - 1)
    return np.nan_to_num(quarters, nan=UNKNOWN).astype(np.int8)


def _band_weights(bands: Ints) -> Floats:
    """Shape (bands + 1, n): a band's own datasets, and the mean of all as one more of them."""
    members = (bands == np.arange(UNKNOWN + 1)[:, None]) + 1 / len(bands)
    members[UNKNOWN] = 1
    return members / members.sum(1, keepdims=True)


class _Measure:
    """Both measures are a product of what each algorithm is worth and what its place is worth."""

    def __init__(self, merits: Floats, name: str) -> None:
        self._name = name
        if name == "spearman":
            self._worth = standardize_rows(merits) / merits.shape[1]
        else:
            gains = merits - merits.min(1, keepdims=True)
            ideal = (gains * self._places(gains)).sum(1, keepdims=True)
            self._worth = gains / np.maximum(ideal, 1e-12)

    def of(self, scores: Floats, given_to: Ints) -> Floats:
        """For each dataset i, the measure of the ranking by row `given_to[i]` of the scores."""
        return np.einsum("nm,nm->n", self._worth, self._places(scores)[given_to])

    def _places(self, scores: Floats) -> Floats:
        ranks = average_ranks(-np.round(scores, 10))
        return standardize_rows(-ranks) if self._name == "spearman" else 1 / np.log2(1 + ranks)
