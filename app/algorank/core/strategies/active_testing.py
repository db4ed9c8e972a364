"""Active testing (§5.8, algorithm 5.1): the next test is the current best's best competitor."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from algorank.core.arrays import Floats, known_min
from algorank.core.history import History
from algorank.core.learners.imputation import fill_additively
from algorank.core.method import Method, Options, Progress, Proposal, State
from algorank.core.neighbours import QuantileSpace
from algorank.core.query import Pick, Search
from algorank.core.rankers.average_rank import RuntimeWeight, average_merit, runtime_warnings
from algorank.core.scales import log_runtimes, positive_scores
from algorank.core.strategies import similarity

BY_RESULTS = {
    "polarity": similarity.polarity,
    "cosine": similarity.cosine,
    "correlation": similarity.correlation,
}


class ActiveTestingOptions(Options):
    q: RuntimeWeight = 1 / 16
    gain: Annotated[
        Literal["ratio", "clipped", "difference"],
        Field(
            description="A competitor's gain on a past dataset: its A3R over the current best "
            "(eq. 5.13), the part of that above 1 (eq. 5.11), or its lead in score, if any."
        ),
    ] = "ratio"
    similarity: Annotated[
        Literal["none", "metafeatures", "polarity", "cosine", "correlation"],
        Field(description="How past datasets are weighted (eq. 5.15)."),
    ] = "none"
    k: Annotated[
        int, Field(ge=1, le=100_000, description="How many datasets count as near by metafeatures.")
    ] = 10


class ActiveTesting(Method[ActiveTestingOptions]):
    """Tests next the algorithm that gained most over the current best on past datasets.

    Until a test has succeeded it follows the average ranking.
    """

    name = "active_testing"
    options_type = ActiveTestingOptions

    def __init__(self, history: History, options: ActiveTestingOptions, state: State) -> None:
        super().__init__(history, options, state)
        self.reads_metafeatures = options.similarity == "metafeatures"
        self._space = QuantileSpace(history.metafeatures) if self.reads_metafeatures else None
        self._values = _compared_values(history, options)
        self._known = history.known.astype(np.float32)

    @classmethod
    def learn(cls, history: History, options: ActiveTestingOptions, progress: Progress) -> State:
        return {"merit": average_merit(history, options.q)}

    def propose(self, search: Search) -> Proposal:
        if not search.untried.any():
            return Proposal(None)
        merit = self.state["merit"] if search.best is None else self._mean_gains(search)
        return Proposal(Pick(int(np.where(search.untried, merit, -np.inf).argmax())))

    def warnings(self) -> list[str]:
        return runtime_warnings(self.history, self.options.q)

    def _mean_gains(self, search: Search) -> Floats:
        """Eq. 5.15 as a mean over the datasets on which each competitor has a result.

        One more dataset with the typical gain joins each mean. That keeps the order on a complete
        history, and keeps an algorithm with few results or none near the middle.
        """
        assert search.best is not None
        weights = self._weights(search)
        gains = self._gains(self._values[:, [search.best.algorithm]])
        gains *= self._known
        # Not a matrix product, whose rounding differs between columns and would break exact ties.
        totals = np.einsum("i,ij->j", weights, gains)
        evidence = np.einsum("i,ij->j", weights, self._known)
        typical = totals.sum() / evidence.sum()
        return (totals + weights.max() * typical) / (evidence + weights.max())

    def _gains(self, best: Floats) -> Floats:
        if self.options.gain == "ratio":
            return self._values / best
        leads = self._values / best - 1 if self.options.gain == "clipped" else self._values - best
        return np.maximum(leads, 0, out=leads)

    def _weights(self, search: Search) -> Floats:
        weights: Floats = np.zeros(len(self.history.datasets))
        if self._space is not None:
            weights[self._space.nearest(search.query.vector(self.history), self.options.k)] = 1
        elif self.options.similarity in BY_RESULTS:
            weights = BY_RESULTS[self.options.similarity](self.history, search)
        return weights if weights.any() else np.ones_like(weights)


def _compared_values(history: History, options: ActiveTestingOptions) -> Floats:
    """The scores, or A3R′, whose ratios are A3R. Gaps are filled for the current best's sake."""
    if options.gain == "difference":
        return fill_additively(history.scores)
    logs = np.log(positive_scores(history)) - options.q * log_runtimes(history)
    # A quick crash must not look like a bargain.
    logs = np.where(history.failed, known_min(logs, 1)[:, None], logs)
    return np.exp(fill_additively(logs))
