"""Average ranking over partial orders, from significance tests on fold scores (§5.5)."""

from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import Field

from algorank.core.arrays import Floats, Ints, known_mean
from algorank.core.features import Features
from algorank.core.history import History
from algorank.core.learners.paired_tests import t_test, wilcoxon
from algorank.core.method import PartialOrder, Prediction, Progress, State
from algorank.core.query import Query
from algorank.core.rankers.base import FeatureOptions, FeatureRanker
from algorank.core.rankers.limits import check_all_pairs, check_limit
from algorank.core.rankers.pairs import all_pairs
from algorank.errors import MissingData

MOST_DIFFERENCES = 200_000_000
UNTESTED = 2  # beside the verdicts 1, 0 and -1 on the first algorithm of a pair
ALGORITHMS_SHOWN = 10


class PartialOrderOptions(FeatureOptions):
    measure: Literal["W", "L", "W+L"] = Field(
        "W+L", description="Count significant wins, significant losses as negatives, or both."
    )
    test: Literal["auto", "wilcoxon", "t"] = Field(
        "auto",
        description="The paired, two-sided test. auto is Wilcoxon's, or t where a pair has too few "
        "folds for that to reach alpha.",
    )
    alpha: float = Field(0.05, gt=0, lt=1, description="The level of significance.")
    k: int | None = Field(
        None, ge=1, le=100_000, description="Go by this many nearest datasets; by default, by all."
    )


class PartialOrderRanker(FeatureRanker[PartialOrderOptions]):
    """Orders algorithms by their significant wins and losses, and returns the graph of them.

    An edge means a significant win on most of the datasets where the pair was tested. The top set
    is the algorithms that no edge leads to.
    """

    name = "partial_order"
    options_type = PartialOrderOptions
    needs_metafeatures = False

    def __init__(self, history: History, options: PartialOrderOptions, state: State) -> None:
        super().__init__(history, options, state)
        self.reads_metafeatures = options.k is not None

    @classmethod
    def check(cls, history: History, options: PartialOrderOptions) -> None:
        remedy = "Keep fewer algorithms, or use average_rank."
        pairs = check_all_pairs(cls.name, history, remedy)
        folds = history.fold_scores
        if not len(folds):
            raise MissingData(
                "partial_order tests scores fold by fold, and the history has none. "
                "Add results with a fold column."
            )
        splits = len(np.unique(folds.dataset * (folds.at.max() + 1) + folds.at))
        check_limit(cls.name, "pairs × folds in all", pairs * splits, MOST_DIFFERENCES, remedy)

    @classmethod
    def fit(
        cls, history: History, features: Features, options: PartialOrderOptions, progress: Progress
    ) -> State:
        n, pairs = len(history.datasets), all_pairs(history)
        verdicts = np.empty((n, len(pairs)), dtype=np.int8)
        for row in range(n):
            verdicts[row] = _verdicts(history, row, pairs, options)
            progress((row + 1) / n)
        return {"verdicts": verdicts}

    def rank(self, vector: Floats, query: Query) -> Prediction:
        if self.options.k is None:
            return self._overall
        return self._going_by(self.features.space.nearest(vector, self.options.k))

    def warnings(self) -> list[str]:
        if (np.abs(self.state["verdicts"]) == 1).any() or len(self.history.algorithms) == 1:
            return []
        return [
            "No difference is significant, so this is the average ranking. Add more folds, or "
            "raise alpha."
        ]

    def describe_fit(self) -> str:
        order, names = self._overall.order, [each.name for each in self.history.algorithms]
        edges = order.edges if order else ()
        lines = (f"{names[better]} beats {names[worse]}" for better, worse in edges)
        return "\n".join([f"{len(edges)} significant wins hold on most datasets.", *lines])

    @cached_property
    def _overall(self) -> Prediction:
        return self._going_by(np.arange(len(self.history.datasets)))

    def _going_by(self, rows: Ints) -> Prediction:
        verdicts, m = self.state["verdicts"][rows], len(self.history.algorithms)
        first, second = all_pairs(self.history).T
        tested = (verdicts != UNTESTED).sum(0)
        # [a, b] is the share of the datasets with both on which a won; NaN if there are none.
        beats, counts = np.full((m, m), np.nan), np.where(tested > 0, tested, np.nan)
        beats[first, second] = (verdicts == 1).sum(0) / counts
        beats[second, first] = (verdicts == -1).sum(0) / counts
        usual = float(known_mean(beats, default=0))
        wins, losses = ((m - 1) * known_mean(beats, axis, usual) for axis in (1, 0))
        merit = self.break_ties(
            {"W": wins, "L": -losses, "W+L": wins - losses}[self.options.measure]
        )

        # Majorities can go round in a circle. Edges that run against the ranking are left out.
        edges = (beats > 0.5) & (merit[:, None] > merit)
        top = ~edges.any(0) & (~np.isnan(beats).all(0) | (merit == merit.max()))
        order = PartialOrder(
            [(a, b) for a, b in np.argwhere(edges).tolist()], top.nonzero()[0].tolist()
        )
        reasons = [
            f"{self.history.algorithms[column].name}: W = {wins[column]:.2f}, "
            f"L = {0 - losses[column]:.2f}"
            for column in np.argsort(-merit, kind="stable")[:ALGORITHMS_SHOWN]
        ]
        return Prediction(merit, order=order, reasons=reasons)


def _verdicts(history: History, row: int, pairs: Ints, options: PartialOrderOptions) -> Floats:
    """One dataset's graph. A run that failed loses to any that did not, without a test."""
    folds = history.fold_scores
    own = slice(*folds.dataset.searchsorted([row, row + 1]))
    splits, columns = np.unique(folds.at[own], return_inverse=True)
    scores = np.full((len(history.algorithms), max(len(splits), 1)), np.nan)
    scores[folds.algorithm[own], columns] = folds.score[own]
    differences = scores[pairs[:, 0]] - scores[pairs[:, 1]]
    sign, p_value = (t_test if options.test == "t" else wilcoxon)(differences)
    if options.test == "auto":
        too_few = 2.0 ** (1 - (~np.isnan(differences)).sum(1)) > options.alpha  # its smallest p
        sign[too_few], p_value[too_few] = t_test(differences[too_few])
    verdicts = np.where(np.isnan(differences).all(1), UNTESTED, sign * (p_value <= options.alpha))
    first_failed, second_failed = history.failed[row, pairs.T].astype(np.int8)
    by_default = history.known[row, pairs].all(1) & (first_failed != second_failed)
    return np.where(by_default, second_failed - first_failed, verdicts)
