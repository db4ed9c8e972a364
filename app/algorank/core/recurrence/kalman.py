"""A Kalman filter over each group's datasets, with sudden changes.

In units of their standard deviation, a dataset's departures from the usual scores are

    y = x + noise,          var(x) = share,  var(noise) = 1 − share,
    x = r · x′ + drift,     r = persistence^gap,

where x′ is the state of the group's dataset before. With the chance `hazard`, x is drawn anew
instead. After each dataset, the two cases are merged into one Gaussian by how well they fit.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from algorank.core.arrays import Floats, Mask
from algorank.core.recurrence.constants import Constants


@dataclass(frozen=True, eq=False)
class Dynamics:
    """h hypotheses, each field of shape (h, 1, 1)."""

    share: Floats
    persistence: Floats
    hazard: Floats

    @classmethod
    def of(cls, rows: Floats) -> "Dynamics":
        """From shape (h, 3)."""
        return cls(*rows.astype(np.float32).T[:, :, None, None])

    def advance(self, means: Floats, variances: Floats, gaps: Floats) -> tuple[Floats, Floats]:
        """The states (h, g, m) after so many periods (g,), unless they were drawn anew."""
        kept = self.persistence ** gaps[:, None].astype(np.float32)
        return kept * means, self.share + kept**2 * (variances - self.share)


@dataclass(frozen=True, eq=False)
class Departures:
    """Shapes (n, m), but (n,) for the `gaps` of `Timeline`. Only what is `known` was measured.

    With `has_level`, a row is given up to a shift of all its values.
    """

    values: Floats
    known: Mask
    gaps: Floats
    has_level: bool


@dataclass(frozen=True, eq=False)
class Filtered:
    """For each hypothesis and dataset. A dataset outside the series has zeros."""

    means: Floats  # (h, n, m), with `variances` the group's state after this dataset
    variances: Floats
    errors: Floats  # (h, n, m), of the forecast from the earlier ones, in its standard deviations
    changed: Floats  # (h, n), the chance that the state was drawn anew
    log_likelihood: Floats  # (h,)


def run_filter(
    data: Departures, series: Sequence[Sequence[int]], dynamics: Dynamics, constants: Constants
) -> Filtered:
    """Follow the rows of each series in their order, all series at once."""
    shape = (len(dynamics.share), *data.values.shape)
    means, variances, errors = np.zeros((3, *shape), dtype=np.float32)
    changed, total = np.zeros(shape[:2]), np.zeros(shape[0])
    for step in range(max(map(len, series), default=0)):
        series = [each for each in series if len(each) > step]
        rows, before = ([each[at] for each in series] for at in (step, step - 1))
        values, known = data.values[rows], data.known[rows]
        noise = np.where(known, 1 - dynamics.share, np.float32(constants.filled_noise))
        prior = np.zeros_like(noise), dynamics.share + np.zeros_like(noise)
        mean, variance = (
            dynamics.advance(means[:, before], variances[:, before], data.gaps[rows])
            if step
            else prior
        )
        same, anew = (
            _update(*state, values, known, noise, data.has_level, constants)
            for state in ((mean, variance), prior)
        )
        if_anew = np.log(dynamics.hazard) + anew[2]
        fit = np.logaddexp(np.log1p(-dynamics.hazard) + same[2], if_anew)
        chance, shift = np.exp(if_anew - fit), anew[0] - same[0]
        means[:, rows] = same[0] + chance * shift
        variances[:, rows] = same[1] + chance * (anew[1] - same[1] + (1 - chance) * shift**2)
        scaled = (values - mean) / np.sqrt(variance + 1 - dynamics.share)
        errors[:, rows] = np.where(known, scaled, values)
        changed[:, rows] = chance[..., 0]
        total += fit.sum((1, 2))
    return Filtered(means, variances, errors, changed, total)


def _update(
    mean: Floats,
    variance: Floats,
    values: Floats,
    known: Mask,
    noise: Floats,
    has_level: bool,
    constants: Constants,
) -> tuple[Floats, Floats, Floats]:
    """The posterior mean and variance, and the log likelihood (h, g, 1) of the known values.

    That is a Student's t in which k values count as k / (1 + k / dimensions) independent ones.
    """
    totals, surprises = variance + noise, values - mean
    counts = known.sum(-1, keepdims=True, dtype=np.float32)
    precisions = known / totals
    if has_level:
        weighted = (precisions * surprises).sum(-1, keepdims=True)
        surprises -= weighted / np.maximum(precisions.sum(-1, keepdims=True), 1e-9)
    free = np.maximum(counts - has_level, 0)
    tempering = 1 / (1 + free / constants.dimensions)
    misfit = tempering * (precisions * surprises**2).sum(-1, keepdims=True)
    volume = (known * np.log(totals)).sum(-1, keepdims=True) / np.maximum(counts, 1)
    effective, freedom = tempering * free, constants.freedom
    fit = -(effective * volume + (freedom + effective) * np.log1p(misfit / freedom)) / 2
    gains = variance / totals
    return mean + gains * surprises, gains * noise, fit
