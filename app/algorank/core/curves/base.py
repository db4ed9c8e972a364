"""What the methods that test on samples share: each ranks posted curves and drives sessions."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Annotated
from weakref import WeakKeyDictionary

import numpy as np
from pydantic import Field

from algorank.core.arrays import Floats, Ints
from algorank.core.curves.samples import Samples
from algorank.core.history import History
from algorank.core.method import Method, OptionsT, Prediction, Progress, Proposal, State
from algorank.core.query import Outcome, Pick, Query, Search
from algorank.core.rankers.average_rank import average_merit

SampleSize = Annotated[int, Field(ge=1, lt=2**31)]

NO_CURVES = (
    "No scores on samples were given, so this is the average ranking. "
    "Give `curves`, or start a session, which asks for samples."
)


class SampleMethod(Method[OptionsT]):
    """Subclasses write `rank` and `wanted_samples`.

    A session first runs the wanted samples and then tests in full down the ranking. It waits for
    the samples that a choice depends on, so the number of workers changes no choice.
    """

    @classmethod
    def learn(cls, history: History, options: OptionsT, progress: Progress) -> State:
        return {"merit": average_merit(history)}

    def rank(self, samples: Samples, query: Query) -> Prediction:
        """Called with at least one successful sample."""
        raise NotImplementedError

    def wanted_samples(self, search: Search) -> Iterable[Pick]:
        """The samples of the current round that have no result yet, pending ones included."""
        raise NotImplementedError

    def predict(self, query: Query) -> Prediction:
        samples = Samples(query)
        if len(samples):
            return self.rank(samples, query)
        return Prediction(self.merit_of(samples, samples.algorithms), warnings=[NO_CURVES])

    def propose(self, search: Search) -> Proposal:
        if not search.untried.any():
            return Proposal(None)
        waiting = False
        for pick in self.wanted_samples(search):
            if pick not in search.pending:
                return Proposal(pick)
            waiting = True
        if waiting:
            return Proposal(None)
        return Proposal(Pick(int(np.where(search.untried, self._merit(search), -np.inf).argmax())))

    @cached_property
    def _rankings(self) -> WeakKeyDictionary[Query, tuple[tuple[Outcome, ...], Floats]]:
        """Each open session's last ranking, with the samples that it rests on."""
        return WeakKeyDictionary()

    def _merit(self, search: Search) -> Floats:
        known = (*search.query.curves, *search.outcomes)
        curves = tuple(
            each for each in known if each.sample_size and search.candidates[each.algorithm]
        )
        last = self._rankings.get(search.query)
        if last is None or last[0] != curves:
            last = curves, self.predict(replace(search.query, curves=curves)).merit
            self._rankings[search.query] = last
        return last[1]

    def missing_samples(
        self, search: Search, algorithms: Ints, sizes: Iterable[int]
    ) -> Iterable[Pick]:
        """Those of these samples that are smaller than the dataset and still of use."""
        rows = search.query.rows
        useful = sorted({size for size in sizes if rows is None or size < rows})
        known = {(o.algorithm, o.sample_size) for o in (*search.query.curves, *search.outcomes)}
        return (
            Pick(algorithm, size)
            for algorithm in algorithms[search.untried[algorithms]].tolist()
            for size in useful
            if (algorithm, size) not in known
        )

    @cached_property
    def usual_order(self) -> Ints:
        return np.argsort(-self.state["merit"], kind="stable")

    def merit_of(self, samples: Samples, algorithms: Ints, values: Floats | None = None) -> Floats:
        """`algorithms` by falling `values`, or as they stand; the rest; those that fail.

        The average ranking orders the rest, and settles ties.
        """
        tier, own = np.zeros((2, len(self.usual_order)))
        tier[algorithms] = 1
        tier[samples.failing] = -1
        own[algorithms] = -np.arange(len(algorithms)) if values is None else values
        keys = np.column_stack([tier, own, self.state["merit"]])
        return np.unique(keys, axis=0, return_inverse=True)[1].ravel().astype(np.float64)
