"""The group of a dataset that names none, where its metafeatures leave little doubt."""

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
        self._history, self._space = history, QuantileSpace(history.metafeatures)
        self._resembling = constants.resembling
        groups, to_own, to_others = group_codes(history), [], []
        for row in np.random.default_rng(0).permutation(len(groups))[: constants.compared_datasets]:
            if (distances := self._space.distances(history.metafeatures[row])) is not None:
                distances[row], is_own = np.inf, groups == groups[row]
                to_own.append(distances[is_own].min())
                to_others.append(distances[~is_own].min(initial=1.0))
        reach = np.quantile(to_others, constants.mistaken, method="lower") if to_own else 0.0
        is_reliable = to_own and np.mean(np.less(to_own, reach)) >= constants.recognised
        self._reach = float(reach) if is_reliable else 0.0

    def contradicts(self, vector: Floats, rows: list[int]) -> bool:
        """Whether many other datasets are nearer to this one than any of these rows is."""
        if (distances := self._space.distances(vector)) is None:
            return False
        nearer = (distances < distances[rows].min()).sum()
        return bool(nearer > max(self._resembling * len(distances), 1))

    def group_of(self, vector: Floats) -> str | None:
        """Distances over fewer metafeatures than the history's datasets have would mislead."""
        if not self._reach or (distances := self._space.distances(vector)) is None:
            return None
        nearest = int(distances.argmin())
        lacks = np.isnan(vector) & ~np.isnan(self._history.metafeatures[nearest])
        is_near = distances[nearest] < self._reach and not lacks.any()
        return self._history.datasets[nearest].group if is_near else None
