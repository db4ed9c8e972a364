"""A static greedy portfolio, which also reduces a scenario to few algorithms (§5.8.3)."""

import heapq
from collections.abc import Iterator
from typing import Annotated

import numpy as np
from pydantic import Field

from algorank.core.arrays import Floats
from algorank.core.history import History
from algorank.core.learners.imputation import fill_additively
from algorank.core.method import Method, Options, Prediction, Progress, Proposal, State
from algorank.core.query import Pick, Query, Search
from algorank.core.rankers.average_rank import average_merit
from algorank.core.scales import min_max

# Without a limit from the user, the portfolio reported as worth keeping stops at this regret.
REPORTED_TOLERANCE = 0.01


def greedy_cover(scaled: Floats) -> Iterator[tuple[int, float]]:
    """Columns in the order that raises the rows' mean best most, each with the regret left.

    A column's gain can only fall as others join, so stale gains are upper bounds and only the
    leader needs computing again. Ends when no column adds anything.
    """
    columns = np.ascontiguousarray(scaled.T)
    reached, ceiling = np.zeros(len(scaled)), scaled.max(1)
    queue = [(-np.inf, column) for column in range(len(columns))]
    while queue:
        _, column = heapq.heappop(queue)
        gain = round(float(np.maximum(columns[column] - reached, 0).mean()), 12)
        if queue and (-gain, column) > queue[0]:
            heapq.heappush(queue, (-gain, column))
        elif gain > 0:
            reached = np.maximum(reached, columns[column])
            yield column, float((ceiling - reached).mean())
        else:
            return


class PortfolioOptions(Options):
    size: Annotated[
        int | None,
        Field(ge=1, le=100_000, description="Keep at most this many; sessions try no others."),
    ] = None
    tolerance: Annotated[
        float | None,
        Field(
            ge=0,
            le=1,
            description="Keep the fewest algorithms that leave at most this mean regret, as a "
            "share of each dataset's score range; sessions try no others.",
        ),
    ] = None


class Portfolio(Method[PortfolioOptions]):
    """A fixed list in which each algorithm best covers the datasets that those before it miss.

    Scores are scaled to each dataset's range. Algorithms that add nothing follow by average rank.
    """

    name = "portfolio"
    options_type = PortfolioOptions

    @classmethod
    def learn(cls, history: History, options: PortfolioOptions, progress: Progress) -> State:
        scaled = np.clip(fill_additively(min_max(history.scores)), 0, 1)
        scaled[history.failed] = 0
        scaled[:, ~history.known.any(0)] = 0  # nothing shows that such an algorithm covers anything
        cover = list(greedy_cover(scaled))
        members = np.array([column for column, _ in cover], dtype=np.int64)
        merit = average_merit(history)
        merit[members] = merit.max() + np.arange(len(members), 0, -1)
        return {"merit": merit, "members": members, "regrets": [regret for _, regret in cover]}

    def predict(self, query: Query) -> Prediction:
        return Prediction(self.state["merit"], reasons=[self._summary()])

    def propose(self, search: Search) -> Proposal:
        merit = self.state["merit"]
        allowed = search.untried
        if self.options.size is not None or self.options.tolerance is not None:
            allowed = allowed & np.isin(np.arange(len(merit)), self._kept())
        if not allowed.any():
            return Proposal(None)
        return Proposal(Pick(int(np.where(allowed, merit, -np.inf).argmax())))

    def describe(self) -> str:
        steps = zip(self._kept(), self.state["regrets"], strict=False)
        lines = (
            f"{place:4}  {regret:6.1%}  {self.history.algorithms[column].name}"
            for place, (column, regret) in enumerate(steps, start=1)
        )
        return "\n".join([self._summary(), "size  regret  algorithm", *lines])

    def _kept(self) -> list[int]:
        size, tolerance = self.options.size, self.options.tolerance
        if tolerance is None:
            tolerance = REPORTED_TOLERANCE if size is None else 0.0
        enough = 1 + sum(regret > tolerance for regret in self.state["regrets"])
        return self.state["members"][:enough][:size].tolist()

    def _summary(self) -> str:
        kept = len(self._kept())
        if not kept:
            return "Every past run failed, so no algorithm is known to be worth keeping."
        return (
            f"The first {kept} of {len(self.history.algorithms)} algorithms leave a mean regret "
            f"of {self.state['regrets'][kept - 1]:.1%} of a past dataset's score range."
        )
