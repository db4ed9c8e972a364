"""The table of metafeatures that a ranker learns from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from algorank.core.arrays import Floats, Ints, Mask
from algorank.core.history import History
from algorank.core.neighbours import QuantileSpace


@dataclass(frozen=True, eq=False)
class Features:
    names: Sequence[str]
    values: Floats  # (n, p); NaN is unknown

    @classmethod
    def of(cls, history: History) -> Self:
        return cls(history.metafeature_names, history.metafeatures)

    def take(self, rows: Ints | Mask) -> "Features":
        return Features(self.names, self.values[rows])

    @cached_property
    def space(self) -> QuantileSpace:
        return QuantileSpace(self.values)

    @cached_property
    def filled(self) -> Floats:
        """The values, with each gap set to its column's median."""
        return self.fill(self.values)

    def fill(self, queries: Floats) -> Floats:
        """Set unknown values to the median, in those columns that have gaps in this table too.

        A tree then sends such a query where it sent the datasets that lacked the value. In any
        other column the value stays NaN, and the tree follows both branches.
        """
        return np.where(np.isnan(queries), self._stand_ins, queries)

    def scale(self, queries: Floats) -> Floats:
        """Quantiles in this table, with the median for an unknown value."""
        return self.space.locate(queries)

    @cached_property
    def _stand_ins(self) -> Floats:
        known = (~np.isnan(self.values)).sum(0)
        medians = np.sort(self.values, 0)[known // 2, np.arange(len(known))]  # NaN sorts last
        return np.where(known < len(self.values), np.nan_to_num(medians), np.nan)

    def condition(self, feature: int, at_most: bool, threshold: float) -> str:
        return f"{self.names[feature]} {'<=' if at_most else '>'} {threshold:.6g}"
