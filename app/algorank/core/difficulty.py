"""How easy a dataset is, where one metafeature tells: typically the score of a landmarker."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from algorank.core.arrays import Floats, Ints

FEWEST_PAIRS = 200
MOST_GAP_LEFT = 0.7  # for a metafeature to count as telling


@dataclass(frozen=True, eq=False)
class DifficultyTrend:
    """How a dataset's typical score changes with one metafeature, among similar datasets."""

    feature: int
    values: Floats  # of that metafeature on the past datasets; NaN is unknown
    unit: float  # their largest size: squares of raw values could overflow
    slope: float  # per unit

    @classmethod
    def find(cls, metafeatures: Floats, levels: Floats, pairs: Ints) -> Self | None:
        """The trend that most narrows the median gap in level within (k, 2) pairs of datasets."""
        best, least = None, MOST_GAP_LEFT
        for feature, values in enumerate(metafeatures.T):
            first, second = pairs[~np.isnan(values[pairs]).any(1)].T
            if len(first) < max(FEWEST_PAIRS, len(pairs) / 2):
                continue
            unit = float(np.nanmax(np.abs(values))) or 1.0
            steps, gaps = (
                values[first] / unit - values[second] / unit,
                levels[first] - levels[second],
            )
            if not (steps @ steps and (usual_gap := np.median(np.abs(gaps)))):
                continue
            slope = float(steps @ gaps / (steps @ steps))
            if (left := np.median(np.abs(gaps - slope * steps)) / usual_gap) < least:
                best, least = cls(feature, values, unit, slope), float(left)
        return best

    def shifts(self, vector: Floats, rows: Ints) -> Floats:
        """What to add to the scores of these past datasets to bring them to the vector's level."""
        value = np.clip(vector[self.feature], np.nanmin(self.values), np.nanmax(self.values))
        return np.nan_to_num(self.slope * (value / self.unit - self.values[rows] / self.unit))
