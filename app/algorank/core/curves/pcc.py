"""Pairwise curve comparison (§5.6)."""

from functools import cache

import numpy as np

from algorank.core.arrays import Floats, Mask
from algorank.core.curves.nearest_curves import (
    Matches,
    MatchingMethod,
    MatchingOptions,
    require_curves,
)
from algorank.core.curves.samples import Samples
from algorank.core.history import History
from algorank.core.learners.imputation import fill_additively
from algorank.core.method import Prediction, Progress, State
from algorank.core.query import Query
from algorank.core.rankers.average_rank import RuntimeWeight, average_merit, runtime_warnings
from algorank.core.rankers.limits import check_all_pairs
from algorank.core.scales import MIN_POSITIVE_SCORE, min_max


class PccOptions(MatchingOptions):
    q: RuntimeWeight = 1 / 16


class Pcc(MatchingMethod[PccOptions]):
    """Lets each algorithm challenge the current best, on past datasets with curves like theirs.

    A challenger takes over if its score / runtime^q is higher on most of those datasets. The last
    one standing gets the next place. Each pass starts from the top of the average ranking, and
    the challengers come from its bottom up, so that a lucky weak one still meets the strong ones.
    """

    name = "pcc"
    options_type = PccOptions

    @classmethod
    def learn(cls, history: History, options: PccOptions, progress: Progress) -> State:
        require_curves(cls.name, history)
        check_all_pairs(cls.name, history, "Use auto.")
        return {"merit": average_merit(history, options.q)}

    def rank(self, samples: Samples, query: Query) -> Prediction:
        matches = Matches(self.table, samples, query.rows, self.options)
        merits = self._a3r(matches)

        @cache
        def beaten_by(best: int) -> Mask:
            leads = matches.leads(merits, best)
            return (leads > 0).sum(0) > (leads < 0).sum(0)

        left = np.argsort(-self.state["merit"][samples.algorithms], kind="stable").tolist()
        order = []
        while left:
            best = left[0]
            for challenger in reversed(left[1:]):
                if beaten_by(best)[challenger]:
                    best = challenger
            left.remove(best)
            order.append(best)
        return Prediction(self.merit_of(samples, samples.algorithms[order]))

    def warnings(self) -> list[str]:
        return runtime_warnings(self.history, self.options.q)

    def _a3r(self, matches: Matches) -> Floats:
        """A3R′ (eq. 5.10) of the adapted curves, made positive as the history's scores are."""
        scores = matches.forecasts
        if self.options.q == 0:
            return scores
        if (self.history.scores < 0).any() or (scores < 0).any():
            scores = 0.5 + 0.5 * min_max(scores)
        log_runtimes = fill_additively(matches.log_runtimes())
        return np.maximum(scores, MIN_POSITIVE_SCORE) * np.exp(-self.options.q * log_runtimes)
