"""How much to trust each of several predictors, going by what they said of unseen datasets."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from algorank.core.arrays import Floats, Ints, Mask

RIDGE = 0.02  # of a predictor's own energy: near-copies share their weight instead of competing


@dataclass(frozen=True, eq=False)
class Blend:
    weights: Floats  # one for each predictor, at least 0
    error_removed: float  # the share of the squared error that the blend removes
    p_value: float  # one-sided, of a paired t-test over groups against predicting 0


def best_blend(predictions: Floats, truth: Floats, known: Mask, groups: Ints) -> Blend:
    """Non-negative least squares of the known (n, m) `truth` on (predictors, n, m) predictions."""
    from scipy.optimize import nnls  # slow to import, and only a fit needs it

    design = predictions[:, known].T
    penalty = np.diag(np.sqrt(RIDGE * (design**2).sum(0)))
    weights, _ = nnls(np.vstack([design, penalty]), np.append(truth[known], np.zeros(len(penalty))))
    before = (truth**2 * known).sum(1)
    after = ((truth - np.tensordot(weights, predictions, 1)) ** 2 * known).sum(1)
    gains = np.bincount(groups, before - after) / np.bincount(groups)
    if len(gains) < 2 or not gains.any():
        return Blend(weights, 0.0, 1.0)
    t = gains.mean() * np.sqrt(len(gains)) / max(gains.std(ddof=1), 1e-12)
    return Blend(weights, float(1 - after.sum() / before.sum()), float(stdtr(len(gains) - 1, -t)))


def mean_of_other_groups(values: Floats, groups: Ints) -> Floats:
    """For each row, the mean of the rows outside its group. Needs two groups or more."""
    sums = np.zeros((groups.max() + 1, values.shape[1]))
    np.add.at(sums, groups, values)
    others = len(groups) - np.bincount(groups)
    return ((values.sum(0) - sums) / others[:, None])[groups]
