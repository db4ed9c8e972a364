"""The regression of the curve forecast: a Gaussian process over datasets, around a linear trend."""

from collections.abc import Sequence

import numpy as np

from algorank.core.arrays import Floats
from algorank.core.auto.constants import Constants
from algorank.core.learners.gaussian_process import GaussianProcess
from algorank.core.learners.kernels import SquaredExponential

KERNEL = SquaredExponential(width=1.0, offset=1.0)  # the offset gives each algorithm its own mean


class DatasetRegression:
    """Universal kriging from n past datasets to a new one. All algorithms share the kernel.

    Parameters
    ----------
    views : arrays of shape (n + 1, any)
        Descriptions of the datasets, with the new one last. The squared distance d² between two
        datasets is the mean over the views, each scaled so that its own mean is 1. So the views
        count equally, whatever their units and widths. A constant one does not count.

    Attributes
    ----------
    weights : array of shape (n,)
        How like the new dataset each past one is: exp(−curve_weight_decay · d²), with a sum of 1.
    """

    def __init__(self, views: Sequence[Floats], constants: Constants) -> None:
        varied = [view - view.mean(0) for view in views if (view != view[0]).any()]
        scaled = (view / np.sqrt(2 * view.var(0, ddof=1).sum() * len(varied)) for view in varied)
        points = np.hstack([np.empty((len(views[0]), 0)), *scaled])
        past, self._new = points[:-1], points[-1:]
        self._process = GaussianProcess(KERNEL, past, constants.curve_noise)
        self._penalty = constants.curve_trend_penalty
        distances = ((past - self._new) ** 2).sum(1)
        closeness = np.exp(constants.curve_weight_decay * (distances.min() - distances))
        self.weights: Floats = closeness / closeness.sum()

    def predict(self, targets: Floats, features: Floats) -> tuple[Floats, Floats]:
        """The new dataset's (m,) targets, and the (n, m) errors of leaving each past dataset out.

        `targets` has the shape (n, m), and `features`, the inputs of the trend, (n + 1, m, f).
        """
        sizes = np.sqrt((features**2).mean((0, 1)))
        features = features / np.where(sizes > 0, sizes, 1)
        slopes = self._process.trend(features[:-1], targets, self._penalty)
        residuals = targets - features[:-1] @ slopes
        predicted = features[-1] @ slopes + self._process.weights(self._new)[0] @ residuals
        return predicted, self._process.leave_one_out_errors(residuals)
