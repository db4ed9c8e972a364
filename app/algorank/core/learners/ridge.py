"""Ridge regression, with its cross-validation in closed form."""

from collections.abc import Iterable

import numpy as np

from algorank.core.arrays import Floats


class Ridge:
    """Minimises ‖y − intercept − X β‖² + penalty · ‖β‖², for many targets y on one design X.

    One singular value decomposition of the centred (n, d) design, U S Vᵀ, serves all targets and
    penalties. Targets have the shape (n, m).
    """

    def __init__(self, design: Floats) -> None:
        self.centre = design.mean(0)
        self._left, self._singular, self._right = np.linalg.svd(design - self.centre, False)

    def coefficients(self, targets: Floats, penalty: float) -> Floats:
        """β, of shape (d, m). A prediction is `targets.mean(0) + (x - centre) @ β`."""
        inverse = self._singular / (self._singular**2 + penalty)
        return (self._right.T * inverse) @ (self._left.T @ targets)

    def leave_one_out_errors(self, targets: Floats, penalty: float) -> Floats:
        """Each row's targets less their prediction from all other rows. Needs two rows."""
        kept = self._shrinkage(penalty)
        errors = targets - targets.mean(0)
        errors -= (self._left * kept) @ (self._left.T @ errors)
        errors /= (1 - 1 / len(targets) - self._left**2 @ kept)[:, None]
        return errors

    def penalty_by_leave_one_out(self, targets: Floats, penalties: Iterable[float]) -> float:
        return min(penalties, key=lambda p: (self.leave_one_out_errors(targets, p) ** 2).sum())

    def penalty_by_gcv(self, targets: Floats, penalties: Floats) -> float:
        """By generalised cross-validation, which gives every row the mean leverage."""
        centred, kept = targets - targets.mean(0), self._shrinkage(penalties[:, None])
        errors = (centred**2).sum() - (kept * (2 - kept)) @ ((self._left.T @ centred) ** 2).sum(1)
        freedom = np.maximum(len(targets) - 1 - kept.sum(1), 1e-9)
        return float(penalties[(errors / freedom**2).argmin()])

    def _shrinkage(self, penalty: Floats | float) -> Floats:
        """The share of each principal direction that a fit keeps."""
        return self._singular**2 / (self._singular**2 + penalty)
