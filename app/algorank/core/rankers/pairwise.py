"""Ranking by pairwise comparison (§5.4.1, §5.5): the slides' RPC."""

from typing import Literal

import numpy as np
from pydantic import Field

from algorank.core.arrays import Floats
from algorank.core.features import Features
from algorank.core.history import History
from algorank.core.learners.classifiers import fit_classifiers, probabilities
from algorank.core.method import Prediction, Progress, State
from algorank.core.query import Query
from algorank.core.rankers.base import FeatureRanker
from algorank.core.rankers.classifier_options import ClassifierOptions, check_classifiers
from algorank.core.rankers.pairs import choose_pivots, count_pairs, duels, pairs_with

RIVALS_SHOWN = 10


class PairwiseOptions(ClassifierOptions):
    voting: Literal["soft", "hard"] = Field(
        "soft", description="Whether a classifier splits its vote by its probability."
    )


class Pairwise(FeatureRanker[PairwiseOptions]):
    """A classifier for each pair of algorithms says which will win, and their votes are added.

    With pivots, an algorithm's votes are those that it wins against the pivots.
    """

    name = "pairwise"
    options_type = PairwiseOptions

    @classmethod
    def check(cls, history: History, options: PairwiseOptions) -> None:
        count = count_pairs(len(history.algorithms), options.pivots)
        check_classifiers(cls.name, history, count, options, "Set fewer pivots.")

    @classmethod
    def fit(
        cls, history: History, features: Features, options: PairwiseOptions, progress: Progress
    ) -> State:
        pivots = choose_pivots(history, options.pivots)
        pairs = pairs_with(pivots, len(history.algorithms))
        if not len(pairs):
            return {}
        classifiers = fit_classifiers(
            features, duels(history, pairs), options.learner, options.trees, options.seed, progress
        )
        return {"pivots": pivots, "pairs": pairs, "classifiers": classifiers}

    def rank(self, vector: Floats, query: Query) -> Prediction:
        if "pairs" not in self.state:
            return Prediction(self.state["average_merit"])
        chances = self._chances_against_pivots(vector)
        votes = chances if self.options.voting == "soft" else np.sign(chances - 0.5)
        merit = self.break_ties(votes.mean(1))
        return Prediction(merit, reasons=self._closest_duels(int(merit.argmax()), chances))

    def _chances_against_pivots(self, vector: Floats) -> Floats:
        """Shape (m, pivots). A pivot ties with itself."""
        pivots, (first, second) = self.state["pivots"], self.state["pairs"].T
        first_wins = probabilities(self.state["classifiers"], self.features, vector, 0.5)
        chances = np.full((len(self.history.algorithms), len(pivots)), 0.5)
        chances[second, pivots.searchsorted(first)] = 1 - first_wins
        both = np.isin(second, pivots)
        chances[first[both], pivots.searchsorted(second[both])] = first_wins[both]
        return chances

    def _closest_duels(self, best: int, chances: Floats) -> list[str]:
        algorithms, pivots = self.history.algorithms, self.state["pivots"]
        places = [at for at in np.argsort(chances[best], kind="stable") if pivots[at] != best]
        return [
            f"{algorithms[best].name} beats {algorithms[pivots[at]].name} with probability "
            f"{chances[best, at]:.2f}"
            for at in places[:RIVALS_SHOWN]
        ]
