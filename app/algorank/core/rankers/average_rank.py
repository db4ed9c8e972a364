"""Average ranking: the slides' DefRanker, and the chapter's AR and AR*."""

from typing import Annotated

import numpy as np
from pydantic import Field

from algorank.core.arrays import Floats
from algorank.core.history import History
from algorank.core.learners.imputation import additive_effects
from algorank.core.method import Method, Options, Prediction, Progress, State
from algorank.core.query import Query
from algorank.core.scales import a3r_scores, rank_merit

RuntimeWeight = Annotated[
    float, Field(ge=0, le=4, description="How much runtime counts: score / runtime^q.")
]

TIE_BREAK = 1e-6
NO_METAFEATURES = (
    "None of the model's metafeatures was given, so this is the average ranking. "
    "Give the dataset's metafeatures."
)


def pool_ranks(merits: Floats) -> Floats:
    """One merit per algorithm from rows of `rank_merit`.

    On complete rows the order is that of the mean rank. On incomplete ones each row gets an offset
    for the strength of its field, so that second place among strong algorithms is no demerit, and
    an algorithm with few results or none stays near the middle.
    """
    _, algorithms = additive_effects(merits, shrinkage=1.0)
    return np.round(algorithms, 10)  # equal mean ranks must tie exactly


def average_merit(history: History, q: float = 0.0) -> Floats:
    return pool_ranks(rank_merit(a3r_scores(history, q), history.failed))


def runtime_warnings(history: History, q: float) -> list[str]:
    if q == 0 or history.has_runtimes:
        return []
    return [f"The history has no runtimes, so q={q:g} has no effect. Add runtimes, or set q=0."]


class AverageRankOptions(Options):
    q: RuntimeWeight = 0.0


class AverageRank(Method[AverageRankOptions]):
    """Orders algorithms by their mean rank over all past datasets, whatever the new one is."""

    name = "average_rank"
    options_type = AverageRankOptions

    @classmethod
    def learn(cls, history: History, options: AverageRankOptions, progress: Progress) -> State:
        return {"merit": average_merit(history, options.q)}

    def predict(self, query: Query) -> Prediction:
        return Prediction(self.state["merit"])

    def warnings(self) -> list[str]:
        return runtime_warnings(self.history, self.options.q)
