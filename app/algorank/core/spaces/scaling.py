"""Scales on which studies can be compared, and on which a Gaussian process fits them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit, ndtri

from algorank.core.arrays import Floats, Mask, average_ranks
from algorank.core.metrics import find_metric

EDGE = 2e-3  # keeps a share of 0 or 1 finite


def standard_scores(scores: Floats, pruned: Mask, failed: Mask, rank_share: float) -> Floats:
    """One study's oriented scores without their level and unit. NaN stays for an absent one.

    Gaussian ranks tell the best trials apart, and the scores themselves show where a study is
    flat, so the two are blended. A pruned trial counts as a poor one, and a failed one as worse
    than all.
    """
    standard, known = np.full(len(scores), np.nan), ~np.isnan(scores)
    poor, worst = -1.0, -1.5
    if known.any():
        values = scores[known]
        ranks = ndtri((average_ranks(values) - 0.5) / len(values))
        blend = rank_share * _unit(ranks) + (1 - rank_share) * _unit(_without_disasters(values))
        standard[known] = blend
        poor, worst = (
            min(lower_quantile(blend, 0.25), blend.max() - 1),
            min(blend.min() - 0.5, worst),
        )
    return np.where(failed, worst, np.where(pruned, poor, standard))


def lower_quantile(values: Floats, share: float) -> float:
    """NumPy's own takes ten times as long on so few values."""
    return float(np.sort(values)[int(share * (len(values) - 1))])


def _without_disasters(values: Floats) -> Floats:
    """A diverged run would make all the others look alike."""
    low, best = lower_quantile(values, 0.2), values.max()
    if (unit := 3 * (best - low)) < 1e-100:
        return values
    return np.maximum(values, low) - unit * np.log1p(np.maximum(low - values, 0) / unit)


def _unit(values: Floats) -> Floats:
    values = values - values.max()
    values = values / (-values.min() or 1.0)  # first, since tiny differences have no square
    values -= values.sum() / len(values)
    return values / ((values @ values / len(values)) ** 0.5 or 1.0)


@dataclass(frozen=True)
class Link:
    """Makes a metric's changes additive, but keeps its level: logit for shares, else nearly log."""

    unit: float | None  # of asinh, which is linear below it and logarithmic above; None for logit

    @classmethod
    def of(cls, metric: str, values: Floats) -> Self:
        known, sizes = find_metric(metric), np.abs(values[np.abs(values) > 0])
        if known and (known.low, known.high) == (0, 1) and not (sizes > 1).any():
            return cls(None)
        if not len(sizes):
            return cls(1.0)
        changes_sign = (values < 0).any() and (values > 0).any()
        unit = np.median(sizes) if changes_sign else lower_quantile(sizes, 0.01) / 2
        return cls(max(float(unit), 1e-30))

    def __call__(self, values: Floats) -> Floats:
        if self.unit is not None:
            return np.arcsinh(np.clip(values, -1e100, 1e100) / self.unit)
        return logit(np.clip(EDGE + (1 - 2 * EDGE) * values, EDGE / 2, 1 - EDGE / 2))

    def inverse(self, linked: Floats) -> Floats:
        if self.unit is not None:
            return np.sinh(np.clip(linked, -200, 200)) * self.unit
        return np.clip((expit(linked) - EDGE) / (1 - 2 * EDGE), 0, 1)
