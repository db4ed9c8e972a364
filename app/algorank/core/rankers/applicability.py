"""Classification of each algorithm as applicable or not (§5.3)."""

from typing import Annotated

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
from algorank.core.scales import min_max

ALGORITHMS_SHOWN = 10
Tolerance = Annotated[
    float,
    Field(
        ge=0,
        le=1,
        description="Applicable means within this share of a dataset's score range of its best.",
    ),
]


def applicable(history: History, tolerance: float) -> Floats:
    """Shape (n, m): 1 for a run that came near its dataset's best, 0 for others, NaN if unknown."""
    near_best = (min_max(history.scores) >= 1 - tolerance - 1e-12) & ~history.failed
    return np.where(history.known, near_best, np.nan)


class ApplicabilityOptions(ClassifierOptions):
    tolerance: Tolerance = 0.1


class Applicability(FeatureRanker[ApplicabilityOptions]):
    """Orders algorithms by their probability of coming close to the best on the new dataset."""

    name = "applicability"
    options_type = ApplicabilityOptions

    @classmethod
    def check(cls, history: History, options: ApplicabilityOptions) -> None:
        count = len(history.algorithms)
        check_classifiers(cls.name, history, count, options, "Keep fewer algorithms.")

    @classmethod
    def fit(
        cls, history: History, features: Features, options: ApplicabilityOptions, progress: Progress
    ) -> State:
        labels = applicable(history, options.tolerance)
        classifiers = fit_classifiers(
            features, labels, options.learner, options.trees, options.seed, progress
        )
        return {"classifiers": classifiers, "prior": float(np.nanmean(labels))}

    def rank(self, vector: Floats, query: Query) -> Prediction:
        state = self.state
        chances = probabilities(state["classifiers"], self.features, vector, state["prior"])
        merit = self.break_ties(chances)
        reasons = [
            f"{self.history.algorithms[column].name} is applicable with probability "
            f"{chances[column]:.2f}"
            for column in np.argsort(-merit, kind="stable")[:ALGORITHMS_SHOWN]
        ]
        return Prediction(merit, reasons=reasons)
