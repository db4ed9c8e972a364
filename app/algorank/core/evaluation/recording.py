"""A held-out dataset, standing in for the client: it answers picks from its recorded results."""

from collections.abc import Sequence
from functools import cached_property
from math import isnan, nan

import numpy as np

from algorank.core.arrays import Floats
from algorank.core.curves.table import CurveTable
from algorank.core.history import History
from algorank.core.history.tempering import temper, wild_limit
from algorank.core.query import Outcome, Pick, Query
from algorank.core.scales import rank_rows

# Keeps the clock moving, and logs finite, where a recorded runtime is zero.
SHORTEST_TEST = 1e-6


class Recording:
    """Arrays have one entry per algorithm. The candidates are those with a result here."""

    def __init__(self, history: History, row: int) -> None:
        self.history = own = history.take([row])  # of this dataset alone
        self._curves = CurveTable(own)
        self.scores, self.failed, self.candidates = own.scores[0], own.failed[0], own.known[0]
        self.timed = own.has_runtimes
        typical = float(np.nanmedian(own.runtimes)) if self.timed else 1.0
        self.durations = np.maximum(np.nan_to_num(own.runtimes[0], nan=typical), SHORTEST_TEST)
        self.total_seconds = float(self.durations[self.candidates].sum())
        size = self._curves.full_sizes[0]
        self.rows = None if isnan(size) else int(size)

    @cached_property
    def ranks(self) -> Floats:
        return rank_rows(self.history.scores, self.history.failed)[0]

    @cached_property
    def losses(self) -> Floats:
        """The best score minus each score. A failure loses at least as much as any success."""
        succeeded = self.scores[self.candidates & ~self.failed]
        if not len(succeeded):
            return np.where(self.candidates, 0.0, nan)
        scores = np.where(self.failed, np.minimum(self.scores, succeeded.min()), self.scores)
        return succeeded.max() - scores

    def query(self, curve_sizes: Sequence[int] = ()) -> Query:
        """What a client could say beforehand, with its recorded samples of these sizes."""
        points, dataset = self.history.curves, self.history.datasets[0]
        shown = np.isin(points.at, curve_sizes) & (points.at < (self.rows or np.inf))
        scores = temper(points.score, wild_limit(self.history))
        fields = (points.algorithm, scores, points.runtime, points.at)
        curves = map(Outcome, *(field[shown].tolist() for field in fields))
        return Query(
            dataset.metafeatures,
            dataset.columns,
            tuple(curves),
            rows=self.rows,
            group=dataset.group,
            time=dataset.time,
        )

    def outcome(self, pick: Pick) -> Outcome:
        """A sample scores as the largest recorded one that it holds, and fails if there is none.

        Interpolating its score would tell of larger samples, and of the full result.
        """
        algorithm, size = pick.algorithm, pick.sample_size
        if size is None:
            score = nan if self.failed[algorithm] else float(self.scores[algorithm])
            return Outcome(algorithm, score, float(self.history.runtimes[0, algorithm]))
        points = self.history.curves
        held = points.score[(points.algorithm == algorithm) & (points.at <= size)]
        runtime = np.exp(self._curves.log_runtimes(np.array([algorithm]), np.array([size]))).item()
        return Outcome(algorithm, float(held[-1]) if len(held) else nan, runtime, size)

    def duration(self, outcome: Outcome) -> float:
        """A sample without a runtime takes its share of the full test, and a failed one nothing."""
        full = float(self.durations[outcome.algorithm])
        if outcome.sample_size is None:
            return full
        if not isnan(outcome.runtime):
            return outcome.runtime
        if outcome.failed:
            return 0.0
        return full * outcome.sample_size / (self.rows or self.history.curves.at.max())
