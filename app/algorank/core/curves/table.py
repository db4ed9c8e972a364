"""A history's learning curves, readable at any sample size."""

import numpy as np

from algorank.core.arrays import Floats, Ints
from algorank.core.growth import ROWS_METAFEATURE
from algorank.core.history import History
from algorank.core.scales import log_seconds


def full_sizes(history: History) -> Floats:
    """The rows behind each dataset's full results; NaN where nothing tells.

    Curves that run all the way to the full result give that size; else the metafeature does.
    """
    curves = history.curves
    stated = [dataset.metafeatures.get(ROWS_METAFEATURE) for dataset in history.datasets]
    largest = np.zeros(len(stated), dtype=np.int64)
    np.maximum.at(largest, curves.dataset, curves.at)
    last = curves.at == largest[curves.dataset]
    cells = (curves.dataset[last], curves.algorithm[last])
    differing = cells[0][curves.score[last] != history.scores[cells]]
    complete = largest > 0
    complete[differing] = False
    sizes = np.where(complete, largest, np.array(stated, dtype=np.float64))
    return np.where(sizes >= np.maximum(largest, 1), sizes, np.nan)


class CurveTable:
    """Interpolates linearly in the log of the size, and never extrapolates.

    A full result is its curve's last point, where the dataset's size is known.
    """

    def __init__(self, history: History) -> None:
        self.full_sizes = full_sizes(history)
        self._n_algorithms = len(history.algorithms)
        curves = history.curves
        sampled = curves.dataset * self._n_algorithms + curves.algorithm
        drawn = np.unique(sampled)
        full_size = self.full_sizes[drawn // self._n_algorithms]
        ends = ~np.isnan(full_size + history.scores.flat[drawn])
        cells = np.concatenate([sampled, drawn[ends]])
        sizes = np.concatenate([curves.at, full_size[ends]]).astype(np.float64)
        # Sorted keys let one binary search find both neighbours of any size on any curve.
        self._grid = np.unique(sizes)
        self._keys, order = np.unique(self._key(cells, sizes), return_index=True)
        self._cells, self._sizes = cells[order], sizes[order]
        self._scores = np.concatenate([curves.score, history.scores.flat[drawn[ends]]])[order]
        runtimes = np.concatenate([curves.runtime, history.runtimes.flat[drawn[ends]]])[order]
        self._log_runtimes = log_seconds(runtimes)

    def scores(self, algorithms: Ints, sizes: Floats | Ints, hold_ends: bool = False) -> Floats:
        """Shape (datasets, pairs), for pairs of an algorithm and a size.

        NaN where there is no curve. A size past an end is NaN too, or with `hold_ends` that end.
        """
        return self._interpolate(self._scores, algorithms, sizes, hold_ends)

    def log_runtimes(
        self, algorithms: Ints, sizes: Floats | Ints, hold_ends: bool = False
    ) -> Floats:
        return self._interpolate(self._log_runtimes, algorithms, sizes, hold_ends)

    def _key(self, cells: Ints, sizes: Floats | Ints) -> Ints:
        return cells * (len(self._grid) + 1) + self._grid.searchsorted(sizes)

    def _interpolate(
        self, values: Floats, algorithms: Ints, sizes: Floats | Ints, hold_ends: bool
    ) -> Floats:
        cells = np.arange(len(self.full_sizes))[:, None] * self._n_algorithms + algorithms
        if not len(values):
            return np.full(cells.shape, np.nan)
        if hold_ends:
            first = self._sizes.take(self._cells.searchsorted(cells), mode="clip")
            last = self._sizes.take(self._cells.searchsorted(cells, "right") - 1, mode="clip")
            sizes = np.clip(sizes, first, last).astype(np.float64)
        above = np.minimum(self._keys.searchsorted(self._key(cells, sizes)), len(values) - 1)
        high = self._sizes[above]
        below = np.where(high == sizes, above, np.maximum(above - 1, 0))
        low = self._sizes[below]
        on_curve = (self._cells[below] == cells) & (self._cells[above] == cells)
        share = np.log(sizes / low) / np.where(high > low, np.log(high / low), 1)
        between = values[below] + share * (values[above] - values[below])
        return np.where(on_curve & (low <= sizes) & (sizes <= high), between, np.nan)
