"""The baseline for recurring datasets: run what did best last time."""

from functools import cached_property

import numpy as np

from algorank.core.groups import Timeline
from algorank.core.history import History
from algorank.core.method import Method, Options, Prediction, Progress, State
from algorank.core.query import Query
from algorank.core.rankers.average_rank import average_merit
from algorank.core.scales import rank_rows

NO_PAST = (
    "The history has no earlier dataset of this group, so this is the average ranking. "
    "Give the dataset's group."
)


class LastBest(Method[Options]):
    """The order on the latest dataset of the same group, and then the average ranking.

    The average ranking also breaks ties. What failed on that dataset comes last.
    """

    name = "last_best"
    options_type = Options

    @classmethod
    def learn(cls, history: History, options: Options, progress: Progress) -> State:
        return {"average_merit": average_merit(history)}

    def predict(self, query: Query) -> Prediction:
        history, average = self.history, self.state["average_merit"]
        if not (past := self._timeline.past(query.group, query.time)):
            return Prediction(average, warnings=[NO_PAST])
        latest = past[-1:]
        [ranks], [failed] = (
            rank_rows(history.scores[latest], history.failed[latest]),
            history.failed[latest],
        )
        # Ranks differ by a half or more, and average merits by less than 2.
        steps = np.where(failed, -1, np.nan_to_num(len(ranks) + 1 - ranks))
        reason = f"This is the order on {history.datasets[past[-1]].name!r}."
        return Prediction(4 * steps + average, reasons=[reason])

    @cached_property
    def _timeline(self) -> Timeline:
        return Timeline(self.history.datasets)
