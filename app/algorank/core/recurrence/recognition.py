"""The group of a dataset that names none, where its metafeatures leave little doubt."""

from functools import cached_property

import numpy as np

from algorank.core.arrays import Floats
from algorank.core.groups import group_codes
from algorank.core.history import History
from algorank.core.neighbours import QuantileSpace
from algorank.core.recurrence.constants import CONSTANTS, Constants


class GroupRecogniser:
    """A dataset is of its nearest one's group if it is nearer than datasets of two groups come.

    It recognises nothing unless that rule would have been right for most of the history.
    """

    def __init__(self, history: History, constants: Constants = CONSTANTS) -> None:
        self._history, self._constants = history, constants

    def contradicts(self, vector: Floats, rows: list[int]) -> bool:
        """Whether more than a few datasets are nearer to this one than any of these rows is."""
        if (distances := self._space.distances(vector)) is None:
            return False
        nearer = (distances < distances[rows].min()).sum()
        return bool(nearer > self._constants.resembling * len(distances))

    def group_of(self, vector: Floats) -> str | None:
        """Distances over fewer metafeatures than the history's datasets have would mislead."""
        if not self._reach or (distances := self._space.distances(vector)) is None:
            return None
        nearest = int(distances.argmin())
        lacks = np.isnan(vector) & ~np.isnan(self._history.metafeatures[nearest])
        is_near = distances[nearest] < self._reach and not lacks.any()
        return self._history.datasets[nearest].group if is_near else None

    @cached_property
    def _reach(self) -> float:
        """The distance within which a dataset is recognised; 0 if none is."""
        constants, groups = self._constants, group_codes(self._history)
        if not groups.any() or np.mean(np.bincount(groups)[groups] > 1) < constants.recognised:
            return 0.0
        to_own, to_others = [], []
        for row in np.random.default_rng(0).permutation(len(groups))[: constants.compared_datasets]:
            if (distances := self._space.distances(self._history.metafeatures[row])) is not None:
                distances[row], is_own = np.inf, groups == groups[row]
                to_own.append(distances[is_own].min())
                to_others.append(distances[~is_own].min())
        if not to_own:
            return 0.0
        reach = float(np.quantile(to_others, constants.mistaken, method="lower"))
        return reach if np.mean(np.less(to_own, reach)) >= constants.recognised else 0.0

    @cached_property
    def _space(self) -> QuantileSpace:
        return QuantileSpace(self._history.metafeatures)
