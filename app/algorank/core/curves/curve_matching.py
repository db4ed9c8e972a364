"""Curve matching: A-MDS for a pair of algorithms (§5.4.2), and SAM's order of all pairs (§5.5)."""

from typing import Literal

import numpy as np
from pydantic import Field

from algorank.core.arrays import Floats, Mask
from algorank.core.curves.nearest_curves import (
    Matches,
    MatchingMethod,
    MatchingOptions,
    require_curves,
)
from algorank.core.curves.samples import Samples
from algorank.core.history import History
from algorank.core.learners.paired_tests import t_test
from algorank.core.method import PartialOrder, Prediction, Progress, State
from algorank.core.query import Query
from algorank.core.rankers.limits import check_all_pairs

Tally = Literal["W", "L", "W+L"]


class CurveMatchingOptions(MatchingOptions):
    measure: Literal[Tally, "score"] = Field(
        "W+L",
        description="Compare all pairs and rank by wins, by fewest losses or by both. `score` "
        "matches each curve alone and ranks by its forecast, which suits any number of algorithms.",
    )
    alpha: float = Field(
        0.05,
        gt=0,
        le=1,
        description="The level of the paired t-test on a pair's k forecasts that makes a win. "
        "At 1 the higher mean wins.",
    )


class CurveMatching(MatchingMethod[CurveMatchingOptions]):
    """Extends the partial learning curves of each pair as the nearest past curves went on.

    The pairs with a clear winner make a graph, which comes back with its top set.
    """

    name = "curve_matching"
    options_type = CurveMatchingOptions

    @classmethod
    def learn(cls, history: History, options: CurveMatchingOptions, progress: Progress) -> State:
        require_curves(cls.name, history)
        if options.measure != "score":
            check_all_pairs(cls.name, history, "Use measure=score, or auto.")
        return super().learn(history, options, progress)

    def rank(self, samples: Samples, query: Query) -> Prediction:
        matches, algorithms = (
            Matches(self.table, samples, query.rows, self.options),
            samples.algorithms,
        )
        if self.options.measure == "score":
            return Prediction(self.merit_of(samples, algorithms, matches.expected()))
        leads = (matches.leads(matches.forecasts, column) for column in range(len(algorithms)))
        tests = (t_test(lead.T) for lead in leads)
        beats = np.column_stack([(sign > 0) & (p <= self.options.alpha) for sign, p in tests])
        failing = np.isin(algorithms, samples.failing)
        beats = np.where(failing | failing[:, None], failing & ~failing[:, None], beats)
        counts = tally(beats, self.options.measure)
        order = PartialOrder(
            edges=[(better, worse) for better, worse in algorithms[np.argwhere(beats)].tolist()],
            top=algorithms[counts == counts.max()].tolist(),
        )
        return Prediction(self.merit_of(samples, algorithms, counts), order=order)


def tally(beats: Mask, measure: Tally) -> Floats:
    """W, L or W+L of the graph in which row beats column. Losses count as negative."""
    wins, losses = beats.sum(1), -beats.sum(0)
    return {"W": wins, "L": losses, "W+L": wins + losses}[measure].astype(np.float64)
