"""A Gaussian process over datasets that all algorithms share, around a shared linear trend."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import pdist, squareform

from algorank.core.arrays import Floats

NOISE = 0.3  # the share of a dataset's peculiarities that its neighbours cannot tell
RIDGE = 0.1


class DatasetProcess:
    """Each view is a matrix with a row per past dataset and a last row for the new one.

    The views count equally, whatever their units and widths. A constant one does not count.
    """

    def __init__(self, views: Sequence[Floats]) -> None:
        gaps = (pdist(view, "sqeuclidean") for view in views)
        scaled = [gap / gap.mean() for gap in gaps if gap.any()]
        n = len(views[0]) - 1
        distances = squareform(np.mean(scaled, 0)) if scaled else np.zeros((n + 1, n + 1))
        covariance = 1 + np.exp(-distances)  # the 1 gives each algorithm a mean of its own
        self._precision = np.linalg.inv(covariance[:n, :n] + NOISE * np.eye(n))
        self._pull = covariance[n, :n] @ self._precision
        closeness = np.exp(4 * (distances[n, :n].min() - distances[n, :n]))
        self.weights: Floats = closeness / closeness.sum()

    def predict(self, targets: Floats, features: Floats) -> tuple[Floats, Floats]:
        """The new dataset's m targets, and the (n, m) errors of leaving each past dataset out.

        `targets` has the shape (n, m), and `features`, the inputs of the trend, (n + 1, m, f).
        """
        sizes = np.sqrt((features**2).mean((0, 1)))
        features = features / np.where(sizes > 0, sizes, 1)
        past, width = features[:-1], features.shape[-1]
        whitened = np.tensordot(self._precision, past, 1).reshape(-1, width)
        gram = whitened.T @ past.reshape(-1, width) + RIDGE * np.eye(width)
        slopes = np.linalg.solve(gram, whitened.T @ targets.ravel())
        residuals = targets - past @ slopes
        errors = self._precision @ residuals / np.diag(self._precision)[:, None]
        return features[-1] @ slopes + self._pull @ residuals, errors
