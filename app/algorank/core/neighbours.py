"""Distances between datasets, on metafeatures scaled to their quantiles in the history."""

import numpy as np

from algorank.core.arrays import Floats, Ints


class QuantileSpace:
    """Built from an (n, p) matrix with NaN for unknown values."""

    def __init__(self, features: Floats) -> None:
        self._sorted = [np.sort(column[~np.isnan(column)]) for column in features.T]
        self.points = self.locate(features)

    def scale(self, features: Floats) -> Floats:
        """Mid-quantiles in [0, 1] of a vector or of a matrix's rows. NaN stays NaN."""
        scaled = np.empty(features.shape)
        for index, known in enumerate(self._sorted):
            values = features[..., index]
            below = known.searchsorted(values, "left") + known.searchsorted(values, "right")
            scaled[..., index] = below / (2 * max(len(known), 1))
        return np.where(np.isnan(features), np.nan, scaled)

    def locate(self, features: Floats) -> Floats:
        """As `scale`, with the median for an unknown value."""
        return np.nan_to_num(self.scale(features), nan=0.5)

    def distances(self, vector: Floats) -> Floats | None:
        """Root mean square gap to each dataset over the vector's known values; None if none is."""
        known = ~np.isnan(vector)
        if not known.any():
            return None
        return np.sqrt(((self.points[:, known] - self.scale(vector)[known]) ** 2).mean(1))

    def nearest(self, vector: Floats, k: int) -> Ints:
        """The rows of the k nearest datasets, or all rows for a vector with no known value."""
        distances = self.distances(vector)
        if distances is None:
            return np.arange(len(self.points))
        return np.argsort(distances, kind="stable")[:k]

    def weights(self, vector: Floats, k: int) -> Floats:
        """A weight for each dataset: equal among the `nearest`, 0 elsewhere, and 1 in sum."""
        nearest = self.nearest(vector, k)
        return np.bincount(nearest, minlength=len(self.points)) / len(nearest)
