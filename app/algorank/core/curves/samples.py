"""The scores that the new dataset has on samples of its rows."""

from collections.abc import Iterable
from itertools import chain

import numpy as np

from algorank.core.arrays import Floats, Ints
from algorank.core.query import Outcome, Query


class Samples:
    """Posted curves and a session's samples as one set of points, by algorithm and then size.

    `algorithm`, `size`, `score` and `runtime` have one entry per successful point.
    """

    def __init__(self, query: Query, outcomes: Iterable[Outcome] = ()) -> None:
        at = {
            (o.algorithm, o.sample_size): o for o in chain(query.curves, outcomes) if o.sample_size
        }
        self._points = [at[key] for key in sorted(at)]
        largest = {point.algorithm: point for point in self._points}
        # A failure on the largest sample tried is the best guess for the full dataset too.
        self.failing = np.array([a for a, point in largest.items() if point.failed], dtype=np.int64)

        succeeded = [point for point in self._points if not point.failed]
        self.algorithm = np.array([point.algorithm for point in succeeded], dtype=np.int64)
        self.size = np.array([point.sample_size for point in succeeded], dtype=np.int64)
        self.score = np.array([point.score for point in succeeded], dtype=np.float64)
        self.runtime = np.array([point.runtime for point in succeeded], dtype=np.float64)
        # The algorithms that have a curve; where each curve starts; the curve of each point.
        self.algorithms, self._starts, self.curve, self._lengths = np.unique(
            self.algorithm, return_index=True, return_inverse=True, return_counts=True
        )

    def __len__(self) -> int:
        return len(self.algorithm)

    def total(self, values: Floats) -> Floats:
        """Along the last axis, from a value per point to their sum per curve."""
        return np.add.reduceat(values, self._starts, axis=-1)

    def mean(self, values: Floats) -> Floats:
        return self.total(values) / self._lengths

    def last(self, values: Floats | Ints) -> Floats:
        return values[..., self._starts + self._lengths - 1].astype(np.float64)

    def near(self, size: int) -> dict[int, float]:
        """Each algorithm's score on its sample nearest to `size` by ratio; -inf for a failure."""
        ratios = np.log([(point.sample_size or 1) / size for point in self._points])
        farthest_first = (self._points[at] for at in np.argsort(-abs(ratios), kind="stable"))
        return {p.algorithm: -np.inf if p.failed else p.score for p in farthest_first}
